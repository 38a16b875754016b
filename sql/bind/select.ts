/** A `SELECT`, clause by clause in the order in which they take effect. */

import { type Expr, exprKey } from "../expressions/expr.ts";
import { keyOf } from "../functions/mod.ts";
import { locate, type SelectStmt } from "../parse/tree.ts";
import { compute, distinct, firstOf, unique } from "../plan/build.ts";
import { type Computation, mapExprs, type Ordering, type Relation } from "../plan/relation.ts";
import { SqlError } from "../types/error.ts";
import { attach, attached, where } from "./attach.ts";
import { bindCondition } from "./expression.ts";
import { bindFrom } from "./from.ts";
import { numbered, zip } from "./functions_in_from.ts";
import { bindKeys, Groups, setsIn } from "./grouping.ts";
import { limited } from "./limits.ts";
import { ascending, bindItem, bindOrder, orderKey, sortable } from "./ordering.ts";
import { type Block, type Bound, nested, type Scope, type WindowUse, within } from "./scope.ts";
import { bindTargetList } from "./targets.ts";
import { checkWindows } from "./windows.ts";

export function bindSelect(stmt: SelectStmt, outer: Scope): Bound {
  const from = bindFrom(stmt.fromClause, nested(outer));
  const rows = nested(outer, from.ranges);
  const kept = stmt.whereClause && bindCondition(stmt.whereClause, within(rows, "WHERE"));
  const source = kept ? { ...from, rel: where(from.rel, kept) } : from;

  const block: Block = {
    stmt,
    aggregates: new Map(),
    windows: new Map(),
    sets: new Map(),
    subqueries: new Map(),
  };
  const scope = { ...rows, block };
  const output = (clause: string) => within(scope, clause, "aggregate", "window", "set");
  const targets = bindTargetList(stmt.targetList, output("SELECT"));
  const having = stmt.havingClause &&
    bindCondition(stmt.havingClause, within(scope, "HAVING", "aggregate"));
  const sorted = bindOrder(stmt.sortClause, (node) => bindItem(node, targets, output("ORDER BY")));
  const keys = bindKeys(stmt.groupClause, targets, scope);
  // A plain DISTINCT is a list of one empty node.
  const wholeRows = stmt.distinctClause?.every((node) => Object.keys(node).length === 0);
  const distinctOn = wholeRows
    ? targets.map(({ expr }) => sortable(expr))
    : stmt.distinctClause?.map((node) =>
      sortable(bindItem(node, targets, output("DISTINCT ON")), locate(node))
    );
  if (distinctOn) checkDistinctOrder(stmt, distinctOn, sorted, wholeRows);
  checkWindows(scope);

  const early = setsIn(keys, block.sets.values());
  const groups = stmt.groupClause || having || block.aggregates.size > 0
    ? new Groups({ ...source, rel: expanded(source.rel, early).rel }, keys)
    : undefined;
  const read = groups?.read ?? ((expr: Expr) => expr);
  const columns = targets.map(({ name, expr }, i) => ({
    name,
    expr: read(wholeRows ? distinctOn![i] : expr),
  }));
  const written = sorted.map((term) => ({ ...term, expr: read(term.expr) }));
  const once = distinctOn?.map(read);
  const test = having && read(having);
  const windows = windowsOf(block.windows.values(), source.rel).map((node) => mapExprs(node, read));
  const sets = [...block.sets.values()].filter((node) => !early.includes(node)).map((node) =>
    mapExprs(node, read)
  );

  let rel = groups?.build(block.aggregates.values()) ?? source.rel;
  if (test) rel = where(rel, test);
  for (const window of windows) rel = attached({ ...window, input: rel });
  const { rel: all, ordinal } = expanded(rel, sets);
  const natural = groups || wholeRows ? [] : [...source.order ?? []];
  if (ordinal && !wholeRows && (natural.length > 0 || !stmt.fromClause)) {
    natural.push(ascending(ordinal));
  }
  const order = stmt.sortClause ? written : natural;
  return finish({ rel: all, columns, order }, stmt, rows, once, wholeRows);
}

/** Each row of `input` beside the rows that `calls` give for it, in step. */
function expanded(
  input: Relation,
  calls: readonly Relation<"expand">[],
): { rel: Relation; ordinal?: Expr } {
  if (calls.length === 0) return { rel: input };
  const { rel, ordinal } = zip(calls.map(numbered));
  return { rel: { kind: "apply", type: "inner", left: input, right: rel }, ordinal };
}

/** A node for each different window, over `input` for now. */
function windowsOf(uses: Iterable<WindowUse>, input: Relation): Relation<"window">[] {
  const nodes = new Map<string, Relation<"window"> & { calls: Computation[] }>();
  for (const { call, partition, order } of uses) {
    const key = `${partition.map(exprKey)} ${orderKey(order)}`;
    if (!nodes.has(key)) nodes.set(key, { kind: "window", input, partition, order, calls: [] });
    nodes.get(key)!.calls.push(call);
  }
  return [...nodes.values()];
}

function checkDistinctOrder(
  stmt: SelectStmt,
  keys: readonly Expr[],
  order: readonly Ordering[],
  wholeRows?: boolean,
): void {
  const all = new Set(keys.map(exprKey)), terms = order.map(({ expr }) => exprKey(expr));
  const other = terms.findIndex((term) => !all.has(term));
  if (other < 0 || !wholeRows && new Set(terms.slice(0, other)).size === all.size) return;
  const cause = wholeRows
    ? "with SELECT DISTINCT, it must be in the select list"
    : "the expressions of DISTINCT ON must come first";
  const location = locate(stmt.sortClause![other]);
  throw new SqlError("42P10", `Cannot order by that expression: ${cause}`, { location });
}

/**
 * Keeps one row for each value of `once`, applies the limits, and joins in the subqueries that remain.
 * What neither of the first two needs is computed only for the rows that are left.
 */
export function finish(
  bound: Bound,
  stmt: SelectStmt,
  scope: Scope,
  once?: readonly Expr[],
  wholeRows?: boolean,
): Bound {
  const early = unique([...once ?? [], ...bound.order.map(({ expr }) => expr)]);
  const labels = early.map((expr) => bound.columns.find((column) => column.expr === expr)?.name);
  const joined = attach(bound.rel, early);
  const computed = compute(joined.rel, joined.exprs, labels);
  const known = new Map(early.map((expr, i) => [exprKey(expr), computed.columns[i]]));
  const read = (expr: Expr) => known.size > 0 && known.get(exprKey(expr)) || expr;
  const order = bound.order.map((term) => ({ ...term, expr: read(term.expr) }));

  let { rel } = computed;
  if (wholeRows) rel = distinct(computed).rel;
  else if (once) {
    const keys = new Set(once.map(read));
    rel = firstOf(rel, [...keys].map(keyOf), order.filter(({ expr }) => !keys.has(expr)));
  }
  const late = attach(
    limited(rel, order, stmt, scope),
    bound.columns.map(({ expr }) => read(expr)),
  );
  return {
    rel: late.rel,
    columns: bound.columns.map(({ name }, i) => ({ name, expr: late.exprs[i] })),
    order,
  };
}
