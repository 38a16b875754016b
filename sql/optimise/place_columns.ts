/**
 * Turns a relation into a plan: gives its columns positions, and leaves out those that nothing reads.
 *
 * Each node is asked for some columns and asks its inputs for what it needs to give them, so a
 * projection goes all the way down, and no node that keeps state keeps more than it must.
 */

import { type Expr, exprKey, TRUE } from "../expressions/expr.ts";
import { labelOf, UNIT } from "../plan/build.ts";
import { type Columns, guarded, isFragile, joinKey, overlaps, reads } from "../plan/conditions.ts";
import { decisiveKey, keysOf, matchesOnce } from "../plan/keys.ts";
import type { Loop, Operation, Plan, SortKey } from "../plan/plan.ts";
import { attributesOf, idsOf, isNotNull } from "../plan/properties.ts";
import {
  type Attribute,
  attribute,
  type Computation,
  exprsOf,
  type Ordering,
  type Output,
  type Recursion,
  type Relation,
} from "../plan/relation.ts";
import { withCommonSubexpressions } from "./common_subexpressions.ts";
import { positioned, projection } from "./projection.ts";
import { subplanSharer } from "./share_subplans.ts";

/** A plan, and the column that each of its positions holds. */
interface Placed {
  readonly plan: Plan;
  readonly columns: readonly Attribute[];
}

/** An input that holds just some expressions, and where each is. */
interface Prepared extends Placed {
  at(expr: Expr): number;
}

/** The plan of `root`. */
export function placeColumns(root: Output): Plan {
  // What a shared relation must give is known only once all its uses have been seen.
  const demand = new Map<Output, Set<number>>();
  for (;;) {
    const placer = new Placer(demand);
    const plan = placer.output(root);
    if (!placer.outgrown) return plan;
  }
}

function readBy(exprs: readonly Expr[], also: Iterable<number> = []): Columns {
  return new Set([...also, ...exprs.flatMap((expr) => [...reads(expr)])]);
}

/** The positions of those of `columns` that are wanted. */
function positionsOf(columns: readonly Attribute[], wanted: Columns): number[] {
  return columns.flatMap((column, i) => wanted.has(column.index) ? [i] : []);
}

function pick<T>(items: readonly T[], positions: readonly number[]): T[] {
  return positions.map((position) => items[position]);
}

function wantedOf(rel: Relation, wanted: Columns): Attribute[] {
  return attributesOf(rel).filter((column) => wanted.has(column.index));
}

function sortKeys(order: readonly Ordering[] = [], { at }: Prepared): SortKey[] {
  return order.map(({ expr, descending, nullsFirst }) => ({
    column: at(expr),
    descending,
    nullsFirst,
  }));
}

/** The wanted calls. One with a `FILTER` evaluates its arguments only for rows that pass it. */
function wantedCalls(calls: readonly Computation[], wanted: Columns): Computation[] {
  return calls.filter(({ column }) => wanted.has(column.index)).map((call) => {
    const safe = (expr: Expr) => call.filter && isFragile(expr) ? guarded(expr, call.filter) : expr;
    const order = call.order?.map((term) => ({ ...term, expr: safe(term.expr) }));
    return { ...call, args: call.args.map(safe), order };
  });
}

function placeCall({ column, name, args, filter }: Computation, { at }: Prepared) {
  return { name, args: args.map(at), type: column.type, filter: filter && at(filter) };
}

class Placer {
  /** Whether a shared relation was asked for more columns after it had been placed. */
  outgrown = false;
  readonly #demand: Map<Output, Set<number>>;
  readonly #shared = new Map<Output, Plan>();
  readonly #loops = new Map<Recursion, Loop>();
  readonly #share = subplanSharer();

  constructor(demand: Map<Output, Set<number>>) {
    this.#demand = demand;
  }

  /** A plan with just those columns, in that order. */
  output({ rel, columns }: Output): Plan {
    return this.#project(this.#place(rel, readBy(columns)), columns, columns).plan;
  }

