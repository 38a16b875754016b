/**
 * Times with any number of coordinates, for loops nested to a depth chosen at run time.
 *
 * Invariant: a stamp never ends in the minimum, which is what its missing coordinates are, so equal
 * times have one form.
 *
 * @module
 */
import { mismatch } from "../data/values/show.ts";
import type { Lattice } from "./lattice.ts";
import { decodeValue, encodeValue, field, items } from "./shape.ts";
import type { PathSummary } from "./summary.ts";

/** The coordinates of a time, without trailing minima. */
export type PointStamp<T> = readonly T[];

/** Point stamps ordered coordinate by coordinate. */
export interface PointStampLattice<T> extends Lattice<PointStamp<T>> {
  /** The order of each coordinate. */
  readonly coordinate: Lattice<T>;
  /** The stamp with these coordinates: they are copied, and trailing minima are trimmed. */
  of(coordinates: readonly T[]): PointStamp<T>;
}

class PointStamps<T> implements PointStampLattice<T> {
  readonly name: string;
  readonly minimum: PointStamp<T> = [];
  readonly total = false;
  readonly recordsWork?: boolean;

  constructor(readonly coordinate: Lattice<T>) {
    this.name = `pointStamp(${coordinate.name})`;
    this.recordsWork = coordinate.recordsWork;
  }

  of(coordinates: readonly T[]): PointStamp<T> {
    return coordinates.slice(0, this.#trimmedLength(coordinates));
  }

  lessEqual(a: PointStamp<T>, b: PointStamp<T>): boolean {
    if (a.length > b.length) return false;
    for (let i = 0; i < a.length; i++) if (!this.coordinate.lessEqual(a[i], b[i])) return false;
    return true;
  }

  compare(a: PointStamp<T>, b: PointStamp<T>): number {
    for (let i = 0; i < a.length && i < b.length; i++) {
      const order = this.coordinate.compare(a[i], b[i]);
      if (order !== 0) return order;
    }
    return a.length - b.length;
  }

  join(a: PointStamp<T>, b: PointStamp<T>): PointStamp<T> {
    if (this.lessEqual(b, a)) return a;
    if (this.lessEqual(a, b)) return b;
    const [short, long] = a.length < b.length ? [a, b] : [b, a];
    return long.map((x, i) => i < short.length ? this.coordinate.join(x, short[i]) : x);
  }

  meet(a: PointStamp<T>, b: PointStamp<T>): PointStamp<T> {
    if (this.lessEqual(a, b)) return a;
    if (this.lessEqual(b, a)) return b;
    return this.of(a.slice(0, b.length).map((x, i) => this.coordinate.meet(x, b[i])));
  }

  precedesAllLater(time: PointStamp<T>): boolean {
    return time.length <= 1 && this.coordinate.total;
  }

  validate(x: unknown): void {
    if (!Array.isArray(x)) throw mismatch(x, this.name, "an array");
    for (const part of x) this.coordinate.validate?.(part);
    if (this.#trimmedLength(x) !== x.length) {
      throw mismatch(x, this.name, "no trailing minimum (the lattice's of() trims them)");
    }
  }

  encode(stamp: PointStamp<T>): unknown {
    return { vector: stamp.map((x) => encodeValue(this.coordinate, x)) };
  }

  decode(json: unknown): PointStamp<T> {
    const read = (part: unknown): T => decodeValue(this.coordinate, part);
    return this.of(field(json, "vector", (vector) => items(vector, read)));
  }

  #trimmedLength(parts: readonly T[]): number {
    const coordinate = this.coordinate;
    let length = parts.length;
    while (length > 0 && coordinate.compare(parts[length - 1], coordinate.minimum) === 0) length--;
    return length;
  }
}

/** Times with any number of coordinates; the missing ones are the minimum. */
export function pointStamp<T>(coordinate: Lattice<T>): PointStampLattice<T> {
  return new PointStamps(coordinate);
}

/** A path that keeps the first `retain` coordinates of a stamp, then acts on each in turn. */
export class PointStampSummary<T, S extends PathSummary<T, S>>
  implements PathSummary<PointStamp<T>, PointStampSummary<T, S>> {
  /** The stamps it acts on. */
  readonly lattice: PointStampLattice<T>;
  /** What happens to each leading coordinate; the rest are left alone. */
  readonly actions: readonly S[];
  /** How many coordinates survive; `Infinity` keeps them all. */
  readonly retain: number;

  /** With only a lattice, it is the identity. */
  constructor(lattice: PointStampLattice<T>, actions: readonly S[] = [], retain = Infinity) {
    if (retain !== Infinity && !(Number.isInteger(retain) && retain >= 0)) {
      throw mismatch(retain, "a number of coordinates to retain", "a whole number from 0");
    }
    this.lattice = lattice;
    this.actions = actions;
    this.retain = retain;
  }

  /** The stamp on arrival, or `undefined` if a coordinate overflows. */
  resultsIn(time: PointStamp<T>): PointStamp<T> | undefined {
    const parts = time.slice(0, this.retain);
    for (let i = 0; i < this.actions.length; i++) {
      const part = i < parts.length ? parts[i] : this.lattice.coordinate.minimum;
      const result = this.actions[i].resultsIn(part);
      if (result === undefined) return undefined;
      parts[i] = result;
    }
    return this.lattice.of(parts);
  }

  /** This path and then `next`, or `undefined` if an action overflows. */
  followedBy(next: PointStampSummary<T, S>): PointStampSummary<T, S> | undefined {
    const actions = this.actions.slice(0, next.retain);
    for (const [i, action] of next.actions.entries()) {
      const both = i < actions.length ? actions[i].followedBy(action) : action;
      if (both === undefined) return undefined;
      actions[i] = both;
    }
    return new PointStampSummary(this.lattice, actions, Math.min(this.retain, next.retain));
  }

  /** Whether this path is no longer than `other`. Unequal `retain` makes them incomparable. */
  lessEqual(other: PointStampSummary<T, S>): boolean {
    return this.retain === other.retain && this.actions.length <= other.actions.length &&
      this.actions.every((action, i) => action.lessEqual(other.actions[i]));
  }
}
