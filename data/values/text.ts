/** Compares strings by code point, as Rust does. JavaScript's `<` compares UTF-16 units. */
export function compareStrings(a: string, b: string): number {
  const shared = a.length < b.length ? a.length : b.length;
  for (let i = 0; i < shared; i++) {
    const x = a.charCodeAt(i);
    const y = b.charCodeAt(i);
    if (x !== y) return (x < 0xd800 || y < 0xd800 ? x < y : rank(x) < rank(y)) ? -1 : 1;
  }
  return a.length === b.length ? 0 : a.length < b.length ? -1 : 1;
}

/** Moves surrogates above U+E000 to U+FFFF, where the code points they encode belong. */
function rank(unit: number): number {
  return unit < 0xe000 ? unit + 0x2000 : unit - 0x800;
}
