/**
 * Descriptions of Rust types, for exchanging captures with Rust programs. Each one reads and
 * writes its type as `bincode` 1 does by default, and as `serde_json` does.
 *
 * @module
 */
import { mismatch } from "../../data/values/show.ts";
import type { ByteReader } from "../codec/reader.ts";
import type { ByteWriter } from "../codec/writer.ts";

/** A Rust type whose values are `X` here. Every method throws on a value that does not fit. */
export interface Schema<X> {
  /** The type as Rust spells it. */
  readonly name: string;
  /** Whether it takes no bytes in `bincode`. */
  readonly empty: boolean;
  /** Appends a value as `bincode`. */
  write(out: ByteWriter, x: X): void;
  /** Reads a value from `bincode`. */
  read(input: ByteReader): X;
  /** The JSON shape of a value, in which bigints stand for bare digits. */
  toJson(x: X): unknown;
  /** The inverse of `toJson`. */
  fromJson(json: unknown): X;
}

/** The values that each schema of a tuple or record describes. */
export type Described<S> = { -readonly [K in keyof S]: S[K] extends Schema<infer X> ? X : never };

/** The values of an enum: the name of a unit variant, or an object with one field. */
export type Variant<S> = {
  [K in keyof S]: S[K] extends Schema<infer X> ? { [P in K]: X } : K;
}[keyof S];

function scalar<X>(
  name: string,
  expected: string,
  fits: (x: unknown) => boolean,
  write: (out: ByteWriter, x: X) => void,
  read: (input: ByteReader) => unknown,
  parse: (json: unknown) => unknown = (json) => json,
): Schema<X> {
  const check = (x: unknown): X => {
    if (!fits(x)) throw mismatch(x, name, expected);
    return x as X;
  };
  return {
    name,
    empty: name === "()",
    write: (out, x) => write(out, check(x)),
    read: (input) => check(read(input)),
    toJson: check,
    fromJson: (json) => check(parse(json)),
  };
}

function big(sign: "u" | "i", bits: number): Schema<bigint> {
  const wrap = (n: bigint) => (sign === "u" ? BigInt.asUintN : BigInt.asIntN)(bits, n);
  return scalar(
    sign + bits,
    "a bigint in its range",
    (x) => typeof x === "bigint" && wrap(x) === x,
    (out, x) => {
      for (let at = 0; at < bits; at += 32) out.u32(Number(BigInt.asUintN(32, x >> BigInt(at))));
    },
    (input) => {
      let n = 0n;
      for (let at = 0; at < bits; at += 32) n |= BigInt(input.u32()) << BigInt(at);
      return wrap(n);
    },
    (json) => Number.isSafeInteger(json) ? BigInt(json as number) : json,
  );
}

function integer(sign: "u" | "i", bits: number): Schema<number> {
  const values = 2 ** (sign === "u" ? bits : bits - 1);
  const min = sign === "u" ? 0 : Math.max(-values, Number.MIN_SAFE_INTEGER);
  const max = Math.min(values - 1, Number.MAX_SAFE_INTEGER);
  return scalar(
    sign + bits,
    `a whole number from ${min} to ${max}${bits === 64 ? " (bigU64 and bigI64 go further)" : ""}`,
    (x) => Number.isInteger(x) && (x as number) >= min && (x as number) <= max,
    (out, x) => {
      for (let at = 0; at < bits; at += 8, x = Math.floor(x / 256)) out.u8(x);
    },
    (input) => {
      const at = input.skip(bits / 8);
      let i = at + bits / 8 - 1;
      let n = sign === "u" ? input.view.getUint8(i) : input.view.getInt8(i);
      while (i > at) n = n * 256 + input.view.getUint8(--i);
      return n;
    },
  );
}

