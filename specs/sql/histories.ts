/** Small tables, and random transactions on them that make nulls, ties, duplicates and emptiness. */
import type { Random } from "../oracle/random.ts";

export type Type = "int" | "text" | "bool" | "numeric" | "float8" | "date";

/** The columns of each table. `id` is its primary key. */
export const TABLES: Record<string, Record<string, Type>> = {
  p: { id: "int", a: "int", b: "int", s: "text", n: "numeric", f: "bool" },
  q: { a: "int", b: "int", s: "text", x: "float8" },
  r: { id: "int", a: "int", d: "date", n: "numeric" },
  e: { a: "int", b: "int" },
};

export const SCHEMA = `
  CREATE TABLE p (id int PRIMARY KEY, a int, b int, s text, n numeric(6, 2), f boolean);
  CREATE TABLE q (a int, b int, s text, x float8);
  CREATE TABLE r (id int PRIMARY KEY, a int NOT NULL, d date, n numeric);
  CREATE TABLE e (a int, b int);
  CREATE INDEX ON p (a);
  CREATE INDEX ON e (a);
  CREATE VIEW totals AS SELECT a, count(*)::int AS b, min(s) AS s FROM q GROUP BY a;`;

export const VIEWS: typeof TABLES = { totals: { a: "int", b: "int", s: "text" } };

// Floats are few binary digits long, so that no order of adding them rounds.
const LITERALS: Record<Type, string[]> = {
  int: ["0", "1", "1", "2", "2", "3", "4", "(-1)"],
  text: ["''", "'a'", "'a'", "'ab'", "'B'", "'b'", "'é'"].map((text) => `${text}::text`),
  bool: ["true", "false"],
  numeric: ["0.0", "1.0", "1.00", "1.5", "2.25", "(-0.75)", "10.50"],
  float8: ["0", "0.5", "1", "1", "(-2.25)", "3"].map((number) => `${number}::float8`),
  date: ["01-01", "01-02", "01-02", "01-04", "02-29"].map((day) => `DATE '2024-${day}'`),
};

export function literal(random: Random, type: Type, nulls = 0.15): string {
  return random.chance(nulls) ? `NULL::${type}` : random.pick(LITERALS[type]);
}

function statement(random: Random, growth: number): string {
  const table = random.pick(Object.keys(TABLES)), columns = Object.entries(TABLES[table]);
  const value = ([name, type]: [string, Type]) =>
    name === "id"
      ? `${random.below(9)}`
      : literal(random, type, table === "r" && name === "a" ? 0 : 0.15);
  if (random.chance(growth)) {
    const row = () => `(${columns.map(value).join(", ")})`;
    const rows = Array.from({ length: 1 + random.below(3) }, row);
    if (random.chance(0.2)) rows.push(rows[0]);
    return `INSERT INTO ${table} VALUES ${rows.join(", ")} ON CONFLICT DO NOTHING`;
  }
  if (random.chance(0.15)) return `DELETE FROM ${table}`;
  const tested = random.pick(columns);
  const where = `${tested[0]} ${random.pick(["IS NOT DISTINCT FROM", "<"])} ${value(tested)}`;
  if (random.chance(0.5)) return `DELETE FROM ${table} WHERE ${where}`;
  const changed = random.pick(columns.filter(([name]) => name !== "id"));
  return `UPDATE ${table} SET ${changed[0]} = ${value(changed)} WHERE ${where}`;
}

/** That many transactions. The first ones mostly fill the tables. */
export function history(random: Random, length: number): string[] {
  return Array.from({ length }, (_, i) => {
    const [count, growth] = i < 2 ? [5, 1] : [1 + random.below(4), 0.45];
    return Array.from({ length: count }, () => statement(random, growth)).join(";\n");
  });
}
