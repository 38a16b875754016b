/**
 * Sums that do not depend on the order of their terms, nor on terms that came and went.
 *
 * Invariant: the exact sum of the finite terms is `#whole` plus the `#parts`, which are non-zero
 * floats of rising size whose bits do not overlap (Shewchuk's expansions). Terms that could
 * overflow a part are integers, and go to `#whole`, as bigints do.
 *
 * @module
 */

import { show } from "../../data/values/mod.ts";
import type { Abelian } from "../../data/weights/algebra.ts";

const HUGE = 2 ** 900;
// From here on a float's last place is so coarse that a fraction can only break a tie.
const COARSE = 2n ** 60n;

/** A running sum: `undefined` for zero, a safe integer, or more where that will not do. */
export type Sum = undefined | number | ExactSum;

/** The sum with `weight` more copies of `term`. It may change `sum`. */
export function addTerm(sum: Sum, term: unknown, weight: number): Sum {
  if (typeof sum !== "object") {
    if (Number.isInteger(term)) {
      const product = term as number * weight, next = (sum ?? 0) + product;
      if (Number.isSafeInteger(product) && Number.isSafeInteger(next)) return next || undefined;
    }
    sum = new ExactSum(sum);
  }
  sum.add(term, weight);
  return sum.isEmpty ? undefined : sum;
}

/** The value of a sum of `count` terms: exact for bigints, and otherwise correctly rounded. */
export function valueOfSum(sum: Sum, count: number): number | bigint {
  return typeof sum === "object" ? sum.value(count) : sum ?? 0;
}

/** The exact value of a sum of integers, numbers and bigints alike, which may be infinite or NaN. */
export function integerOfSum(sum: Sum): number | bigint {
  return typeof sum === "object" ? sum.integer() : sum ?? 0;
}

/** A sum as data: a safe integer, or the fields of an `ExactSum`. */
export type SumData = number | readonly [whole: bigint, counts: number[], parts: number[]];

/** A sum as data, which shares nothing with it. */
export function dataOfSum(sum: Sum): SumData {
  return typeof sum === "object" ? sum.toData() : sum ?? 0;
}

/** The sum with another added (1) or taken away (-1). It may change `sum`. */
export function addSum(sum: Sum, other: SumData, sign: number): Sum {
  if (typeof other === "number") return addTerm(sum, other, sign);
  if (typeof sum !== "object") sum = new ExactSum(sum);
  sum.merge(other, sign);
  return sum.isEmpty ? undefined : sum;
}

/** Sums as weights. */
export const exactSums: Abelian<SumData> = {
  name: "exactSums",
  zero: 0,
  plus: (a, b) => dataOfSum(addSum(addSum(undefined, a, 1), b, 1)),
  isZero: (sum) => sum === 0,
  negate: (sum) => dataOfSum(addSum(undefined, sum, -1)),
};

/** A sum of floats or bigints, with nothing rounded away. */
export class ExactSum {
  readonly #parts: number[] = [];
  #whole = 0n;
  // How many terms are bigints, Infinity, -Infinity and NaN.
  #bigints = 0;
  #above = 0;
  #below = 0;
  #invalid = 0;

  /** Starts from a safe integer. */
  constructor(start = 0) {
    grow(this.#parts, start);
  }

  /** Whether it is the same as a sum of nothing. */
  get isEmpty(): boolean {
    return this.#parts.length === 0 && this.#whole === 0n &&
      !(this.#bigints || this.#above || this.#below || this.#invalid);
  }

  /** Adds `weight` copies of `term`. */
  add(term: unknown, weight: number): void {
    if (typeof term === "bigint") {
      this.#bigints += weight;
      this.#whole += term * BigInt(weight);
    } else if (typeof term !== "number") {
      throw new TypeError(`The value ${show(term)} is neither a number nor a bigint`);
    } else if (Math.abs(term) < HUGE) {
      // Doubling is exact, where multiplying by the weight is not.
      let power = weight < 0 ? -term : term;
      for (let left = Math.abs(weight); left > 0; left = Math.floor(left / 2), power *= 2) {
        if (left % 2 === 1) grow(this.#parts, power);
      }
    } else if (term === Infinity) this.#above += weight;
    else if (term === -Infinity) this.#below += weight;
    else if (Number.isNaN(term)) this.#invalid += weight;
    else this.#whole += BigInt(term) * BigInt(weight);
  }

  /** See `integerOfSum`. */
  integer(): number | bigint {
    if (this.#invalid || this.#above || this.#below) return this.#notFinite();
    return this.#parts.reduce((whole, part) => whole + BigInt(part), this.#whole);
  }

  /** Its fields. */
  toData(): SumData {
    return [this.#whole, [this.#bigints, this.#above, this.#below, this.#invalid], [
      ...this.#parts,
    ]];
  }

  /** Adds (1) or takes away (-1) the sum that has these fields. */
  merge(
    [whole, [bigints, above, below, invalid], parts]: Exclude<SumData, number>,
    sign: number,
  ): void {
    this.#whole += whole * BigInt(sign);
    this.#bigints += sign * bigints;
    this.#above += sign * above;
    this.#below += sign * below;
    this.#invalid += sign * invalid;
    for (const part of parts) grow(this.#parts, sign * part);
  }

  /** Its value, given that it has `count` terms. */
  value(count: number): number | bigint {
    if (this.#bigints !== 0) {
      if (this.#bigints === count) return this.#whole;
      throw new TypeError(`The sum mixes ${this.#bigints} bigints with numbers`);
    }
    if (this.#invalid || this.#above || this.#below) return this.#notFinite();
    if (this.#whole === 0n) return round(this.#parts);
    let whole = this.#whole;
    for (const part of this.#parts) whole += BigInt(Math.trunc(part));
    const rest = this.#parts.map((part) => part % 1).filter((part) => part !== 0);
    if (whole > COARSE || whole < -COARSE) {
      return Number(whole % 2n === 0n ? whole + BigInt(Math.sign(rest.at(-1) ?? 0)) : whole);
    }
    grow(rest, Number(whole));
    grow(rest, Number(whole - BigInt(Number(whole))));
    return round(rest);
  }

  #notFinite(): number {
    const isInvalid = this.#invalid || (this.#above && this.#below);
    return isInvalid ? NaN : (this.#above - this.#below) * Infinity;
  }
}

function grow(parts: number[], term: number): void {
  let kept = 0;
  for (let i = 0; i < parts.length; i++) {
    const part = parts[i], sum = term + part, taken = sum - term;
    const lost = (term - (sum - taken)) + (part - taken);
    if (lost !== 0) parts[kept++] = lost;
    term = sum;
  }
  if (term !== 0) parts[kept++] = term;
  while (parts.length > kept) parts.pop();
}

// The float nearest to the sum of the parts, with ties to even.
function round(parts: readonly number[]): number {
  let sum = 0, lost = 0, at = parts.length;
  while (at > 0 && lost === 0) {
    const part = parts[--at], next = sum + part;
    lost = part - (next - sum);
    sum = next;
  }
  if (at === 0 || (lost < 0) !== (parts[at - 1] < 0)) return sum;
  // If exactly half a place was lost, the smaller parts tip it over.
  const tipped = sum + 2 * lost;
  return tipped - sum === 2 * lost ? tipped : sum;
}
