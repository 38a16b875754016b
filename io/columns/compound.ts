/** Columns made of other columns. */
import { ByteReader } from "../codec/reader.ts";
import { Bounds } from "./bounds.ts";
import { bigU64, NumberColumn, u32, u8 } from "./scalars.ts";
import type { SliceReader } from "./slices.ts";
import { type ColumnType, type ColumnView, joinBytes, unfit } from "./view.ts";

/** Lists of values: where each ends, and all their items in one column. */
export class ListColumn<X, C extends ColumnView<X> = ColumnView<X>> implements ColumnView<X[]> {
  /** How many lists it has. */
  readonly length: number;
  /** Its bytes. */
  readonly slices: readonly ArrayBufferView[];

  /** Wraps bounds whose total is the length of `items`. */
  constructor(readonly bounds: Bounds, readonly items: C) {
    this.length = bounds.length;
    this.slices = [...bounds.slices, ...items.slices];
  }

  /** Reads lists of `type`. */
  static read<X, C extends ColumnView<X>>(
    input: SliceReader,
    type: ColumnType<X, C>,
    strided: boolean,
  ): ListColumn<X, C> {
    const bounds = Bounds.read(input, strided), items = type.read(input);
    bounds.require(items.length, input);
    return new ListColumn(bounds, items);
  }

  /** The items of a list. */
  get(index: number): X[] {
    const { bounds, items } = this, list = [];
    for (let i = bounds.start(index), end = bounds.end(index); i < end; i++) {
      list.push(items.get(i));
    }
    return list;
  }

  /** Orders two lists item by item. */
  compare(a: number, b: number): number {
    const { bounds, items } = this, endA = bounds.end(a), endB = bounds.end(b);
    let i = bounds.start(a), j = bounds.start(b);
    // Text is the common case, and a call for each byte would be most of its cost.
    const numbers = items instanceof NumberColumn ? items.values : undefined;
    for (; i < endA && j < endB; i++, j++) {
      if (numbers !== undefined && numbers[i] === numbers[j]) continue;
      const side = items.compare(i, j);
      if (side !== 0) return side;
    }
    return endA - i - (endB - j);
  }

  /** The lists at `positions`. */
  select(positions: Int32Array): ListColumn<X> {
    const [bounds, items] = this.bounds.select(positions);
    return new ListColumn(bounds, this.items.select(items));
  }

  /** Its lists followed by those of `others`. */
  concat(others: readonly ColumnView<X[]>[]): ListColumn<X> {
    const lists = others as readonly ListColumn<X>[];
    return new ListColumn(
      this.bounds.concat(lists.map(({ bounds }) => bounds)),
      this.items.concat(lists.map(({ items }) => items)),
    );
  }
}

function boundsOf(lists: ArrayLike<{ readonly length: number }>): Bounds {
  const ends = new Int32Array(lists.length);
  for (let i = 0, end = 0; i < ends.length; i++) ends[i] = end += lists[i].length;
  return Bounds.of(ends, false);
}

/** Rust's `Vec` or `SmallVec`, as an array. */
export function vec<X>(item: ColumnType<X>): ColumnType<readonly X[]> {
  return {
    from(lists) {
      const items: X[] = [];
      for (let i = 0; i < lists.length; i++) {
        if (!Array.isArray(lists[i])) throw unfit(lists[i], "an array");
        for (const x of lists[i]) items.push(x);
      }
      return new ListColumn<X>(boundsOf(lists), item.from(items));
    },
    read: (input) => ListColumn.read(input, item, false),
  };
}

/** Values that are stored as other values. */
export class MappedColumn<X, C extends ColumnView<unknown>> implements ColumnView<X> {
  /** How many values it has. */
  readonly length: number;
  /** Its bytes. */
  readonly slices: readonly ArrayBufferView[];
  readonly #make: (stored: C, index: number) => X;

  /** `make` gives the value at a position of `stored`. */
  constructor(readonly stored: C, make: (stored: C, index: number) => X) {
    ({ length: this.length, slices: this.slices } = stored);
    this.#make = make;
  }

  /** The value at a position. */
  get(index: number): X {
    return this.#make(this.stored, index);
  }

