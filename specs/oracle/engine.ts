/** Feeds a scenario's epochs to Tideline and reports what each completed. */

import { engineTime, type Rows, scenarioTime } from "./engine_operators.ts";
import { Rig, type Settings } from "./rig.ts";
import type { Observation, Report, Scenario, Time, Update } from "./scenario.ts";
import { isComplete, net } from "./times.ts";
import type { Values } from "./values.ts";
import type { Group } from "../../timely/group/group.ts";

const MAX_STEPS = 2_000_000;

/** Gathers an output from all workers, and throws if an update comes at a completed time. */
class Output {
  readonly #frontiers: (() => Time[])[] = [];
  #updates: Update[] = [];

  constructor(readonly id: number, readonly values: Values, readonly start: Time) {}

  attach(rows: Rows): void {
    const { decode } = this.values, { lattice } = rows.scope;
    const probe = rows.inspectBatch((updates, sentAt) => {
      for (const [[k, v], time, weight] of updates) {
        const update: Update = [decode(k), decode(v), scenarioTime(time), weight];
        const late = this.#frontiers.some((frontier) => isComplete(frontier(), update[2]));
        if (late || !lattice.lessEqual(sentAt, time)) {
          const why = late ? "its time was complete" : `its message is at ${sentAt}`;
          throw new Error(`Cannot accept ${JSON.stringify(update)} at node ${this.id}: ${why}`);
        }
        this.#updates.push(update);
      }
    }).probe();
    this.#frontiers.push(() => probe.frontier.elements.map(scenarioTime));
  }

  observe(worker: number): Observation {
    const frontier = this.#frontiers[worker]?.() ?? [this.start];
    const complete = this.#updates.filter((update) => isComplete(frontier, update[2]));
    this.#updates = this.#updates.filter((update) => !isComplete(frontier, update[2]));
    return { frontier, updates: net(complete) };
  }
}

/** Calls `afterEpoch`, if given, while the workers are still alive. */
export function runEngine(
  scenario: Scenario,
  settings: Settings = {},
  afterEpoch?: (group: Group) => void,
): Report {
  const { workers = 1, hurried } = settings;
  using rig = new Rig(scenario, settings);
  const { group, graphs, feeds, random, values } = rig;
  const start = scenario.horizon.map(() => 0);
  const outputs = scenario.outputs.map((id) => new Output(id, values, start));
  const steps = (limit: number) => {
    for (let n = 0; n < limit && group.busy; n++) {
      if (n === MAX_STEPS) throw new Error(`Cannot settle: still busy after ${n} steps`);
      group.step();
    }
  };

  const report = scenario.epochs.map(({ updates, frontiers }, index) => {
    rig.install(index, (output, rows) => outputs[output].attach(rows));
    updates.forEach((list, input) => {
      for (const [k, v, time, weight] of list) {
        rig.feed(input).send([values.encode(k), values.encode(v)], engineTime(time), weight);
      }
      for (const own of feeds) {
        if (hurried) steps(random.below(3));
        own[input].advance(frontiers[input].map(engineTime));
      }
    });
    const last = index === scenario.epochs.length - 1;
    steps(hurried && !last ? random.below(8 * workers) : Infinity);
    for (const graph of graphs) graph.compact();
    // Spare steps merge batches.
    for (let n = random.below(3); n > 0 && !hurried; n--) group.step();
    afterEpoch?.(group);
    return outputs.map((output) => output.observe(workers - 1));
  });
  const open = group.workers.flatMap((worker) => worker.dataflows.map(({ name }) => name));
  if (open.length > 0) throw new Error(`Cannot finish: dataflow ${open[0]} outlives its inputs`);
  return report;
}
