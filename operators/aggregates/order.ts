import { asData } from "../../data/values/check.ts";
import { dataOrder, isCollation } from "../../data/values/collation.ts";
import { compare, show } from "../../data/values/mod.ts";
import { compareStrings } from "../../data/values/text.ts";
import type { Dataflow } from "../../timely/graph/dataflow.ts";
import { pick, requireObject, type Selector } from "../linear/selector.ts";

/** @internal The direction of a sort key. */
export interface Direction {
  /** Puts the greatest first. */
  readonly descending?: boolean;
  /** Where null and undefined go; by default they are the least values. */
  readonly nulls?: "first" | "last";
}

/** @internal One of several sort keys, with its own direction. */
export interface SortKey<D> extends Direction {
  /** What to sort by. */
  readonly by: Selector<D>;
  /** The locale that sorts its strings, such as `"sv"`, or `"C"` for code points. */
  readonly collation?: string;
}

/** An order of rows. Rows that tie go by the whole row, ascending. */
export interface OrderOptions<D> extends Direction {
  /** What to sort by. In a list, a key takes from here the settings that it lacks. */
  readonly by: Selector<D> | readonly (Selector<D> | SortKey<D>)[];
  /** The locale that sorts strings, such as `"sv"`; by default they go by code point. */
  readonly collation?: string;
}

/** One field of an order of typed rows. */
export interface SortField extends Direction {
  /** Where it is in the row. */
  readonly field: number;
  /** Compares two cells that are not null; by default as data. Numbers must go by value. */
  compare?(a: unknown, b: unknown): number;
}

/** Compares sort keys: one value, or a list of them. */
export class Order {
  /** 1 or -1 for a single key, by its direction, and 0 for a list. */
  readonly sign: number;
  /** Compares values whose keys tie, in place of the order of data. */
  readonly ties: ((a: never, b: never) => number) | undefined;
  readonly #signs: number[];
  readonly #nulls: number[];
  readonly #fields: number[];
  readonly #compares: SortField["compare"][];

  /** Takes the direction of each key. By default they are a list's items, in turn. */
  constructor(readonly directions: readonly Partial<SortField>[], ties?: Order["ties"]) {
    this.ties = ties;
    this.#fields = directions.map(({ field }, i) => field ?? i);
    this.#compares = directions.map(({ compare }) => compare);
    this.#signs = directions.map(({ descending }) => descending ? -1 : 1);
    this.#nulls = directions.map(({ nulls }, i) =>
      nulls === undefined ? -this.#signs[i] : nulls === "first" ? -1 : 1
    );
    this.sign = directions.length === 1 ? this.#signs[0] : 0;
  }

  /** The same order of keys, with another for values whose keys tie. */
  withTies(ties: Order["ties"]): Order {
    return new Order(this.directions, ties);
  }

  /** Negative if `a` comes first, and positive if `b` does. */
  compare(a: unknown, b: unknown): number {
    if (this.sign !== 0) return this.#compareAt(0, a, b);
    for (let i = 0; i < this.#signs.length; i++) {
      const field = this.#fields[i];
      const side = this.#compareAt(i, (a as unknown[])[field], (b as unknown[])[field]);
      if (side !== 0) return side;
    }
    return 0;
  }

  #compareAt(i: number, a: unknown, b: unknown): number {
    if (a === b) return 0;
    if (a === null || a === undefined) return b === null || b === undefined ? 0 : this.#nulls[i];
    if (b === null || b === undefined) return -this.#nulls[i];
    const own = this.#compares[i], sign = this.#signs[i];
    if (own !== undefined) return sign * own(a, b);
    if (typeof a === "string" && typeof b === "string") return sign * compareStrings(a, b);
    return sign * compare(a, b);
  }
}

/** What a bag needs of an order. With a `sign`, keys that are numbers go by value, that way. */
export type Ordering = Pick<Order, "sign" | "compare" | "ties">;

/** The order of data, except that null and undefined tie. */
export const ASCENDING: Order = /* @__PURE__ */ new Order([{}]);

/** An order, and how to get a row's sort key for it. */
export interface Sorting<D> {
  /** Compares sort keys. */
  readonly order: Order;
  /** The sort key of a row. */
  readonly keyOf: (row: D) => unknown;
}

/** An order of typed rows. */
export interface RowSorting extends Sorting<readonly unknown[]> {
  /** Compares rows by the fields of the order alone, so it gives 0 for peers. */
  compare(a: readonly unknown[], b: readonly unknown[]): number;
}

/** Sorts typed rows. The sort key is the first field, so that most comparisons read no row. */
export function sortingBy(fields: readonly SortField[]): RowSorting {
  const [first] = fields, all = new Order(fields), field = first?.field;
  const byFields: RowSorting["compare"] = all.sign === 0
    ? (a, b) => all.compare(a, b)
    : (a, b) => all.compare(a[field], b[field]);
  const ties: RowSorting["compare"] = (a, b) => byFields(a, b) || compare(a, b);
  return {
    order: new Order([first ?? {}], fields.length > 1 ? ties : undefined),
    keyOf: first ? (row) => row[field] : () => null,
    compare: byFields,
  };
}

const KEY_OPTIONS = ["by", "descending", "nulls", "collation"];

/** The options of every operator that keeps a range of rows in order. */
export const ORDER_OPTIONS: readonly string[] = /* @__PURE__ */ KEY_OPTIONS.concat(
  "offset",
  "limit",
);

function fieldOf(name: string, key: Omit<SortKey<never>, "by">): Partial<SortField> {
  requireObject(name, key, "sort key", KEY_OPTIONS);
  const { descending, nulls, collation } = key;
  const refuse = (cause: string) => new RangeError(`Cannot add operator "${name}": ${cause}`);
  if (nulls !== undefined && nulls !== "first" && nulls !== "last") {
    throw refuse(`nulls is ${show(nulls)}, not "first" or "last"`);
  }
  if (collation === undefined) return { descending, nulls };
  if (isCollation(collation)) return { descending, nulls, compare: dataOrder(collation) };
  throw refuse(`the collation ${show(collation)} is no locale that is known here, such as "en-GB"`);
}

/** Checks the options of the operator `name`. */
export function sorting<D>(dataflow: Dataflow, name: string, options: OrderOptions<D>): Sorting<D> {
  const { descending, nulls, collation } = options;
  const keys = [options.by].flat().map((key) => ({
    descending,
    nulls,
    collation,
    ...(typeof key === "object" ? key as SortKey<D> : { by: key }),
  }));
  const order = new Order(keys.map((key) => fieldOf(name, key)));
  const picks = keys.map(({ by }) => pick<D>(dataflow, name, by));
  const read = picks.length === 1 ? picks[0] : (row: D) => picks.map((each) => each(row));
  return { order, keyOf: (row) => asData(read(row), row) };
}
