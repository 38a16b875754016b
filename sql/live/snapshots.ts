import { KeyTable, tableHash, VALUE } from "../../data/table/key_table.ts";
import { Order } from "../../operators/aggregates/order.ts";
import { isSameList } from "../../operators/views/readable.ts";
import { SortedCopy } from "../../operators/views/sorted_copy.ts";
import { fieldOrders } from "../lower/order.ts";
import type { Query } from "../plan/plan.ts";
import type { Cell } from "../types/type.ts";

const COPIES = VALUE, ROW = VALUE + 1;

/** A query's rows in its order. A row stays one object while it is there, even if it moves. */
export class Snapshots {
  readonly #sorted: SortedCopy<unknown>;
  // By the cells that the user sees.
  readonly #rows = new KeyTable<Cell[], unknown>([0, undefined]);
  readonly #width: number;
  readonly #make: (cells: readonly Cell[]) => unknown;
  // The last list, and the last that differed from the one before it.
  #listed: readonly unknown[] | undefined = undefined;
  #given: readonly unknown[];
  // Each row of `former`, by its value, until the first list is taken.
  #former: KeyTable<unknown, unknown> | undefined = undefined;

  /** The first list uses again what it can of `former`. */
  constructor(
    { plan, order: keys, columns }: Query,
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
    this.#sorted = new SortedCopy({ of: (cells) => this.rowOf(cells as Cell[]) }, { order, keyOf });
  }

  /** What `take` last gave. */
  get given(): readonly unknown[] {
    return this.#given;
  }

  add(cells: Cell[], weight: number): void {
    const rows = this.#rows, visible = this.#visible(cells);
    const entry = rows.locate(visible, tableHash(visible));
    rows.write(entry, COPIES, rows.read(entry, COPIES) as number + weight);
    if (weight < 0) rows.mark(entry);
    this.#sorted.add(cells, weight);
  }

  /** Ends the changes of a commit. */
  finished(): void {
    const rows = this.#rows;
    for (let entry; (entry = rows.nextMarked()) >= 0;) {
      if (rows.read(entry, COPIES) === 0) rows.removeAt(entry);
    }
  }

  rowOf(cells: Cell[]): unknown {
    const rows = this.#rows, visible = this.#visible(cells);
    const entry = rows.find(visible, tableHash(visible));
    const row = (entry < 0 ? undefined : rows.read(entry, ROW)) ?? this.#make(cells);
    if (entry >= 0) rows.write(entry, ROW, row);
    return row;
  }

  /** All the rows: the same array until they or their order change. */
  take(): readonly unknown[] {
    const list = this.#sorted.snapshot(), given = this.#given;
    this.#former = undefined;
    if (list === this.#listed) return given;
    this.#listed = list;
    return isSameList(given, list) ? given : this.#given = list;
  }

  #visible(cells: Cell[]): Cell[] {
    return cells.length > this.#width ? cells.slice(0, this.#width) : cells;
  }
}
