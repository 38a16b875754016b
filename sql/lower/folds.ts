/**
 * The few states that all of SQL's aggregates are made from. Each has a form for groups, which rows
 * are added to and taken from, and one for window frames, in which runs of rows are combined.
 *
 * @module
 */

import { compare, equals } from "../../data/values/mod.ts";
import { Bag, Place } from "../../operators/aggregates/bag.ts";
import {
  addTerm,
  dataOfSum,
  ExactSum,
  integerOfSum,
  type Sum,
  type SumData,
  valueOfSum,
} from "../../operators/aggregates/exact_sum.ts";
import { ASCENDING, Order, type Sorting } from "../../operators/aggregates/order.ts";
import { type FieldAggregate, maxOf, minOf } from "../../operators/typed/mod.ts";
import {
  add as addDecimals,
  type Decimal,
  decimalOf,
  decimalText,
  isSpecial,
} from "../types/decimal.ts";
import { whole } from "../types/integers.ts";
import { comparator, hasEngineOrder } from "../types/order.ts";
import type { Cell, SqlType } from "../types/type.ts";

/** A figure of the cells that are not NULL. Of none, it is NULL. */
export interface Fold extends Omit<FieldAggregate, "field"> {
  /** The summary of one cell; by default the cell. */
  readonly of?: (cell: never) => Cell;
  /** The summary of one run of cells followed by another. Equal figures have equal summaries. */
  readonly combine: (first: never, second: never) => Cell;
  /** The figure of a summary; by default the summary. */
  readonly read?: (summary: never) => Cell;
}

type Whole = number | bigint;

const place = /* @__PURE__ */ new Place<Cell>(0), lazy = /* @__PURE__ */ new Place<Cell>(0, true);

/** The number of cells, which is 0 for an empty group. With `beside`, it shares that one's state. */
export function counting(beside?: Fold): Fold {
  return {
    add: beside?.add,
    result: (_, count) => count,
    of: () => 1,
    combine: (a: number, b: number) => a + b,
  };
}

/** The exact sum of wholes, or of those that are not finite if any is. */
export const WHOLE_SUM: Fold = {
  add: addTerm,
  result(sum: Sum, count) {
    if (count === 0) return null;
    const total = integerOfSum(sum);
    return typeof total === "bigint" ? whole(total) : total;
  },
  combine(a: Whole, b: Whole) {
    if (isSpecial(a) || isSpecial(b)) {
      return (isSpecial(a) ? Number(a) : 0) + (isSpecial(b) ? Number(b) : 0);
    }
    const isSafe = typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a + b);
    return isSafe ? a + b : whole(BigInt(a) + BigInt(b));
  },
};

/** The figure of finite floats whose sum is not. */
export const OVERFLOW = "overflow";

function floatOf(sum: Sum, count: number): Cell {
  const value = valueOfSum(sum, count) as number;
  if (Math.abs(value) !== Infinity) return value;
  const [, specials] = dataOfSum(sum) as Exclude<SumData, number>;
  return specials.some(Boolean) ? value : OVERFLOW;
}

function exactSum(floats: number[]): ExactSum {
  const sum = new ExactSum();
  for (const float of floats) sum.add(float, 1);
  return sum;
}

// A sum as floats: the nearest to it, then the nearest to what that leaves, and so on. One that
// overflows starts with the largest, since later cells may bring it back.
function termsOf(floats: number[]): number[] {
  for (const sum = exactSum(floats), terms = [];;) {
    const figure = floatOf(sum, 0);
    const term = figure === OVERFLOW
      ? Math.sign(sum.value(0) as number) * Number.MAX_VALUE
      : figure as number;
    terms.push(term);
    sum.add(term, -1);
    if (sum.isEmpty || !Number.isFinite(term)) return terms;
  }
}

// What rounding takes off `a + b`.
function lost(a: number, b: number): number {
  const taken = a + b - a;
  return a - (a + b - taken) + (b - taken);
}

/** The correctly rounded sum of floats, or `OVERFLOW`. */
export const FLOAT_SUM: Fold = {
  add: addTerm,
  result: (sum: Sum, count) => count === 0 ? null : floatOf(sum, count),
  of: (cell: number) => [cell],
  combine(a: number[], b: number[]) {
    // Two floats mostly hold the sum exactly.
    const x = a.length > 1 ? a[1] : 0, y = b.length > 1 ? b[1] : 0;
    const high = a[0] + b[0], carry = lost(a[0], b[0]), low = x + y + carry;
    if (a.length < 3 && b.length < 3 && lost(x, y) === 0 && lost(x + y, carry) === 0) {
      const rest = lost(high, low);
      if (Number.isFinite(rest)) return rest === 0 ? [high + low] : [high + low, rest];
    }
    return termsOf([...a, ...b]);
  },
  read: (terms: number[]) =>
    Math.abs(terms[0]) === Number.MAX_VALUE ? floatOf(exactSum(terms), 0) : terms[0],
};

function plus(a: Decimal | number, b: Decimal | number): Decimal | number {
  if (typeof a !== "number" && typeof b !== "number") return addDecimals(a, b);
  return (typeof a === "number" ? a : 0) + (typeof b === "number" ? b : 0);
}

function textOf(value: Decimal | number): string {
  return typeof value === "number" ? String(value) : decimalText(value);
}

// By scale, or by the name of a value that is not finite: how many terms there are, and their sum.
type Scales = Map<number | string, { count: number; units: bigint }>;

