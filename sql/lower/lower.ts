/**
 * Turns a relational plan into the engine's operators on typed rows.
 *
 * Each node is lowered once, in the outermost scope that has all the loop variables that it reads,
 * so what does not change from round to round is computed outside the loop.
 *
 * @module
 */

import { Plan as EnginePlan } from "../../operators/plan/node.ts";
import { Rows, RowVariable } from "../../operators/typed/mod.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import { type Bindings, compileRow } from "../expressions/evaluate.ts";
import { type Expr, readsClock } from "../expressions/expr.ts";
import { expander } from "../functions/mod.ts";
import { describe } from "../plan/explain.ts";
import { inputsOf, type Loop, type Plan } from "../plan/plan.ts";
import type { Cell } from "../types/type.ts";
import { lowerAggregate } from "./group.ts";
import { asIndexedScan } from "./indexes.ts";
import { lowerJoin } from "./join.ts";
import {
  compute,
  type Context,
  eachRow,
  type Indexed,
  type LiveBindings,
  type Node,
} from "./stages.ts";
import { lowerTop } from "./top.ts";
import { lowerWindow } from "./window.ts";

/** Where a plan's tables and parameters come from. */
export interface Environment<T> extends LiveBindings {
  /** Set if the tables will never change. */
  readonly isOnce?: boolean;
  /** Those columns of a table's rows. */
  table(name: string, columns: readonly number[]): Rows<T>;
  /** The table's rows with a shared index on `key`, if it has one, and which columns they have. */
  index?(
    name: string,
    key: readonly number[],
    columns: readonly number[],
  ): { readonly rows: Rows<T>; readonly columns: readonly number[] } | undefined;
}

/** The rows of `plan`, in a dataflow that is being built. */
export function lower<T>(scope: Scope<T>, plan: Plan, environment: Environment<T>): Rows<T> {
  return new Lowering(scope, environment, survey(plan)).rows(plan);
}

interface Facts {
  parents: number;
  /** The loops around it whose variables it reads. */
  readonly loops: Set<number>;
}

function survey(plan: Plan, all = new Map<Plan, Facts>()): Map<Plan, Facts> {
  if (all.has(plan)) {
    all.get(plan)!.parents++;
    return all;
  }
  const loops = new Set(plan.kind === "variable" ? [plan.loop] : []);
  for (const input of inputsOf(plan)) {
    for (const loop of survey(input, all).get(input)!.loops) loops.add(loop);
  }
  if (plan.kind === "fixpoint") loops.delete(plan.loop.id);
  return all.set(plan, { parents: 1, loops });
}

/** The loop that a scope is for. */
interface Iteration<T> {
  readonly outer: Context<unknown>;
  readonly id: number;
  readonly variables: readonly Rows<T>[];
}

class Lowering<T> implements Context<T> {
  readonly #lowered = new Map<Plan, Rows<T>>();
  readonly #loops = new Map<number, Rows<T>[]>();
  readonly #facts: Map<Plan, Facts>;
  readonly #iteration: Iteration<T> | undefined;

  // A loop's lowering reads no table itself, so it needs only the environment's bindings.
  constructor(
    readonly scope: Scope<T>,
    readonly bindings: Bindings & Partial<Environment<T>>,
    facts: Map<Plan, Facts>,
    iteration?: Iteration<T>,
  ) {
    this.#facts = facts;
    this.#iteration = iteration;
  }

