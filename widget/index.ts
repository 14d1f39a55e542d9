import { type Configuration, configuration } from './configuration.ts';
import { discardPendingEvents, flushEvents, mergeVisitor } from './events.ts';
import { defineListElement, refreshLists, TAG_NAME } from './list-element.ts';
import { flushLists } from './list-loader.ts';
import { deleteVisitorId, getVisitorId } from './visitor.ts';

export type { Configuration, SignedUser } from './configuration.ts';
export { type PageEvent, track } from './events.ts';
export { getVisitorId };

/**
 * Changes the given options, and leaves the others as they are. The lists load once `url` is set, and again when the
 * customer signs in or out.
 *
 * @example
 * configure({ url: 'https://api.example.com', currency: 'USD' });
 * acceptButton.onclick = () => configure({ consent: true });
 */
export function configure(options: Configuration): void {
  const getCustomerKey = (): unknown => configuration.user?.id ?? configuration.token?.split('.')[1];
  const [wasConfigured, previousCustomer] = [configuration.url, getCustomerKey()];
  Object.assign(configuration, options);
  const hasNewCustomer = wasConfigured && getCustomerKey() !== previousCustomer;
  if (options.consent === false) deleteVisitorId();
  if (options.consent === false || (hasNewCustomer && previousCustomer)) discardPendingEvents();
  if (hasNewCustomer) refreshLists();
  getVisitorId();
  void mergeVisitor();
  flushEvents();
  setTimeout(flushLists);
}

if (globalThis.customElements && !customElements.get(TAG_NAME)) defineListElement();