/** Rust's `u8`. */
export const u8: Schema<number> = integer("u", 8);
/** Rust's `u16`. */
export const u16: Schema<number> = integer("u", 16);
/** Rust's `u32`. */
export const u32: Schema<number> = integer("u", 32);
/** Rust's `u64` or `usize`, as a number. A value past 2^53 - 1 is an error. */
export const u64: Schema<number> = integer("u", 64);
/** Rust's `i8`. */
export const i8: Schema<number> = integer("i", 8);
/** Rust's `i16`. */
export const i16: Schema<number> = integer("i", 16);
/** Rust's `i32`. */
export const i32: Schema<number> = integer("i", 32);
/** Rust's `i64` or `isize`, as a number. A value past 2^53 - 1 either way is an error. */
export const i64: Schema<number> = integer("i", 64);
/** Rust's `u64`, as a bigint. */
export const bigU64: Schema<bigint> = big("u", 64);
/** Rust's `i64`, as a bigint. */
export const bigI64: Schema<bigint> = big("i", 64);

/** Rust's `f64`. JSON has no NaN or infinity, so those are an error there. */
export const f64: Schema<number> = {
  ...scalar<number>(
    "f64",
    "a number",
    (x) => typeof x === "number",
    (out, x) => out.f64(x),
    (input) => input.f64(),
    (json) => typeof json === "bigint" ? Number(json) : json,
  ),
  toJson(x) {
    if (!Number.isFinite(x)) throw mismatch(x, "f64 in JSON", "a finite number");
    return x;
  },
};

/** Rust's `bool`. */
export const bool: Schema<boolean> = scalar(
  "bool",
  "true or false",
  (x) => typeof x === "boolean",
  (out, x) => out.u8(Number(x)),
  (input) => {
    const byte = input.u8();
    return byte > 1 ? byte : byte === 1;
  },
);

/** Rust's `()`, as null. */
export const unit: Schema<null> = scalar("()", "null", (x) => x === null, () => {}, () => null);

const encoder = new TextEncoder();

/** Rust's `String`. */
export const string: Schema<string> = scalar(
  "String",
  "a string with no lone surrogate",
  (x) => typeof x === "string" && x.isWellFormed(),
  (out, x) => {
    const bytes = encoder.encode(x);
    u64.write(out, bytes.length);
    out.raw(bytes);
  },
  (input) => input.utf8(u64.read(input)),
);

/** Rust's `Option`, with null for `None`, of a type that is never null itself. */
export function option<X>(some: Schema<X>): Schema<X | null> {
  if (some === unit || some.name.startsWith("Option<")) {
    throw new TypeError(`Cannot describe Option<${some.name}>: null would have two meanings`);
  }
  return {
    name: `Option<${some.name}>`,
    empty: false,
    write(out, x) {
      bool.write(out, x !== null);
      if (x !== null) some.write(out, x);
    },
    read: (input) => bool.read(input) ? some.read(input) : null,
    toJson: (x) => x === null ? null : some.toJson(x),
    fromJson: (json) => json === null ? null : some.fromJson(json),
  };
}

/** Rust's `Vec`, of a type that takes at least a byte. */
export function vec<X>(item: Schema<X>): Schema<X[]> {
  const name = `Vec<${item.name}>`;
  if (item.empty) {
    throw new TypeError(`Cannot describe ${name}: its bytes would put no bound on its length`);
  }
  const items = <Y>(x: Y[] | unknown): Y[] => {
    if (!Array.isArray(x)) throw mismatch(x, name, "an array");
    return x;
  };
  return {
    name,
    empty: false,
    write(out, xs) {
      u64.write(out, items(xs).length);
      for (const x of xs) item.write(out, x);
    },
    read(input) {
      const xs = [];
      for (let left = u64.read(input); left > 0; left--) xs.push(item.read(input));
      return xs;
    },
    toJson: (xs) => items<X>(xs).map(item.toJson),
    fromJson: (json) => items(json).map(item.fromJson),
  };
}

