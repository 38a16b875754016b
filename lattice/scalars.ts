/**
 * The totally ordered lattices of single values. Integers of up to 32 bits are numbers and wider
 * ones are bigints, so that every width is exact.
 *
 * @module
 */
import { mismatch } from "../data/values/show.ts";
import type { BoundedAbove, Lattice } from "./lattice.ts";
import { NumberLattice } from "./natural.ts";
import { valueField } from "./shape.ts";
import { compareStrings } from "../data/values/text.ts";

/** @internal What `totalOrder` needs to know. */
export type TotalOrderSpec<T> = Omit<Lattice<T>, "total" | "lessEqual" | "join" | "meet">;

/**
 * The lattice of a total order, from its `compare`.
 *
 * ```ts
 * import assert from "node:assert/strict";
 * import { totalOrder } from "@tideline/dataflow/lattice";
 *
 * const stages = ["queued", "running", "done"];
 * const stage = totalOrder({
 *   name: "stage",
 *   minimum: "queued",
 *   compare: (a, b) => stages.indexOf(a) - stages.indexOf(b),
 * });
 * assert.equal(stage.meet("done", "running"), "running");
 * ```
 */
export function totalOrder<T>(spec: TotalOrderSpec<T>): Lattice<T> {
  return {
    ...spec,
    total: true,
    lessEqual: (a, b) => spec.compare(a, b) <= 0,
    join: (a, b) => spec.compare(a, b) < 0 ? b : a,
    meet: (a, b) => spec.compare(b, a) < 0 ? b : a,
  };
}

function bigRange(name: string, minimum: bigint, maximum: bigint): BoundedAbove<bigint> {
  const order = totalOrder<bigint>({
    name,
    minimum,
    compare: (a, b) => a < b ? -1 : a > b ? 1 : 0,
    validate(x) {
      if (typeof x !== "bigint" || x < minimum || x > maximum) {
        throw mismatch(x, name, `a bigint from ${minimum} to ${maximum}`);
      }
    },
    decode: (json) => Number.isSafeInteger(json) ? BigInt(json as number) : json as bigint,
  });
  return { ...order, maximum };
}

/** Unsigned 8-bit integers. */
export const u8: BoundedAbove<number> = /* @__PURE__ */ new NumberLattice("u8", 0, 0xff);
/** Unsigned 16-bit integers. */
export const u16: BoundedAbove<number> = /* @__PURE__ */ new NumberLattice("u16", 0, 0xffff);
/** Unsigned 32-bit integers. */
export const u32: BoundedAbove<number> = /* @__PURE__ */ new NumberLattice("u32", 0, 0xffffffff);
/** Unsigned 64-bit integers, as bigints. Also Rust's `usize`. */
export const u64: BoundedAbove<bigint> = /* @__PURE__ */ unsigned(64);
/** Unsigned 128-bit integers, as bigints. */
export const u128: BoundedAbove<bigint> = /* @__PURE__ */ unsigned(128);
/** Signed 8-bit integers. As for every signed type, the minimum is the most negative value. */
export const i8: BoundedAbove<number> = /* @__PURE__ */ smallSigned(8);
/** Signed 16-bit integers. */
export const i16: BoundedAbove<number> = /* @__PURE__ */ smallSigned(16);
/** Signed 32-bit integers. */
export const i32: BoundedAbove<number> = /* @__PURE__ */ smallSigned(32);
/** Signed 64-bit integers, as bigints. Also Rust's `isize`. */
export const i64: BoundedAbove<bigint> = /* @__PURE__ */ signed(64);
/** Signed 128-bit integers, as bigints. */
export const i128: BoundedAbove<bigint> = /* @__PURE__ */ signed(128);

function smallSigned(bits: number): BoundedAbove<number> {
  return new NumberLattice(`i${bits}`, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1);
}

function signed(bits: number): BoundedAbove<bigint> {
  const half = 1n << BigInt(bits - 1);
  return bigRange(`i${bits}`, -half, half - 1n);
}

function unsigned(bits: number): BoundedAbove<bigint> {
  return bigRange(`u${bits}`, 0n, (1n << BigInt(bits)) - 1n);
}

/** Rust's `Duration`, as a bigint of nanoseconds. Its JSON is `{"secs":1,"nanos":5}`. */
export const duration: BoundedAbove<bigint> = /* @__PURE__ */ durations();

function durations(): BoundedAbove<bigint> {
  const second = 1_000_000_000n;
  return {
    ...bigRange("duration", 0n, (second << 64n) - 1n),
    encode: (nanos) => ({ secs: nanos / second, nanos: nanos % second }),
    decode: (json) =>
      valueField(json, "secs", u64) * second + BigInt(valueField(json, "nanos", u32)),
  };
}

/** The one-value time, `null`: Rust's `()`. */
export const unit: BoundedAbove<null> = /* @__PURE__ */ totalOrder<null>({
  name: "unit",
  minimum: null,
  maximum: null,
  compare: () => 0,
  validate(x) {
    if (x !== null) throw mismatch(x, "unit", "null");
  },
}) as BoundedAbove<null>;

/** Strings in code point order, as Rust sorts them: map keys, set members, ISO dates. */
export const text: Lattice<string> = /* @__PURE__ */ totalOrder<string>({
  name: "text",
  minimum: "",
  compare: compareStrings,
  validate(x) {
    if (typeof x !== "string") throw mismatch(x, "text", "a string");
  },
});