  /** Orders two values as they are stored. */
  compare(a: number, b: number): number {
    return this.stored.compare(a, b);
  }

  /** The values at `positions`. */
  select(positions: Int32Array): MappedColumn<X, C> {
    return new MappedColumn(this.stored.select(positions) as C, this.#make);
  }

  /** Its values followed by those of `others`. */
  concat(others: readonly ColumnView<X>[]): MappedColumn<X, C> {
    const rest = others.map((other) => (other as MappedColumn<X, C>).stored);
    return new MappedColumn(this.stored.concat(rest) as C, this.#make);
  }
}

/** A type of your own, stored and sorted as `type`. */
export function mapped<X, S>(
  type: ColumnType<S>,
  store: (value: X) => S,
  restore: (stored: S) => X,
): ColumnType<X> {
  const make = (stored: ColumnView<S>, index: number) => restore(stored.get(index));
  return {
    from: (values) => new MappedColumn(type.from(Array.from(values, (x) => store(x))), make),
    read: (input) => new MappedColumn(type.read(input), make),
  };
}

/** Lists of bytes. */
export type ByteLists = ListColumn<number, NumberColumn<number>>;

function bytesAt({ bounds, items }: ByteLists, index: number): Uint8Array {
  return (items.values as Uint8Array).subarray(bounds.start(index), bounds.end(index));
}

/** Rust's `Vec<u8>`. Each value read is a view of the column, and must not be changed. */
export const bytes: ColumnType<Uint8Array, MappedColumn<Uint8Array, ByteLists>> = {
  from(values) {
    const all = Array.from(values);
    for (const value of all) if (!(value instanceof Uint8Array)) throw unfit(value, "a Uint8Array");
    const items = new NumberColumn(new Uint8Array(joinBytes(all)));
    return new MappedColumn(new ListColumn(boundsOf(all), items), bytesAt);
  },
  read: (input) => new MappedColumn(ListColumn.read(input, u8, false), bytesAt),
};

const readers = new WeakMap<ByteLists, ByteReader>();

function textAt(lists: ByteLists, index: number): string {
  let reader = readers.get(lists);
  if (!reader) readers.set(lists, reader = new ByteReader(lists.items.values as Uint8Array));
  reader.offset = lists.bounds.start(index);
  return reader.utf8(lists.bounds.end(index) - reader.offset);
}

/** Rust's `String`. A lone surrogate has no UTF-8, and is an error. */
export const string: ColumnType<string, MappedColumn<string, ByteLists>> = {
  from(values) {
    const all = Array.from(values);
    for (const value of all) {
      if (typeof value !== "string" || !value.isWellFormed()) throw unfit(value, "Unicode text");
    }
    const encoder = new TextEncoder(), text = all.join(""), utf8 = encoder.encode(text);
    const bounds = boundsOf(utf8.length === text.length ? all : all.map((x) => encoder.encode(x)));
    return new MappedColumn(new ListColumn(bounds, new NumberColumn(utf8)), textAt);
  },
  read(input) {
    const lists = ListColumn.read(input, u8, false), utf8 = lists.items.values as Uint8Array;
    if (isAscii(utf8)) return new MappedColumn(lists, textAt);
    try {
      new ByteReader(utf8).utf8(utf8.length);
    } catch (cause) {
      throw input.error("text is not UTF-8", { cause });
    }
    for (let i = 0; i < lists.length; i++) {
      if (utf8[lists.bounds.end(i)] >> 6 !== 2) continue;
      throw input.error(`string ${i} ends within a character`);
    }
    return new MappedColumn(lists, textAt);
  },
};

// A slice starts on a word, so it can be read four bytes at a time.
function isAscii(utf8: Uint8Array): boolean {
  const quads = new Int32Array(utf8.buffer, utf8.byteOffset, utf8.length >>> 2);
  let bits = 0;
  for (let i = 0; i < quads.length; i++) bits |= quads[i];
  for (let i = 4 * quads.length; i < utf8.length; i++) bits |= utf8[i];
  return (bits & 0x80808080) === 0;
}

/** @internal A column for each of `X`. */
export type Fields<X> = { readonly [I in keyof X]: ColumnView<X[I]> };

/** Tuples, as a column for each field. */
export class TupleColumn<X extends readonly unknown[]> implements ColumnView<X> {
  /** How many tuples it has. */
  readonly length: number;
  /** Its bytes. */
  readonly slices: readonly ArrayBufferView[];

  /** Wraps one or more columns of one length. */
  constructor(readonly fields: Fields<X>) {
    this.length = fields[0].length;
    this.slices = fields.flatMap((field) => field.slices);
  }

  /** The tuple at a position. */
  get(index: number): X {
    return this.fields.map((field) => field.get(index)) as unknown as X;
  }

  /** Orders two tuples field by field. */
  compare(a: number, b: number): number {
    const { fields } = this;
    let side = 0;
    for (let i = 0; side === 0 && i < fields.length; i++) side = fields[i].compare(a, b);
    return side;
  }

  /** The tuples at `positions`. */
  select(positions: Int32Array): TupleColumn<X> {
    return new TupleColumn(this.fields.map((field) => field.select(positions)) as Fields<X>);
  }

  /** Its tuples followed by those of `others`. */
  concat(others: readonly ColumnView<X>[]): TupleColumn<X> {
    const rest = (i: number) => others.map((other) => (other as TupleColumn<X>).fields[i]);
    return new TupleColumn(this.fields.map((field, i) => field.concat(rest(i))) as Fields<X>);
  }
}

/** A Rust tuple, a struct that derives `Columnar`, or Timely's `Product`, as an array. */
export function tuple<X extends [unknown, ...unknown[]]>(
  ...types: { [I in keyof X]: ColumnType<X[I]> }
): ColumnType<Readonly<X>, TupleColumn<Readonly<X>>> {
  if (types.length === 0) throw new RangeError("Cannot make a tuple of no fields: use unit");
  const wrap = (fields: unknown) => new TupleColumn(fields as Fields<Readonly<X>>);
  return {
    from(values) {
      const all = Array.from(values);
      for (const x of all) {
        if (Array.isArray(x) && x.length === types.length) continue;
        throw unfit(x, `an array of ${types.length}`);
      }
      return wrap(types.map((type, i) => type.from(all.map((x) => x[i]))));
    },
    read(input) {
      const fields = types.map((type) => type.read(input));
      if (fields.every(({ length }) => length === fields[0].length)) return wrap(fields);
      throw input.error(
        `the fields of tuples have ${fields.map((f) => f.length).join(", ")} items`,
      );
    },
  };
}

/** A Rust struct that derives `Columnar`, as an object. List the fields in Rust's order. */
export function struct<X extends Record<string, unknown>>(
  types: { [N in keyof X]: ColumnType<X[N]> },
): ColumnType<X> {
  const names = Object.keys(types);
  return mapped(
    tuple<[unknown, ...unknown[]]>(...Object.values(types) as [ColumnType<unknown>]),
    (row: X) => {
      const fits = typeof row === "object" && row !== null &&
        Object.keys(row).every((name) => Object.hasOwn(types, name));
      if (!fits) throw unfit(row, `an object of ${names.join(", ")}`);
      return names.map((name) => row[name]) as [unknown];
    },
    (fields) => Object.freeze(Object.fromEntries(names.map((name, i) => [name, fields[i]]))) as X,
  );
}

const SECOND = 1_000_000_000n;

const nanoseconds: ColumnType<number> = {
  from: (values) => u32.from(values),
  read(input) {
    const column = u32.read(input), at = (column.values as Uint32Array).findIndex((n) => n >= 1e9);
    if (at >= 0) throw input.error(`duration ${at} has a second or more in its nanoseconds`);
    return column;
  },
};

/** Rust's `Duration`, as a bigint of nanoseconds. */
export const duration: ColumnType<bigint> = /* @__PURE__ */ mapped(
  /* @__PURE__ */ tuple(bigU64, nanoseconds),
  (span: bigint) => {
    if (typeof span !== "bigint" || span < 0n) throw unfit(span, "a bigint of nanoseconds");
    return [span / SECOND, Number(span % SECOND)] as const;
  },
  ([seconds, rest]) => seconds * SECOND + BigInt(rest),
);
