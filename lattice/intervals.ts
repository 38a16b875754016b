/**
 * Progress with holes in it.
 *
 * Invariant: a value's ranges are nonempty, ascending and do not touch, so equal sets have one form.
 *
 * @module
 */
import { mismatch } from "../data/values/show.ts";
import type { Lattice } from "./lattice.ts";
import { upperBound } from "./minimal.ts";
import { product } from "./product.ts";
import { decodeValue, encodeValue, field, items } from "./shape.ts";

/** The points from `start` up to, but not including, `end`. */
export type Interval<T> = readonly [start: T, end: T];

/** Ascending ranges that do not touch. */
export type Intervals<T> = readonly Interval<T>[];

/** Sets of ranges ordered by inclusion: join is union and meet is intersection. */
export interface IntervalSetLattice<T> extends Lattice<Intervals<T>> {
  /** The union of `ranges`: touching ones fuse, and empty or inverted ones are ignored. */
  of(ranges: Iterable<Interval<T>>): Intervals<T>;
  /** `set` with the range from `start` to `end` added. */
  insert(set: Intervals<T>, start: T, end: T): Intervals<T>;
  /** Whether `point` is in one of the ranges. */
  contains(set: Intervals<T>, point: T): boolean;
  /** What `set` lacks of `within`, which by default runs from its first point to its last. */
  gaps(set: Intervals<T>, within?: Interval<T>): Intervals<T>;
}

/**
 * Sets of half-open ranges of the totally ordered `points`.
 *
 * ```ts
 * import assert from "node:assert/strict";
 * import { intervalSetLattice, natural } from "@tideline/dataflow/lattice";
 *
 * const blocks = intervalSetLattice(natural);
 * const done = blocks.of([[20, 30], [0, 5], [5, 10]]);
 * assert.deepEqual(blocks.gaps(done, [0, 40]), [[10, 20], [30, 40]]);
 * ```
 */
export function intervalSetLattice<T>(points: Lattice<T>): IntervalSetLattice<T> {
  const name = `intervalSetLattice(${points.name})`;
  if (!points.total) {
    throw new TypeError(`Cannot build ${name}: its points must be totally ordered`);
  }
  const ends = product(points, points);
  const byStart = { compare: (a: Interval<T>, b: Interval<T>) => points.compare(a[0], b[0]) };
  const before = (a: T, b: T): boolean => points.compare(a, b) < 0;

  // The sort finds the runs that are already ascending, so joining two sets is linear.
  const fuse = (ranges: Interval<T>[]): Intervals<T> => {
    const fused: [T, T][] = [];
    for (const [start, end] of ranges.sort(byStart.compare)) {
      const last = fused.at(-1);
      if (!before(start, end)) continue;
      if (last && !before(last[1], start)) last[1] = points.join(last[1], end);
      else fused.push([start, end]);
    }
    return fused;
  };
  const of = (ranges: Iterable<Interval<T>>): Intervals<T> => {
    const all = [...ranges];
    for (const range of all) ends.validate!(range);
    return fuse(all);
  };
  const meet = (a: Intervals<T>, b: Intervals<T>): Intervals<T> => {
    const shared: Interval<T>[] = [];
    for (let i = 0, j = 0; i < a.length && j < b.length;) {
      const start = points.join(a[i][0], b[j][0]), end = points.meet(a[i][1], b[j][1]);
      if (before(start, end)) shared.push([start, end]);
      if (before(a[i][1], b[j][1])) i++;
      else j++;
    }
    return shared;
  };
  const lastFrom = (set: Intervals<T>, point: T): Interval<T> | undefined =>
    set[upperBound(byStart, set, [point, point]) - 1];

  return {
    name,
    minimum: [],
    total: false,
    recordsWork: true,
    of,
    meet,
    join: (a, b) => fuse([...a, ...b]),
    insert: (set, start, end) => fuse([...set, ...of([[start, end]])]),
    contains(set, point) {
      points.validate?.(point);
      const range = lastFrom(set, point);
      return range !== undefined && before(point, range[1]);
    },
    gaps(set, within) {
      const between = set.slice(1).map((range, i): Interval<T> => [set[i][1], range[0]]);
      if (!within) return between;
      if (set.length === 0) return of([within]);
      const around = of([[within[0], set[0][0]], ...between, [set.at(-1)![1], within[1]]]);
      return meet(around, of([within]));
    },
    lessEqual: (a, b) =>
      a.every(([start, end]) => {
        const range = lastFrom(b, start);
        return range !== undefined && !before(range[1], end);
      }),
    compare(a, b) {
      // The set that has the first point on which they differ sorts later.
      for (let i = 0; i < a.length && i < b.length; i++) {
        const order = points.compare(b[i][0], a[i][0]) || points.compare(a[i][1], b[i][1]);
        if (order !== 0) return order;
      }
      return a.length - b.length;
    },
    validate(x) {
      const expected = "ascending ranges that do not touch (the lattice's of() makes them)";
      if (!Array.isArray(x)) throw mismatch(x, name, expected);
      for (let i = 0; i < x.length; i++) {
        ends.validate!(x[i]);
        if (!before(x[i][0], x[i][1]) || i > 0 && !before(x[i - 1][1], x[i][0])) {
          throw mismatch(x, name, expected);
        }
      }
    },
    encode: (set) => ({ intervals: set.map((range) => range.map((x) => encodeValue(points, x))) }),
    decode(json) {
      const read = (range: unknown): Interval<T> => {
        const parts = items(range, (x) => decodeValue(points, x));
        if (parts.length !== 2) throw mismatch(range, "a range", "[start, end]");
        return [parts[0], parts[1]];
      };
      return fuse(field(json, "intervals", (ranges) => items(ranges, read)));
    },
  };
}
