import { InputError, quote } from '../../domain/errors.ts';
import type { EventRules } from '../../domain/events/event.ts';
import { normalizeEventType, UNWEIGHTED_TYPES } from '../../domain/events/types.ts';
import { toColumnKey } from '../mapping/columns.ts';
import type { Table } from '../mapping/table.ts';
import { FileOptionError } from '../option-error.ts';
import { parsePairs } from '../options.ts';

/** The pseudo-type of rows that are left out. */
export const IGNORE = 'ignore';
/** A purchase with a negative quantity. */
export const RETURN = 'return';
/** The pseudo-type of rows that cancel an order. */
export const CANCEL = 'cancel';

/** The event names of GA4, Segment, Square and Personalize's retail demo, as keys. Ignored ones list items that the user did not just choose. */
const PLATFORM_TYPES = new Map(
  Object.entries({
    [IGNORE]:
      'viewitemlist viewpromotion selectpromotion viewcart addshippinginfo addpaymentinfo sessionstart firstvisit ' +
      'userengagement scroll productlistviewed productlistfiltered productssearched promotionviewed promotionclicked ' +
      'cartviewed cartshared checkoutstarted checkoutstepviewed checkoutstepcompleted paymentinfoentered orderupdated ' +
      'productshared productremovedfromwishlist startcheckout updatequantity productquantityupdated',
    [RETURN]: 'refund refunded return returned orderrefunded',
    [CANCEL]: 'ordercancelled ordercanceled',
    view: 'productclicked viewedproduct',
    cart: 'addedproduct wishlistproductaddedtocart',
    wishlist: 'productaddedtowishlist',
    purchase: 'payment completedorder',
    rating: 'productreviewed',
  }).flatMap(([type, keys]) => keys.split(' ').map((key) => [key, type] as const)),
);
const MAX_CACHED_TYPES = 1000;

/** Resolves a file's event types to a known type, IGNORE, RETURN or CANCEL. */
export class TypeMap {
  private readonly table: Table;
  private readonly given = new Map<string, string>();
  private readonly cache = new Map<string, string | undefined>();
  private readonly known: string[];

  constructor(table: Table, rules: Pick<EventRules, 'eventWeights'>) {
    this.table = table;
    this.known = [...Object.keys(rules.eventWeights), ...UNWEIGHTED_TYPES];
    const targets = [...this.known, RETURN, CANCEL, IGNORE];
    for (const [from, to] of parsePairs(table.options.eventTypes, '--event-types')) {
      const type = targets.includes(to) ? to : this.resolveName(to);
      if (!type) throw new InputError(`An event type cannot map to ${quote(to)}: use ${targets.join(', ')}`);
      this.given.set(from.toLowerCase(), type);
    }
  }

  /** Undefined for an unknown type. */
  resolve(rawType: string): string | undefined {
    const cached = this.cache.get(rawType);
    if (cached !== undefined) return cached;
    const { given } = this;
    const type =
      given.get(rawType.toLowerCase()) ??
      given.get(normalizeEventType(rawType)) ??
      this.resolveName(rawType) ??
      given.get('*');
    if (this.cache.size < MAX_CACHED_TYPES) this.cache.set(rawType, type);
    return type;
  }

  reject(rawType: string): never {
    const { options, mapper } = this.table;
    const extend = (type: string): string => [options.eventTypes, `${rawType}=${type}`].filter(Boolean).join(',');
    throw new FileOptionError(
      `type ${quote(rawType)} is unknown: expected one of ${this.known.join(', ')}, or a type added to the eventWeights setting`,
      [
        { option: 'eventTypes', value: extend('TYPE'), purpose: 'To map it', isTemplate: true },
        { option: 'eventTypes', value: extend(IGNORE), purpose: 'To leave its rows out' },
        // Unmapping a column that does hold types would turn views into likes.
        ...(this.cache.values().some(Boolean)
          ? []
          : [mapper.suggest('If the column holds no event types', { type: '' })]),
      ],
      { field: 'type' },
    );
  }

  private resolveName(rawType: string): string | undefined {
    const name = normalizeEventType(rawType);
    return this.known.includes(name) ? name : PLATFORM_TYPES.get(toColumnKey(rawType));
  }
}

/** Classifies an order status. Undefined for any status under which the purchase stands. */
export function parseOrderStatus(status: string): 'cancelled' | 'refunded' | undefined {
  if (
    /^(wc-)?(cancell?ed|failed|void(ed)?|declined|incomplete|trash|(checkout-|auto-)?draft|storniert|annul[ée]e?|cancelad[oa])$/i.test(
      status,
    )
  ) {
    return 'cancelled';
  }
  return /^(wc-|fully[ _])?(refunded|returned|erstattet|rembours[ée]e?|reembolsad[oa])$/i.test(status)
    ? 'refunded'
    : undefined;
}
