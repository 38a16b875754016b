/** The workers, inputs and dataflows that a run of a scenario on Tideline needs. */

import { integers, type Lattice, natural, product } from "../../lattice/mod.ts";
import { Collection, Input, type Scope } from "../../mod.ts";
import { CapabilitySet, Group, UnorderedInput } from "../../timely/mod.ts";
import { hashed, type Layout, sorted, Updates } from "../../trace/mod.ts";
import { Graph } from "./engine_graph.ts";
import type { Pair, Rows } from "./engine_operators.ts";
import { Random } from "./random.ts";
import type { Scenario } from "./scenario.ts";
import { INTEGERS, mixedValues, type Values } from "./values.ts";

/** Ways to run a scenario. None of them may change its answers. */
export interface Settings {
  /** Seeds the choices that the other settings make. */
  seed?: number;
  /** How many cooperative workers share the inputs, unevenly. */
  workers?: number;
  /** The work allowed in one step. */
  work?: number;
  /** The order of keys in arrangements; under "colliding", nearly all hashes are equal. */
  layout?: keyof typeof LAYOUTS;
  /** Stand values of many kinds in for the integers. */
  mixed?: boolean;
  /** Take only a few steps between epochs. */
  hurried?: boolean;
  /** Drive totally ordered times by `commit` and read them from views, with no probe. */
  committed?: boolean;
  /** Turn off checking mode. */
  unchecked?: boolean;
}

const LAYOUTS = {
  sorted,
  colliding: { name: "colliding", prefix: (key) => hashed.prefix(key) & 1 },
} satisfies Record<string, Layout>;

/** One worker's end of an input. */
interface Feed {
  readonly rows: Rows;
  send(pair: Pair, time: unknown, weight: number): void;
  advance(frontier: unknown[]): void;
}

function orderedFeed(scope: Scope<unknown>): Feed {
  const input = new Input<Pair, unknown>(scope, { signed: true });
  return {
    rows: input.collection,
    send: (pair, time, weight) =>
      time === input.time ? input.update(pair, weight) : input.updateAt(pair, time, weight),
    advance: ([time]) => time === undefined ? input.close() : input.advanceTo(time),
  };
}

function unorderedFeed(scope: Scope<unknown>): Feed {
  const input = new UnorderedInput<Updates<Pair, unknown, number>, unknown>(scope);
  const held = new CapabilitySet([input.capability]);
  return {
    rows: new Collection({ stream: input.stream, weights: integers }),
    send(pair, time, weight) {
      // The message goes at the frontier, ahead of its record's time.
      const right = held.delayed(held.times.find((t) => scope.lattice.lessEqual(t, time)));
      input.send(right, Updates.from(scope.lattice, [[pair, time, weight]])[0]);
      right.release();
    },
    advance: (frontier) => held.downgrade(frontier),
  };
}

export class Rig implements Disposable {
  readonly random: Random;
  readonly values: Values;
  readonly group: Group;
  /** By worker. */
  readonly graphs: Graph[];
  /** By worker, then by input. */
  readonly feeds: Feed[][];

  constructor(readonly scenario: Scenario, settings: Settings) {
    const { seed = 0, workers = 1, work, layout, mixed, unchecked } = settings;
    const random = this.random = new Random(seed);
    this.values = mixed ? mixedValues(scenario.size, (bound) => random.below(bound)) : INTEGERS;
    this.group = new Group(workers, { seed, check: !unchecked, budget: { work }, maxRounds: 5000 });
    const graph = () => new Graph(scenario, this.values, layout && LAYOUTS[layout]);
    this.graphs = this.group.workers.map(graph);
    this.feeds = this.graphs.map(() => []);
  }

  /** Builds the dataflows due before `epoch`, and passes on each worker's copy of their outputs. */
  install(epoch: number, attach: (output: number, rows: Rows) => void): void {
    const { dataflows, horizon, inputs, outputs } = this.scenario, total = horizon.length === 1;
    const lattice = (total ? natural : product(natural, natural)) as Lattice<unknown>;
    for (const { nodes } of dataflows.filter((dataflow) => dataflow.epoch === epoch)) {
      this.group.dataflow((scope) => {
        const graph = this.graphs[scope.worker.index], feeds = this.feeds[scope.worker.index];
        while (feeds.length < inputs) {
          const feed = (total ? orderedFeed : unorderedFeed)(scope);
          graph.built.set(feeds.push(feed) - 1, feed.rows);
        }
        graph.add(scope, nodes);
        outputs.forEach((id, output) => {
          const rows = graph.built.get(id);
          if (rows?.scope === scope) attach(output, rows);
        });
      }, { lattice });
    }
  }

  /** Some worker's end of an input. Later workers get less. */
  feed(input: number): Feed {
    const { random, feeds } = this;
    return feeds[Math.min(random.below(feeds.length), random.below(feeds.length))][input];
  }

  [Symbol.dispose](): void {
    this.group.dispose();
  }
}
