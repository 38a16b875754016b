/**
 * Evaluates a subquery for all values of its outer columns at once, after Neumann and Kemper's
 * "Unnesting Arbitrary Queries".
 *
 * The *domain* has each of those values once. It is joined to the subquery's leaves, and every node
 * above carries its columns along: as more of a group's key, of a partition, of a join's key.
 * Invariant: the rows that carry a value are just those that the node gives for that outer row.
 */

import { constant, type Expr } from "../expressions/expr.ts";
import { caseWhen, coalesce, failure, isNull, operator, or } from "../functions/mod.ts";
import { compute, define, filter, join, map, ranked, UNIT, use } from "../plan/build.ts";
import { readsAny, same } from "../plan/conditions.ts";
import { dependsOn, hasFragile } from "../plan/properties.ts";
import {
  type Attribute,
  type Definition,
  exprsOf,
  freshId,
  mapExprs,
  memoised,
  type Output,
  type Recursion,
  type Relation,
  renumbered,
  substitute,
} from "../plan/relation.ts";
import { SqlError } from "../types/error.ts";
import { BIGINT } from "../types/type.ts";
import { inOrder, pullConditions } from "./pull_conditions.ts";

/** Each domain copies the shared relations that it enters, so nested ones can grow exponentially. */
const MAX_NODES = 10_000;

/** A total as a group, and what makes its columns right again where that group is missing. */
export function withoutTotal(
  rel: Relation<"aggregate">,
): { grouped: Relation<"aggregate">; defaults: Definition[] } {
  const defaults: Definition[] = [];
  const calls = rel.calls.map((call) => {
    if (call.name !== "count") return call;
    const [column] = renumbered([call.column]);
    defaults.push({ column: call.column, expr: coalesce([column, constant(0, BIGINT)]) });
    return { ...call, column };
  });
  return { grouped: { ...rel, calls, total: false }, defaults };
}

/**
 * `root` with its `references` taken from each row of `domain`, and the columns that say which. If
 * it is `guarded`, nothing fragile in it is evaluated but for those rows.
 */
