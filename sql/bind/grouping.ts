/** `GROUP BY`: its keys, and expressions as they read from groups. */

import { type Expr, exprKey, rewrite } from "../expressions/expr.ts";
import { bodyOf, locate, type Node, unsupported } from "../parse/tree.ts";
import { define, groupBy, total, unique } from "../plan/build.ts";
import { attributesOf, freeIn } from "../plan/properties.ts";
import type { Attribute, Computation, Definition, Relation } from "../plan/relation.ts";
import { quoted, SqlError } from "../types/error.ts";
import { attached } from "./attach.ts";
import type { Source } from "./joins.ts";
import { bareName, bindItem, sortable } from "./ordering.ts";
import { bind, type Named, type Scope, unqualified, within } from "./scope.ts";
import { columnsIn, subqueryOf } from "./subqueries.ts";

/** The aggregates whose result shows the order of their rows. */
const ORDERED = /^(array|string|jsonb?|jsonb?_object)_agg$/;

/** The keys of `GROUP BY`. A name is first that of an input column, and then of an output. */
export function bindKeys(
  list: readonly Node[] = [],
  outputs: readonly Named[],
  outer: Scope,
): Expr[] {
  const scope = within(outer, "GROUP BY", "set"), { aggregates, windows, sets } = outer.block!;
  const inputs = new Set(unqualified(scope.ranges).map(({ name }) => name));
  return list.flatMap((node) => {
    const location = locate(node);
    if (bodyOf(node, "RowExpr")?.row_format === "COERCE_IMPLICIT_CAST") {
      return bindKeys(bodyOf(node, "RowExpr")!.args, outputs, outer);
    }
    if ("GroupingSet" in node) {
      if (node.GroupingSet.kind === "GROUPING_SET_EMPTY") return [];
      unsupported("GROUPING SETS, ROLLUP or CUBE", location);
    }
    const key = inputs.has(bareName(node)!) ? bind(node, scope) : bindItem(node, outputs, scope);
    const read = columnsIn(key);
    read.push(...setsIn([key], sets.values()).flatMap(({ args }) => args.flatMap(columnsIn)));
    const refuse = (code: string, what: string, columns: readonly Expr[]) => {
      if (!columns.some((column) => column.kind === "column" && read.includes(column.index))) {
        return;
      }
      throw new SqlError(code, `Cannot use ${what} in GROUP BY: it is not allowed there`, {
        location,
      });
    };
    refuse("42803", "an aggregate", [...aggregates.values()].map(({ column }) => column));
    refuse("42P20", "a window function", [...windows.values()].map(({ call }) => call.column));
    return [sortable(key, location)];
  });
}

/** Those calls of set-returning functions that `keys` read, whose rows are made before the groups. */
export function setsIn(
  keys: readonly Expr[],
  sets: Iterable<Relation<"expand">>,
): Relation<"expand">[] {
  const read = new Set(keys.flatMap(columnsIn));
  return [...sets].filter(({ columns }) => columns.some(({ index }) => read.has(index)));
}

/** The groups of a `SELECT`. They are made last, since what is read of them may add to their key. */
export class Groups {
  readonly #source: Source;
  readonly #keys = new Map<string, Definition>();
  /** Columns that a key determines. They need no equality of their own. */
  readonly #dependent = new Set<Attribute>();
  /** The source's columns, which only a key gives access to. */
  readonly #inputs;

  constructor(source: Source, keys: readonly Expr[]) {
    this.#source = source;
    this.#inputs = new Map(attributesOf(source.rel).map((column) => [column.index, column]));
    for (const expr of unique(keys)) {
      // A plain column keeps its number, so a subquery that reads it needs no change.
      const column = expr.kind === "column" ? this.#inputs.get(expr.index) : undefined;
      this.#keys.set(exprKey(expr), column ? { column, expr: column } : define(expr, "key"));
    }
  }

  /** `expr` in terms of keys and aggregates. */
  read = (expr: Expr): Expr =>
    rewrite(expr, (part) => {
      if (part.kind === "constant" || part.kind === "parameter") return part;
      const key = this.#keys.get(exprKey(part));
      if (key) return key.column;
      const subquery = subqueryOf(part);
      const ids = subquery
        ? freeIn(subquery.output.rel)
        : part.kind === "column"
        ? [part.index]
        : [];
      for (const id of ids) this.#require(id, part.location);
    });

  /** Makes sure that a column has one value in each group, as it does if its table's key has. */
  #require(id: number, location?: number): void {
    const column = this.#inputs.get(id);
    if (!column || this.#keys.has(exprKey(column))) return;
    const holds = ({ expr }: Named) => expr.kind === "column" && expr.index === id;
    const range = this.#source.ranges.find(({ name, columns, present }) =>
      name !== undefined && (columns.some(holds) || present === column)
    );
    if (range?.primaryKey?.every((part) => this.#keys.has(exprKey(part)))) {
      this.#dependent.add(column);
      return;
    }
    const name = range?.columns.find(holds)?.name;
    const shown = quoted(name === undefined ? column.label : `${range!.name}.${name}`);
    const cause = "it must appear in GROUP BY or be used in an aggregate";
    throw new SqlError("42803", `Cannot read the column ${shown}: ${cause}`, { location });
  }

  /** A row for each group. */
  build(aggregates: Iterable<Computation>): Relation {
    const { rel, order } = this.#source;
    const calls = [...aggregates].map((call) =>
      ORDERED.test(call.name) && !call.distinct && !call.order?.length ? { ...call, order } : call
    );
    const keys = [...this.#keys.values()];
    if (keys.length === 0) return attached(total(rel, calls));
    const groups = groupBy(rel, keys, calls);
    const carried = [...this.#dependent].map((column) => ({ column, expr: column }));
    return attached({ ...groups, group: [...groups.group, ...carried] });
  }
}
