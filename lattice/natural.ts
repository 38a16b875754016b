import { mismatch } from "../data/values/show.ts";
import type { BoundedAbove, Lattice } from "./lattice.ts";

/** The whole numbers of a range within the safe integers, in their usual order. */
export class NumberLattice implements Lattice<number> {
  readonly total = true;

  constructor(readonly name: string, readonly minimum: number, readonly maximum: number) {}

  lessEqual(a: number, b: number): boolean {
    return a <= b;
  }

  compare(a: number, b: number): number {
    return a < b ? -1 : a > b ? 1 : 0;
  }

  join(a: number, b: number): number {
    return a < b ? b : a;
  }

  meet(a: number, b: number): number {
    return b < a ? b : a;
  }

  validate(x: unknown): void {
    if (!Number.isInteger(x) || (x as number) < this.minimum || (x as number) > this.maximum) {
      throw mismatch(x, this.name, `a whole number from ${this.minimum} to ${this.maximum}`);
    }
  }
}

/** The default time: whole numbers from 0 to 2^53 - 1. */
export const natural: BoundedAbove<number> = /* @__PURE__ */ new NumberLattice(
  "natural",
  0,
  9007199254740991,
);
