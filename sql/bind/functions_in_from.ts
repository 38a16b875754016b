/** Functions as tables. */

import { constant, type Expr } from "../expressions/expr.ts";
import { coalesce, operator, settled } from "../functions/mod.ts";
import {
  bodiesOf,
  bodyOf,
  locate,
  type Node,
  only,
  type RangeFunction,
  unsupported,
} from "../parse/tree.ts";
import { compute, join, UNIT } from "../plan/build.ts";
import type { Relation } from "../plan/relation.ts";
import { BIGINT } from "../types/type.ts";
import { attach, attached } from "./attach.ts";
import { expansion, inspectCall } from "./calls.ts";
import { ascending } from "./ordering.ts";
import {
  bind,
  bindAll,
  type Bound,
  countRelation,
  type Named,
  type Scope,
  within,
} from "./scope.ts";
import { nameOf } from "./targets.ts";

/** Rows that are numbered from 1. */
export interface Numbered {
  readonly rel: Relation;
  readonly ordinal: Expr;
}

/** The rows of a call of a set-returning function. */
export function numbered(call: Relation<"expand">): Numbered {
  return { rel: attached(call), ordinal: call.ordinal };
}

/** Several lists of rows side by side, the shorter ones padded with NULLs. */
export function zip(lists: readonly Numbered[]): Numbered {
  return lists.reduce((a, b) => {
    const both = join("full", a.rel, b.rel, [operator("=", [a.ordinal, b.ordinal])]);
    const { rel, columns } = compute(both, [coalesce([a.ordinal, b.ordinal])], ["ordinality"]);
    return { rel, ordinal: columns[0] };
  });
}

/** The rows of one function, whose columns may have no names. */
function bindFunction(node: Node, scope: Scope): (Numbered & { columns: Partial<Named>[] })[] {
  const call = bodyOf(node, "FuncCall");
  const { name, kind } = call ? inspectCall(call) : { name: "", kind: "scalar" };
  countRelation(scope, call?.location);
  if (call && kind === "set") {
    const args = bindAll(call.args, scope);
    // Here alone, unnest takes several arrays.
    const lists = name === "unnest" && args.length > 1 ? args.map((arg) => [arg]) : [args];
    return lists.map((list) => {
      const { rel, names } = expansion(name, list, call.location);
      return {
        ...numbered(rel),
        columns: rel.columns.map((expr, i) => ({ name: names[i], expr })),
      };
    });
  }
  const value = attach(UNIT, [settled(bind(node, scope))]);
  const { rel, columns } = compute(value.rel, [...value.exprs, constant(1, BIGINT)]);
  return [{ rel, ordinal: columns[1], columns: [{ expr: columns[0] }] }];
}

/** A function in `FROM`, or `ROWS FROM`, and what it is called without an alias. */
export function bindFunctions(node: RangeFunction, outer: Scope): Bound & { name?: string } {
  only(node, ["lateral", "ordinality", "is_rowsfrom", "functions", "alias"]);
  const scope = within(outer, "a function in FROM");
  const lists = bodiesOf(node.functions, "List").flatMap(({ items = [] }) => {
    if (bodyOf(items[1], "List")) unsupported("a column definition list", locate(items[0]));
    return bindFunction(items[0], scope).map((list) => ({ ...list, name: nameOf(items[0]) }));
  });
  const alias = lists.length === 1 ? node.alias?.aliasname : undefined;
  const { rel, ordinal } = zip(lists);
  const columns = lists.flatMap((list) =>
    list.columns.map(({ name, expr }) => ({
      name: name ?? alias ?? list.name ?? "?column?",
      expr: expr!,
    }))
  );
  if (node.ordinality) columns.push({ name: "ordinality", expr: ordinal });
  return { rel, columns, order: [ascending(ordinal)], name: lists[0].name };
}
