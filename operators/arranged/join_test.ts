import assert from "node:assert/strict";
import { bigIntegers } from "../../lattice/mod.ts";
import { Collection, Input, Worker } from "../../mod.ts";
import { once, Query } from "../../specs/query.ts";
import { sorted } from "../../trace/mod.ts";
import { check, net } from "../_histories.ts";
import { joinTraces } from "../mod.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";

const joined = (a, b) =>
  a.flatMap(([[k, x], v]) =>
    b.filter(([[key]]) => key === k).map(([[, y], w]) => [[k, [x, y]], v * w])
  );
const keys = (b) => net(b.map(([[k], w]) => [k, w]));
const weightOf = (entries, key) => entries.find(([k]) => k === key)?.[1] ?? 0;

Deno.test("every form of join counts each pair once", () => {
  check({ build: (a, b) => a.join(b), model: joined });
  check({ build: (a) => a.joinMap(a, (k, x, y) => [k, [x, y]]), model: (a) => joined(a, a) });
  check({
    build: (a, b) =>
      a.arrangeByKey().joinCore(b.arrangeByKey(), (k, x, y) => x < y ? [[k, [x, y]]] : []),
    model: (a, b) => joined(a, b).filter(([[, [x, y]]]) => x < y),
  });
});

Deno.test("join and reduce stay right across layouts, even if all prefixes collide", () => {
  const colliding = { name: "colliding", prefix: () => 5 };
  check({
    build: (a, b) =>
      a.arrangeByKey({ layout: colliding }).reduce((_, values) => values)
        .join(b.arrangeByKey({ layout: sorted })),
    model: joined,
  });
});

Deno.test("a join can write its own rows, with its own product of weights", () => {
  const product = { weights: bigIntegers, multiply: (a, b) => BigInt(a * b) };
  const write = (out, _key, x, y, weight) => out.push(x + y, weight);
  using query = new Query((a, b) =>
    new Collection(
      joinTraces(a.arrangeByKey().arrangement, b.arrangeByKey().arrangement, product, write),
    )
  );
  assert.deepEqual(query.insert([[1, "a"], [1, "a"]], [[1, "b"], [2, "c"]]), [["ab", 2n]]);
});

Deno.test("semijoin multiplies, antijoinWeighted subtracts, and antijoin tests for zero", () => {
  const factors = {
    semijoin: (n) => n,
    antijoinWeighted: (n) => 1 - n,
    antijoin: (n) => n === 0 ? 1 : 0,
  };
  for (const [name, factor] of Object.entries(factors)) {
    check({
      build: (a, b) => a[name](b.map(([k]) => k)),
      model: (a, b) => a.map(([d, w]) => [d, w * factor(weightOf(keys(b), d[0]))]),
    });
  }
});

Deno.test("a large join comes out in bounded steps, and holds its time meanwhile", () => {
  using worker = new Worker({ budget: { work: 2000 } });
  let rows = 0, most = 0;
  const { input, probe } = worker.dataflow((scope) => {
    const input = new Input(scope), pairs = input.collection.join(input.collection);
    return { input, probe: pairs.inspectBatch(({ length }) => rows += length).probe() };
  });
  for (let i = 0; i < 400; i++) input.insert([0, i]);
  input.advanceTo(1);
  while (probe.lessThan(1)) {
    const before = rows;
    worker.step();
    most = Math.max(most, rows - before);
  }
  assert.equal(rows, 160_000);
  assert.ok(most <= 4000, `${most} rows in one step`);
});

Deno.test("each side compacts to the other's frontier, and is freed when the other closes", () => {
  using worker = new Worker();
  const { left, right, index } = worker.dataflow((scope) => {
    const left = new Input(scope),
      right = new Input(scope),
      arranged = left.collection.arrangeByKey();
    arranged.join(right.collection.arrangeByKey());
    return { left, right, index: arranged.stream.node.operator };
  });
  const settle = () => {
    for (let i = 0; i < 20; i++) worker.step();
    return index.rows;
  };
  left.insert(["kept", 0]);
  for (let time = 0; time < 200; time++) {
    left.update(["flicker", 0], time % 2 === 0 ? 1 : -1);
    left.advanceTo(time + 1);
    worker.step();
  }
  assert.equal(settle(), 201);
  right.advanceTo(200);
  assert.equal(settle(), 1);
  right.close();
  assert.equal(settle(), 0);
});

Deno.test("one key with many distinct times costs work in proportion", () => {
  const times = 20_000;
  using query = new Query(
    (a, b) => a.arrangeByKey().join(b.arrangeByKey()).reduce((_, values) => [values[0]]),
    {},
  );
  for (const input of [query.left, query.right]) {
    for (let t = 0; t < times; t++) {
      input.updateAt([0, t], t, 1);
      if (t > 0) input.updateAt([0, t - 1], t, -1);
    }
    input.advanceTo(times);
  }
  assert.deepEqual(query.commit(), once([0, [times - 1, times - 1]]));
  assert.ok(
    schedulerOf(query.worker).budget.spent < 400 * times,
    `${schedulerOf(query.worker).budget.spent} rows of work`,
  );
});
