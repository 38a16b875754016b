/** One program that uses most of what crosses between workers. Its result must not depend on how many there are. */
import {
  type Collection,
  Input,
  registerClass,
  toData,
  type View,
  type Worker,
} from "../../mod.ts";
import { compare } from "../../data/values/mod.ts";
import { dynamicScope, feedbackSummary, leaveDynamic, Variable } from "../../operators/mod.ts";
import { edge, type Pair } from "../../timely/group/_programs.ts";
import * as timely from "../../timely/mod.ts";
import { graphOf } from "../../timely/graph/dataflow.ts";
import { capture, replay } from "../../io/mod.ts";

/** Who moves time: commits, or the program, which then polls a probe. */
export type Drive = "commit" | "poll";

export const SEED = 3, NODES = 30, EDGES = 70, ROUNDS = 5, STRIDE = 6;

class Money {
  constructor(readonly cents: bigint) {}
  [toData]() {
    return this.cents;
  }
}
registerClass("Money", Money, (cents) => new Money(cents));

function spread<T>(labels: Collection<Pair, T>, edges: Collection<Pair, T>, cost: number) {
  return labels.joinMap(edges, (_from, label, to): Pair => [to, label + cost]);
}

function least<T>(pairs: Collection<Pair, T>): Collection<Pair, T> {
  return pairs.reduce((_node, values) => [[values[0][0], 1]]);
}

/** The hops from the root, by a loop that is built at run time. */
function dynamicHops(start: Collection<Pair>, edges: Collection<Pair>): Collection<Pair> {
  const scope = dynamicScope(start.scope);
  const found = new Variable<Pair, typeof scope.lattice.minimum>(scope, {
    step: feedbackSummary(scope, 1),
  });
  const next = least(spread(found.collection, edges.enter(scope), 1).concat(start.enter(scope)));
  found.set(next);
  return leaveDynamic(next, 1).leave(start.scope);
}

/** Drops, again and again, each edge whose ends have different least ancestors: a loop in a loop. */
function trimmed(edges: Collection<Pair>): Collection<Pair> {
  return edges.iterate((kept) => {
    const start = kept.flatMap(([a, b]): Pair[] => [[a, a], [b, b]]);
    const labels = start.iterate((labels, loop) =>
      least(spread(labels, kept.enter(loop), 0).concat(start.enter(loop)))
    );
    return kept.joinMap(labels, (a, b, label): [number, Pair] => [b, [a, label]])
      .joinMap(labels, (b, [a, left], right) => [a, b, left - right])
      .flatMap(([a, b, gap]): Pair[] => gap === 0 ? [[a, b]] : []);
  });
}

const sorted = <D>(view: View<D>) => [...view.entries()].sort(compare);

async function queries(worker: Worker, drive: Drive) {
  const probe = new timely.Probe(), { index, peers } = worker;
  const { roots, edges, views, history } = worker.dataflow((scope) => {
    const roots = new Input<number>(scope), edges = new Input<Pair>(scope);
    const hops = dynamicHops(roots.collection.map((node): Pair => [node, 0]), edges.collection);
    const rich = edges.collection.map(([a, b]) => ({
      price: new Money(BigInt(a % 3)),
      tags: new Set([`é${b % 2}`]),
      at: new Date(a % 2),
    })).count().map(([{ price, tags, at }, n]) => [price[toData](), [...tags], at.getTime(), n]);
    const outputs = [hops, trimmed(edges.collection), rich] as Collection<unknown>[];
    const views = outputs.map((output) => output.view());
    const history = capture(hops);
    for (const output of outputs) output.probe(probe);
    return { roots, edges, views, history };
  });
  const replayed = worker.dataflow((scope) => replay(scope, [history]).collection.view());

  // Uneven: worker 0 gets most of the edges, and every change is sent now, dated for its round.
  const isMine = (i: number) => Math.max(0, i % 7 - 4) % peers === index;
  if (index === peers - 1) roots.insert(0);
  for (let i = 0; i < EDGES + (ROUNDS - 1) * STRIDE; i++) {
    const from = Math.max(0, Math.floor((i - EDGES) / STRIDE) + 1);
    const until = Math.floor(i / STRIDE) + 1;
    if (isMine(i)) edges.updateAt(edge(SEED, i, NODES), from, 1);
    if (isMine(i + 1) && until < ROUNDS) edges.updateAt(edge(SEED, i, NODES), until, -1);
  }
  const answers = [];
  for (let round = 1; round <= ROUNDS; round++) {
    if (drive === "commit") await worker.commitAsync();
    else {
      for (const input of [roots, edges]) input.advanceTo(round);
      await timely.stepWhileAsync(worker, () => !graphOf(worker.dataflows[0]).hasReached(round));
    }
    answers.push(views.map(sorted));
  }
  roots.close();
  edges.close();
  await timely.stepWhileAsync(worker, () => worker.dataflows.length > 0);
  return { answers, replayed: sorted(replayed), closed: probe.done };
}

/** Whether records from each sender reached this worker in the order sent, and all of them. */
async function keepsOrder(worker: Worker): Promise<boolean> {
  const { index, peers } = worker, seen: number[][] = Array.from({ length: peers }, () => []);
  const probe = worker.dataflow((scope) =>
    timely.toStream(scope, Array.from({ length: 3000 * peers }, (_, i): Pair => [index, i]))
      .pipe(timely.exchange(([, i]) => i))
      .pipe(timely.inspect(([from, i]) => seen[from].push(i)))
      .pipe(timely.probe)
  );
  await timely.stepWhileAsync(worker, () => !probe.done);
  return seen.every((all) => all.length === 3000 && all.every((i, at) => i === at * peers + index));
}

/** What becomes of a dataflow that the last worker alone cancels, with data on its way. */
async function cancelled(worker: Worker): Promise<string> {
  const { input, dataflow } = worker.dataflow((scope) => {
    const input = new Input<number>(scope);
    input.collection.distinct().view();
    return { input, dataflow: scope.dataflow };
  });
  for (let i = 0; i < 10_000; i++) input.insert(i);
  worker.step();
  if (worker.index === worker.peers - 1) dataflow.dispose();
  await timely.stepWhileAsync(worker, () => dataflow.state === "running");
  return dataflow.state;
}

async function sequence(worker: Worker): Promise<Pair[]> {
  using barrier = new timely.Barrier(worker), sequencer = new timely.Sequencer<Pair>(worker);
  const items: Pair[] = [];
  for (let i = 0; i < 3; i++) {
    sequencer.push([worker.index, i]);
    await barrier.wait();
  }
  await timely.stepWhileAsync(worker, () => items.push(...sequencer.take()) < 3 * worker.peers);
  return items;
}

export default async function tour(worker: Worker, drive: Drive) {
  return {
    queries: await queries(worker, drive),
    keepsOrder: await keepsOrder(worker),
    cancelled: await cancelled(worker),
    sequence: await sequence(worker),
  };
}
