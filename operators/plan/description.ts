/**
 * A dataflow as plain data, which survives `JSON.stringify`. Times are given as text.
 *
 * @module
 */

import { natural } from "../../lattice/natural.ts";
import { show } from "../../data/values/mod.ts";
import type { Dataflow, DataflowState } from "../../timely/graph/dataflow.ts";
import { InputPort, type OutputPort, type Port } from "../../timely/progress/port.ts";
import type { GraphNode, Scope } from "../../timely/graph/scope.ts";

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

/** An operator or a stateless stage. */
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
  const readers = new Map(dataflow.nodes.map((node) => [node, [] as GraphNode[]]));
  for (const node of dataflow.nodes) for (const from of node.inputs) readers.get(from)!.push(node);
  const blockers = findBlockers(dataflow, held, readers);
  // A stage that only puts rows in shape for the node after it has that node's name, and is left out.
  const isPrelude = (node: GraphNode) => {
    const [reader, another] = readers.get(node)!;
    return !node.operator && !another && reader?.name === node.name &&
      node.inputs.length === 1 && reader.operator !== undefined;
  };
  const shown = dataflow.nodes.filter((node) => !isPrelude(node));
  const ids = new Map(shown.map((node, id) => [node, id]));
  const sourceOf = (node: GraphNode): number => ids.get(node) ?? sourceOf(node.inputs[0]);
  const nodes = shown.map((node, id) => ({
    id,
    name: node.name,
    scope: idOf(node.scope),
    operator: describeOperator(node, blockers.get(node) ?? []),
  }));
  return {
    id,
    name,
    state,
    failure: failure?.message ?? null,
    asleep,
    scopes: [...scopes.values()],
    nodes,
    edges: shown.flatMap((to, id) => to.inputs.map((from) => [sourceOf(from), id] as const)),
    holders: held.map((port) => ({
      node: ids.get(port.operator.node)!,
      kind: port instanceof InputPort ? "messages" : "capability",
      times: port.counts.frontier.map(show),
    })),
  };
}

function describeOperator({ operator }: GraphNode, heldBy: number[]): OperatorDescription | null {
  if (operator === undefined) return null;
  const { rows, elapsed, runs, inputs, outputs } = operator;
  const ports: (InputPort<unknown, unknown> | OutputPort<unknown, unknown>)[] = outputs.length > 0
    ? outputs
    : inputs;
  return {
    rows,
    milliseconds: elapsed,
    runs,
    queued: inputs.reduce((sum, input) => sum + input.queued, 0),
    frontier: [...new Set(ports.flatMap((port) => port.frontier.map(show)))],
    heldBy,
  };
}

// For each node, the positions in `held` of the ports at or before it that are behind. A port is
// behind if it holds a time before the last commit's, or before all that some other port holds.
function findBlockers(
  dataflow: Dataflow,
  held: Port<unknown>[],
  readers: Map<GraphNode, GraphNode[]>,
): Map<GraphNode, number[]> {
  const blockers = new Map<GraphNode, number[]>(), { lattice } = dataflow.root;
  const times = held.map(({ counts, operator }) =>
    counts.frontier.map((time) => operator.scope.rootTime(time))
  );
  let latest = times.flat().reduce((a, b) => lattice.join(a, b), lattice.minimum);
  if (lattice as unknown === natural && !dataflow.asleep) {
    latest = lattice.join(latest, dataflow.worker.time);
  }
  held.forEach((port, position) => {
    if (times[position].every((time) => lattice.lessEqual(latest, time))) return;
    const reached = new Set([port.operator.node]);
    for (const node of reached) {
      blockers.set(node, [...blockers.get(node) ?? [], position]);
      for (const reader of readers.get(node)!) reached.add(reader);
    }
  });
  return blockers;
}
