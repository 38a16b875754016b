// Random programs that build, feed, close and dispose of dataflows between commits.

import assert from "node:assert/strict";
import { compare, equals } from "../data/values/mod.ts";
import { Input, Worker } from "../mod.ts";
import { bag, hops, joined } from "./oracle/model_operators.ts";
import { contents } from "./oracle/model_changes.ts";
import { Random } from "./oracle/random.ts";

const reach = (edges, roots) =>
  roots.distinct().iterate((found, loop) =>
    found.joinMap(edges().enter(loop), (_from, _tag, to) => [to, 0])
      .concat(roots.distinct().enter(loop))
      .distinct()
  );
const roots = (rows) => rows.distinct().map(([key]) => [key, 0]);
const reached = (edges, from) =>
  bag([...hops(edges, from.map(([key]) => key)).keys()].map((node) => [node, 0, 1]));

/** Each is a query over a dataflow's own input and another collection, and its recomputation. */
const QUERIES = [
  [(own) => own, (own) => own],
  [(own, other) => own.concat(other), (own, other) => bag([...own, ...other])],
  [
    (own, other) => own.joinMap(other, (_key, a, b) => [a, b]),
    (own, other) => bag(joined(own, other, (_key, a, b) => [a, b])),
  ],
  [(own, other) => reach(() => other.distinct(), roots(own)), (own, other) => reached(other, own)],
  // A loop of the outer scope, built in the middle of another loop's body.
  [
    (own, other) => {
      const within = () => reach(() => own.distinct(), roots(other)).map(([node]) => node);
      return reach(() => other.distinct().semijoin(within()), roots(own));
    },
    (own, other) => {
      const within = reached(own, other).map(([node]) => node);
      return reached(other.filter(([from]) => within.includes(from)), own);
    },
  ],
];

async function play(seed) {
  const random = new Random(seed), log = [];
  using worker = new Worker({ check: true, budget: { work: random.pick([undefined, 3, 50]) } });
  const live = [];
  const build = () => {
    const [query, model] = random.pick(QUERIES), shares = random.chance(0.4);
    const imports = query.length > 1 && random.chance(0.8);
    const source = imports ? random.pick(live.filter((flow) => flow.shared)) : undefined;
    live.push(worker.dataflow((scope) => {
      const input = new Input(scope, { signed: true }), own = input.collection;
      const view = query(own, source?.shared.import(scope).asCollection() ?? own).view();
      const shared = shares ? own.arrangeByKey().share() : undefined;
      return { input, view, shared, source, model, updates: [], dataflow: scope.dataflow };
    }));
  };
  const check = () => {
    for (const { view, model, updates, source, closed } of live) {
      const at = (t) => model(contents(updates, [t]), contents(source?.updates ?? updates, [t]));
      const found = [...view.entries()].map(([row, weight]) => [...row, weight]).sort(compare);
      // Once all its inputs have closed, a view may run on to their future-dated records.
      const ahead = closed && (!source || source.closed)
        ? [0, 1, 2].map((n) => at(worker.time + n))
        : [];
      const expected = ahead.find((rows) => equals(rows, found)) ?? at(worker.time - 1);
      assert.deepEqual(found, expected, `seed ${seed} after ${log}`);
    }
  };
  const onOpen = (action) => () => {
    const flow = random.pick(live.filter(({ closed }) => !closed));
    if (flow) action(flow);
  };
  const change = (ahead) =>
    onOpen(({ input, updates }) => {
      const row = [random.below(5), random.below(5)], weight = random.pick([1, 1, -1]);
      const time = input.time + ahead;
      updates.push([...row, [time], weight]);
      if (ahead > 0) input.updateAt(row, time, weight);
      else input.update(row, weight);
    });
  const actions = {
    build,
    change: change(0),
    changeLater: change(2),
    advance: onOpen(({ input }) => input.advanceTo(input.time + random.below(3))),
    close: onOpen((flow) => {
      flow.input.close();
      flow.closed = true;
    }),
    dispose() {
      const flow = random.pick(live.filter((flow) => !live.some(({ source }) => source === flow)));
      if (flow) live.splice(live.indexOf(flow), 1)[0].dataflow.dispose();
    },
    step: () => worker.step(),
    commit: () => (worker.commit(), check()),
    commitAsync: async () => (await worker.commitAsync(), check()),
  };
  const often = ["build", "step", ...Array(8).fill("change"), ...Array(5).fill("commit")];
  for (let n = 0; n < 120; n++) {
    log.push(random.pick([...Object.keys(actions), ...often]));
    await actions[log.at(-1)]();
  }
}

Deno.test("views equal recomputation as dataflows come, sleep, close and go", async () => {
  for (let seed = 0; seed < 30; seed++) await play(seed);
});
