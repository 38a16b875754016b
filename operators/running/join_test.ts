import assert from "node:assert/strict";
import fc from "fast-check";
import { lower, lowThresholds } from "../../data/_thresholds.ts";
import { mix } from "../../data/values/mix.ts";
import { Collection, explain, Input, Worker } from "../../mod.ts";
import { Query } from "../../specs/query.ts";
import { Group } from "../../timely/mod.ts";
import { contents, net, ones } from "../_histories.ts";
import { resultsIn } from "../linear/linear.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";
import { commitsOf } from "../../timely/worker.ts";

const under = (rows, key) => rows.filter(([[k]]) => k === key);
const has = (rows, key) => under(rows, key).reduce((sum, [, weight]) => sum + weight, 0) !== 0;
const both = (a, b) =>
  a.flatMap(([[k, x], v]) => under(b, k).map(([[, y], w]) => [[k, [x, y]], v * w]));
const lone = (a, b, wanted, shape) =>
  a.filter(([[k]]) => has(b, k) === wanted).map(([row, w]) => [shape(row), w]);
const same = (row) => row;

const JOINS = {
  join: [(a, b) => a.join(b), both],
  leftJoin: [
    (a, b) => a.leftJoin(b),
    (a, b) => [...both(a, b), ...lone(a, b, false, ([k, x]) => [k, [x, null]])],
  ],
  rightJoin: [
    (a, b) => a.rightJoin(b),
    (a, b) => [...both(a, b), ...lone(b, a, false, ([k, y]) => [k, [null, y]])],
  ],
  semijoin: [
    (a, b) => a.semijoin(b.map(([k]) => k)),
    (a, b) => both(a, b).map(([[k, [x]], w]) => [[k, x], w]),
  ],
  antijoin: [(a, b) => a.antijoin(b.map(([k]) => k)), (a, b) => lone(a, b, false, same)],
  whereExists: [(a, b) => a.whereExists(b, 0, 0), (a, b) => lone(a, b, true, same)],
  whereNotExists: [(a, b) => a.whereNotExists(b, 0, 0), (a, b) => lone(a, b, false, same)],
};

const names = (worker) => worker.dataflows[0].operators.map(({ node }) => node.name);
const rowsIn = (worker, name) =>
  worker.dataflows[0].operators.find((operator) => operator.name === name).rows;

// Which side, how many rows, over how many keys and values, and how they are weighed.
const burst = fc.record({
  side: fc.nat(1),
  rows: fc.constantFrom(1, 3, 20, 150),
  keys: fc.constantFrom(1, 3, 40),
  values: fc.constantFrom(2, 100),
  // A packed block holds neither an object nor a large weight.
  objects: fc.constantFrom(false, false, false, true),
  weights: fc.constantFrom([1], [1], [1, -1], [2, -3, 0], [1, 1, 2 ** 33], "undo", "undo"),
  then: fc.constantFrom("nothing", "commit", "commit", "advance", "step", "close"),
});
const history = fc.array(burst, { minLength: 4, maxLength: 9 });

for (const [name, [build, model]] of Object.entries(JOINS)) {
  Deno.test(`${name} with an index of its own agrees with recomputation`, () => {
    const settings = [[1], [1, { work: 5 }], [3, { work: 200 }]];
    settings.forEach(([peers, budget], seed) => {
      const property = fc.property(history, lowThresholds, (bursts, low) => {
        using _ = lower(low);
        using group = new Group(peers, { budget, seed });
        const copies = group.dataflow((scope) => {
          const inputs = [new Input(scope, { signed: true }), new Input(scope, { signed: true })];
          return { inputs, view: build(...inputs.map((input) => input.collection)).view() };
        });
        assert.ok(!names(group.workers[0]).includes("arrange"));
        const fed = [[], []], closed = [false, false];
        let draws = 0;
        const draw = (bound) => (mix(++draws) >>> 1) % bound;
        for (const { side, rows, keys, values, objects, weights, then } of bursts) {
          if (closed[side]) continue;
          const inputs = copies.map(({ inputs }) => inputs[side]);
          const changes = weights === "undo"
            ? net(fed[side]).slice(0, rows).map(([row, weight]) => [row, -weight])
            : Array.from({ length: rows }, () => [
              [draw(keys), objects ? { n: draw(values) } : draw(values)],
              // Only one side has large weights, whose product would overflow.
              Math.min(weights[draw(weights.length)], side === 0 ? Infinity : 2),
            ]);
          for (const [row, weight] of changes) inputs[draw(peers)].update(row, weight);
          fed[side].push(...changes);
          if (then === "advance") inputs.forEach((input) => input.advanceTo(input.time + 1));
          if (then === "close" && !closed[1 - side]) {
            inputs.forEach((input) => input.close());
            closed[side] = true;
          }
          if (then === "step") group.step();
          if (then !== "commit" && then !== "close") continue;
          group.commit();
          assert.deepEqual(contents(copies[0].view), net(model(net(fed[0]), net(fed[1]))));
        }
      });
      fc.assert(property, { seed, numRuns: peers > 1 ? 6 : 24, unbiased: true });
    });
  });
}

