/** The `FROM` list. */

import { withDefaultCollation } from "../functions/mod.ts";
import {
  type Alias,
  bodyOf,
  locate,
  names,
  type Node,
  only,
  type RangeVar,
  tagOf,
  unsupported,
} from "../parse/tree.ts";
import { UNIT } from "../plan/build.ts";
import type { Catalogue, TableColumn, View } from "../plan/catalogue.ts";
import { type Attribute, attribute } from "../plan/relation.ts";
import { located, quoted, SqlError } from "../types/error.ts";
import { suggest } from "../types/suggest.ts";
import { bindFunctions } from "./functions_in_from.ts";
import { bindJoin, crossed, type Source } from "./joins.ts";
import { type Bound, countRelation, levels, relationName, renamed, type Scope } from "./scope.ts";
import { computed } from "./sharing.ts";

/** `scope` is that of the `SELECT`, which has no ranges yet. */
export function bindFrom(list: readonly Node[] = [], scope: Scope): Source {
  let all: Source | undefined;
  for (const node of list) {
    const item = bindItem(node, { ...scope, ranges: all?.ranges ?? [] });
    all = all ? crossed(all, item, node) : item;
  }
  return all ?? { rel: UNIT, ranges: [] };
}

/** `scope` has the ranges that `LATERAL` may refer to. */
function bindItem(node: Node, scope: Scope): Source {
  if ("RangeVar" in node) return bindName(node.RangeVar, scope);
  if ("JoinExpr" in node) {
    const left = bindItem(node.JoinExpr.larg!, scope);
    const right = bindItem(node.JoinExpr.rarg!, {
      ...scope,
      ranges: [...scope.ranges, ...left.ranges],
    });
    return bindJoin(node.JoinExpr, left, right, scope);
  }
  if ("RangeSubselect" in node) {
    const { lateral, subquery, alias } = node.RangeSubselect;
    only(node.RangeSubselect, ["lateral", "subquery", "alias"]);
    const bound = scope.binder.query(
      bodyOf(subquery, "SelectStmt")!,
      lateral ? scope : { ...scope, ranges: [] },
    );
    return source(computed(bound), undefined, alias, node);
  }
  if ("RangeFunction" in node) {
    const bound = bindFunctions(node.RangeFunction, scope);
    const { ranges: [range], ...rest } = source(bound, bound.name, node.RangeFunction.alias, node);
    const value = bound.columns.length === 1 ? bound.columns[0].expr : undefined;
    return { ...rest, ranges: [{ ...range, value }] };
  }
  const spoken: Record<string, string> = {
    RangeTableSample: "TABLESAMPLE",
    RangeTableFunc: "XMLTABLE",
    JsonTable: "JSON_TABLE",
  };
  return unsupported(spoken[tagOf(node)] ?? tagOf(node), locate(node));
}

function source(
  { rel, columns, order }: Bound,
  own: string | undefined,
  alias: Alias | undefined,
  node: object,
): Source {
  const name = alias?.aliasname ?? own;
  const shown = alias?.colnames
    ? renamed(columns, names(alias.colnames), name, locate(node))
    : columns;
  return { rel, ranges: [{ name, original: own, columns: shown }], order };
}

/** A column of a table, whose text has the database's collation if none of its own. */
export function tableColumn(
  table: string,
  { name, type }: TableColumn,
  { collation }: Catalogue,
): Attribute {
  const column = attribute(type, `${table}.${name}`);
  return collation ? { ...column, type: withDefaultCollation(column, collation).type } : column;
}

function bindName(node: RangeVar, scope: Scope): Source {
  only(node, ["schemaname", "relname", "inh", "relpersistence", "alias"]);
  const { alias, location } = node, name = relationName(node, scope);
  countRelation(scope, location);
  const queries = node.schemaname ? [] : levels(scope).flatMap((level) => level.queries ?? []);
  const query = queries.find((named) => named.has(name))?.get(name);
  if (query) return source(query(location), name, alias, node);

  const found = reportedAt(location, () => scope.catalogue.relation(name));
  if (!found) {
    const hint = suggest(name, [
      ...queries.flatMap((named) => [...named.keys()]),
      ...scope.catalogue.names(),
    ]);
    throw new SqlError("42P01", `Cannot find the table ${quoted(name)}: it does not exist`, {
      location,
      hint,
    });
  }
  scope.binder.relations.add(name);
  if (found.kind === "view") {
    return source(reportedAt(location, () => bindView(found, scope)), name, alias, node);
  }
  if (found.fault !== undefined) throw new SqlError("55000", found.fault);
  const columns = found.columns.map((column) => tableColumn(name, column, scope.catalogue));
  const { rel, order, ranges: [range] } = source(
    {
      rel: { kind: "scan", table: found, columns },
      columns: found.columns.map(({ name, hidden }, i) => ({ name, hidden, expr: columns[i] })),
      order: (found.order ?? []).map(({ column, ...term }) => ({ ...term, expr: columns[column] })),
    },
    node.relname,
    alias,
    node,
  );
  return {
    rel,
    order,
    ranges: [{ ...range, primaryKey: found.primaryKey?.map((position) => columns[position]) }],
  };
}

/** Each use of a view is bound afresh, so that its own conditions can reach the tables. */
function bindView(view: View, { binder, catalogue }: Scope): Bound {
  const scope = {
    binder,
    catalogue: view.catalogue ?? catalogue,
    ranges: [],
    clause: "a view",
    allows: [],
  };
  const bound = binder.query(view.query, scope);
  return computed({ ...bound, columns: renamed(bound.columns, view.columns ?? [], view.name) });
}

/** Runs what may plan a view, whose errors would point into the text that made it. */
function reportedAt<T>(location: number | undefined, action: () => T): T {
  return located(location, () => {
    try {
      return action();
    } catch (error) {
      if (error instanceof SqlError) error.position = undefined;
      throw error;
    }
  });
}
