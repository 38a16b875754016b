/** Columns of values that all have one width. */
import { compare } from "../../data/values/mod.ts";
import { type ArrayType, toWords, wordAt } from "./slices.ts";
import { type ColumnType, type ColumnView, joinBytes, unfit, valuesOf } from "./view.ts";

/** @internal A typed array. */
export type Numbers<X> = ArrayBufferView & { [index: number]: X; readonly length: number };

/** A column that is one typed array. */
export class NumberColumn<X> implements ColumnView<X> {
  /** The values. */
  declare readonly values: Numbers<X>;
  /** How many values it has. */
  readonly length: number;
  /** Its bytes. */
  readonly slices: readonly ArrayBufferView[];

  /** Wraps `values`, which must not change. */
  constructor(values: Numbers<X>) {
    this.values = values;
    this.length = values.length;
    this.slices = [values];
  }

  /** The value at a position. */
  get(index: number): X {
    return this.values[index];
  }

  /** Orders two of its values. */
  compare(a: number, b: number): number {
    const x = this.values[a], y = this.values[b];
    return x < y ? -1 : x > y ? 1 : x === y ? 0 : compare(x, y);
  }

  /** The values at `positions`. */
  select(positions: Int32Array): NumberColumn<X> {
    const { values } = this, chosen = this.#like(positions.length);
    for (let i = 0; i < positions.length; i++) chosen[i] = values[positions[i]];
    return new NumberColumn(chosen);
  }

  /** Its values followed by those of `others`. */
  concat(others: readonly ColumnView<X>[]): NumberColumn<X> {
    return new NumberColumn(this.#like(joinBytes([this, ...others].map((c) => c.slices[0]))));
  }

  #like(content: number | ArrayBuffer): Numbers<X> {
    return new (this.values.constructor as new (content: unknown) => Numbers<X>)(content);
  }
}

function numbers<X>(
  name: string,
  type: ArrayType<Numbers<X>> & (new (length: number) => Numbers<X>),
): ColumnType<X, NumberColumn<X>> {
  const kind = name.startsWith("big") ? "bigint" : "number";
  return {
    from(values) {
      const array = new type(values.length);
      for (let i = 0; i < array.length; i++) {
        const value = values[i], sort = typeof value;
        if (sort === kind) array[i] = value;
        // What the array wraps or rounds comes back changed.
        if (array[i] !== value && !Object.is(array[i], value)) {
          throw unfit(value, `of type ${name}`);
        }
      }
      return new NumberColumn(array);
    },
    read: (input) => new NumberColumn(input.next(type)),
  };
}

/** A type whose columns are typed arrays. */
export type NumberType<X = number> = ColumnType<X, NumberColumn<X>>;

/** Rust's `u8`. */
export const u8: NumberType = /* @__PURE__ */ numbers("u8", Uint8Array);
/** Rust's `u16`. */
export const u16: NumberType = /* @__PURE__ */ numbers("u16", Uint16Array);
/** Rust's `u32`. */
export const u32: NumberType = /* @__PURE__ */ numbers("u32", Uint32Array);
/** Rust's `i8`. */
export const i8: NumberType = /* @__PURE__ */ numbers("i8", Int8Array);
/** Rust's `i16`. */
export const i16: NumberType = /* @__PURE__ */ numbers("i16", Int16Array);
/** Rust's `i32`. */
export const i32: NumberType = /* @__PURE__ */ numbers("i32", Int32Array);
/** Rust's `f32`. A number that it would round is an error: use `Math.fround` first. */
export const f32: NumberType = /* @__PURE__ */ numbers("f32", Float32Array);
/** Rust's `f64`, or a `u64` that holds its bits. It sorts as numbers do. */
export const f64: NumberType = /* @__PURE__ */ numbers("f64", Float64Array);
/** Rust's `u64`, as a bigint. */
export const bigU64: NumberType<bigint> = /* @__PURE__ */ numbers("bigU64", BigUint64Array);
/** Rust's `i64`, as a bigint. */
export const bigI64: NumberType<bigint> = /* @__PURE__ */ numbers("bigI64", BigInt64Array);

// Safe integers in 64-bit words, each seen as a low and a high half.
class WideColumn implements ColumnView<number> {
  readonly length: number;
  readonly slices: readonly ArrayBufferView[];
  // Declared only, so that V8 never sees it undefined and can trust its type.
  declare readonly halves: Int32Array;

  constructor({ buffer, byteOffset, length }: Int32Array | Uint32Array) {
    this.slices = [this.halves = new Int32Array(buffer, byteOffset, length)];
    this.length = length / 2;
  }

  get(index: number): number {
    const { halves } = this, low = halves[index << 1], high = halves[index << 1 | 1];
    return high === low >> 31 ? low : high * 2 ** 32 + (low >>> 0);
  }

