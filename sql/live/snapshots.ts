import { KeyTable, tableHash, VALUE } from "../../data/table/key_table.ts";
import { Order, type Sorting } from "../../operators/aggregates/order.ts";
import { isSameList } from "../../operators/views/readable.ts";
import { SortedCopy } from "../../operators/views/sorted_copy.ts";
import { fieldOrders } from "../lower/order.ts";
import type { Query } from "../plan/plan.ts";
import type { Cell } from "../types/type.ts";

const COPIES = VALUE, ROW = VALUE + 1;

// The changes that may wait to be sorted however few the rows are.
const FEW = 1024;

type Visit = (cells: Cell[], weight: number) => void;

/**
 * A query's rows in its order. A row stays one object while it is there, even if it moves. Changes
 * are sorted in only when a list is taken, so a reader who takes one and then listens pays little.
 */
export class Snapshots {
  readonly #each: (visit: Visit) => void;
  readonly #sorting: Sorting<unknown>;
  // The rows as of the last list and the changes since, until it is quicker to sort all afresh.
  #sorted: SortedCopy<unknown> | undefined = undefined;
  #waiting: Cell[][] = [];
  #weights: number[] = [];
  // By the cells that the user sees.
  readonly #rows = new KeyTable<Cell[], unknown>([0, undefined]);
  readonly #width: number;
  readonly #make: (cells: readonly Cell[]) => unknown;
  // The last list, and the last that differed from the one before it.
  #listed: readonly unknown[] | undefined = undefined;
  #given: readonly unknown[];
  // Each row of `former`, by its value, until the first list is taken.
  #former: KeyTable<unknown, unknown> | undefined = undefined;

  /** `each` visits the present rows. The first list uses again what it can of `former`. */
  constructor(
    { plan, order: keys, columns }: Query,
    each: (visit: Visit) => void,
    make: (cells: readonly Cell[]) => unknown,
    former: readonly unknown[] = Object.freeze([]),
  ) {
    this.#given = former;
    for (const row of former) (this.#former ??= new KeyTable()).set(row, row);
    this.#width = columns.length;
    this.#make = (cells) => {
      const row = make(cells);
      return this.#former?.get(row) ?? row;
    };
    const order = new Order(fieldOrders(keys, plan.types));
    const keyOf = (cells: unknown) => order.sign === 0 ? cells : (cells as Cell[])[keys[0].column];
    this.#sorting = { order, keyOf };
    this.#each = each;
    each((cells, weight) => this.add(cells, weight));
    this.finished();
  }

  /** What `take` last gave. */
  get given(): readonly unknown[] {
    return this.#given;
  }

  /** Returns the entry of the row, for `rowAt`. */
  add(cells: Cell[], weight: number): number {
    const rows = this.#rows, visible = this.#visible(cells);
    const entry = rows.locate(visible, tableHash(visible));
    rows.write(entry, COPIES, rows.read(entry, COPIES) as number + weight);
    if (weight < 0) rows.mark(entry);
    if (this.#sorted === undefined) return entry;
    this.#waiting.push(cells);
    if (this.#weights.push(weight) > rows.size + FEW) this.#restart();
    return entry;
  }

  /** Ends the changes of a commit. */
  finished(): void {
    const rows = this.#rows;
    for (let entry; (entry = rows.nextMarked()) >= 0;) {
      if (rows.read(entry, COPIES) === 0) rows.removeAt(entry);
    }
  }

  rowOf(cells: Cell[]): unknown {
    const visible = this.#visible(cells);
    return this.rowAt(this.#rows.find(visible, tableHash(visible)), cells);
  }

  /** The same, given its entry, or a number below zero if it has none. */
  rowAt(entry: number, cells: Cell[]): unknown {
    const rows = this.#rows;
    const row = (entry < 0 ? undefined : rows.read(entry, ROW)) ?? this.#make(cells);
    if (entry >= 0) rows.write(entry, ROW, row);
    return row;
  }

  /** All the rows: the same array until they or their order change. */
  take(): readonly unknown[] {
    const list = this.#sort().snapshot(), given = this.#given;
    this.#former = undefined;
    if (list === this.#listed) return given;
    this.#listed = list;
    return isSameList(given, list) ? given : this.#given = list;
  }

  #sort(): SortedCopy<unknown> {
    const copies = { of: (cells: unknown) => this.rowOf(cells as Cell[]) };
    const sorted = this.#sorted ?? new SortedCopy(copies, this.#sorting), weights = this.#weights;
    if (this.#sorted === undefined) this.#each((cells, weight) => sorted.add(cells, weight));
    else if (weights.length === 0) return sorted;
    this.#waiting.forEach((cells, i) => sorted.add(cells, weights[i]));
    this.#restart(sorted);
    return sorted;
  }

  #restart(sorted?: SortedCopy<unknown>): void {
    this.#sorted = sorted;
    this.#waiting = [];
    this.#weights = [];
  }

  #visible(cells: Cell[]): Cell[] {
    return cells.length > this.#width ? cells.slice(0, this.#width) : cells;
  }
}