Deno.test("packed rows take a weight or a value that does not fit 32 bits", () => {
  using _ = lower({ blockBits: 1, plainBlocks: 1 });
  for (const [value, weight] of [[0, 2 ** 40], [2 ** 40, 1], [0.5, 1], [null, 1]]) {
    using query = new Query((a, b) => a.join(b));
    query.insert(Array.from({ length: 20 }, (_, key) => [key, key]));
    query.left.update([20, value], weight);
    query.commit();
    assert.deepEqual(query.insert([], [[20, 7]]), [[[20, [value, 7]], weight]]);
  }
});

Deno.test("packed entries take any key, a long list and a large total, and survive a move", () => {
  using _ = lower({ blockBits: 1, plainBlocks: 1, chain: 2 });
  const cases = [
    [[["text", 0]], [[["text", 1], 1]]],
    [[[30, 0], [30, 1], [30, 2], [30, 3]], [[[30, 1], 1]]],
    [[[30, 0]], [[[30, 1], 2 ** 32]]],
  ];
  for (const [left, right] of cases) {
    const [build, model] = JOINS.leftJoin,
      others = Array.from({ length: 20 }, (_, key) => [key, key]);
    using query = new Query(build);
    query.insert(others);
    for (const [row, weight] of right) query.right.update(row, weight);
    query.insert(left);
    query.remove(others.splice(10, 1));
    const late = [left[0][0], 9], wanted = model(net(ones([...others, ...left, late])), right);
    assert.deepEqual(query.insert([late]), net(wanted));
    for (const [row, weight] of right) query.right.update(row, -weight);
    assert.deepEqual(query.commit(), net(model(ones([...others, ...left, late]), [])));
  }
});

Deno.test("a join shares its indexes as soon as any operator, before or after, wants one", () => {
  const others = {
    reduce: (a) => a.reduce((_, values) => [values[0]]),
    join: (a, b) => a.join(b.map(same)),
    loop: (a, b) =>
      b.map(same).iterate((x, loop) =>
        x.semijoin(x.map(([k]) => k)).concat(
          a.enter(loop).join(x).filter(() => false),
        ).distinct()
      ),
  };
  for (const [build, model] of [JOINS.join, JOINS.leftJoin, JOINS.antijoin]) {
    for (const other of Object.values(others)) {
      for (const first of [false, true]) {
        let source;
        using query = new Query((a, b) => {
          if (first) other(a, b);
          const result = build(a, b).map(same);
          if (!first) other(a, b);
          source = a.stream.node;
          return result;
        });
        const [a, b] = [[[1, "a"], [2, "b"]], [[1, "x"], [1, "y"]]];
        assert.deepEqual(query.insert(a, b), net(model(ones(a), ones(b))));
        const { nodes } = query.worker.dataflows[0];
        const indexes = nodes.filter(({ inputs }) => inputs.includes(source));
        assert.deepEqual(indexes.map(({ name }) => name), ["arrange"], explain(query.worker));
      }
    }
  }
});

Deno.test("a chain of joins adds up repeated rows, and does not walk every path", () => {
  const NODES = 8, HOPS = 12;
  using query = new Query((ends, edges) => {
    for (let hop = 0; hop < HOPS; hop++) {
      ends = ends.joinMap(edges.map(same), (_from, _, to) => [to, null]);
    }
    return ends;
  }, {});
  const edges = Array.from({ length: NODES ** 2 }, (_, i) => [i % NODES, Math.floor(i / NODES)]);
  const paths = query.insert([[0, null]], edges);
  assert.deepEqual(paths.map(([, count]) => count), Array(NODES).fill(NODES ** (HOPS - 1)));
  assert.ok(
    schedulerOf(query.worker).budget.spent < 20_000,
    `${schedulerOf(query.worker).budget.spent} rows of work`,
  );
});

Deno.test("nor do repeats multiply along a chain where each row has one match or none", () => {
  const KEYS = 10, STEPS = 18, keys = [...Array(KEYS).keys()];
  const spread = (rows) => rows.concat(rows.map(([key, value]) => [(key + 1) % KEYS, value]));
  const steps = {
    semijoin: (rows, b) => spread(rows).semijoin(b.map(same)),
    antijoin: (rows, b) => spread(rows).antijoin(b.filter(() => false)),
    buffered: (rows, b) => {
      const relay = rows.scope.dataflow.addRelay(rows.scope, "buffer"), { stream } = relay;
      relay.connect(spread(rows).stream);
      return new Collection({ stream, weights: rows.weights }).semijoin(b.map(same));
    },
  };
  for (const [name, step] of Object.entries(steps)) {
    using query = new Query((rows, b) => {
      for (let i = 0; i < STEPS; i++) rows = step(rows, b);
      return rows;
    }, {});
    const total = query.insert([[0, null]], keys).reduce((sum, [, weight]) => sum + weight, 0);
    assert.equal(total, 2 ** STEPS);
    assert.ok(
      schedulerOf(query.worker).budget.spent < 20_000,
      `${name}: ${schedulerOf(query.worker).budget.spent} rows`,
    );
  }
});

