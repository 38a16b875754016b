/**
 * Pages of sorted rows. Each key's rows are sorted once, so a new page costs only its own rows.
 *
 * Invariant: what has been sent for a page, with its noted changes, is its range of its key's rows.
 *
 * @module
 */

import { KeyTable } from "../../data/table/key_table.ts";
import { integers } from "../../data/weights/algebra.ts";
import type { Updates } from "../../trace/updates.ts";
import { type Bag, Place } from "../aggregates/bag.ts";
import type { Sorting } from "../aggregates/order.ts";
import { Ranking, Window } from "../aggregates/window.ts";
import type { Flow } from "../plan/flow.ts";
import { Producer } from "../running/in_order.ts";
import { Rows } from "./rows.ts";
import { boxedBy } from "./stages.ts";
import { byKey } from "../linear/exchange.ts";

type Row = readonly unknown[];

interface Page {
  readonly owner: unknown;
  readonly from: number;
  readonly to: number;
  changes: Bag<Row> | undefined;
}

class List extends Ranking<Row> {
  pages: Map<unknown, Page> | undefined = undefined;
}

class Pages<T> extends Producer<[unknown, Row], T, number, unknown> {
  readonly #fields: readonly number[];
  // It is moved to each page in turn.
  readonly #window: Window<Row>;
  readonly #place = new Place<Row>(0, true);
  #lists = new KeyTable<unknown, List>();
  readonly #changed: Page[] = [];
  // Pages come and go at the end of a time, when the rows are as they will stay.
  readonly #requests = new KeyTable<[key: unknown, request: Row], number>();
  #rows = 0;

  constructor(
    { stream }: Flow<[unknown, Row], T, number>,
    sorting: Sorting<Row>,
    fields: readonly number[],
  ) {
    super(stream.scope, "pages");
    this.order.read(stream, byKey);
    this.#fields = fields;
    this.#window = new Window(sorting, 0, 0);
  }

  protected absorb({ length, keys, vals, weights }: Updates<[unknown, Row], T, number>): void {
    for (let i = 0; i < length; i++) {
      const key = keys[i], row = vals![i] as Row;
      if (row[this.#fields[0]] === null) this.#add(key, row, weights[i]);
      else this.#requests.set([key, row], (this.#requests.get([key, row]) ?? 0) + weights[i]);
    }
  }

  protected finish(): boolean {
    if (this.#requests.size > 0) this.#turn();
    for (let page; (page = this.#changed.at(-1)); this.#changed.pop()) {
      const { owner, changes } = page;
      const send = (_key: unknown, row: Row, weight: number) => {
        this.out.push(row.with(this.#fields[0], owner), weight);
        return this.budget.spend(1);
      };
      if (changes!.drain(send)) return false;
      page.changes = undefined;
    }
    return true;
  }

  #listOf(key: unknown): List {
    let list = this.#lists.get(key);
    if (list === undefined) this.#lists.set(key, list = new List());
    return list;
  }

  #add(key: unknown, row: Row, weight: number): void {
    const list = this.#listOf(key), window = this.#window, place = this.#place;
    const sortKey = window.keyOf(row);
    place.bound = list.pages ? Infinity : 0;
    const change = list.add(window.order, sortKey, row, weight, place);
    this.#rows += change;
    if (list.pages === undefined) return void (list.isEmpty && this.#lists.delete(key));
    for (const page of list.pages.values()) {
      if (place.rank >= page.to) continue;
      this.#moveTo(list, page);
      window.follow(list, sortKey, row, place.rank, change);
      this.#keep(list, page);
    }
  }

  #turn(): void {
    const requests: [unknown, Row, number][] = [];
    this.#requests.forEach(([key, row], weight) => requests.push([key, row, weight]));
    for (const [key, row, weight] of requests) {
      this.#requests.delete([key, row]);
      if (weight === 0) continue;
      const list = this.#listOf(key), pages = list.pages ??= new Map();
      const [owner, offset, limit] = this.#fields.map((field) => row[field]);
      const from = Number(offset), to = from + Number(limit ?? Infinity);
      const page = pages.get(owner) ?? { owner, from, to, changes: undefined };
      this.#moveTo(list, page);
      this.#window.noteAll(list, weight);
      this.#keep(list, page);
      if (weight > 0) pages.set(owner, page);
      else pages.delete(owner);
      if (pages.size > 0) continue;
      list.pages = undefined;
      if (list.isEmpty) this.#lists.delete(key);
    }
  }

  #moveTo(list: List, page: Page): void {
    this.#window.from = page.from;
    this.#window.to = page.to;
    list.changes = page.changes;
  }

  #keep(list: List, page: Page): void {
    if (list.changes !== page.changes) this.#changed.push(page);
    page.changes = list.changes;
    list.changes = undefined;
  }

  override release(): void {
    this.#lists = new KeyTable();
    this.#rows = 0;
  }

  override get rows(): number {
    return this.#rows;
  }
}

/**
 * `fields` are those of an owner, an offset and a limit. A row whose owner is not null asks for that
 * page of the other rows with its key, and they come out with that owner. An owner has one page.
 */
export function pagesOf<T>(
  { node, width }: Rows<T>,
  key: readonly number[],
  sorting: Sorting<Row>,
  fields: readonly number[],
): Rows<T> {
  const paged = node.derive("pages", (flow) => {
    const keyed = boxedBy(flow, width, key) as Flow<[unknown, Row], T, number>;
    return new Pages(keyed, sorting, fields).flow(integers);
  });
  return new Rows(paged, width);
}
