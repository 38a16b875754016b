/** TPC-H's rows as objects, from the files of `tpchgen-cli`. `rust/src/tpch/rows.rs` is alike. */
import type { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { COLUMNS, QUERIES } from "../../specs/sql/tpch_queries.ts";
import { SCALE_1, TPCH_SIZE } from "../harness/parts.ts";
import type { Run } from "../harness/run.ts";
import type { Session, Table } from "../harness/window.ts";
import type { Workload } from "../harness/workload.ts";

/** Decimals are numbers, and dates are text. */
export type Row = Record<string, number | string>;

/** What each workload on these rows has in common. */
export const GENERATED = {
  sizes: [TPCH_SIZE, SCALE_1],
  // Below this the generator repeats keys.
  quickSize: SCALE_1 / 100,
  generator: (size) => ["tpchgen-cli", "--quiet", "--scale-factor", `${size / SCALE_1}`],
} satisfies Partial<Workload>;

/** Ties at a limit are broken by a key, so that there is one right answer. */
const TIE_BREAKS: Record<number, string> = { 3: "l_orderkey", 10: "c_custkey", 18: "o_orderkey" };

/** The text of each query, by its name. */
export const TEXTS: Record<string, string> = Object.fromEntries(QUERIES.map((text, i) => [
  `q${i + 1}`,
  i + 1 in TIE_BREAKS ? text.replace(" LIMIT", `, ${TIE_BREAKS[i + 1]} LIMIT`) : text,
]));

const [NEWLINE, BAR, MINUS, POINT, ZERO] = [..."\n|-.0"].map((text) => text.charCodeAt(0));

/** Equal texts of up to this length are one string, as they are from V8's `JSON.parse`. */
const SHORT = 10;
const shortTexts: string[] = Array(1 << 16).fill("");

/** Reads the fields of a file, one after another. */
class Cursor {
  at = 0;

  constructor(readonly bytes: Buffer) {}

  number(): number {
    const { bytes } = this;
    let { at } = this, value = 0, divisor = 1;
    const sign = bytes[at] === MINUS ? (at++, -1) : 1;
    for (; bytes[at] !== BAR; at++) {
      if (bytes[at] === POINT) divisor = 100;
      else value = 10 * value + bytes[at] - ZERO;
    }
    this.at = at + 1;
    return sign * value / divisor;
  }

  /** Each string is decoded by itself, since a slice of a line would keep all of the line alive. */
  text(): string {
    const { bytes, at: from } = this;
    let to = from, hash = 0;
    for (; bytes[to] !== BAR; to++) hash = Math.imul(hash, 31) + bytes[to] | 0;
    this.at = to + 1;
    if (to - from > SHORT) return bytes.toString("latin1", from, to);
    const slot = Math.imul(hash, 0x9e3779b1) >>> 16, known = shortTexts[slot];
    let same = known.length === to - from;
    for (let i = 0; same && i < known.length; i++) same = known.charCodeAt(i) === bytes[from + i];
    return same ? known : shortTexts[slot] = bytes.toString("latin1", from, to);
  }
}

export interface TableFile extends Table<Row> {
  firstField(index: number): number;
  /** Some rows as an array for each column, typed where it holds numbers. */
  columns(from: number, to: number): Record<string, ArrayLike<number | string>>;
}

export function tableFile(folder: string, table: string): TableFile {
  const bytes = readFileSync(`${folder}/${table}.tbl`), cursor = new Cursor(bytes), starts = [0];
  for (let at = 0; at < bytes.length; at++) if (bytes[at] === NEWLINE) starts.push(at + 1);
  const names = COLUMNS[table].map(([name]) => name);
  const isText = COLUMNS[table].map(([, type]) => type === "text" || type === "date");
  const blank = Object.fromEntries(names.map((name) => [name, ""]));
  return {
    rows: starts.length - 1,
    firstField: (index) => (cursor.at = starts[index], cursor.number()),
    row(index) {
      const row: Row = { ...blank };
      cursor.at = starts[index];
      for (let i = 0; i < names.length; i++) {
        row[names[i]] = isText[i] ? cursor.text() : cursor.number();
      }
      return row;
    },
    columns(from, to) {
      const columns = COLUMNS[table].map((
        [, type],
        i,
      ): (number | string)[] | Int32Array | Float64Array =>
        isText[i]
          ? Array(to - from).fill("")
          : new (type === "int" ? Int32Array : Float64Array)(to - from)
      );
      for (let index = from; index < to; index++) {
        cursor.at = starts[index];
        for (let i = 0; i < names.length; i++) {
          columns[i][index - from] = isText[i] ? cursor.text() : cursor.number();
        }
      }
      return Object.fromEntries(names.map((name, i) => [name, columns[i]]));
    },
  };
}

/**
 * Where row `index` of the stream of sales comes from. Each lap of the files has keys of its own,
 * and starts part of the way round, so that a round does not insert the figures that it removes.
 */
export function placeOf(index: number, rows: number): { lap: number; turn: number } {
  const lap = Math.floor(index / rows);
  return { lap, turn: (index + lap * Math.floor(rows * 3 / 8)) % rows };
}

export const isItem = (row: Row): boolean => row.l_orderkey !== undefined;

/** Each order and then its line items, lap after lap. */
export function sales(folder: string): Table<Row> & Record<"orders" | "items", TableFile> {
  const orders = tableFile(folder, "orders"), items = tableFile(folder, "lineitem");
  const turns = new Int32Array(orders.rows + items.rows);
  for (let order = 0, item = 0, turn = 0; order < orders.rows; order++) {
    turns[turn++] = ~order;
    const key = orders.firstField(order);
    while (item < items.rows && items.firstField(item) === key) turns[turn++] = item++;
  }
  const lastKey = orders.firstField(orders.rows - 1);
  return {
    orders,
    items,
    rows: turns.length,
    row(index) {
      const { lap, turn } = placeOf(index, turns.length), line = turns[turn];
      const row = line < 0 ? orders.row(~line) : items.row(line);
      if (lap > 0) (row[line < 0 ? "o_orderkey" : "l_orderkey"] as number) += lap * lastKey;
      return row;
    },
  };
}

export type Writes = Record<"oldOrders" | "oldItems" | "newOrders" | "newItems", Row[]>;

/** The session that hands each round's sales to `commit`, by table. */
export function writing(commit: (writes: Writes) => unknown): Session {
  const none = (): Writes => ({ oldOrders: [], oldItems: [], newOrders: [], newItems: [] });
  let writes = none();
  const update = (row: Row, weight: number) => {
    if (isItem(row)) (weight < 0 ? writes.oldItems : writes.newItems).push(row);
    else (weight < 0 ? writes.oldOrders : writes.newOrders).push(row);
  };
  return {
    inputs: [{ update }],
    commit() {
      const round = writes;
      writes = none();
      return commit(round);
    },
  };
}

/** The tables that stay as they are loaded, of those that `queries` read. */
export function fixedTables(queries: readonly string[]): string[] {
  return Object.keys(COLUMNS).filter((table) =>
    table !== "orders" && table !== "lineitem" &&
    queries.some((query) => new RegExp(`\\b${table}\\b`).test(query))
  );
}

/**
 * A cell of a result as every engine can give it. A number, or a date as YYYYMMDD, becomes the low
 * 32 bits of its millionths: every digit of a sum counts, and a quotient is rounded.
 */
export function comparable(cell: unknown): number | string {
  const given = cell instanceof Date ? cell.toISOString().slice(0, 10) : String(cell);
  const text = given.replace(/^(\d{4})-(\d\d)-(\d\d)$/, "$1$2$3");
  const [, whole, fraction = ""] = text.match(/^(-?\d+)(?:\.(\d+))?$/) ?? [];
  if (whole === undefined) return text;
  if (fraction.length > 6) return Math.round(Number(text) * 1e6) | 0;
  return Number(BigInt.asIntN(32, BigInt(whole + fraction.padEnd(6, "0"))));
}

/** For a peer that gives its whole result each time: puts that in the place of the last. */
export function replacing({ output }: Run): (rows: readonly unknown[][]) => void {
  let shown: readonly unknown[][] = [];
  return (after) => {
    const before = shown;
    shown = after;
    output.defer(() => {
      for (const row of before) output.add(row.map(comparable), -1);
      for (const row of after) output.add(row.map(comparable), 1);
    });
  };
}