Deno.test("rows that cancel do not go round a loop through a join for ever", () => {
  using worker = new Worker();
  const inputs = worker.dataflow((scope) => {
    const rows = new Input(scope), keys = new Input(scope), { weights } = rows.collection;
    const step = { resultsIn: (time) => time + 1 }, back = scope.feedback(step);
    const all = new Collection({ stream: back.stream, weights }).concat(rows.collection);
    const kept = all.semijoin(keys.collection);
    back.connect(resultsIn(kept, step).stream);
    return [rows, keys];
  });
  for (const weight of [1, -1]) for (const n of [0, 10]) inputs[0].update([0, n], weight);
  inputs[1].insert(0);
  for (const input of inputs) input.close();
  for (let i = 0; i < 5; i++) worker.step();
  assert.equal(worker.dataflows.length, 0);
});

Deno.test("a left join shows no row as unmatched in passing", () => {
  const seen = [];
  using query = new Query((a, b) => a.leftJoin(b).inspect(([, [, right]]) => seen.push(right)));
  const rows = (count, value) => Array.from({ length: count }, (_, key) => [key % 10, value]);
  query.insert(rows(5, "a"), rows(10, "old"));
  for (const row of rows(10, "old")) query.right.remove(row);
  query.insert(rows(20, "b"), rows(10, "new"));
  assert.deepEqual(new Set(seen), new Set(["old", "new"]));
});

Deno.test("one key's matches come out in bounded steps, and so do its lone rows", () => {
  using worker = new Worker({ budget: { work: 2000 } });
  let rows = 0;
  const { a, b, probe } = worker.dataflow((scope) => {
    const a = new Input(scope), b = new Input(scope), pairs = a.collection.leftJoin(b.collection);
    return { a, b, probe: pairs.inspectBatch(({ length }) => rows += length).probe() };
  });
  for (let i = 0; i < 30_000; i++) a.insert([0, i]);
  worker.commit();
  b.insert([0, "match"]);
  for (const time = commitsOf(worker).begin(); probe.lessThan(time);) {
    const before = rows;
    worker.step();
    assert.ok(rows - before <= 4000, `${rows - before} rows in one step`);
  }
  assert.equal(rows, 90_000);
});

Deno.test("rows stay right while they move out of a pool that is mostly free", () => {
  using query = new Query((a, b) => a.joinMap(b, (_key, n) => n % 50).count(), {});
  const KEYS = 3000, live = new Set();
  const change = (n, weight) => {
    query.left.update([n % KEYS, n], weight);
    live[weight > 0 ? "add" : "delete"](n);
  };
  for (let key = 0; key < KEYS; key++) query.right.insert([key, 0]);
  for (let cycle = 0; cycle < 2; cycle++) {
    for (let n = 0; n < 20 * KEYS; n++) if (!live.has(n)) change(n, 1);
    for (let n = 0; n < 20 * KEYS; n++) {
      if (n % 97 > 0) change(n, -1);
      if (n % 1000 === 0) query.worker.commit();
    }
    // Each of these rows finds all the left rows of its key, wherever they are by now.
    for (let key = 0; key < KEYS; key++) query.right.insert([key, 1 + cycle]);
    const expected = net([...live].map((n) => [n % 50, 2 + cycle]));
    assert.deepEqual(query.commit(), expected.map((entry) => [entry, 1]));
    assert.equal(rowsIn(query.worker, "joinMap"), live.size + (2 + cycle) * KEYS);
  }
});

Deno.test("a side's rows are freed when the other side closes later", () => {
  using query = new Query((a, b) => a.join(b), {});
  query.insert(Array.from({ length: 100 }, (_, n) => [n % 3, n]), [[0, "only"]]);
  query.right.close();
  for (let i = 0; i < 5; i++) query.worker.step();
  assert.equal(rowsIn(query.worker, "join"), 1);
  assert.equal(query.insert([[0, "late"], [1, "lost"]]).length, 35);
});

Deno.test("they are also freed while rows wait, at the open time or a later one", () => {
  for (const ahead of [0, 1000]) {
    using query = new Query((a, b) => a.join(b), {});
    query.insert(Array.from({ length: 100 }, (_, n) => [n % 3, n]), [[0, "only"]]);
    query.right.close();
    query.worker.step();
    query.left.updateAt([0, "late"], query.left.time + ahead, 1);
    for (let i = 0; i < 5; i++) query.worker.step();
    assert.equal(rowsIn(query.worker, "join"), 2);
    query.left.close();
    assert.equal(query.commit().length, 35);
  }
});