export function overDomain(
  root: Relation,
  references: readonly Attribute[],
  domain: Output,
  guarded: boolean,
): Output {
  /** The outer columns, and the loops that have come to carry them. */
  const outer = new Set(references.map((column) => column.index));
  const loopIds = new Map<number, number>();

  const reading = <R extends Relation>(rel: R, columns: readonly Attribute[]): R => {
    const by = new Map(references.map((column, i) => [column.index, columns[i]]));
    return mapExprs(rel, (expr) => substitute(expr, by));
  };
  const matching = (a: Output, b: Output) =>
    a.columns.map((column, i) => same(column, b.columns[i]));
  const beside = (rel: Relation): Output => {
    const rows = use(domain);
    return { rel: join("inner", rows, rel), columns: rows.columns };
  };
  const needsDomain = (rel: Relation) => dependsOn(rel, outer) || guarded && hasFragile(rel);
  /** `rel` with the domain's columns after its own. */
  const widened = (rel: Relation<"set" | "use" | "fixpoint" | "variable">): Output => {
    const columns = renumbered(domain.columns);
    return { rel: { ...rel, columns: [...rel.columns, ...columns] }, columns };
  };
  const output = memoised((old: Output): Output => {
    const { rel, columns } = push(old.rel);
    return { rel, columns: [...old.columns, ...columns], origin: old.origin ?? old.columns };
  });
  const loop = memoised((old: Recursion): Recursion => {
    const id = freshId();
    outer.add(old.id);
    loopIds.set(old.id, id);
    return { ...old, id, definitions: old.definitions.map(output) };
  });

  let pushed = 0;
  function push(rel: Relation): Output {
    if (++pushed > MAX_NODES) {
      throw new SqlError(
        "54001",
        `Cannot plan the query: a subquery takes more than ${MAX_NODES} steps`,
      );
    }
    if (!needsDomain(rel)) return beside(rel);
    switch (rel.kind) {
      case "set":
        return widened({ ...rel, inputs: rel.inputs.map(output) });
      case "use":
        return widened({ ...rel, shared: output(rel.shared) });
      case "fixpoint":
        return widened({ ...rel, loop: loop(rel.loop) });
      case "variable":
        return widened({ ...rel, loop: loopIds.get(rel.loop)! });
      case "values":
        return pushValues(rel);
      case "join":
        return pushJoin(rel);
      case "scan":
      case "apply":
        throw new Error(`Cannot decorrelate a ${rel.kind}: it should read no outer row by now`);
    }
    if (rel.kind === "top" && [rel.limit, rel.offset].some((n) => n && readsAny(n, outer))) {
      return push(asRanking(rel));
    }
    const { rel: input, columns } = push(rel.input);
    const node = { ...reading(rel, columns), input };
    switch (node.kind) {
      case "filter":
        return { rel: filter(input, inOrder(node.conditions)), columns };
      case "top":
      case "window":
        return { rel: { ...node, partition: [...columns, ...node.partition] }, columns };
      case "aggregate":
        return pushAggregate(node, columns);
      default:
        return { rel: node, columns };
    }
  }

  function pushValues(rel: Relation<"values">): Output {
    const inputs = rel.rows.map((row) => compute(UNIT, row));
    return push({ kind: "set", operation: "union", inputs, columns: rel.columns });
  }

  function pushAggregate(rel: Relation<"aggregate">, columns: readonly Attribute[]): Output {
    const group = [...columns.map((column) => ({ column, expr: column })), ...rel.group];
    if (!rel.total) return { rel: { ...rel, group }, columns };
    const { grouped, defaults } = withoutTotal(rel);
    const all = beside(UNIT), found = { rel: { ...grouped, group }, columns };
    return { ...all, rel: map(join("left", all.rel, found.rel, matching(all, found)), defaults) };
  }

  function pushJoin(rel: Relation<"join">): Output {
    if (rel.type === "inner" && !needsDomain(rel.left) && needsDomain(rel.right)) {
      return pushJoin({ ...rel, left: rel.right, right: rel.left });
    }
    // The left side's copy of the domain serves the right's conditions too, if they can be had.
    const lends = rel.type !== "full" && dependsOn(rel.right, outer) &&
      !(guarded && hasFragile(rel.right));
    const pulled = lends ? pullConditions(rel.right, outer) : undefined;
    if (pulled) {
      const conditions = inOrder([...pulled.conditions, ...rel.conditions]);
      return pushJoin({ ...rel, right: pulled.rel, conditions });
    }
    const left = push(rel.left);
    const right = rel.type === "full" || needsDomain(rel.right) ? push(rel.right) : undefined;
    const own = exprsOf(reading(rel, left.columns));
    const on = right ? [...own, ...matching(left, right)] : own;
    const joined = join(rel.type, left.rel, right?.rel ?? rel.right, on);
    if (rel.type !== "full") return { rel: joined, columns: left.columns };
    const merged = left.columns.map((column, i) =>
      define(either(column, right!.columns[i]), column.label)
    );
    return { rel: map(joined, merged), columns: merged.map(({ column }) => column) };
  }

  return push(root);
}

function either(left: Expr, right: Expr): Expr {
  return { kind: "coalesce", args: [left, right], type: left.type };
}

/** A `top` whose counts differ from row to row, as a filter on ranks. */
function asRanking({ input, partition, order, limit, offset, ties }: Relation<"top">): Relation {
  const numbered = ranked(input, "row_number", partition, order);
  const last = ties ? ranked(numbered.rel, "rank", partition, order) : numbered;
  const zero = constant(0, BIGINT);
  const checked = (count: Expr, clause: string, code: string) => {
    const refusal = failure(code, `Cannot use that ${clause}: it is negative`, BIGINT);
    return caseWhen([[operator("<", [count, zero]), refusal]], count);
  };
  const skipped = offset ? coalesce([checked(offset, "OFFSET", "2201X"), zero]) : zero;
  const within = limit &&
    operator("<=", [operator("-", [last.column, skipped]), checked(limit, "LIMIT", "2201W")]);
  return filter(last.rel, [
    operator(">", [numbered.column, skipped]),
    ...within ? [or([isNull(limit), within])] : [],
  ]);
}