  /** A plan with at least the `wanted` columns of `rel`. */
  #place(rel: Relation, wanted: Columns): Placed {
    switch (rel.kind) {
      case "scan": {
        const columns = positionsOf(rel.columns, wanted);
        return this.#node(rel, pick(rel.columns, columns), {
          kind: "scan",
          table: rel.table.name,
          columns,
        });
      }
      case "values": {
        const kept = positionsOf(rel.columns, wanted);
        const rows = rel.rows.map((row) => pick(row, kept));
        return this.#node(rel, pick(rel.columns, kept), { kind: "values", rows });
      }
      case "filter":
        return this.#filter(
          rel,
          this.#place(rel.input, readBy(rel.conditions, wanted)),
          rel.conditions,
        );
      case "map": {
        const made = rel.definitions.filter(({ column }) => wanted.has(column.index));
        if (made.length === 0) return this.#place(rel.input, wanted);
        const kept = wantedOf(rel.input, wanted);
        const exprs = [...kept, ...made.map(({ expr }) => expr)];
        const columns = [...kept, ...made.map(({ column }) => column)];
        return this.#project(this.#place(rel.input, readBy(exprs)), exprs, columns);
      }
      case "join":
        return this.#join(rel, wanted);
      case "aggregate":
        return this.#aggregate(rel, wanted);
      case "set": {
        const kept = positionsOf(rel.columns, rel.operation === "union" ? wanted : idsOf(rel));
        const inputs = rel.inputs.map((input) =>
          this.output({ ...input, columns: pick(input.columns, kept) })
        );
        const operation: Operation = rel.operation === "union"
          ? { kind: "union", inputs }
          : { kind: rel.operation, left: inputs[0], right: inputs[1] };
        return this.#node(rel, pick(rel.columns, kept), operation);
      }
      case "top":
      case "window":
        return this.#partitioned(rel, wanted);
      case "expand": {
        const input = this.#prepare(rel.input, [...wantedOf(rel.input, wanted), ...rel.args]);
        const { name } = rel;
        const ordinality = wanted.has(rel.ordinal.index);
        const args = rel.args.map(input.at);
        const operation: Operation = { kind: "expand", input: input.plan, name, args, ordinality };
        return this.#node(rel, [
          ...input.columns,
          ...rel.columns,
          ...ordinality ? [rel.ordinal] : [],
        ], operation);
      }
      case "use":
        return this.#use(rel, wanted);
      case "fixpoint":
        return this.#node(rel, rel.columns, {
          kind: "fixpoint",
          loop: this.#loop(rel.loop),
          index: rel.index,
        });
      case "variable":
        return this.#node(rel, rel.columns, { kind: "variable", loop: rel.loop, index: rel.index });
      case "apply":
        throw new Error("Cannot place the columns of an apply: it should be a join by now");
    }
  }

  /** A node with the given columns and those keys of `rel`, if any, that lie among them. */
  #node(rel: Relation | undefined, columns: readonly Attribute[], operation: Operation): Placed {
    const ids = columns.map((column) => column.index);
    const keys = (rel ? keysOf(rel) : []).map((key) => key.map((id) => ids.indexOf(id)))
      .filter((key) => !key.includes(-1));
    const types = columns.map((column) => column.type);
    return {
      plan: this.#share({ ...operation, types, labels: columns.map(labelOf), keys }),
      columns,
    };
  }

  #project(input: Placed, exprs: readonly Expr[], columns: readonly Attribute[]): Placed {
    const plan = projection(input.plan, positioned(exprs, input.columns), columns.map(labelOf));
    if (plan === input.plan) return { plan, columns };
    return { plan: this.#share(withCommonSubexpressions(plan, this.#share)), columns };
  }

  #filter(rel: Relation, input: Placed, tests: readonly Expr[]): Placed {
    const conditions = positioned(tests, input.columns);
    return this.#node(rel, input.columns, { kind: "filter", input: input.plan, conditions });
  }

  /** `rel` with one column for each of `exprs`. Its own keep their order, so a scan stays bare. */
  #prepare(rel: Relation, exprs: readonly Expr[]): Prepared {
    const placed = this.#place(rel, readBy(exprs));
    const name = (expr: Expr) => `${exprKey(expr)} ${expr.type.collation}`;
    const asked = new Map(exprs.map((expr) => [name(expr), expr]));
    const own = placed.columns.filter((column) => asked.delete(name(column)));
    const held = [...own, ...asked.values()];
    const columns = [
      ...own,
      ...[...asked.values()].map((expr) => attribute(expr.type, labelOf(expr))),
    ];
    const positions = new Map(held.map((expr, i) => [name(expr), i]));
    return { ...this.#project(placed, held, columns), at: (expr) => positions.get(name(expr))! };
  }

  #join(rel: Relation<"join">, wanted: Columns): Placed {
    const { type, conditions } = rel;
    const unread = type === "left" && !overlaps(wanted, idsOf(rel.right));
    if (unread && matchesOnce(rel.right, conditions)) return this.#place(rel.left, wanted);
    const found = conditions.map((test) => joinKey(test, idsOf(rel.left), idsOf(rel.right)));
    const keys = found.filter((key) => key !== undefined);
    const rest = conditions.filter((_, i) => !found[i]);
    const needed = readBy(rest, wanted);
    const [left, right] = (["left", "right"] as const).map((side) =>
      this.#prepare(rel[side], [...wantedOf(rel[side], needed), ...keys.map((key) => key[side])])
    );
    const on = keys.map((key) => ({
      left: left.at(key.left),
      right: right.at(key.right),
      nullSafe: key.nullSafe && !isNotNull(key.left, rel.left) && !isNotNull(key.right, rel.right),
    }));
    const both = [...left.columns, ...right.columns];
    const operation = { kind: "join", type, left: left.plan, right: right.plan, on } as const;
    if (type === "inner" && rest.length > 0) {
      return this.#filter(rel, this.#node(undefined, both, { ...operation, conditions: [] }), rest);
    }
    const columns = type === "semi" || type === "anti" ? left.columns : both;
    return this.#node(rel, columns, { ...operation, conditions: positioned(rest, both) });
  }

  #aggregate(rel: Relation<"aggregate">, wanted: Columns): Placed {
    const calls = wantedCalls(rel.calls, wanted), decisive = decisiveKey(rel);
    const group = rel.group.filter((key) => wanted.has(key.column.index) || decisive.includes(key));
    const columns = [...group, ...calls].map(({ column }) => column);
    const keys = group.map(({ expr }) => expr);
    if (calls.length === 0) {
      if (rel.total) return this.#place(UNIT, wanted);
      const input = this.#project(this.#place(rel.input, readBy(keys)), keys, columns).plan;
      return this.#node(rel, columns, { kind: "distinct", input });
    }
    // In a plan, only a key makes a group that goes when its rows do.
    if (!rel.total && keys.length === 0) {
      const key = { column: attribute(TRUE.type, "group"), expr: TRUE };
      return this.#aggregate({ ...rel, group: [key] }, wanted);
    }
    const input = this.#prepare(rel.input, exprsOf({ ...rel, group, calls }));
    return this.#node(rel, columns, {
      kind: "aggregate",
      input: input.plan,
      group: keys.map(input.at),
      calls: calls.map((call) => ({
        ...placeCall(call, input),
        distinct: call.distinct ?? false,
        order: sortKeys(call.order, input),
      })),
    });
  }

  #partitioned(rel: Relation<"top" | "window">, wanted: Columns): Placed {
    const calls = rel.kind === "window" ? wantedCalls(rel.calls, wanted) : [];
    if (rel.kind === "window" && calls.length === 0) return this.#place(rel.input, wanted);
    const operands = exprsOf({ ...rel, kind: "window", calls });
    if (rel.kind === "top") operands.push(...rel.pages ?? []);
    const input = this.#prepare(rel.input, [...wantedOf(rel.input, wanted), ...operands]);
    const partition = rel.partition.map(input.at);
    const sorted = { input: input.plan, partition, order: sortKeys(rel.order, input) };
    if (rel.kind === "top") {
      const { limit, offset, ties } = rel, pages = rel.pages?.map(input.at);
      return this.#node(rel, input.columns, { kind: "top", ...sorted, limit, offset, ties, pages });
    }
    return this.#node(rel, [...input.columns, ...calls.map(({ column }) => column)], {
      kind: "window",
      ...sorted,
      calls: calls.map((call) => ({ ...placeCall(call, input), frame: call.frame! })),
    });
  }

  #use({ shared, columns }: Relation<"use">, wanted: Columns): Placed {
    const demand = this.#demand.get(shared) ?? new Set();
    this.#demand.set(shared, demand);
    const before = demand.size;
    for (const position of positionsOf(columns, wanted)) demand.add(position);
    const kept = [...demand].sort((a, b) => a - b);
    if (this.#shared.has(shared) && demand.size > before) this.outgrown = true;
    if (!this.#shared.has(shared) || demand.size > before) {
      this.#shared.set(shared, this.output({ ...shared, columns: pick(shared.columns, kept) }));
    }
    return { plan: this.#shared.get(shared)!, columns: pick(columns, kept) };
  }

  #loop(recursion: Recursion): Loop {
    if (!this.#loops.has(recursion)) {
      const definitions = recursion.definitions.map((definition) => this.output(definition));
      this.#loops.set(recursion, { ...recursion, definitions });
    }
    return this.#loops.get(recursion)!;
  }
}
