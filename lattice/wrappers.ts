/**
 * Lattices made from one other: reversed, restricted to a range, or given a new extreme.
 *
 * @module
 */
import type { BoundedAbove, Lattice } from "./lattice.ts";
import { decodeValue, encodeValue, isRecord, PathError, valueField } from "./shape.ts";
import { mismatch, show } from "../data/values/show.ts";

/** A plain copy of `lattice`, to override members of, even if it is a class instance. */
function delegate<T>(lattice: Lattice<T>, name: string): Lattice<T> {
  const { minimum, maximum, total, planar, recordsWork } = lattice;
  return {
    ...{ name, minimum, maximum, total, planar, recordsWork },
    lessEqual: (a, b) => lattice.lessEqual(a, b),
    compare: (a, b) => lattice.compare(a, b),
    join: (a, b) => lattice.join(a, b),
    meet: (a, b) => lattice.meet(a, b),
    validate: (x) => lattice.validate?.(x),
    encode: (value) => encodeValue(lattice, value),
    decode: (json) => decodeValue(lattice, json),
  };
}

/** The same order, named for symmetry with `max`: a meet keeps the least value. */
export function min<T>(lattice: Lattice<T>): Lattice<T> {
  return delegate(lattice, `min(${lattice.name})`);
}

/** The reverse order, so that a meet keeps the greatest value. `lattice` needs a maximum. */
export function max<T>(lattice: Lattice<T>): BoundedAbove<T> {
  if (lattice.maximum === undefined) {
    throw new TypeError(`Cannot reverse ${lattice.name}: it has no maximum (see withTop)`);
  }
  return {
    ...delegate(lattice, `max(${lattice.name})`),
    minimum: lattice.maximum,
    maximum: lattice.minimum,
    lessEqual: (a, b) => lattice.lessEqual(b, a),
    compare: (a, b) => lattice.compare(b, a),
    join: (a, b) => lattice.meet(a, b),
    meet: (a, b) => lattice.join(a, b),
  };
}

/** The values of a lattice between two bounds. */
export interface Bounded<T> extends BoundedAbove<T> {
  /**
   * The nearer bound if `value` is below the minimum or above the maximum, and otherwise `value`.
   * A value incomparable with a bound is left as it is, and a frontier refuses it.
   */
  clamp(value: T): T;
}

/** The values of `lattice` from `minimum` to `maximum`, both included. */
export function bounded<T>(
  lattice: Lattice<T>,
  minimum: NoInfer<T>,
  maximum: NoInfer<T>,
): Bounded<T> {
  lattice.validate?.(minimum);
  lattice.validate?.(maximum);
  const name = `bounded(${lattice.name}, ${show(minimum)}, ${show(maximum)})`;
  if (!lattice.lessEqual(minimum, maximum)) {
    throw new RangeError(`Cannot build ${name}: the minimum is not at or before the maximum`);
  }
  const clamp = (value: T): T =>
    lattice.lessEqual(value, minimum)
      ? minimum
      : lattice.lessEqual(maximum, value)
      ? maximum
      : value;
  return {
    ...delegate(lattice, name),
    minimum,
    maximum,
    clamp,
    validate(x) {
      lattice.validate?.(x);
      if (!lattice.lessEqual(minimum, x as T) || !lattice.lessEqual(x as T, maximum)) {
        throw mismatch(x, name, "a value between the bounds");
      }
    },
    encode: (value) => ({
      value: encodeValue(lattice, value),
      min: encodeValue(lattice, minimum),
      max: encodeValue(lattice, maximum),
    }),
    decode(json) {
      for (const [key, bound] of [["min", minimum], ["max", maximum]] as const) {
        const found = valueField(json, key, lattice);
        if (lattice.compare(found, bound) !== 0) {
          throw new PathError(`expected "${key}" to be ${show(bound)}, found ${show(found)}`);
        }
      }
      return clamp(valueField(json, "value", lattice));
    },
  };
}

/** A value, or `"Top"`, which is after them all. The box lets these nest. */
export type WithTop<T> = "Top" | { readonly value: T };

/** A value, or `"Bottom"`, which is before them all. The box lets these nest. */
export type WithBottom<T> = "Bottom" | { readonly value: T };

function withExtreme<T, E extends "Top" | "Bottom">(
  lattice: Lattice<T>,
  extreme: E,
): Lattice<E | { readonly value: T }> {
  type V = E | { readonly value: T };
  const name = `with${extreme}(${lattice.name})`, isTop = extreme === "Top";
  const rank = (x: V): number => x !== extreme ? 0 : isTop ? 1 : -1;
  const greatest = lattice.maximum === undefined ? undefined : { value: lattice.maximum };
  return {
    name,
    minimum: isTop ? { value: lattice.minimum } : extreme,
    maximum: isTop ? extreme : greatest,
    total: lattice.total,
    recordsWork: lattice.recordsWork,
    lessEqual: (a, b) =>
      typeof a === "string" || typeof b === "string"
        ? rank(a) <= rank(b)
        : lattice.lessEqual(a.value, b.value),
    compare: (a, b) =>
      typeof a === "string" || typeof b === "string"
        ? rank(a) - rank(b)
        : lattice.compare(a.value, b.value),
    join: (a, b) =>
      typeof a === "string" || typeof b === "string"
        ? rank(a) < rank(b) ? b : a
        : { value: lattice.join(a.value, b.value) },
    meet: (a, b) =>
      typeof a === "string" || typeof b === "string"
        ? rank(b) < rank(a) ? b : a
        : { value: lattice.meet(a.value, b.value) },
    validate(x) {
      if (x === extreme) return;
      if (!isRecord(x) || !("value" in x)) throw mismatch(x, name, `"${extreme}" or { value }`);
      lattice.validate?.(x.value);
    },
    encode: (x) => typeof x === "string" ? x : { Value: encodeValue(lattice, x.value) },
    decode: (json) =>
      typeof json === "string" ? json as E : { value: valueField(json, "Value", lattice) },
  };
}

/** `lattice` with a new greatest value, `"Top"`, which absorbs joins: "finished for good". */
export function withTop<T>(lattice: Lattice<T>): BoundedAbove<WithTop<T>> {
  return withExtreme(lattice, "Top") as BoundedAbove<WithTop<T>>;
}

/** `lattice` with a new least value, `"Bottom"`, which absorbs meets: "not started". */
export function withBottom<T>(lattice: Lattice<T>): Lattice<WithBottom<T>> {
  return withExtreme(lattice, "Bottom");
}
