/** Calls of functions. One that is not scalar is noted in its `SELECT`, and stands as a column. */

import { type Expr, exprKey } from "../expressions/expr.ts";
import {
  call,
  condition,
  functionKind,
  inOrder,
  record,
  resolveAggregate,
  resolveSet,
  resolveWindow,
} from "../functions/mod.ts";
import { type FuncCall, locate, only, shapeOf, unsupported } from "../parse/tree.ts";
import { UNIT } from "../plan/build.ts";
import { guarded, hasSubquery } from "../plan/conditions.ts";
import { attribute, type Relation } from "../plan/relation.ts";
import { SqlError } from "../types/error.ts";
import { BIGINT } from "../types/type.ts";
import { bindOrder, orderKey, sortable } from "./ordering.ts";
import { bind, bindAll, type Block, type Feature, levels, type Scope, within } from "./scope.ts";
import { columnsIn } from "./subqueries.ts";
import { qualifiedName } from "./type_names.ts";
import { bindWindow } from "./windows.ts";

const REFUSALS = {
  aggregate: ["42803", "an aggregate"],
  window: ["42P20", "a window function"],
  set: ["0A000", "a set-returning function"],
} as const;

/** The `SELECT` that takes such a call, if one is allowed here. */
function blockFor(feature: Exclude<Feature, "subquery">, scope: Scope, location?: number): Block {
  if (scope.allows.includes(feature)) return scope.block!;
  const [code, what] = REFUSALS[feature];
  throw new SqlError(code, `Cannot use ${what} in ${scope.clause}: it is not allowed there`, {
    location,
  });
}

/** The entry of `known` for `key`, which is `value` if there was none. */
function once<T>(known: Map<string, T>, key: unknown[], value: T): T {
  const text = key.join("|");
  if (!known.has(text)) known.set(text, value);
  return known.get(text)!;
}

/** The name of a call and its kind, once it is checked that its clauses suit that. */
export function inspectCall(node: FuncCall) {
  const { location } = node;
  only(node, [
    "funcname",
    "args",
    "agg_order",
    "agg_filter",
    "agg_star",
    "agg_distinct",
    "over",
    "funcformat",
  ]);
  const { name } = qualifiedName(node.funcname, location);
  const kind = functionKind(name);
  const extra = node.agg_star && "*" || node.agg_distinct && "DISTINCT" ||
    node.agg_order && "ORDER BY" || node.agg_filter && "FILTER";
  const cause = kind === "aggregate"
    ? name === "count" && !node.args && !node.agg_star && "without arguments it is written count(*)"
    : kind === "window" && !node.over
    ? "a window function needs OVER"
    : kind && extra
    ? `${extra} is only for aggregates`
    : kind && kind !== "window" && node.over && "OVER is only for aggregates and window functions";
  if (cause) throw new SqlError("42809", `Cannot call ${name}: ${cause}`, { location });
  return { name, kind };
}

export function bindCall(node: FuncCall, scope: Scope): Expr {
  const { name, kind } = inspectCall(node), { location } = node;
  if (kind === "set") return bindSetCall(name, node, scope);
  if (kind && node.over) return { ...bindWindowCall(name, node, scope), location };
  if (kind === "aggregate") return { ...bindAggregate(name, node, scope), location };
  const given = (node.args ?? []).map((arg) =>
    "NamedArgExpr" in arg
      ? { ...arg.NamedArgExpr, expr: bind(arg.NamedArgExpr.arg!, scope) }
      : { expr: bind(arg, scope) }
  );
  const expr = call(name, inOrder(name, given), location);
  if (!scope.binder.live || expr.kind !== "call" || !expr.routine.volatile) return expr;
  const message = `Cannot use ${name}() in a live query: it gives another result each time`;
  throw new SqlError("0A000", message, { location });
}

