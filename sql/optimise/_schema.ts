/** Test support: plans on a small schema, with no database. */

import assert from "node:assert/strict";
import { Random } from "../../specs/oracle/random.ts";
import { loadParser, parse } from "../parse/parse.ts";
import { explain } from "../plan/explain.ts";
import { INTEGER } from "../types/type.ts";
import { planQuery } from "./optimise.ts";

await loadParser();

// Each column's cell in the row with that id. A table's rows are spread evenly over those it refers to.
const CELLS = {
  users: { id: (id) => id, team: (id, { teams = 10 }) => id % teams, age: (id) => id % 97 },
  teams: { id: (id) => id, size: (id) => id % 50 },
  posts: {
    id: (id) => id,
    author: (id, { users = 10 }) => id % users,
    team: (id, { teams = 10 }) => id % teams,
    votes: (id) => id % 1009,
  },
  days: { id: (id) => id, day: (id) => id },
};

function sampleOf(name, counts, count) {
  const random = new Random(1), cells = Object.values(CELLS[name]);
  const ids = [...Array(counts[name]).keys()].filter(() => random.chance(count / counts[name]));
  const columns = (positions) => positions.map((i) => ids.map((id) => cells[i](id, counts)));
  return { length: ids.length, columns };
}

/** The plan of `text`. Tables are empty but for those that `rows` counts, which may list `indexes`. */
export function plan(text, rows = {}) {
  const typeOf = (name) => name === "day" ? { kind: "date" } : INTEGER;
  const relation = (name) =>
    CELLS[name] && {
      kind: "table",
      name,
      columns: Object.keys(CELLS[name]).map((name) => ({ name, type: typeOf(name) })),
      primaryKey: [0],
      rows: rows[name],
      indexes: rows.indexes?.[name],
      sample: (count) => sampleOf(name, rows, count),
    };
  return planQuery(parse(text)[0].SelectStmt, { relation, names: () => Object.keys(CELLS) });
}

/** The lines of its printed form. */
export function lines(text, rows) {
  return explain(plan(text, rows)).split("\n");
}

/** Checks the printed plan, projections aside. `expected` has a line and an indent for each node. */
export function plans(text, expected, rows) {
  const depths = [];
  const shown = lines(text, rows).flatMap((line) => {
    const level = line.search(/\S/) / 2, depth = depths[level - 1] ?? 0;
    const hidden = line.trimStart().startsWith("Project");
    depths[level] = hidden ? depth : depth + 1;
    return hidden ? [] : "  ".repeat(depth) + line.trim();
  });
  assert.deepEqual(shown, expected);
}
