const BLANK = /* @__PURE__ */ young<unknown[]>(...Array(4096));

/**
 * An array for any values, with room for one at least. All come from here, so that V8 sees one kind of
 * array in the hot loops: one that has no holes, and never held only numbers.
 */
export function newColumn<X>(length: number): X[];
export function newColumn(length: number): unknown[] {
  // Compiled code makes these in line, and a single change needs many.
  if (length <= 2) return length < 2 ? young(undefined) : young(undefined, undefined);
  if (length === 4) return young(undefined, undefined, undefined, undefined);
  return length > BLANK.length ? longColumn(length) : BLANK.slice(0, length);
}

function longColumn(length: number): unknown[] {
  const whole = Array<unknown[]>(Math.floor(length / BLANK.length)).fill(BLANK);
  return BLANK.slice(0, length % BLANK.length).concat(...whole);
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

/** The same for each of the first few fields of an object. */
export function touchFields(value: unknown): void {
  if (typeof value !== "object" || (value as object | null)?.constructor !== Object) return;
  let left = 6;
  for (const name in value) {
    touched[0] = Number(typeof (value as Record<string, unknown>)[name] === "string");
    if (--left === 0) return;
  }
}