  compare(a: number, b: number): number {
    return this.get(a) - this.get(b);
  }

  select(positions: Int32Array): WideColumn {
    const halves = this.halves, chosen = new Int32Array(2 * positions.length);
    for (let i = 0; i < positions.length; i++) {
      chosen[2 * i] = halves[2 * positions[i]];
      chosen[2 * i + 1] = halves[2 * positions[i] + 1];
    }
    return new WideColumn(chosen);
  }

  concat(others: readonly ColumnView<number>[]): WideColumn {
    return new WideColumn(new Int32Array(joinBytes([this, ...others].map((c) => c.slices[0]))));
  }
}

// The bits that are set in any high half, once `bias` is added to it.
function highBits(halves: Int32Array, bias: number): number {
  const { length } = halves;
  let bits = 0, i = 1;
  for (; i + 6 < length; i += 8) {
    bits |= halves[i] + bias | halves[i + 2] + bias | halves[i + 4] + bias | halves[i + 6] + bias;
  }
  for (; i < length; i += 2) bits |= halves[i] + bias;
  return bits;
}

function wide(name: string, signed: boolean): ColumnType<number> {
  const fits = (n: number) => Number.isSafeInteger(n) && (signed || n >= 0);
  return {
    from(values) {
      for (let i = 0; i < values.length; i++) {
        if (!fits(values[i])) throw unfit(values[i], `a safe integer of type ${name}`);
      }
      return new WideColumn(toWords(values));
    },
    read(input) {
      const halves = input.next(Int32Array, 8), column = new WideColumn(halves);
      if (highBits(halves, signed ? 1 << 19 : 0) >>> 20 === 0) return column;
      for (let i = 0; i < column.length; i++) {
        if (fits(column.get(i))) continue;
        throw input.error(`item ${i} is past the safe integers: use big${name.toUpperCase()}`);
      }
      return column;
    },
  };
}

/** Rust's `u64` or `usize`, as a number. A value past 2^53 - 1 is an error. */
export const u64: ColumnType<number> = /* @__PURE__ */ wide("u64", false);
/** Rust's `i64` or `isize`, as a number. A value past 2^53 - 1 either way is an error. */
export const i64: ColumnType<number> = /* @__PURE__ */ wide("i64", true);

// Whole words of bits, then a tail: the word being filled, and how many bits it has.
class BooleanColumn implements ColumnView<boolean> {
  readonly length: number;
  readonly slices: readonly ArrayBufferView[];

  constructor(readonly words: Uint32Array, readonly tail: Uint32Array) {
    this.length = 32 * words.length + tail[2];
    this.slices = [words, tail];
  }

  get(index: number): boolean {
    const { words } = this, at = index >>> 5;
    return ((at < words.length ? words[at] : this.tail[at - words.length]) >>> index & 1) === 1;
  }

  compare(a: number, b: number): number {
    return +this.get(a) - +this.get(b);
  }

  select(positions: Int32Array): ColumnView<boolean> {
    return bool.from(Array.from(positions, (i) => this.get(i)));
  }

  concat(others: readonly ColumnView<boolean>[]): ColumnView<boolean> {
    return bool.from([this, ...others].flatMap(valuesOf));
  }
}

/** Rust's `bool`, a bit each. */
export const bool: ColumnType<boolean> = {
  from(values) {
    const whole = 2 * (values.length >>> 6), halves = new Uint32Array(whole + 4);
    for (let i = 0; i < values.length; i++) {
      if (typeof values[i] !== "boolean") throw unfit(values[i], "a boolean");
      halves[i >>> 5] |= +values[i] << i;
    }
    halves[whole + 2] = values.length % 64;
    return new BooleanColumn(halves.subarray(0, whole), halves.subarray(whole));
  },
  read(input) {
    const words = input.next(Uint32Array, 8), tail = input.words(2), bits = wordAt(tail, 1);
    if (bits >= 64) throw input.error(`a last word of booleans has ${bits} bits`);
    return new BooleanColumn(words, tail);
  },
};

function units(length: number): ColumnView<undefined> {
  return {
    length,
    slices: [toWords([length])],
    get: () => undefined,
    compare: () => 0,
    select: (positions) => units(positions.length),
    concat: (others) => units(others.reduce((sum, other) => sum + other.length, length)),
  };
}

/** Rust's `()`, as `undefined`. Only the count is stored. */
export const unit: ColumnType<undefined> = {
  from(values) {
    for (let i = 0; i < values.length; i++) {
      if (values[i] !== undefined) throw unfit(values[i], "undefined");
    }
    return units(values.length);
  },
  read: (input) => units(input.limit(wordAt(input.words(1), 0))),
};
