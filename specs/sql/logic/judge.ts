/** Runs sqllogictest's queries once and live, with PostgreSQL to say which of them are fair. */

import { crc32 } from "node:zlib";
import type { PGlite } from "@electric-sql/pglite";
import { Database } from "../../../sql/mod.ts";
import { Random } from "../../oracle/random.ts";
import { readScript, record, type Step } from "./script.ts";

/** How many live queries are open at a time. */
const BATCH = 50;

/** What became of a script's chosen queries. */
export interface Verdict {
  /** Queries to which PostgreSQL does not give the recorded answer. They are not run. */
  excused: number;
  run: number;
  /** What went wrong, by the line of the step. */
  failures: Map<number, string>;
}

type Rows = readonly (readonly unknown[])[];

/** The recorded form of what `read` gives, or its error. */
function outcome(step: Step, read: () => Rows): string {
  try {
    return record(read(), step);
  } catch (error) {
    return String(error);
  }
}

/** The steps that PostgreSQL gets right. */
async function passedBy(postgres: PGlite, steps: Step[]): Promise<Step[]> {
  await postgres.exec("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
  const passed = [];
  for (const step of steps) {
    const result = await postgres.query<unknown[]>(step.sql, [], { rowMode: "array" })
      .catch(() => undefined);
    if (!result) continue;
    if (!step.expected || record(result.rows, step) === step.expected.values.join("\n")) {
      passed.push(step);
    }
  }
  return passed;
}

/**
 * Makes each query on the empty tables of `mirror`. They are filled from `source`, partly emptied,
 * refilled and emptied again.
 */
function runLive(
  queries: Step[],
  tables: string[],
  source: Database,
  mirror: Database,
  check: (step: Step, when: string, found: string, wanted?: string) => void,
): void {
  const views = queries.flatMap((step) => {
    try {
      const view = mirror.live(step.sql, [], { arrays: true });
      view.subscribeStatus(() => {});
      return [{ step, view }];
    } catch (error) {
      check(step, "made live", String(error));
      return [];
    }
  });
  const checkAll = (when: string, wanted?: (step: Step) => string) => {
    for (const { step, view } of views) {
      check(step, when, outcome(step, () => view.snapshot()), wanted?.(step));
    }
  };
  const contents = tables.map((table) => source.query(`SELECT * FROM ${table}`));
  const fill = (rows: typeof contents) =>
    mirror.transaction(() => tables.forEach((table, i) => mirror.table(table).insert(rows[i])));

  fill(contents);
  checkAll("filled");
  const removed = tables.map((table, i) => {
    // Every table of these scripts begins with an integer.
    const [first = "0"] = Object.keys(contents[i][0] ?? {});
    return mirror.exec(`DELETE FROM ${table} WHERE ${first} % 3 = 1 RETURNING *`).rows;
  });
  checkAll(
    "partly emptied",
    (step) => outcome(step, () => mirror.query(step.sql, [], { arrays: true })),
  );
  fill(removed);
  checkAll("refilled");
  for (const { view } of views) view.dispose();
  for (const table of tables) mirror.table(table).clear();
}

/** Judges a seeded sample of a script's queries. Without `postgres`, none is excused. */
export async function judge(
  script: string,
  oneIn: number,
  postgres?: PGlite,
): Promise<Verdict> {
  const random = new Random(crc32(script));
  const chosen = [...readScript(script)].filter((step) =>
    !step.expected || random.below(oneIn) === 0
  );
  chosen.length = chosen.findLastIndex((step) => step.expected) + 1;
  const steps = postgres ? await passedBy(postgres, chosen) : chosen;
  const queriesIn = (list: Step[]) => list.filter((step) => step.expected).length;
  const failures = new Map<number, string>();
  const check = (step: Step, when: string, found: string, wanted?: string) => {
    wanted ??= step.expected?.values.join("\n") ?? "success";
    if (found === wanted || failures.has(step.line)) return;
    const [got, want] = [found, wanted].map((text) => text.replaceAll("\n", " ").slice(0, 300));
    failures.set(step.line, `${when}: ${step.sql}\n  gave ${got}\n  not  ${want}`);
  };

  using source = await Database.open();
  using mirror = await Database.open();
  const tables = new Set<string>();
  const waiting: Step[] = [];
  const flush = () => {
    const words = new Set(waiting.flatMap((step) => step.sql.match(/\w+/g)!));
    const throughView = [...words].some((word) => word.startsWith("view"));
    const read = [...tables].filter((table) => throughView || words.has(table));
    runLive(waiting.splice(0), read, source, mirror, check);
  };
  for (const step of steps) {
    if (step.expected) {
      check(step, "once", outcome(step, () => source.query(step.sql, [], { arrays: true })));
      if (waiting.push(step) === BATCH) flush();
      continue;
    }
    flush();
    try {
      source.exec(step.sql);
      if (/^(CREATE|DROP)/.test(step.sql)) mirror.exec(step.sql);
    } catch (error) {
      check(step, "statement", String(error));
    }
    const [, verb, table] = step.sql.match(/^(CREATE|DROP) TABLE (\w+)/) ?? [];
    if (verb) tables[verb === "CREATE" ? "add" : "delete"](table);
  }
  flush();
  return { excused: queriesIn(chosen) - queriesIn(steps), run: queriesIn(steps), failures };
}
