/** Recursive queries, in the dataflow API and in SQL. No JavaScript peer has recursion. */
import type { Collection } from "@tideline/dataflow";
import { tideline } from "../engines/tideline.ts";
import { tidelineSql } from "../engines/tideline_sql.ts";
import { draw } from "../harness/digest.ts";
import { numbered } from "../harness/store.ts";
import type { Table } from "../harness/window.ts";
import type { Workload } from "../harness/workload.ts";
import { type Pair, rootedGraph } from "./_tables.ts";

const reach: Workload = {
  name: "reach",
  about: "The nodes that one root reaches, in the graph of `basics/bfs`.",
  sizes: [1_000_000],
  contenders: {
    tideline: tideline(
      rootedGraph,
      (edges, roots) =>
        roots.iterate((found, loop) =>
          edges.enter(loop).semijoin(found).map((edge) => edge[1])
            .concat(roots.enter(loop)).distinct()
        ).map((node) => [node]),
    ),
    "tideline-sql": tidelineSql(
      `CREATE TABLE edges (id int PRIMARY KEY, source int NOT NULL, target int NOT NULL);
       CREATE TABLE roots (id int PRIMARY KEY, node int NOT NULL)`,
      (run) => {
        const [edges, roots] = rootedGraph(run);
        const named = ([source, target]: Pair) => ({ source, target });
        return numbered({
          edges: { ...edges, row: (i) => named(edges.row(i)) },
          roots: { ...roots, row: (i) => ({ node: roots.row(i) }) },
        });
      },
      `WITH RECURSIVE found (node) AS (
         SELECT node FROM roots UNION SELECT target FROM found JOIN edges ON source = node
       ) SELECT node FROM found`,
    ),
  },
};

/** `a = new`, `a = b`, `a = b.field` or `a.field = b`. An object is named by its `new`'s `id`. */
type Statement = { id: number; kind: string; a: number; b: number; field: number };

const KINDS = ["new", "new", "copy", "copy", "copy", "copy", "load", "load", "store", "store"];
// With 64 variables a function, sets spread over the whole program and the output explodes.
const VARIABLES = 100, FIELDS = 4;

/** Functions of about 100 statements. One statement in twenty reads another function's variable. */
function program(size: number): Table<Statement> {
  const functions = Math.ceil(size / 100);
  return {
    rows: size,
    row(id) {
      const own = draw(0, id, functions);
      const read = draw(1, id, 20) === 0 ? draw(2, id, functions) : own;
      return {
        id,
        kind: KINDS[draw(3, id, KINDS.length)],
        a: own * VARIABLES + draw(4, id, VARIABLES),
        b: read * VARIABLES + draw(5, id, VARIABLES),
        field: draw(6, id, FIELDS),
      };
    },
  };
}

/** Each `[variable, object]` such that the variable may point to the object. */
function andersen(statements: Collection<Statement>): Collection<Pair> {
  const of = (kind: string) => statements.filter((statement) => statement.kind === kind);
  const made = of("new").map(({ a, id }): Pair => [a, id]);
  const copies = of("copy").map(({ a, b }): Pair => [b, a]);
  const loads = of("load").map(({ a, b, field }): [number, Pair] => [b, [field, a]]);
  const stores = of("store").map(({ a, b, field }): [number, Pair] => [a, [field, b]]);
  const bySlot = (_base: number, object: number, access: readonly number[]): Pair => [
    object * FIELDS + access[0],
    access[1],
  ];
  return made.iterate((points, loop) => {
    const flows = points.joinMap(stores.enter(loop), bySlot)
      .joinMap(points.joinMap(loads.enter(loop), bySlot), (_slot, from, to): Pair => [from, to]);
    return points
      .joinMap(flows.concat(copies.enter(loop)), (_from, object, to): Pair => [to, object])
      .concat(made.enter(loop)).distinct();
  });
}

const pointsTo: Workload = {
  name: "points-to",
  about: "Andersen's analysis of a generated program.",
  sizes: [200_000],
  contenders: {
    tideline: tideline(({ size }) => [program(size)], andersen),
    "tideline-sql": tidelineSql(
      `CREATE TABLE program (
         id int PRIMARY KEY, kind text NOT NULL, a int NOT NULL, b int NOT NULL, field int NOT NULL
       )`,
      ({ size }) => numbered({ program: program(size) }),
      `WITH RECURSIVE points (variable, object) AS (
         SELECT a, id FROM program WHERE kind = 'new'
         UNION
         SELECT target, object FROM points JOIN (
           SELECT b AS source, a AS target FROM program WHERE kind = 'copy'
           UNION ALL
           SELECT store.b, load.a FROM program store
           JOIN points p ON p.variable = store.a
           JOIN points q ON q.object = p.object
           JOIN program load ON load.b = q.variable AND load.field = store.field
           WHERE store.kind = 'store' AND load.kind = 'load'
         ) flows ON source = variable
       ) SELECT variable, object FROM points`,
    ),
  },
};

export default [reach, pointsTo];
