/**
 * The usual shape of a workload: load some tables, then slide a window over the first. A round of
 * `batch` changes inserts that many new rows and removes as many of the oldest. Rows are made
 * outside the timed sections, and a removal gets an equal row, not the object that was inserted.
 */
import type { Run } from "./run.ts";
import { changes } from "./workload.ts";

/** The first `rows` rows are loaded. The first table's `row` must go on beyond them. */
export interface Table<Row> {
  readonly rows: number;
  readonly row: (index: number) => Row;
}

/** The tables of a workload, by the types of their rows. */
export type Tables<Rows extends unknown[]> = (run: Run) => { [I in keyof Rows]: Table<Rows[I]> };

/** An engine with its query built, and its output feeding `run.output`. */
export interface Session {
  readonly inputs: readonly Sink[];
  commit(): unknown;
}

export interface Sink {
  update(row: unknown, weight: number): void;
}

/** The rows that a load is given at a time. */
export const CHUNK = 1024;
const REWIND_BATCH = 10_000;

/** Measures `load`, which includes `start`, and a series of rounds for each batch size. */
export async function slide(
  run: Run,
  tables: readonly Table<unknown>[],
  start: () => Session,
): Promise<void> {
  await series(run, tables[0], await load(run, tables, start));
}

/**
 * Measures a series of rounds for each batch size, in a session that has loaded `table`. `prefix`
 * goes before the name of each metric. Returns what brings back the rows as loaded.
 */
export async function series(
  run: Run,
  table: Table<unknown>,
  session: Session,
  prefix = "",
): Promise<() => Promise<void>> {
  const loaded = run.output.value;
  const [input] = session.inputs;
  let moved = 0;
  const rewind = async () => {
    const stale = Math.min(moved, table.rows);
    for (let from = 0; from < stale; from += REWIND_BATCH) {
      const to = Math.min(from + REWIND_BATCH, stale);
      const offset = moved + table.rows - stale;
      send(input, rowsOf(table, offset + from, offset + to), -1);
      send(input, rowsOf(table, from, to), 1);
      await session.commit();
    }
    if (run.output.value !== loaded) {
      throw new Error("Cannot time more rounds: undoing the rounds gave another output");
    }
  };
  for (const batch of run.batches) {
    // Every contender starts each series from the same rows, however far it got in the last.
    await rewind();
    let oldest: unknown[];
    let newest: unknown[];
    moved = batch * await run.rounds(prefix + changes(batch), () => {
      send(input, oldest, -1);
      send(input, newest, 1);
      return session.commit();
    }, (round) => {
      oldest = rowsOf(table, round * batch, (round + 1) * batch);
      newest = rowsOf(table, table.rows + round * batch, table.rows + (round + 1) * batch);
    });
  }
  return rewind;
}

/** The contender that slides over `tables`, with a session started for that many inputs. */
export function sliding<Rows extends unknown[]>(
  tables: Tables<Rows>,
  start: (run: Run, count: number) => Session,
): (run: Run) => Promise<void> {
  return (run) => {
    const made = tables(run);
    return slide(run, made, () => start(run, made.length));
  };
}

/** Measures `load` alone: `start`, every table's rows and one commit. */
export async function load<S extends Session>(
  run: Run,
  tables: readonly Table<unknown>[],
  start: () => S,
): Promise<S> {
  const session = await run.time("load", start);
  for (const [index, table] of tables.entries()) {
    for (let from = 0; from < table.rows; from += CHUNK) {
      const rows = rowsOf(table, from, Math.min(from + CHUNK, table.rows));
      await run.time("load", () => send(session.inputs[index], rows, 1));
    }
  }
  await run.time("load", () => session.commit());
  return session;
}

export function rowsOf<Row>(table: Table<Row>, from: number, to: number): Row[] {
  const rows = [];
  for (let index = from; index < to; index++) rows.push(table.row(index));
  return rows;
}

function send(input: Sink, rows: readonly unknown[], weight: number): void {
  for (let i = 0; i < rows.length; i++) input.update(rows[i], weight);
}
