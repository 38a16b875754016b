import assert from "node:assert/strict";
import { integers } from "../../lattice/mod.ts";
import { once, Query } from "../../specs/query.ts";
import { check } from "../_histories.ts";
import { upsert } from "../mod.ts";
import { Collection } from "../../mod.ts";

Deno.test("upserts match a table that takes each time's greatest command", () => {
  check({
    total: true,
    // The second input gives deletes. Their order among the writes must not matter.
    build: (a, b) => {
      const commands = b.map(([k]) => [k, undefined]).concat(a, b.map(([k]) => [k, undefined]));
      return upsert(
        new Collection({
          weights: integers,
          stream: commands.stream.stage(
            "as commands",
            (rows, time, out) => out.emit(time, rows.mapWeights(Math.abs)),
          ),
        }),
      );
    },
    changes(a, b) {
      const table = new Map(), changes = [];
      const commands = [...a, ...b.map(([[k], time]) => [[k, -1], time])];
      for (let epoch = 0; epoch < 5; epoch++) {
        const now = commands.filter(([, time]) => time[0] === epoch).map(([command]) => command);
        for (const [key, rivals] of Map.groupBy(now, ([key]) => key)) {
          if (table.get(key) >= 0) changes.push([[key, table.get(key)], [epoch, 0], -1]);
          table.set(key, Math.max(...rivals.map(([, value]) => value)));
          if (table.get(key) >= 0) changes.push([[key, table.get(key)], [epoch, 0], 1]);
        }
      }
      return changes;
    },
  });
});

Deno.test("a repeat emits nothing, null is a value, and a removal is refused", () => {
  let updates = 0;
  using query = new Query((a) => upsert(a).inspect(() => updates++));
  query.insert([["a", { n: 1 }], ["b", null], ["c", undefined]]);
  assert.deepEqual(query.insert([["a", { n: 1 }]]), once(["a", { n: 1 }], ["b", null]));
  assert.equal(updates, 2);
  assert.throws(() => query.remove([["b", null]]), /upsert.*weight -1.*\[key, undefined\]/s);
  assert.throws(
    () => new Query((a) => upsert(a.enter(a.scope.iterative()))),
    /not totally ordered/,
  );
});

Deno.test("a large table of upserts pauses, and is given back when its keys go", () => {
  let table;
  using query = new Query((a) => {
    const latest = upsert(a);
    table = latest.stream.node.operator;
    return latest.map(([, value]) => value);
  }, { budget: { work: 500 } });
  const all = (value) => Array.from({ length: 10_000 }, (_, key) => [key, value]);
  assert.deepEqual(query.insert([...all(2), ...all(1)]), [[2, 10_000]]);
  assert.ok(table.runs > 20);
  assert.deepEqual(query.insert(all("text")), [["text", 10_000]]);
  assert.deepEqual([query.insert(all(undefined)), table.rows], [[], 0]);
});
