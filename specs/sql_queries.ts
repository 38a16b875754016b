// Random queries, each as SQL and as a dataflow. Every table and result has the columns a and b.
import { avg, type Collection, count, countDistinct, max, median, min, sum } from "../mod.ts";
import type { Random } from "./oracle/random.ts";

export type Row = { a: number | null; b: number | null };
type Rows<T> = Collection<Row, T>;

export interface Query {
  sql: string;
  build<T>(tables: Rows<T>[]): Rows<T>;
}

export const TABLES = ["t0", "t1", "t2"];

type Form = (random: Random, next: () => Query) => Query;

const column = (random: Random) => random.pick(["a", "b"] as const);
const valueOf = (row: Row) => row.b;

const AGGREGATES = {
  "count(*)": count(),
  "count(b)": count(valueOf),
  "count(DISTINCT b)": countDistinct(valueOf),
  "sum(b)": sum(valueOf),
  "avg(b)": avg(valueOf),
  "min(b)": min(valueOf),
  "max(b)": max(valueOf),
  "median(b)": median(valueOf),
};

function join(kind: "inner" | "left" | "right" | "full"): Form {
  return (random, next) => {
    const [x, y] = [next(), next()], [k, l, a, b] = [0, 0, 0, 0].map(() => column(random));
    // Null matches null in a join of pairs, and nothing in a join of rows.
    const onRows = kind === "inner" || a === "a", on = `x.${k} ${onRows ? "=" : "IS"} y.${l}`;
    return {
      sql: `SELECT x.${a} AS a, y.${b} AS b FROM (${x.sql}) x ${kind} JOIN (${y.sql}) y ON ${on}`,
      build(tables) {
        const left = x.build(tables), right = y.build(tables);
        const joined = onRows
          ? left.joinOn(right, k, l, kind)
          : left.map((row) => [row[k], row])[`${kind}Join`](right.map((row) => [row[l], row]));
        return joined.map(([, [p, q]]) => ({ a: p?.[a] ?? null, b: q?.[b] ?? null }));
      },
    };
  };
}

function exists(method: "whereExists" | "whereNotExists", words: string): Form {
  return (random, next) => {
    const [x, y] = [next(), next()], k = column(random), l = column(random);
    return {
      sql:
        `SELECT * FROM (${x.sql}) x WHERE ${words} (SELECT 1 FROM (${y.sql}) y WHERE y.${l} = x.${k})`,
      build: (tables) => x.build(tables)[method](y.build(tables), k, l),
    };
  };
}

function set(method: "concat" | "union" | "intersection" | "difference", words: string): Form {
  return (_, next) => {
    const [x, y] = [next(), next()];
    return {
      sql: `SELECT * FROM (${x.sql}) ${words} SELECT * FROM (${y.sql})`,
      build: (tables) => x.build(tables)[method](y.build(tables)),
    };
  };
}

// An order by b, a window, and the rows of `sql` in that window for each a.
function ranked(random: Random, sql: string) {
  const descending = random.chance(0.5), nulls = random.pick([undefined, "first", "last"] as const);
  const offset = random.below(2), limit = 1 + random.below(3);
  const order = `b ${descending ? "DESC" : "ASC"} ${nulls ? `NULLS ${nulls}` : ""}`;
  return {
    options: { by: "b", descending, nulls, offset, limit } as const,
    sql: `SELECT a, b, n - ${offset} AS n FROM
      (SELECT *, row_number() OVER (PARTITION BY a ORDER BY ${order}) n FROM (${sql}))
      WHERE n > ${offset} AND n <= ${offset + limit}`,
  };
}

