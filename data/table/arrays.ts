function freshColumn(length: number): unknown[] {
  const column = new Array(length);
  // `undefined` alone would make it an array of doubles.
  column[0] = null;
  column[0] = undefined;
  return column;
}

const BLANK = /* @__PURE__ */ freshColumn(4096);

/** An array for any values. All come from here, so that V8 sees one kind of array in the hot loops. */
export function newColumn<X>(length: number): X[] {
  // A copy, for the reason given at `young`.
  return (length > BLANK.length ? freshColumn(length) : BLANK.slice(0, length || 1)) as X[];
}

/**
 * Its arguments, as an array. Once many arrays of one literal or `new Array` have lived long, V8 makes
 * all the later ones long-lived, and so slow to collect. It keeps no such history for these.
 */
export function young<X extends unknown[]>(...items: X): X {
  return items;
}

/** A plain array of `capacity` that starts with the first `length` items of `source`. */
export function resized<X>(source: ArrayLike<X>, length: number, capacity: number): X[] {
  const column = newColumn<X>(capacity);
  for (let i = 0; i < length; i++) column[i] = source[i];
  return column;
}

// Written to, so that the compiler cannot drop the reads.
const touched = /* @__PURE__ */ new Int32Array(1);

/** Reads the start of a value ahead of its use, so that the cache misses of several overlap. */
export function touch(value: unknown): void {
  touched[0] = typeof value === "number"
    ? value
    : typeof value === "string" && value.length > 0
    ? value.charCodeAt(0)
    : 0;
}