/** A Rust tuple, as an array. */
export function tuple<const S extends readonly Schema<unknown>[]>(
  ...parts: S
): Schema<Described<S>> {
  const name = `(${parts.map((part) => part.name).join(", ")})`;
  const each = (x: unknown, use: (part: Schema<unknown>, x: unknown) => unknown) => {
    if (!Array.isArray(x) || x.length !== parts.length) {
      throw mismatch(x, name, `an array of ${parts.length}`);
    }
    return parts.map((part, i) => use(part, x[i])) as Described<S>;
  };
  return {
    name,
    empty: parts.every((part) => part.empty),
    write: (out, x) => void each(x, (part, y) => part.write(out, y)),
    read: (input) => parts.map((part) => part.read(input)) as Described<S>,
    toJson: (x) => each(x, (part, y) => part.toJson(y)),
    fromJson: (json) => each(json, (part, y) => part.fromJson(y)),
  };
}

/** A Rust struct, as a plain object with exactly these fields. List them in Rust's order. */
export function struct<const S extends Record<string, Schema<unknown>>>(
  fields: S,
): Schema<Described<S>> {
  const names = Object.keys(fields);
  const name = `struct { ${names.join(", ")} }`;
  const build = (value: (field: string) => unknown) =>
    Object.freeze(Object.fromEntries(names.map((field) => [field, value(field)]))) as Described<S>;
  const each = (x: unknown, use: (part: Schema<unknown>, x: unknown) => unknown) => {
    const found = Object.keys(x ?? {});
    if (found.length !== names.length || !found.every((field) => Object.hasOwn(fields, field))) {
      throw mismatch(x, name, "an object with exactly those fields");
    }
    return build((field) => use(fields[field], (x as Record<string, unknown>)[field]));
  };
  return {
    name,
    empty: names.every((field) => fields[field].empty),
    write: (out, x) => void each(x, (part, y) => part.write(out, y)),
    read: (input) => build((field) => fields[field].read(input)),
    toJson: (x) => each(x, (part, y) => part.toJson(y)),
    fromJson: (json) => each(json, (part, y) => part.fromJson(y)),
  };
}

/** A Rust enum. List the variants in Rust's order, with null for those that hold nothing. */
export function variants<const S extends Record<string, Schema<unknown> | null>>(
  cases: S,
): Schema<Variant<S>> {
  const names = Object.keys(cases);
  const name = `enum { ${names.join(", ")} }`;
  const build = (tag: string, content: (part: Schema<unknown>) => unknown) =>
    (cases[tag] ? Object.freeze({ [tag]: content(cases[tag]) }) : tag) as Variant<S>;
  const open = (x: unknown): [tag: string, content?: unknown] => {
    const bare = typeof x === "string";
    const entries: [string, unknown?][] = bare ? [[x]] : Object.entries(x ?? {});
    const tag = entries[0]?.[0];
    if (entries.length !== 1 || !names.includes(tag) || bare !== (cases[tag] === null)) {
      throw mismatch(x, name, "one of its variants");
    }
    return entries[0];
  };
  const convert = (x: unknown, method: "toJson" | "fromJson") => {
    const [tag, content] = open(x);
    return build(tag, (part) => part[method](content));
  };
  return {
    name,
    empty: false,
    write(out, x) {
      const [tag, content] = open(x);
      out.u32(names.indexOf(tag));
      cases[tag]?.write(out, content);
    },
    read(input) {
      const index = input.u32();
      if (index >= names.length) throw mismatch(index, name, "the index of one of its variants");
      return build(names[index], (part) => part.read(input));
    },
    toJson: (x) => convert(x, "toJson"),
    fromJson: (json) => convert(json, "fromJson"),
  };
}

/** Timely's `Product`, as the pair `[outer, inner]`. */
export function product<A, B>(outer: Schema<A>, inner: Schema<B>): Schema<readonly [A, B]> {
  const fields = struct({ outer, inner });
  const pair = tuple(outer, inner) as Schema<readonly [A, B]>;
  return {
    ...pair,
    name: `Product<${outer.name}, ${inner.name}>`,
    toJson(x) {
      const [outer, inner] = pair.toJson(x) as unknown[];
      return { outer, inner };
    },
    fromJson(json) {
      const { outer, inner } = fields.fromJson(json);
      return [outer, inner];
    },
  };
}