Deno.test("a flood of repeated rows at one time is added up as it comes", () => {
  for (const name of ["join", "leftJoin"]) {
    let most = 0;
    using query = new Query((a, b) => {
      const flood = a.flatMap((n) => Array.from({ length: 1000 }, (_, i) => [i % 3, n % 2]));
      const joined = flood[name](b);
      flood.inspectBatch(() => most = Math.max(most, joined.stream.node.operator.rows));
      return joined;
    }, {});
    const result = query.insert([...Array(3000).keys()], [[0, "x"], [1, "y"], [2, "z"]]);
    assert.equal(result.reduce((sum, [, weight]) => sum + weight, 0), 3_000_000);
    assert.ok(most > 0 && most < 1_200_000, `${most} rows were held`);
  }
});

Deno.test("a large side of small integers still takes any other value or weight", () => {
  using query = new Query((a, b) => a.join(b), {});
  for (let n = 0; n < 300_000; n++) query.left.insert([n >> 2, n]);
  query.worker.commit();
  const odd = [[0.5, 1], ["text", 1], [2 ** 31, 1], [undefined, 1], [7, 2 ** 40]];
  odd.forEach(([value, weight], i) => {
    // The row that this frees is the next to be used, and each lies in another block.
    const n = 265_000 + 8192 * i;
    query.left.remove([n >> 2, n]);
    query.left.update([-1, value], weight);
  });
  const expected = net(odd.map(([value, weight]) => [[-1, [value, "x"]], weight]));
  assert.deepEqual(query.insert([], [[-1, "x"]]), expected);
});

Deno.test("a load that is regrouped for the cache loses no row, also in small steps", () => {
  const KEYS = 50_000, ROWS = 270_000;
  // Scattered keys, then runs of one key, then a short message of strings.
  const keyOf = (n) => n < 250_000 ? n * 7919 % KEYS : n < ROWS - 5 ? n >> 8 : "none";
  const expected = net(Array.from({ length: ROWS - 5 }, (_, n) => [(keyOf(n) + n) % 7, 1]));
  for (const budget of [undefined, { work: 3000 }]) {
    using query = new Query((a, b) => a.joinMap(b, (_key, n, key) => (key + n) % 7), { budget });
    for (let n = 0; n < ROWS; n++) query.left.insert([keyOf(n), n]);
    for (let key = 0; key < KEYS; key++) query.right.insert([key, key]);
    assert.deepEqual(query.commit(), expected);
  }
});

Deno.test("a row that is removed before it is inserted leaves nothing behind", () => {
  using query = new Query((a, b) => a.join(b));
  query.remove([[0, "a"]]);
  query.insert([[0, "a"]]);
  assert.equal(rowsIn(query.worker, "join"), 0);
});

Deno.test("a flood that was added up finds its key, though other keys go meanwhile", () => {
  const goes = {
    removed: (query) => query.right.remove(["goes", "x"]),
    tidied: (query) => (query.right.close(), query.worker.step()),
  };
  for (const [how, letGo] of Object.entries(goes)) {
    const flood = ([key, count]) => Array(count).fill([key, null]);
    using query = new Query((a, b) => a.flatMap(flood).join(b), {});
    if (how === "removed") query.insert([], [["goes", "x"]]);
    else query.insert([["goes", 1]]);
    query.insert([], [[0, "y"]]);
    letGo(query);
    for (let i = 0; i < 1100; i++) query.left.insert([0, 1000]);
    query.worker.step();
    assert.deepEqual(query.commit(), [[[0, [null, "y"]], 1_100_000]], how);
  }
});

Deno.test("repeated rows that wait for a lagging input are added up, also in small steps", () => {
  for (const budget of [undefined, { work: 5000 }]) {
    using worker = new Worker({ budget });
    const { a, b, view } = worker.dataflow((scope) => {
      const a = new Input(scope), b = new Input(scope);
      return { a, b, view: a.collection.join(b.collection).view() };
    });
    b.insert([0, "x"]);
    a.advanceTo(1);
    for (let n = 0; n < 1_100_000; n++) a.insert([n % 2, n % 4]);
    a.advanceTo(2);
    // With a budget, the other side catches up while the rows are being added up.
    for (let i = 0; i < 400; i++) worker.step();
    if (!budget) assert.deepEqual([contents(view), rowsIn(worker, "join")], [[], 1 + 4]);
    worker.commit();
    assert.deepEqual(contents(view), [[[0, [0, "x"]], 275_000], [[0, [2, "x"]], 275_000]]);
  }
});