/** The arguments and `FILTER` of a call. A subquery among the former learns of the latter. */
function bindOperands(name: string, node: FuncCall, scope: Scope) {
  const test = node.agg_filter;
  const filter = test &&
    condition(bind(test, within(scope, "FILTER")), "FILTER", locate(test));
  const resolve = node.over ? resolveWindow : resolveAggregate;
  const resolved = resolve(name, bindAll(node.args, scope), node.location);
  const args = resolved.args.map((arg) => filter && hasSubquery(arg) ? guarded(arg, filter) : arg);
  const key = [resolved.name, args.map(exprKey), filter && exprKey(filter)];
  return {
    call: { column: attribute(resolved.type, name), name: resolved.name, args, filter },
    key,
  };
}

function bindAggregate(name: string, node: FuncCall, scope: Scope): Expr {
  const { location, agg_distinct: distinct } = node;
  const inner = within(scope, "an aggregate's arguments");
  const { call, key } = bindOperands(name, node, inner);
  const order = bindOrder(node.agg_order, (term) => bind(term, inner));
  if (distinct) {
    const given = bindAll(node.args, inner).map((arg) => sortable(arg, location));
    const keys = new Set(given.map(exprKey));
    if (order.some(({ expr }) => !keys.has(exprKey(expr)))) {
      const message = `Cannot call ${name} with DISTINCT: its ORDER BY must use only its arguments`;
      throw new SqlError("42P10", message, { location });
    }
    // The arguments may have become JSON, so it is the order that tells which rows are the same.
    if (name.startsWith("json")) {
      order.push(...given.map((expr) => ({ expr, descending: false, nullsFirst: false })));
    }
  }
  // An aggregate of outer columns alone belongs to the query that they are from.
  const read = new Set([...call.args, ...call.filter ? [call.filter] : []].flatMap(columnsIn));
  const owner = levels(scope).find(({ ranges }) =>
    ranges.some(({ columns }) =>
      columns.some(({ expr }) => columnsIn(expr).some((id) => read.has(id)))
    )
  );
  const { aggregates } = blockFor("aggregate", owner ?? scope, location);
  return once(aggregates, [...key, distinct, orderKey(order)], { ...call, distinct, order }).column;
}

function bindWindowCall(name: string, node: FuncCall, scope: Scope): Expr {
  const { location } = node;
  const { windows } = blockFor("window", scope, location);
  if (node.agg_distinct) unsupported("DISTINCT in a window function", location);
  if (node.agg_order) unsupported("ORDER BY among a window function's arguments", location);
  const inner = within(scope, "a window function's arguments", "aggregate");
  const { call, key } = bindOperands(name, node, inner);
  const { partition, order, frame } = bindWindow(node.over!, scope);
  return once(windows, [...key, shapeOf(node.over)], { call: { ...call, frame }, partition, order })
    .call.column;
}

/** The rows of a call of a set-returning function, and the names that it gives its columns. */
export function expansion(
  name: string,
  args: Expr[],
  location?: number,
): { rel: Relation<"expand">; names: (string | undefined)[] } {
  const resolved = resolveSet(name, args, location);
  const columns = resolved.columns.map((column) => attribute(column.type, column.name ?? name));
  const ordinal = attribute(BIGINT, "ordinality");
  return {
    rel: {
      kind: "expand",
      input: UNIT,
      name: resolved.name,
      args: resolved.args,
      columns,
      ordinal,
    },
    names: resolved.columns.map((column) => column.name),
  };
}

function bindSetCall(name: string, node: FuncCall, scope: Scope): Expr {
  const { sets } = blockFor("set", scope, node.location);
  const inner = within(scope, "a set-returning function's arguments", "aggregate", "window");
  const { rel } = expansion(name, bindAll(node.args, inner), node.location);
  const { columns } = once(sets, [name, rel.args.map(exprKey)], rel);
  return columns.length === 1
    ? columns[0]
    : record(columns.map((expr) => ({ name: expr.label, expr })));
}
