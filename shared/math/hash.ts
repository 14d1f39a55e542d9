/** Returns a seeded, non-cryptographic 32-bit hash of `text`: FNV-1a, followed by `hashInteger`. */
export function hashText(text: string, seed = 0): number {
  let hash = 0x811c9dc5 ^ Math.imul(seed, 0x9e3779b1);
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hashInteger(hash);
}

/** Mixes a 32-bit integer into an unsigned one with the MurmurHash3 finalizer (fmix32). */
export function hashInteger(value: number): number {
  let mixed = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return (mixed ^ (mixed >>> 16)) >>> 0;
}
