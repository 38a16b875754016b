import assert from "node:assert/strict";
import { Input, Worker } from "../../mod.ts";
import { LoopLimit } from "./limit.ts";

function run(start, edges, body, options) {
  using worker = new Worker(options);
  const view = worker.dataflow((scope) => {
    const [roots, links] = [start, edges].map((rows) => {
      const input = new Input(scope);
      for (const row of rows) input.insert(row);
      return input.collection;
    });
    return roots.iterate((rows, loop) => body(rows, links.enter(loop), roots.enter(loop))).view();
  });
  worker.commit();
  return view.snapshot();
}

const within = (most) => ({ message }) =>
  Number(/no fixed point after (\d+)/.exec(message)[1]) < most;
const CYCLE = [["a", "b"], ["b", "a"]];

Deno.test("a loop that rereads its history fails early", () => {
  const excludes = (rows, links, roots) =>
    roots.difference(links.semijoin(rows).map(([, to]) => to));
  assert.throws(() => run(["g"], [["g", "g"]], excludes), within(4000));
});

Deno.test("a loop whose rows keep growing fails early", () => {
  const paths = (rows, links, roots) =>
    rows.joinMap(links, (_, path, to) => [to, [...path, to]]).union(roots);
  assert.throws(() => run([["a", ["a"]]], CYCLE, paths), within(4000));
});

Deno.test("a count to 100,000 ends, and a count with no end fails soon after", () => {
  const upTo = (end) => (rows) => rows.map((n) => Math.min(n + 1, end));
  assert.deepEqual(run([0], [], upTo(100_000)), [100_000]);
  assert.throws(() => run([0], [], upTo(Infinity)), within(120_000));
});

// The last round that a limit allows, where each costs `work` and the dataflow holds `rows`.
function lastRound({ rows = 0, work = 0, changes = 1, maxRounds, outer = () => 0 }) {
  using worker = new Worker({ maxRounds });
  const loop = worker.dataflow((scope) => scope.iterative()), limit = new LoopLimit(loop);
  loop.dataflow.operators.push({ rows });
  for (let round = 0;; round++) {
    loop.dataflow.loopWork += work;
    limit.count({ length: changes });
    try {
      limit.check(round, [outer(round), round]);
    } catch {
      return round;
    }
  }
}

Deno.test("the allowances grow with the data, start afresh at each time, and yield to maxRounds", () => {
  assert.equal(lastRound({}), 110_001);
  assert.equal(lastRound({ rows: 100_000 }), 310_001);
  assert.equal(lastRound({ rows: 5e6 }), 1_000_000);
  assert.equal(lastRound({ outer: (round) => round >> 16 }), 1_000_000);
  assert.equal(lastRound({ work: 10_200 }), 1756);
  assert.equal(lastRound({ work: 10_200, rows: 5000 }), 4256);
  assert.equal(lastRound({ work: 10_200, changes: 51 }), 110_001);
  assert.equal(lastRound({ work: 1e9, maxRounds: 1_200_000 }), 1_200_000);
});
