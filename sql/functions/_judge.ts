/** Test support: evaluates an expression here and in PostgreSQL, on rows of awkward values. */

import assert from "node:assert/strict";
import fc from "fast-check";
import { newColumn, pack } from "../../data/columns/column.ts";
import { lower } from "../../data/_thresholds.ts";
import { JUDGED, postgres } from "../_postgres.ts";
import { bindRow } from "../bind/row.ts";
import { compileRow } from "../expressions/evaluate.ts";
import { canFail, type Expr } from "../expressions/expr.ts";
import { compileStage } from "../expressions/stage.ts";
import { loadParser, parse } from "../parse/parse.ts";
import { SqlError } from "../types/error.ts";
import { formatter, parser } from "../types/text.ts";
import { type Cell, enumOf, type SqlType, typeName, unconstrained } from "../types/type.ts";
import { isDocumented } from "./_differences.ts";
import { TOPICS } from "./_expressions.ts";
import { SAMPLES } from "./_samples.ts";

const MOOD = enumOf("mood", SAMPLES.mood.slice(1));
const catalogue = {
  relation: () => undefined,
  names: () => [],
  type: (name: string) => name === "mood" ? MOOD : undefined,
};

await loadParser();
const pg = await postgres();
await pg.exec(`
  CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy');
  CREATE FUNCTION attempt(query text, cells text[]) RETURNS text LANGUAGE plpgsql AS $$
  DECLARE result text;
  BEGIN EXECUTE query INTO result USING cells; RETURN result;
  EXCEPTION WHEN OTHERS THEN RETURN 'error ' || SQLSTATE; END $$`);

/** The typed tree of an expression over columns `c0`, `c1` and so on. */
export function bound(text: string, types: readonly SqlType[] = []): Expr {
  const columns = types.map((type, i) => ({ name: `c${i}`, type, notNull: false }));
  // deno-lint-ignore no-explicit-any
  const node = (parse(`SELECT ${text}`)[0] as any).SelectStmt.targetList[0].ResTarget.val;
  return bindRow(node, [{ name: "t", columns }], catalogue);
}

/** The type and the cells of a list of samples. */
export function sampled(name: string): { type: SqlType; cells: Cell[] } {
  const [written, ...texts] = SAMPLES[name], { type } = bound(`NULL::${written}`);
  return { type, cells: texts.map(parser(type)) };
}

function failure(error: unknown): string {
  if (error instanceof SqlError) return `error ${error.code}`;
  throw error;
}

/** What each row gives. Rows alone and in a batch must agree, and give each value's one cell. */
function outcomes(text: string, types: SqlType[], rows: Cell[][]): string[] {
  let expr: Expr;
  try {
    expr = bound(text, types);
  } catch (error) {
    return rows.map(() => failure(error));
  }
  const bindings = { parameters: [] }, read = compileRow(expr, bindings), { type } = expr;
  const alone = rows.map((row) => {
    try {
      return { cell: read(row) };
    } catch (error) {
      assert.ok(canFail(expr), `${text} is said not to fail, but on ${row}: ${error}`);
      return { error: failure(error) };
    }
  });

  using _ = lower({ loops: 1, typed: 1 });
  const columns = types.map((_, i) =>
    pack(Object.assign(newColumn(rows.length), rows.map((row) => row[i])), rows.length)
  );
  for (const filters of type.kind === "bool" ? [false, true] : [false]) {
    const together: unknown[] = rows.map(() => undefined);
    const stage = compileStage(filters ? [expr] : [], [expr], bindings);
    const out = stage(
      { length: rows.length, columns },
      (row, cause) => together[row] = { error: failure(cause) },
    );
    for (let i = 0; i < (out?.length ?? 0); i++) {
      together[out!.rows?.[i] ?? i] = { cell: out!.columns[0][i] };
    }
    if (!filters || expr.kind !== "and") {
      assert.deepEqual(
        together,
        alone.map((x) => filters && !x.error && x.cell !== true ? undefined : x),
        text,
      );
    }
  }

  return alone.map(({ cell, error }) => {
    if (cell === undefined) return error;
    const written = cell === null ? "NULL" : formatter(type)(cell);
    if (cell !== null && type.kind !== "record") {
      assert.deepEqual(cell, parser(type)(written), `${text} gave a stray cell`);
    }
    return `${typeName(unconstrained(type))} ${written}`;
  });
}

/** A row on which the two disagree. */
export interface Disagreement {
  text: string;
  row: (string | null)[];
  ours: string;
  theirs: string;
}

/** Tries up to `limit` rows on an expression in which each `<name>` is a column of those samples. */
export async function disagreements(template: string, limit: number): Promise<Disagreement[]> {
  const names: string[] = [];
  const text = template.replace(/<(\w+)>/g, (_, name) => `c${names.push(name) - 1}`);
  const pools = names.map((name) => [...SAMPLES[name].slice(1), null]);
  const seed = [...template].reduce((h, c) => Math.imul(h, 31) + c.charCodeAt(0) | 0, 0);
  const rows = pools.reduce((size, pool) => size * pool.length, 1) <= limit
    ? pools.reduce<(string | null)[][]>(
      (heads, pool) => heads.flatMap((head) => pool.map((x) => [...head, x])),
      [[]],
    )
    : fc.sample(fc.noBias(fc.tuple(...pools.map((pool) => fc.constantFrom(...pool)))), {
      numRuns: limit,
      seed,
    });

  const types = names.map((name) => sampled(name).type), parsers = types.map(parser);
  const ours = outcomes(
    text,
    types,
    rows.map((row) => row.map((x, i) => x === null ? null : parsers[i](x))),
  );
  const columns = names.map((name, i) => `$1[${i + 1}]::${SAMPLES[name][0]} c${i}`);
  const query =
    `SELECT pg_typeof(v) || ' ' || CASE WHEN num_nulls(v) = 1 THEN 'NULL' ELSE concat(v) END
    FROM (SELECT ${text} AS v FROM (SELECT ${columns} OFFSET 0) t OFFSET 0) u`;
  const { rows: answers } = await pg.query<{ theirs: string }>(
    "SELECT attempt($1, ARRAY(SELECT json_array_elements_text(r))) AS theirs FROM json_array_elements($2) r",
    [query, JSON.stringify(rows)],
  );
  return rows.map((row, i) => ({ text: template, row, ours: ours[i], theirs: answers[i].theirs }))
    .filter((x) => x.ours !== x.theirs);
}

/** A test for each topic: of at most `count` of its expressions, evenly spread, on `rows` rows each. */
export function testTopics(count: number, rows: number): void {
  for (const [topic, templates] of Object.entries(TOPICS)) {
    Deno.test(`${topic}: values, types and error codes are PostgreSQL's`, JUDGED, async () => {
      const found: Disagreement[] = [], stride = Math.max(1, templates.length / count);
      for (let at = 0; at < templates.length; at += stride) {
        found.push(
          ...await disagreements(templates[Math.floor(at)], topic === "resolution" ? 1 : rows),
        );
      }
      assert.deepEqual(found.filter((x) => !isDocumented(x)).slice(0, 10), []);
    });
  }
}
