import { mismatch } from "../data/values/show.ts";
import type { Lattice } from "./lattice.ts";
import { NumberLattice } from "./natural.ts";
import { decodeValue, encodeValue, under, valueField } from "./shape.ts";

/** A two-part time: the outer part, then the inner one. */
export type Pair<A, B> = readonly [A, B];

/** What the two orders on pairs share: bounds, sort order and JSON. */
abstract class Pairs<A, B> {
  readonly name: string;
  readonly minimum: Pair<A, B>;
  readonly maximum?: Pair<A, B>;
  readonly recordsWork: boolean;

  constructor(kind: string, readonly outer: Lattice<A>, readonly inner: Lattice<B>) {
    this.name = `${kind}(${outer.name}, ${inner.name})`;
    this.minimum = [outer.minimum, inner.minimum];
    if (outer.maximum !== undefined && inner.maximum !== undefined) {
      this.maximum = [outer.maximum, inner.maximum];
    }
    this.recordsWork = Boolean(outer.recordsWork || inner.recordsWork);
  }

  compare(a: Pair<A, B>, b: Pair<A, B>): number {
    return this.outer.compare(a[0], b[0]) || this.inner.compare(a[1], b[1]);
  }

  validate(x: unknown): void {
    if (!Array.isArray(x) || x.length !== 2) throw mismatch(x, this.name, "a pair");
    this.outer.validate?.(x[0]);
    this.inner.validate?.(x[1]);
  }

  encode([outer, inner]: Pair<A, B>): unknown {
    return { outer: encodeValue(this.outer, outer), inner: encodeValue(this.inner, inner) };
  }

  decode(json: unknown): Pair<A, B> {
    if (!Array.isArray(json) || json.length !== 2) {
      return [valueField(json, "outer", this.outer), valueField(json, "inner", this.inner)];
    }
    return [
      under(0, () => decodeValue(this.outer, json[0])),
      under(1, () => decodeValue(this.inner, json[1])),
    ];
  }
}

class Product<A, B> extends Pairs<A, B> implements Lattice<Pair<A, B>> {
  readonly total: boolean;
  readonly planar: boolean;

  constructor(outer: Lattice<A>, inner: Lattice<B>) {
    super("product", outer, inner);
    this.planar = outer.total && inner.total;
    this.total = this.planar && (hasOneValue(outer) || hasOneValue(inner));
  }

  lessEqual(a: Pair<A, B>, b: Pair<A, B>): boolean {
    return this.outer.lessEqual(a[0], b[0]) && this.inner.lessEqual(a[1], b[1]);
  }

  join(a: Pair<A, B>, b: Pair<A, B>): Pair<A, B> {
    if (this.lessEqual(b, a)) return a;
    if (this.lessEqual(a, b)) return b;
    return [this.outer.join(a[0], b[0]), this.inner.join(a[1], b[1])];
  }

  meet(a: Pair<A, B>, b: Pair<A, B>): Pair<A, B> {
    if (this.lessEqual(a, b)) return a;
    if (this.lessEqual(b, a)) return b;
    return [this.outer.meet(a[0], b[0]), this.inner.meet(a[1], b[1])];
  }

  precedesAllLater(time: Pair<A, B>): boolean {
    return this.inner.lessEqual(time[1], this.inner.minimum) &&
      (this.outer.total || this.outer.precedesAllLater?.(time[0]) === true);
  }
}

function hasOneValue<T>(lattice: Lattice<T>): boolean {
  return lattice.maximum !== undefined && lattice.compare(lattice.minimum, lattice.maximum) === 0;
}

/** The time of a loop in a dataflow, hot enough to compare without calling its parts. */
class NumberProduct extends Product<number, number> {
  override lessEqual(a: Pair<number, number>, b: Pair<number, number>): boolean {
    return a[0] <= b[0] && a[1] <= b[1];
  }

  override compare(a: Pair<number, number>, b: Pair<number, number>): number {
    return a[0] < b[0] ? -1 : a[0] > b[0] ? 1 : a[1] < b[1] ? -1 : a[1] > b[1] ? 1 : 0;
  }
}

/** Pairs ordered part by part: `[1, 5]` and `[5, 1]` are incomparable. */
export function product<A, B>(outer: Lattice<A>, inner: Lattice<B>): Lattice<readonly [A, B]> {
  const numeric = outer instanceof NumberLattice && inner instanceof NumberLattice;
  const Kind = numeric ? NumberProduct as unknown as typeof Product : Product;
  return new Kind(outer, inner);
}

class Lexicographic<A, B> extends Pairs<A, B> implements Lattice<Pair<A, B>> {
  readonly total: boolean;

  constructor(outer: Lattice<A>, inner: Lattice<B>) {
    super("lexicographic", outer, inner);
    this.total = outer.total && inner.total;
    if (!outer.total && inner.maximum === undefined) {
      throw new TypeError(
        `Cannot build ${this.name}: when the first parts can be incomparable, the second needs a maximum (see withTop)`,
      );
    }
  }

  lessEqual(a: Pair<A, B>, b: Pair<A, B>): boolean {
    return this.outer.compare(a[0], b[0]) === 0
      ? this.inner.lessEqual(a[1], b[1])
      : this.outer.lessEqual(a[0], b[0]);
  }

  join(a: Pair<A, B>, b: Pair<A, B>): Pair<A, B> {
    if (this.lessEqual(b, a)) return a;
    if (this.lessEqual(a, b)) return b;
    return this.outer.compare(a[0], b[0]) === 0
      ? [a[0], this.inner.join(a[1], b[1])]
      : [this.outer.join(a[0], b[0]), this.inner.minimum];
  }

  meet(a: Pair<A, B>, b: Pair<A, B>): Pair<A, B> {
    if (this.lessEqual(a, b)) return a;
    if (this.lessEqual(b, a)) return b;
    return this.outer.compare(a[0], b[0]) === 0
      ? [a[0], this.inner.meet(a[1], b[1])]
      : [this.outer.meet(a[0], b[0]), this.inner.maximum!];
  }
}

/** Pairs ordered by their first parts, with the second breaking ties, such as epoch and offset. */
export function lexicographic<A, B>(
  outer: Lattice<A>,
  inner: Lattice<B>,
): Lattice<readonly [A, B]> {
  return new Lexicographic(outer, inner);
}