  rows(plan: Plan): Rows<T> {
    if (!this.#lowered.has(plan)) {
      const iteration = this.#iteration;
      const isOutside = iteration && !this.#facts.get(plan)!.loops.has(iteration.id);
      const rows = this.#described(
        [plan],
        () => isOutside ? iteration.outer.rows(plan).enter(this.scope) : this.#lower(plan),
      );
      this.#lowered.set(plan, rows);
    }
    return this.#lowered.get(plan)!;
  }

  indexed(plan: Plan, key: readonly number[]): Indexed<T> | undefined {
    if (this.#iteration) {
      const outer = this.#iteration.outer.indexed(plan, key);
      return outer && { rows: outer.rows.enter(this.scope), fields: outer.fields };
    }
    const scan = asIndexedScan(plan, key);
    const index = scan && this.bindings.index?.(scan.table, scan.key, scan.columns);
    return index && { rows: index.rows, fields: scan.columns.map((i) => index.columns.indexOf(i)) };
  }

  #lower(plan: Plan): Rows<T> {
    switch (plan.kind) {
      case "scan":
        return this.bindings.table!(plan.table, plan.columns);
      case "values":
        return this.#values(plan);
      case "project":
        return this.#select(plan.input, plan.exprs, this.#isOwn(plan.input));
      case "filter":
      case "join":
        return this.#select(plan, undefined, true);
      case "aggregate":
        return lowerAggregate(this, plan);
      case "distinct":
        return this.rows(plan.input).distinct();
      case "union": {
        const [first, ...rest] = plan.inputs.map((input) => this.rows(input));
        return first.concat(...rest);
      }
      case "except":
        return surplus(this.rows(plan.left), this.rows(plan.right));
      case "intersect": {
        const left = this.rows(plan.left);
        return left.concat(surplus(left, this.rows(plan.right)).negate());
      }
      case "top":
        return lowerTop(this, plan);
      case "window":
        return lowerWindow(this, plan);
      case "expand":
        return this.#expand(plan);
      case "fixpoint":
        return this.#fixpoint(plan.loop)[plan.index];
      case "variable":
        return this.#iteration!.variables[plan.index];
    }
  }

  // Tells diagnostics that the engine's nodes which `make` adds compute `plans`, unless they know.
  #described(plans: readonly Plan[], make: () => Rows<T>): Rows<T> {
    const { nodes } = EnginePlan.of(this.scope.dataflow), first = nodes.length, rows = make();
    const detail = plans.length > 0 ? () => plans.map(describe).join("; ") : undefined;
    for (let id = first; id < nodes.length; id++) nodes[id].detail ??= detail;
    return rows;
  }

  // Whether a node may be merged into its parent.
  #isOwn(plan: Plan): boolean {
    const { parents, loops } = this.#facts.get(plan)!;
    return parents === 1 && (!this.#iteration || loops.has(this.#iteration.id));
  }

  // A projection, the filters beneath it and a join beneath those go together, so that the join
  // stores and gives only what is read.
  #select(plan: Plan, outputs: readonly Expr[] | undefined, isOwn: boolean): Rows<T> {
    const conditions: Expr[] = [], merged: Plan[] = [];
    outputs ??= plan.types.map((type, index) => ({ kind: "column", index, type }));
    for (; isOwn && plan.kind === "filter"; isOwn = this.#isOwn(plan = plan.input)) {
      conditions.unshift(...plan.conditions);
      merged.unshift(plan);
    }
    const input = plan;
    return isOwn && input.kind === "join"
      ? this.#described([input, ...merged], () => lowerJoin(this, input, conditions, outputs))
      : this.#described(
        merged,
        () => compute(this.rows(input), conditions, outputs, this.bindings),
      );
  }

  // Its expressions run in a stage, so that a failure is an error record like any other.
  #values({ rows, types }: Node<"values">): Rows<T> {
    if (this.bindings.clock && rows.some((row) => row.some(readsClock))) {
      const unit = Rows.constant(this.scope, 0, [[]]);
      const [first, ...rest] = rows.map((row) => compute(unit, [], row, this.bindings));
      return first.concat(...rest);
    }
    const numbers = Rows.constant(this.scope, 1, rows.map((_, i) => [i]));
    const cells = rows.map((row) => row.map((expr) => compileRow(expr, this.bindings)));
    return eachRow(numbers, "values", types.length, ([i]) => [
      cells[i as number].map((cell) => cell([])),
    ]);
  }

  #expand({ input, name, args, ordinality, types }: Node<"expand">): Rows<T> {
    const expand = expander(name, args.map((i) => input.types[i]));
    const beside = (row: Cell[]) =>
      expand(args.map((i) => row[i])).map((cells, i) =>
        ordinality ? [...row, ...cells, i + 1] : [...row, ...cells]
      );
    return eachRow(this.rows(input), name, types.length, beside);
  }

  #fixpoint({ id, names, definitions }: Loop): Rows<T>[] {
    if (this.#loops.has(id)) return this.#loops.get(id)!;
    const scope = this.scope.iterative(names.join(", ")),
      { parameters, now, clock } = this.bindings;
    const variables = definitions.map(({ types }, i) =>
      new RowVariable(scope, types.length, names[i])
    );
    const outer = this as Context<T> as Context<unknown>;
    const iteration = { outer, id, variables: variables.map(({ rows }) => rows) };
    const inner = new Lowering(scope, { parameters, now, clock }, this.#facts, iteration);
    const results = definitions.map((definition, i) => {
      variables[i].set(inner.rows(definition));
      return inner.rows(definition).leave(this.scope);
    });
    this.#loops.set(id, results);
    return results;
  }
}

// The copies of each row that `left` has more than `right`.
function surplus<T>(left: Rows<T>, right: Rows<T>): Rows<T> {
  return left.concat(right.negate()).threshold((total) => Math.max(total, 0));
}
