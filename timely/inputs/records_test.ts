import assert from "node:assert/strict";
import { natural, product } from "../../lattice/mod.ts";
import { gather, records } from "../_support.ts";
import {
  delayBatch,
  InputHandle,
  inspect,
  iteratorSource,
  Probe,
  probe,
  toStream,
  UnorderedInput,
  Worker,
} from "../mod.ts";

Deno.test("a handle feeds every dataflow attached so far, and cannot go back", () => {
  using worker = new Worker();
  const input = new InputHandle<{ n: number }>({ name: "rows" }), row = { n: 1 };
  assert.throws(() => input.send(row), /input "rows": it feeds no dataflow/);
  const first = worker.dataflow((scope) => gather(input.toStream(scope)));
  input.send(row);
  input.advanceTo(4);
  const second = worker.dataflow((scope) => gather(input.toStream(scope)));
  row.n = 2;
  input.sendBatch([row]);
  assert.throws(() => input.sendBatch([row, (() => {}) as never]), TypeError);
  assert.throws(() => input.advanceTo(3), /advance input "rows" to 3: it is already at 4/);
  assert.throws(() => input.advanceTo(4.5), /4\.5/);
  worker.commit();
  assert.deepEqual([first, second], [[[0, { n: 1 }], [4, { n: 2 }]], [[4, { n: 2 }]]]);
  assert.deepEqual([input.time, worker.time], [5, 5]);
  const later = new InputHandle();
  worker.dataflow((scope) => later.toStream(scope));
  assert.equal(later.time, 5);
  const lattice = product(natural, natural);
  assert.throws(
    () => worker.dataflow((s) => input.toStream(s as never), { lattice }),
    /whose times are natural/,
  );
  for (const handle of [input, later, input]) handle.close();
  assert.throws(() => input.send(row), /it is closed/);
  assert.equal(worker.step(), false);
});

Deno.test("a callback may feed the input that it reads", () => {
  using worker = new Worker();
  const input = new InputHandle<number>();
  const seen = worker.dataflow((scope) =>
    gather(input.toStream(scope).pipe(inspect((n) => n > 0 && input.send(n - 1))))
  );
  input.send(3);
  while (worker.busy) worker.step();
  assert.deepEqual(records(seen), [3, 2, 1, 0]);
});

Deno.test("disposing of an open input drops what is unsent and never completes its time", () => {
  using worker = new Worker();
  const [open, closed] = [new InputHandle<number>(), new InputHandle<number>()];
  const watch = (stream: Parameters<typeof gather<number, number>>[0]) => ({
    seen: gather(stream),
    probe: probe(stream),
  });
  const { unordered, results } = worker.dataflow((scope) => {
    const unordered = new UnorderedInput<readonly number[]>(scope);
    return {
      unordered,
      results: [open.toStream(scope), unordered.stream, closed.toStream(scope)].map(watch),
    };
  });
  for (const handle of [open, closed]) handle.send(1), handle.advanceTo(9);
  closed.close();
  unordered.send(unordered.capability, [1]);
  for (const input of [open, unordered, closed]) input.dispose();
  unordered.capability.release();
  worker.step();
  assert.deepEqual(results.map(({ seen, probe }) => [seen, probe.frontier.elements]), [[[], [0]], [
    [],
    [0],
  ], [[[0, 1]], []]]);
  assert.throws(() => open.close(), /disposed of/);
  assert.throws(() => unordered.send(unordered.capability, [1]), /disposed of/);
});

Deno.test("toStream draws lazily, and returns its iterator when cancelled", () => {
  const worker = new Worker({ budget: { work: 100 } });
  let drawn = 0, returned = false;
  function* endless() {
    try {
      while (true) yield drawn++;
    } finally {
      returned = true;
    }
  }
  const seen = worker.dataflow((scope) => gather(toStream(scope, endless())));
  worker.step();
  assert(drawn > 0 && drawn <= 2048 && seen.length === drawn);
  worker.dispose();
  assert(returned);
});

Deno.test("a flow-controlled source waits on its probe without spinning", () => {
  using worker = new Worker();
  const brake = new InputHandle(), handle = new Probe();
  const seen = worker.dataflow((scope) => {
    brake.toStream(scope).pipe(probe, handle);
    const next = (t: number) =>
      t < 6 ? { data: [[t, [`at ${t}`]] as const], lowerBound: t + 2, target: t + 2 } : undefined;
    const stream = iteratorSource(scope, "paced", next, handle);
    stream.pipe(delayBatch((time) => time)).pipe(probe, handle);
    return gather(stream);
  });
  const counts = [0, 1, 2, 9].map((time) => {
    brake.advanceTo(time);
    while (worker.busy) worker.step();
    return seen.length;
  });
  assert.deepEqual([counts, seen], [[1, 1, 2, 3], [[0, "at 0"], [2, "at 2"], [4, "at 4"]]]);
  assert.deepEqual(handle.frontier.elements, [9]);
  worker.dataflow((scope) =>
    iteratorSource(scope, "stuck", () => ({ data: [], lowerBound: 1, target: 2 }), handle)
  );
  assert.throws(() => worker.step(), /"stuck".*wait forever for 2, since it holds 1/);
});

Deno.test("a probe shows the meet of its streams, and can be used again", () => {
  using worker = new Worker();
  const handle = new Probe();
  assert(handle.done && !handle.lessEqual(0) && handle.frontier.isClosed);
  for (let use = 0; use < 2; use++) {
    const inputs = [new InputHandle(), new InputHandle()];
    for (const input of inputs) {
      worker.dataflow((scope) => input.toStream(scope).pipe(probe, handle));
    }
    inputs[0].advanceTo(3);
    inputs[1].advanceTo(7);
    assert.deepEqual(handle.frontier.elements, [0]);
    worker.step();
    assert.deepEqual([3, 4].map((t) => handle.lessThan(t)), [false, true]);
    assert.deepEqual([2, 3].map((t) => handle.lessEqual(t)), [false, true]);
    inputs[0].close();
    worker.step();
    assert.deepEqual([handle.done, handle.frontier.elements], [false, [7]]);
    inputs[1].close();
    worker.step();
    assert(handle.done);
  }
  const attachInner = () =>
    worker.dataflow((s) => probe(toStream(s.iterative(), []), handle as never));
  assert.throws(attachInner, /the probe's are natural/);
});
