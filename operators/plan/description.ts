/**
 * A dataflow as plain data, which survives `JSON.stringify`. Times are given as text.
 *
 * @module
 */

import { show } from "../../data/values/mod.ts";
import { type Dataflow, type DataflowState, graphOf } from "../../timely/graph/dataflow.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import type { Operator } from "../../timely/graph/operator.ts";
import { operatorsOf, stepsOf } from "./steps.ts";
import { sizeOfState } from "../../data/size.ts";
import { Import } from "../arranged/import.ts";
import { ErrorLog, errorOf } from "../errors/log.ts";
import { holdersOf } from "./holders.ts";
import { InputLocation, locationOf } from "../../timely/progress/location.ts";
import type { Port } from "../../timely/graph/port.ts";
import { upstream } from "../../data/walk.ts";

/** @internal A scope of a dataflow. The outermost has id 0 and no parent. */
export interface ScopeDescription {
  /** Its position in `scopes`. */
  readonly id: number;
  /** What it is called. */
  readonly name: string;
  /** The id of the scope around it. */
  readonly parent: number | null;
}

/** @internal What an operator holds and has done. */
export interface OperatorDescription {
  /** How many rows, or groups and the values that they keep, it holds on this worker. */
  readonly rows: number;
  /** About how many bytes those take in memory. */
  readonly bytes: number;
  /** The same as its node's. */
  readonly milliseconds: number;
  /** How often it has run. */
  readonly runs: number;
  /** How many messages wait for it. */
  readonly queued: number;
  /** The least times that it can still send or, with no output, receive; empty once it has ended. */
  readonly frontier: readonly string[];
  /** The holders, as positions in `holders`, that keep it behind the latest time reached. */
  readonly heldBy: readonly number[];
}

/** @internal One step of a query, as it was written. */
export interface NodeDescription {
  /** Its position in `nodes`. */
  readonly id: number;
  /** What it is called. */
  readonly name: string;
  /** The id of the scope that its output lies in. */
  readonly scope: number;
  /** The part of a SQL query that it computes, if it is from one. */
  readonly detail: string | null;
  /** Time spent in it. Unless a log or monitor watches, only its first runs and large ones count. */
  readonly milliseconds: number;
  /** Null for a stateless stage, which runs inside the operator before it. */
  readonly operator: OperatorDescription | null;
}

/** @internal Capabilities of an operator, or messages that wait for it, which keep times incomplete. */
export interface HolderDescription {
  /** The id of the operator's node. */
  readonly node: number;
  /** What holds the times. */
  readonly kind: "capability" | "messages";
  /** The least of the times. */
  readonly times: readonly string[];
  /** For an import: what holds it back in the dataflow that it comes from. */
  readonly causes: readonly string[];
}

/** @internal A failure on a row that stands. */
export interface ErrorDescription {
  /** The id of the node where it arises, or is imported. */
  readonly node: number;
  /** Its message, which shows the row. */
  readonly message: string;
}

/** A dataflow at one moment. */
export interface DataflowDescription {
  /** Its number on its worker. */
  readonly id: number;
  /** What it is called. */
  readonly name: string;
  /** Where it is in its life. */
  readonly state: DataflowState;
  /** Why it failed. */
  readonly failure: string | null;
  /** How many errors stand. */
  readonly errorCount: number;
  /** Up to 20 of them. */
  readonly errors: readonly ErrorDescription[];
  /** Whether commits skip it, since nothing has changed; its frontiers then stand still. */
  readonly asleep: boolean;
  /** Its scopes, outer before inner. */
  readonly scopes: readonly ScopeDescription[];
  /** Its nodes, in the order they were added. */
  readonly nodes: readonly NodeDescription[];
  /** The ids of the nodes that each stream leads from and to. */
  readonly edges: readonly (readonly [from: number, to: number])[];
  /** Everything that holds a time. */
  readonly holders: readonly HolderDescription[];
}

const SHOWN_ERRORS = 20;

/** Describes a dataflow as it is now. */
export function describeDataflow(dataflow: Dataflow): DataflowDescription {
  const { id, name, state, asleep, failure } = graphOf(dataflow);
  const scopes = new Map<Scope<unknown>, ScopeDescription>();
  const idOf = (scope: Scope<unknown>): number => {
    if (!scopes.has(scope)) {
      const parent = scope.parent ? idOf(scope.parent) : null;
      scopes.set(scope, { id: scopes.size, name: scope.name, parent });
    }
    return scopes.get(scope)!.id;
  };
  idOf(graphOf(dataflow).root);
  const steps = stepsOf(dataflow), holders = holdersOf(graphOf(dataflow), steps);
  const ids = new Map(steps.map((step, id) => [step, id])), { standing } = ErrorLog.of(dataflow);
  const nodes = steps.map((step, id) => {
    const milliseconds = step.parts.reduce((sum, { elapsed }) => sum + elapsed, 0);
    const heldBy = holders.flatMap(({ delays }, position) => delays.has(step) ? [position] : []);
    const figures = figuresOf(operatorsOf(step)), { name, detail = null } = step;
    const operator = figures && { ...figures, milliseconds, heldBy };
    return { id, name, scope: idOf(step.scope), detail, milliseconds, operator };
  });
  return {
    id,
    name,
    state,
    failure: failure?.message ?? null,
    errorCount: standing.size,
    errors: standing.first(SHOWN_ERRORS).map((record) => ({
      node: steps.findIndex(({ parts }) => parts.includes(record.node)),
      message: errorOf(record).message,
    })),
    asleep,
    scopes: [...scopes.values()],
    nodes,
    edges: steps.flatMap((to, id) => to.inputs.map((from) => [ids.get(from)!, id] as const)),
    holders: holders.map(({ port, step, delays }) => ({
      node: ids.get(step)!,
      kind: port instanceof InputLocation ? "messages" : "capability",
      times: port.counts.frontier.map(show),
      causes: delays.size > 0 ? causesOf(port.operator) : [],
    })),
  };
}

function figuresOf(
  operators: Operator<unknown>[],
): Omit<OperatorDescription, "milliseconds" | "heldBy"> | null {
  if (operators.length === 0) return null;
  const total = (of: (operator: Operator<unknown>) => number) =>
    operators.reduce((sum, operator) => sum + of(operator), 0);
  const { inputs, outputs } = operators.at(-1)!;
  const ports: readonly Port<unknown>[] = outputs.length > 0 ? outputs : inputs;
  return {
    rows: total(({ rows }) => rows),
    bytes: total(({ state }) => sizeOfState(state)),
    runs: total(({ runs }) => runs),
    queued: total(({ inputs }) => inputs.reduce((sum, input) => sum + input.queued, 0)),
    frontier: [...new Set(ports.flatMap((port) => port.frontier.map(show)))],
  };
}

// For an import: the sources before the imported trace that hold the earliest times.
function causesOf(operator: Operator<unknown>): string[] {
  const origin = operator instanceof Import ? operator.origin : undefined;
  if (origin === undefined) return [];
  const { dataflow } = origin.scope, { lattice } = graphOf(dataflow).root;
  const { frontier } = operator.outputs[0];
  return [...upstream(origin)].flatMap(({ operator: source, name }) => {
    const held = source?.inputs.length === 0
      ? source.outputs.flatMap((port) => locationOf(port).counts.frontier)
      : [];
    if (!held.some((time) => frontier.some((own) => lattice.lessEqual(time, own)))) return [];
    const further = causesOf(source!),
      own = `${name} of dataflow "${dataflow.name}" at ${held.map(show).join(" and ")}`;
    return further.length > 0 ? further : [own];
  });
}
