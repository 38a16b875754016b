/** Test support: plans on a small schema, with no database. */

import { loadParser, parse } from "../parse/parse.ts";
import { explain } from "../plan/explain.ts";
import { INTEGER } from "../types/type.ts";
import { planQuery } from "./optimise.ts";

await loadParser();

const COLUMNS = {
  users: ["id", "team", "age"],
  teams: ["id", "size"],
  posts: ["id", "author", "team", "votes"],
};

/** The plan of `text`. Tables are empty, but for those that `rows` counts. */
export function plan(text, rows = {}) {
  const relation = (name) =>
    COLUMNS[name] && {
      kind: "table",
      name,
      columns: COLUMNS[name].map((name) => ({ name, type: INTEGER })),
      primaryKey: [0],
      rows: rows[name],
    };
  return planQuery(parse(text)[0].SelectStmt, { relation, names: () => Object.keys(COLUMNS) });
}

/** The lines of its printed form. */
export function lines(text, rows) {
  return explain(plan(text, rows)).split("\n");
}
