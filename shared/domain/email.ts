import { createHash } from 'node:crypto';

const MAX_ADDRESS_LENGTH = 320;

/** The user id that stands for an e-mail address: the SHA-256 of its trimmed, lower-case NFC text, in hex. */
export function hashEmail(address: string): string {
  return createHash('sha256').update(address.trim().toLowerCase().normalize()).digest('hex');
}

/** Returns the address in `text`, which may be `Ada <ada@example.com>` or a mailto link; undefined if it has none. */
export function extractEmailAddress(text: string): string | undefined {
  if (text.length > MAX_ADDRESS_LENGTH || !/\S@[^\s@]+\.[^\s@.]/.test(text)) return undefined;
  return /<(.+@.+)>$/.exec(text)?.[1] ?? text.replace(/^mailto:/i, '');
}
