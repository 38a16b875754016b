/** Line items, orders and customers, and the driver that a table with a primary key is timed by. */
import { draw } from "../harness/digest.ts";
import { retainedBytes } from "../harness/memory.ts";
import type { Run } from "../harness/run.ts";
import { rowsOf, series, type Session, type Table } from "../harness/window.ts";

const FLAGS = ["A", "N", "R"], STATUSES = ["F", "O"];
const INSTRUCTIONS = ["DELIVER IN PERSON", "COLLECT COD", "NONE", "TAKE BACK RETURN"];
const MODES = ["AIR", "FOB", "MAIL", "RAIL", "REG AIR", "SHIP", "TRUCK"];
const SEGMENTS = ["AUTOMOBILE", "BUILDING", "FURNITURE", "HOUSEHOLD", "MACHINERY"];
const PRIORITIES = ["1-URGENT", "2-HIGH", "3-MEDIUM", "4-NOT SPECIFIED", "5-LOW"];
const DAYS = Array.from(
  { length: 2500 },
  (_, day) => new Date(Date.UTC(1992, 0, 1 + day)).toISOString().slice(0, 10),
);
const NOTES = Array.from({ length: 50_000 }, (_, i) => `note ${i}, about nothing much`);

const oneOf = (words: string[], stream: number, i: number) => words[draw(stream, i, words.length)];

// Money is in cents, and rates are percentages.
const item = (orders: number) => (i: number) => ({
  id: i,
  order_id: draw(0, i, orders),
  part_id: draw(1, i, 200_000),
  supplier_id: draw(2, i, 10_000),
  line: 1 + i % 7,
  quantity: 1 + draw(3, i, 50),
  price: 90_000 + draw(4, i, 10_000_000),
  discount: draw(5, i, 11),
  tax: draw(6, i, 9),
  flag: oneOf(FLAGS, 7, i),
  status: oneOf(STATUSES, 8, i),
  shipped: oneOf(DAYS, 9, i),
  instruction: oneOf(INSTRUCTIONS, 10, i),
  mode: oneOf(MODES, 11, i),
  note: oneOf(NOTES, 12, i),
});

const order = (customers: number) => (i: number) => ({
  id: i,
  customer_id: draw(13, i, customers),
  total: draw(14, i, 50_000_000),
  placed: oneOf(DAYS, 15, i),
  priority: oneOf(PRIORITIES, 16, i),
  note: oneOf(NOTES, 17, i),
});

const customer = (i: number) => ({
  id: i,
  name: `Customer ${i}`,
  nation: draw(18, i, 25),
  balance: draw(19, i, 1_000_000),
  segment: oneOf(SEGMENTS, 20, i),
});

export type Item = ReturnType<ReturnType<typeof item>>;
export type Order = ReturnType<ReturnType<typeof order>>;
export type Customer = ReturnType<typeof customer>;

export const NAMES = ["items", "orders", "customers"];
export const SCHEMA = `
  CREATE TABLE items (
    id int PRIMARY KEY, order_id int, part_id int, supplier_id int, line int, quantity int,
    price int, discount int, tax int, flag text, status text, shipped date, instruction text,
    mode text, note text
  );
  CREATE TABLE orders (
    id int PRIMARY KEY, customer_id int, total int, placed date, priority text, note text
  );
  CREATE TABLE customers (id int PRIMARY KEY, name text, nation int, balance int, segment text)`;

export type Row = { readonly id: number };

/** Tables with a query over them, whose output feeds the run's digest. */
export interface Store {
  /** Commits the writes that `write` makes. */
  transaction(write: () => void): void;
  insert(table: number, rows: readonly Row[]): void;
  delete(table: number, id: number): void;
}

/** Loads the first `count` tables in one commit, and then slides a window over the line items. */
export async function drive(run: Run, count: number, open: () => Store): Promise<void> {
  const orders = Math.ceil(run.size * 0.3), customers = Math.ceil(run.size / 40);
  const tables: Table<Row>[] = [
    { rows: run.size, row: item(orders) },
    { rows: orders, row: order(customers) },
    { rows: customers, row: customer },
  ].slice(0, count);
  const idle = retainedBytes();
  let start = performance.now();
  const store = open();
  store.transaction(() =>
    tables.forEach((table, index) => {
      for (let from = 0; from < table.rows; from += 1024) {
        const paused = performance.now();
        const rows = rowsOf(table, from, Math.min(from + 1024, table.rows));
        start += performance.now() - paused;
        store.insert(index, rows);
      }
    })
  );
  run.record("load", "s", (performance.now() - start) / 1000);
  run.check("load", run.output.value);
  run.record("retained", "bytes", retainedBytes() - idle);
  await series(run, tables[0], sessionOf(store));
}

function sessionOf(store: Store): Session {
  let gone: Row[] = [], added: Row[] = [];
  const write = () => {
    for (let i = 0; i < gone.length; i++) store.delete(0, gone[i].id);
    store.insert(0, added);
    [gone, added] = [[], []];
  };
  return {
    inputs: [{ update: (row, weight) => void (weight < 0 ? gone : added).push(row as Row) }],
    commit: () => store.transaction(write),
  };
}
