import assert from "node:assert/strict";
import { Input, Worker } from "@tideline/dataflow";
import { natural } from "../../lattice/natural.ts";
import { compare } from "../../data/values/mod.ts";
import {
  dynamicScope,
  enterDynamic,
  feedbackSummary,
  leaveDynamic,
  Variable,
} from "../../operators/mod.ts";
import { Group } from "../../timely/group/group.ts";
import { Updates } from "../../trace/updates.ts";
import * as io from "../mod.ts";

const c = io.columns;
const layoutAt = (time) => ({ key: c.u32, value: c.u32, time, weight: c.i64 });

function throughBytes(collection, time) {
  const layout = layoutAt(time);
  return io.fromTries(
    io.toTries(collection, layout).stage("bytes", (message, at, out) => {
      out.emit(at, io.decodeRecorded(layout, io.encodeRecorded(message)));
    }),
  );
}

Deno.test("tries convert to and from the engine's messages, which share no bytes with them", () => {
  const layout = { ...layoutAt(c.u64), value: c.bytes };
  const rows = Array.from({ length: 5000 }, (_, i) => [[i >> 2, Uint8Array.of(i)], i % 3, 2 - i]);
  const messages = Updates.from(natural, rows);
  const [first, ...rest] = [messages[0], messages[1].whole()].map((m) =>
    io.updatesToTrie(layout, m)
  );
  const bytes = io.encodeTrie(first.concat(...rest));
  const back = io.trieToUpdates(natural, io.decodeTrie(layout, bytes));
  bytes.fill(0);
  assert.deepEqual(back.flatMap((message) => [...message]), rows);
  assert.throws(
    () => io.updatesToTrie(layout, Updates.from(natural, [[7, 0, 1]])[0]),
    /7 is not a/,
  );
});

Deno.test("a recorded trie keeps its count from before consolidation", () => {
  using worker = new Worker();
  const seen = [];
  const input = worker.dataflow((scope) => {
    const input = new Input(scope);
    io.toTries(input.collection, layoutAt(c.u64)).listen((_, message) => seen.push(message));
    return input;
  });
  for (const weight of [1, 1, -1]) input.update([1, 2], weight);
  worker.commit();
  assert.deepEqual(seen.map(({ records, updates }) => [records, ...updates]), [[3, [1, 2, 0, 1]]]);
});

Deno.test("an update from before its message's time fails the dataflow", () => {
  using worker = new Worker();
  const updates = io.ColumnTrie.from(layoutAt(c.u64), [[1, 2, 0, 1]]);
  const input = worker.dataflow((scope) => {
    const input = new Input(scope);
    const late = (_, time, out) => out.emit(time, { updates, records: 1, consolidated: true });
    io.fromTries(input.collection.stream.stage("late", late)).view();
    return input;
  });
  worker.commit();
  input.insert(0);
  assert.throws(() => worker.commit(), { operator: "fromTries" });
});

Deno.test("tries go through exchange, loops and dynamic loops, from arrangements too", () => {
  const grow = (paths, edges, time) =>
    throughBytes(paths.map(([a, b]) => [b, a]).joinMap(edges, (_, a, b) => [a, b]), time)
      .concat(edges).distinct();
  for (const size of [1, 3]) {
    using group = new Group(size, { seed: size, check: true });
    const copies = group.dataflow((scope) => {
      const input = new Input(scope), inner = dynamicScope(scope);
      const edges = throughBytes(input.collection.arrangeByKey().asCollection(), c.u64);
      const plain = edges.iterate((paths, loop) =>
        grow(paths, edges.enter(loop), c.tuple(c.u64, c.u32))
      );
      const start = enterDynamic(edges.enter(inner), 1), stamp = c.tuple(c.u64, c.vec(c.u64));
      const variable = new Variable(inner, { step: feedbackSummary(inner, 1) });
      const found = variable.set(grow(variable.collection, start, stamp));
      const dynamic = throughBytes(leaveDynamic(found, 1), stamp).leave(scope);
      return { input, views: [plain.view(), dynamic.view()] };
    });
    const expect = (wanted) => {
      group.commit();
      for (const view of copies[0].views) {
        assert.deepEqual([...view.entries()].sort(compare), wanted.map((path) => [path, 1]));
      }
    };
    for (let i = 0; i < 3; i++) copies[i % size].input.insert([i, i + 1]);
    expect([[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]]);
    copies[0].input.remove([1, 2]);
    expect([[0, 1], [2, 3]]);
  }
});
