/**
 * A dataflow as plain data, which survives `JSON.stringify`. Times are given as text.
 *
 * @module
 */

import { natural } from "../../lattice/natural.ts";
import { show } from "../../data/values/mod.ts";
import type { Dataflow, DataflowState } from "../../timely/graph/dataflow.ts";
import { InputPort, type OutputPort, type Port } from "../../timely/progress/port.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import type { Operator } from "../../timely/graph/operator.ts";
import { operatorsOf, type Step, stepsOf } from "./steps.ts";

/** A scope of a dataflow. The outermost has id 0 and no parent. */
export interface ScopeDescription {
  /** Its position in `scopes`. */
  readonly id: number;
  /** What it is called. */
  readonly name: string;
  /** The id of the scope around it. */
  readonly parent: number | null;
}

/** What an operator holds and has done. */
export interface OperatorDescription {
  /** How many rows, or groups, it holds on this worker. */
  readonly rows: number;
  /** Time spent in it and in the stateless stages after it; short runs are sampled. */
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

/** One step of a query, as it was written. */
export interface NodeDescription {
  /** Its position in `nodes`. */
  readonly id: number;
  /** What it is called. */
  readonly name: string;
  /** The id of the scope that its output lies in. */
  readonly scope: number;
  /** Null for a stateless stage, which runs inside the operator before it. */
  readonly operator: OperatorDescription | null;
}

/** Capabilities of an operator, or messages that wait for it, which keep times incomplete. */
export interface HolderDescription {
  /** The id of the operator's node. */
  readonly node: number;
  /** What holds the times. */
  readonly kind: "capability" | "messages";
  /** The least of the times. */
  readonly times: readonly string[];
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

/** Describes a dataflow as it is now. */
export function describeDataflow(dataflow: Dataflow): DataflowDescription {
  const { id, name, state, asleep, failure } = dataflow;
  const scopes = new Map<Scope<unknown>, ScopeDescription>();
  const idOf = (scope: Scope<unknown>): number => {
    if (!scopes.has(scope)) {
      const parent = scope.parent ? idOf(scope.parent) : null;
      scopes.set(scope, { id: scopes.size, name: scope.name, parent });
    }
    return scopes.get(scope)!.id;
  };
  idOf(dataflow.root);
  const held = state === "running" ? dataflow.ports.filter((port) => !port.counts.isEmpty) : [];
  const steps = stepsOf(dataflow), blockers = findBlockers(dataflow, held, steps);
  const ids = new Map(steps.map((step, id) => [step, id]));
  const nodes = steps.map((node, id) => ({
    id,
    name: node.name,
    scope: idOf(node.scope),
    operator: describeOperator(operatorsOf(node), blockers.get(node) ?? []),
  }));
  return {
    id,
    name,
    state,
    failure: failure?.message ?? null,
    asleep,
    scopes: [...scopes.values()],
    nodes,
    edges: steps.flatMap((to, id) => to.inputs.map((from) => [ids.get(from)!, id] as const)),
    holders: held.map((port) => ({
      node: steps.findIndex(({ parts }) => parts.includes(port.operator.node)),
      kind: port instanceof InputPort ? "messages" : "capability",
      times: port.counts.frontier.map(show),
    })),
  };
}

function describeOperator(
  operators: Operator<unknown>[],
  heldBy: number[],
): OperatorDescription | null {
  if (operators.length === 0) return null;
  const total = (of: (operator: Operator<unknown>) => number) =>
    operators.reduce((sum, operator) => sum + of(operator), 0);
  const { inputs, outputs } = operators.at(-1)!;
  const ports: (InputPort<unknown, unknown> | OutputPort<unknown, unknown>)[] = outputs.length > 0
    ? outputs
    : inputs;
  return {
    rows: total(({ rows }) => rows),
    milliseconds: total(({ elapsed }) => elapsed),
    runs: total(({ runs }) => runs),
    queued: total(({ inputs }) => inputs.reduce((sum, input) => sum + input.queued, 0)),
    frontier: [...new Set(ports.flatMap((port) => port.frontier.map(show)))],
    heldBy,
  };
}

// For each node, the positions in `held` of the ports at or before it that are behind. A port is
// behind if it holds a time before the last commit's, or before all that some other port holds.
function findBlockers(
  dataflow: Dataflow,
  held: Port<unknown>[],
  steps: Step[],
): Map<Step, number[]> {
  const blockers = new Map<Step, number[]>(), { lattice } = dataflow.root;
  const readers = new Map(steps.map((step) => [step, [] as Step[]]));
  for (const step of steps) for (const from of step.inputs) readers.get(from)!.push(step);
  const times = held.map(({ counts, operator }) =>
    counts.frontier.map((time) => operator.scope.rootTime(time))
  );
  let latest = times.flat().reduce((a, b) => lattice.join(a, b), lattice.minimum);
  if (lattice as unknown === natural && !dataflow.asleep) {
    latest = lattice.join(latest, dataflow.worker.time);
  }
  held.forEach((port, position) => {
    if (times[position].every((time) => lattice.lessEqual(latest, time))) return;
    const reached = new Set(steps.filter(({ parts }) => parts.includes(port.operator.node)));
    for (const node of reached) {
      blockers.set(node, [...blockers.get(node) ?? [], position]);
      for (const reader of readers.get(node)!) reached.add(reader);
    }
  });
  return blockers;
}
