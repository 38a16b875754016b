/** An array for any values. All come from here, so that V8 sees one kind of array in the hot loops. */
export function newColumn<X>(length: number): X[] {
  // One long array from the second site would stop V8 from ever inlining the allocation there.
  const column = length > 8192 ? new Array(length) : new Array(length || 1);
  // `undefined` alone would make it an array of doubles.
  column[0] = null;
  column[0] = undefined;
  return column;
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
