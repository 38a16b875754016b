/** A bijection on 32-bit integers in which every input bit reaches every output bit. */
export function mix(h: number): number {
  h = Math.imul(h ^ (h >>> 16), 0x21f0aaad);
  h = Math.imul(h ^ (h >>> 15), 0x735a2d97);
  return h ^ (h >>> 15);
}

/** Folds one 32-bit word into a running hash. The order of words matters. */
export function absorb(h: number, word: number): number {
  h = Math.imul(h ^ word, 0x9e3779b1);
  return h ^ (h >>> 15);
}

/** The hash of a string. */
export function hashString(text: string): number {
  const length = text.length;
  let h = Math.imul(length + 1, 0x3c6ef372);
  let i = 1;
  for (; i < length; i += 2) {
    // Spread first: text differs in few bits, which the next pair of units could cancel.
    const pair = Math.imul(text.charCodeAt(i - 1) | text.charCodeAt(i) << 16, 0x735a2d97);
    h = absorb(h, pair << 15 | pair >>> 17);
  }
  return mix(i === length ? h ^ text.charCodeAt(i - 1) : h);
}