const forms: Record<string, Form> = {
  filter(random, next) {
    const x = next(), unwanted = random.below(5);
    return {
      sql: `SELECT b AS a, a AS b FROM (${x.sql}) WHERE a IS NOT ${unwanted}`,
      build: (tables) =>
        x.build(tables).filter(({ a }) => a !== unwanted).map(({ a, b }) => ({ a: b, b: a })),
    };
  },
  join: join("inner"),
  leftJoin: join("left"),
  rightJoin: join("right"),
  fullJoin: join("full"),
  whereExists: exists("whereExists", "EXISTS"),
  whereNotExists: exists("whereNotExists", "NOT EXISTS"),
  concat: set("concat", "UNION ALL"),
  union: set("union", "UNION"),
  intersection: set("intersection", "INTERSECT"),
  difference: set("difference", "EXCEPT"),
  groupBy(random, next) {
    const x = next(), call = random.pick(Object.keys(AGGREGATES) as (keyof typeof AGGREGATES)[]);
    // Rounded, since SQLite's own sums of fractions depend on their order.
    const whole = (b: number | null) => b === null ? null : Math.trunc(b * 4);
    const figure = call === "median(b)"
      ? "avg(b) FILTER (WHERE n IN ((m + 1) / 2, (m + 2) / 2))"
      : call;
    return {
      sql: `SELECT a, CAST(${figure} * 4 AS INTEGER) AS b FROM (SELECT *,
        row_number() OVER (PARTITION BY a ORDER BY b NULLS LAST) n, count(b) OVER (PARTITION BY a) m
        FROM (${x.sql})) GROUP BY a`,
      build: (tables) =>
        x.build(tables).groupBy("a", AGGREGATES).map(([a, all]) => ({ a, b: whole(all[call]) })),
    };
  },
  topK(random, next) {
    const x = next(), { options, sql } = ranked(random, x.sql);
    return {
      sql: `SELECT a, b FROM (${sql})`,
      build: (tables) => x.build(tables).keyBy("a").topK(options).map(([, row]) => row),
    };
  },
  nest(random, next) {
    const [x, y] = [next(), next()], { options, sql } = ranked(random, y.sql);
    // Each child counts by its position, so that their order matters.
    const digest = (children: readonly Row[]) =>
      children.reduce((total, { b }, i) => total + (i + 1) * (b ?? 9), 0);
    return {
      sql: `SELECT x.b AS a, coalesce(y.b, 0) AS b FROM (${x.sql}) x LEFT JOIN
        (SELECT a, sum(n * coalesce(b, 9)) b FROM (${sql}) GROUP BY a) y ON y.a = x.a`,
      build: (tables) =>
        x.build(tables).nest(y.build(tables), { as: "children", on: ["a", "a"], ...options })
          .map(({ b, children }): Row => ({ a: b, b: digest(children) })),
    };
  },
  recursion(_, next) {
    const [x, y] = [next(), next()];
    return {
      sql: `WITH RECURSIVE r(a, b) AS (SELECT * FROM (${x.sql})
        UNION SELECT r.a, y.b FROM r JOIN (${y.sql}) y ON r.b = y.a) SELECT * FROM r`,
      build(tables) {
        const start = x.build(tables), edges = y.build(tables);
        return start.iterate((paths, loop) =>
          paths.joinOn(edges.enter(loop), "b", "a").map(([, [{ a }, { b }]]) => ({ a, b }))
            .union(start.enter(loop))
        );
      },
    };
  },
  // The operators of a loop see each round's rows replaced by the next, under partly ordered times.
  "a loop around the query"(_, next) {
    const x = next();
    return {
      sql: x.sql,
      build: ([first, ...rest]) =>
        first.map((row): [number, Row] => [0, { a: row.b, b: row.a }]).iterate((state, loop) => {
          const rows = state.filter(([tag]) => tag === 0).map(([, row]) => row);
          const result = x.build([rows, ...rest.map((table) => table.enter(loop))]);
          return first.enter(loop).map((row) => [0, row]).concat(result.map((row) => [1, row]));
        }).filter(([tag]) => tag === 1).map(([, row]) => row),
    };
  },
};

export const FORMS = Object.keys(forms);

/** A query of at most `depth` levels, whose last step is `root`, if that is given. */
export function randomQuery(random: Random, depth: number, root?: string): Query {
  if (root !== undefined || (depth > 0 && random.chance(0.6))) {
    return forms[root ?? random.pick(FORMS)](random, () => randomQuery(random, depth - 1));
  }
  const at = random.below(TABLES.length);
  return { sql: `SELECT a, b FROM ${TABLES[at]}`, build: (tables) => tables[at] };
}
