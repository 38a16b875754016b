/** Runs queries live over a history of transactions, and has PostgreSQL judge them after each. */
import assert from "node:assert/strict";
import { type PGlite, types } from "@electric-sql/pglite";
import { lower } from "../../data/_thresholds.ts";
import { compare, equals } from "../../data/values/mod.ts";
import { Database } from "../../sql/mod.ts";
import { Random } from "../oracle/random.ts";
import { COLUMNS, type Script } from "./_program.ts";
import { Generator } from "./generate.ts";
import { history, SCHEMA } from "./histories.ts";
import { Reports } from "./reports.ts";

export interface Query {
  readonly text: string;
  /** Whether its rows have one right order. */
  readonly ordered?: boolean;
  /** What PostgreSQL is asked instead, where it lacks the syntax. */
  readonly judged?: string;
}

export interface Trial {
  readonly schema: string;
  readonly transactions: readonly string[];
  readonly queries: readonly Query[];
  /** Whether 1.0 differs from 1.00. Which of the two stands for a group is not defined. */
  readonly scales?: boolean;
  /** Whether the engine treats a few rows as it would many. */
  readonly crowded?: boolean;
}

export interface Failure {
  readonly query: string;
  readonly transactions: readonly string[];
  readonly got: unknown;
  readonly wanted: unknown;
}

/** Rows, or the SQLSTATE of an error. */
export type Answer = unknown[][] | string;

const OPTIONS = { parsers: { [types.DATE]: (text: string) => text } };

export function randomTrial(seed: number, queries = 20, transactions = 8): Trial {
  const random = new Random(seed), generator = new Generator(random);
  const reports = new Reports(random);
  return {
    schema: SCHEMA,
    crowded: seed % 2 === 1,
    transactions: history(random, transactions),
    queries: Array.from({ length: queries }, (_, i) => (i % 3 === 2 ? reports : generator).next()),
  };
}

export function codeOf(error: unknown): string {
  return (error as { code?: string }).code ?? (error as Error).stack!;
}

/** The rows in a form that can be compared. */
export function normal(rows: Answer, { ordered }: Partial<Query> = {}, scales = false): Answer {
  if (typeof rows === "string") return rows;
  const cell = (value: unknown) =>
    typeof value === "string" && !scales && /^-?\d+\.\d+$/.test(value)
      ? value.replace(/\.?0*$/, "")
      : value;
  const cells = rows.map((row) => row.map(cell));
  return ordered ? cells : cells.sort(compare);
}

/** PostgreSQL's answer to each query, before the first transaction and after each. */
export async function answers(postgres: PGlite, trial: Trial): Promise<Answer[][]> {
  const all: Answer[][] = [];
  await postgres.exec(`DROP SCHEMA public CASCADE; CREATE SCHEMA public`);
  for (const transaction of [trial.schema, ...trial.transactions]) {
    await postgres.exec(transaction);
    const now: Answer[] = [];
    for (const query of trial.queries) {
      const rows = await postgres.exec(query.judged ?? query.text, { ...OPTIONS, rowMode: "array" })
        .then(([{ rows }]) => rows as unknown[][], codeOf);
      now.push(normal(rows, query, trial.scales));
    }
    all.push(now);
  }
  return all;
}

/** Checks what `run` makes of the script of a random trial for `sql()`. */
export async function judgeScript(
  postgres: PGlite,
  trial: Trial,
  run: (script: Script) => Promise<unknown[][][][]>,
): Promise<void> {
  const names = Object.keys(COLUMNS), count = trial.queries.length;
  const queries = trial.queries.map(({ text }) => ({ text }));
  const dumps = names.map((name) => ({ text: `SELECT * FROM ${name}` }));
  const all = await answers(postgres, { ...trial, queries: [...queries, ...dumps], scales: true });
  const objects = (name: string, rows: Answer) =>
    (rows as unknown[][]).map((row) =>
      Object.fromEntries(Object.keys(COLUMNS[name]).map((column, i) => [column, row[i]]))
    );
  const states = all.map((now) =>
    Object.fromEntries(names.map((name, i) => [name, objects(name, now[count + i])]))
  );
  const got = await run({ queries: queries.map(({ text }) => text), states });
  all.forEach((now, step) =>
    queries.forEach(({ text }, i) => assert.deepEqual(normal(got[step][i]), normal(now[i]), text))
  );
}

/**
 * Each query's first wrong answer, if any. A query is made live on the empty tables and again
 * halfway, when the optimiser has row counts, and at the end it is also run once.
 */
export async function judge(postgres: PGlite, trial: Trial): Promise<Failure[]> {
  const { schema, transactions, queries, scales } = trial, failures = new Map<Query, Failure>();
  const expected = await answers(postgres, trial), options = { arrays: true } as const;
  using _ = lower(trial.crowded ? undefined : {});
  using db = await Database.open();
  const views: { snapshot(): unknown }[][] = queries.map(() => []);
  [schema, ...transactions].forEach((transaction, step) => {
    db.exec(transaction);
    queries.forEach((query, i) => {
      const check = (read: () => unknown) => {
        let got: Answer;
        try {
          got = normal(read() as Answer, query, scales);
        } catch (error) {
          got = codeOf(error);
        }
        const wanted = expected[step][i];
        if (failures.has(query) || equals(got, wanted)) return;
        const done = transactions.slice(0, step);
        failures.set(query, { query: query.text, transactions: done, got, wanted });
      };
      for (const view of views[i]) check(() => view.snapshot());
      if (step === 0 || step === transactions.length >> 1) {
        check(() => views[i][views[i].push(db.live(query.text, [], options)) - 1].snapshot());
      }
      if (step === transactions.length) check(() => db.query(query.text, [], options));
    });
  });
  return [...failures.values()];
}
