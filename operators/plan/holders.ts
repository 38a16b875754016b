/**
 * What keeps the steps of a dataflow behind. Only the causes are named: a port that holds a time
 * because one before it does is left out, and an import is followed into its source.
 *
 * @module
 */

import { natural } from "../../lattice/natural.ts";
import { operatorsOf, type Step } from "./steps.ts";
import type { Location } from "../../timely/progress/location.ts";
import type { Graph } from "../../timely/graph/graph.ts";

/** Messages or capabilities that keep times incomplete. */
export interface Holder {
  /** Where they are. */
  readonly port: Location<unknown>;
  /** The step of that port. */
  readonly step: Step;
  /** The steps that it keeps behind; none if it is level with the rest, or another explains it. */
  delays: ReadonlySet<Step>;
}

/** Everything in `dataflow` that holds a time, sources first. */
export function holdersOf(dataflow: Graph, steps: readonly Step[]): Holder[] {
  if (dataflow.state !== "running") return [];
  const { lattice } = dataflow.root, readers = new Map(steps.map((step) => [step, [] as Step[]]));
  for (const step of steps) for (const from of step.inputs) readers.get(from)!.push(step);
  const owners = new Map(steps.flatMap((step) => step.parts.map((part) => [part, step])));
  const holders = dataflow.ports.filter(({ counts }) => !counts.isEmpty)
    .map((port): Holder => ({ port, step: owners.get(port.operator.node)!, delays: new Set() }))
    .sort((a, b) => Number(isSource(b)) - Number(isSource(a)));

  let latest = holders.flatMap(timesOf).reduce((a, b) => lattice.join(a, b), lattice.minimum);
  if (lattice as unknown === natural && !dataflow.asleep) {
    latest = lattice.join(latest, dataflow.scheduler.latest);
  }
  const someEnded = dataflow.operators.some(({ inputs, retired }) =>
    retired && inputs.length === 0
  );
  const causes: Holder[] = [];
  for (const holder of holders) {
    const times = timesOf(holder), after = new Set([holder.step]);
    for (const step of after) for (const reader of readers.get(step)!) after.add(reader);
    const isPast = (time: unknown) => times.every((own) => lattice.lessEqual(time, own));
    // Beside an input that has ended, one that has never moved or that rows wait for is behind.
    const isForgotten = someEnded && isSource(holder) &&
      (dataflow.worker.time === 0 ||
        [...after].flatMap(operatorsOf).some(({ waiting }) => waiting));
    const isExplained = causes.some((cause) =>
      cause.delays.has(holder.step) && isSource(cause) && timesOf(cause).some(isPast)
    );
    if ((isPast(latest) && !isForgotten) || isExplained) continue;
    holder.delays = after;
    causes.push(holder);
  }
  return holders;
}

function isSource({ port }: Holder): boolean {
  return port.operator.inputs.length === 0;
}

function timesOf({ port: { counts, scope } }: Holder): unknown[] {
  return counts.frontier.map((time) => scope.rootTime(time));
}
