import { type Dataflow, graphOf } from "../../timely/graph/dataflow.ts";
import type { GraphNode, Scope } from "../../timely/graph/scope.ts";
import { type AnyNode, originOf, Plan } from "./node.ts";
import type { Operator } from "../../timely/graph/operator.ts";
import type { Stream } from "../../timely/graph/stream.ts";

/** One thing that the user wrote: a node of the plan, or an operator or stage outside it. */
export interface Step {
  /** What it is called. */
  readonly name: string;
  /** Where its result lies. */
  readonly scope: Scope<unknown>;
  /** The part of a SQL query that it computes. */
  readonly detail: string | undefined;
  /** What it sends, unless it passes on what it reads with no work of its own. */
  readonly streams: readonly Stream<unknown, unknown>[] | undefined;
  /** The steps that it reads. */
  readonly inputs: Step[];
  /** The operators and stages that do its work. A shared index goes with the first to want it. */
  readonly parts: GraphNode[];
}

/** The steps of a dataflow, in the order written. They do not depend on how it was lowered. */
export function stepsOf(dataflow: Dataflow): Step[] {
  const { nodes } = Plan.of(dataflow);
  // A stage that only puts rows in shape for the operator after it has that operator's name.
  const preludes = new Map<GraphNode, GraphNode>();
  for (const node of graphOf(dataflow).nodes.filter(({ operator }) => operator)) {
    for (const from of node.inputs) {
      if (!from.operator && from.name === node.name) preludes.set(from, node);
    }
  }
  const written = [
    ...nodes.filter((node) =>
      !node.source && !node.implicit && !(node.lazy && node.consumers.length === 0)
    ),
    ...graphOf(dataflow).nodes.filter((part) => !part.origin && !preludes.has(part)),
  ].sort((a, b) => positionOf(a) - positionOf(b));
  const steps = new Map<unknown, Step>(written.map((one) => [one, stepOf(one)]));

  const ownerOf = (one: AnyNode | GraphNode | undefined): Step | undefined =>
    one &&
    (steps.get(one) ??
      ownerOf("consumers" in one ? one.consumers[0] : originOf(one) ?? preludes.get(one)));
  const sourcesOf = (one: AnyNode | GraphNode): Step[] => {
    const own = steps.get(one), alias = "consumers" in one ? one.source : originOf(one);
    return own ? [own] : alias ? sourcesOf(alias) : one.inputs.flatMap(sourcesOf);
  };
  for (const part of graphOf(dataflow).nodes) ownerOf(part)?.parts.push(part);
  for (const one of written) {
    for (const input of new Set(one.inputs.flatMap(sourcesOf))) steps.get(one)!.inputs.push(input);
  }
  return [...steps.values()];
}

/** The operators among a step's parts. */
export function operatorsOf({ parts }: Step): Operator<unknown>[] {
  return parts.flatMap(({ operator }) => operator ?? []);
}

function stepOf(one: AnyNode | GraphNode): Step {
  const step = { name: one.name, scope: one.scope, inputs: [], parts: [] };
  if (!("consumers" in one)) return { ...step, detail: undefined, streams: one.streams };
  const { stream } = Object(one.isLowered && one.lowered);
  return { ...step, detail: one.detail?.(), streams: stream && [stream] };
}

function positionOf(one: AnyNode | GraphNode): number {
  return "consumers" in one ? one.position : one.id;
}