/** The sum of what `decode` gives for each cell, as a `numeric` of the largest scale present. */
export function decimalSum(decode: (cell: Cell) => Decimal | number): Fold {
  return {
    add(scales: Scales = new Map(), cell: Cell, weight) {
      const term = decode(cell), key = typeof term === "number" ? String(term) : term.scale;
      const part = scales.get(key) ?? { count: 0, units: 0n };
      part.count += weight;
      if (typeof term !== "number") part.units += term.units * BigInt(weight);
      if (part.count === 0 && part.units === 0n) scales.delete(key);
      else scales.set(key, part);
      return scales.size === 0 ? undefined : scales;
    },
    result(scales: Scales | undefined) {
      const terms = [...scales ?? []].map(([scale, { units }]) =>
        typeof scale === "string" ? Number(scale) : { units, scale }
      );
      return terms.length === 0 ? null : textOf(terms.reduce(plus));
    },
    of: (cell: Cell) => textOf(decode(cell)),
    combine: (a: string, b: string) =>
      textOf(plus(decimalOf(a, undefined), decimalOf(b, undefined))),
  };
}

// Keeps the cells in a bag, in an order.
function sorted(
  { order, keyOf }: Sorting<never>,
  result: (cells: Bag<Cell>) => Cell,
): Omit<Fold, "combine"> {
  return {
    add(cells: Bag<Cell> = new Bag(), cell, weight) {
      cells.add(order, keyOf(cell), cell, weight, lazy);
      return cells.isEmpty ? undefined : cells;
    },
    result: (cells: Bag<Cell> | undefined) => cells?.size ? result(cells) : null,
  };
}

/** The least (-1) or greatest (1) cell, in the order of `type` or, with none, in the engine's. */
export function extreme(sign: 1 | -1, type?: SqlType): Fold {
  const isPlain = type === undefined || hasEngineOrder(type),
    by = isPlain ? compare : comparator(type);
  const { add, result } = isPlain
    ? (sign < 0 ? minOf : maxOf)(0)
    : sorted({ order: new Order([{ compare: by }]), keyOf: (cell) => cell }, (cells) =>
      cells.valueAt(sign < 0 ? 0 : cells.size - 1));
  const combine = (a: Cell, b: Cell) => (by(a, b) || compare(a, b)) * sign < 0 ? b : a;
  return { add, result, combine };
}

/** All the cells, as an array: those of a group by `order`, and those of a frame as they lie. */
export function list(order: Sorting<never>): Fold {
  const all = (cells: Bag<Cell>) => {
    const items: Cell[] = [];
    cells.range(0, Infinity, (_, cell, copies) => {
      for (let i = 0; i < copies; i++) items.push(cell);
    });
    return items;
  };
  return {
    ...sorted(order, all),
    of: (cell: Cell) => [cell],
    combine: (a: Cell[], b: Cell[]) => a.concat(b),
  };
}

/** `truth` if any cell is that, and else its opposite. A group counts those that are. */
export function decidedBy(truth: boolean): Fold {
  return {
    add: (found: number = 0, cell, weight) =>
      (cell === truth ? found + weight : found) || undefined,
    result: (found, count) => count === 0 ? null : (found !== undefined) === truth,
    combine: (a: boolean, b: boolean) => a === truth ? a : b,
  };
}

/** A bitwise fold of integers. A group keeps a count for each bit. */
export function bitwise(
  isSet: (ones: number, count: number) => boolean,
  step: (a: bigint, b: bigint) => bigint,
): Fold {
  return {
    add(ones: number[] = new Array(64).fill(0), cell: Whole, weight) {
      let bits = BigInt.asUintN(64, BigInt(cell));
      for (let i = 0; bits > 0n; i++, bits >>= 1n) ones[i] += Number(bits & 1n) * weight;
      return ones.some(Boolean) ? ones : undefined;
    },
    result(ones: number[] = [], count) {
      const bits = ones.reduceRight((bits, n) => bits << 1n | BigInt(isSet(n, count)), 0n);
      return count === 0 ? null : whole(BigInt.asIntN(64, bits));
    },
    combine: (a: Whole, b: Whole) => whole(step(BigInt(a), BigInt(b))),
  };
}

class Distinct extends Bag<Cell> {
  inner: unknown = undefined;
  count = 0;

  // The least of the cells that are present with that key.
  standingFor(key: Cell): Cell | undefined {
    const start = this.countWhile((other) => compare(other, key) < 0);
    let found: Cell | undefined;
    this.range(start, start + 1, (other, cell) => {
      if (equals(other, key)) found = cell;
    });
    return found;
  }
}

/** A fold of one cell for each key, for groups only. By default a cell is its own key. */
export function distinct(fold: Fold, keyOf?: (cell: Cell) => Cell): Fold {
  const pass = (state: Distinct, cell: Cell | undefined, weight: number) => {
    if (cell === undefined || weight === 0) return;
    state.count += weight;
    state.inner = fold.add?.(state.inner as never, cell as never, weight);
  };
  return {
    ...fold,
    add(state: Distinct = new Distinct(), cell: Cell, weight) {
      if (keyOf === undefined) {
        state.add(ASCENDING, cell, null, weight, place);
        pass(state, cell, Number(place.before + weight > 0) - Number(place.before > 0));
      } else {
        const key = keyOf(cell);
        pass(state, state.standingFor(key), -1);
        state.add(ASCENDING, key, cell, weight, place);
        pass(state, state.standingFor(key), 1);
      }
      return state.isEmpty ? undefined : state;
    },
    result: (state: Distinct | undefined) => fold.result(state?.inner as never, state?.count ?? 0),
  };
}
