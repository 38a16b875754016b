import assert from "node:assert/strict";
import fc from "fast-check";
import { Tuples } from "../columns/tuples.ts";
import { hash } from "../values/mod.ts";
import { AHEAD, KEY, KeyTable, tableHash, VALUE } from "./key_table.ts";

Deno.test("a table acts as a map while it grows, splits, shrinks and grows again", () => {
  const table = new KeyTable(), model = new Map(), SIZE = 90_000;
  const odd = [0.5, "text", -1, 2 ** 29, 2 ** 29 + 1, -(2 ** 31), 2 ** 40, null, undefined];
  const agree = () => {
    const seen = new Map();
    table.forEach((key, value) => seen.set(key, value));
    assert.deepEqual([table.size, seen.size], [model.size, model.size]);
    for (const [key, value] of model) {
      assert.ok(table.get(key) === value && seen.get(key) === value);
    }
  };
  for (const kept of [1000, 7]) {
    for (const key of [...odd, ...Array(SIZE).keys()]) {
      [table, model].forEach((m) => m.set(key, key));
    }
    agree();
    for (let i = 0; i < SIZE + 10; i++) {
      const key = i * 7919 % (SIZE + 10);
      if (key % kept > 0) assert.equal(table.delete(key), model.delete(key));
    }
    agree();
  }
});

Deno.test("keys are compared as data, and by all their cells", () => {
  const table = new KeyTable();
  table.set({ a: 1, b: [NaN] }, "found");
  assert.deepEqual([table.get({ b: [NaN], a: 1 }), table.get({ a: 1 })], ["found", undefined]);
  const wide = new KeyTable([0], 3);
  const fields = [Int32Array.of(1, 1, 2, 1), ["a", "b", "a", "a"], [[NaN], 0, 0, [NaN]]];
  wide.locateAll(new Tuples(4, fields), 0, 4);
  assert.deepEqual([...wide.found.slice(0, 4)], [0, 1, 2, 0]);
  assert.equal(wide.locateCells(["skipped", 1, "b", 0], 1), 1);
});

Deno.test("each of many keys gets its own entry, whatever runs they come in", () => {
  const key = fc.constantFrom(0, 1, 2, -1, 0.5, NaN, "a", "b", "a longer string", [1], [1], null);
  const runs = fc.array(fc.tuple(key, fc.integer({ min: 1, max: 4 })), { maxLength: AHEAD / 4 });
  const property = fc.property(fc.array(runs), (batches) => {
    const table = new KeyTable();
    for (const batch of batches) {
      const keys = batch.flatMap(([key, count]) => Array(count).fill(key));
      table.locateAll(["skipped", ...keys], 1, keys.length);
      assert.deepEqual(keys.map((_, i) => table.read(table.found[i], KEY)), keys);
      keys.forEach((key, i) => assert.equal(table.find(key, tableHash(key)), table.found[i]));
    }
  });
  fc.assert(property, { seed: 1 });
});

Deno.test("a hash alone does not decide between keys of several cells", () => {
  const seen = new Map();
  let n = 0;
  while (!seen.has(hash([7, n]) >>> 3)) seen.set(hash([7, n]) >>> 3, n++);
  const table = new KeyTable([0], 2), twin = seen.get(hash([7, n]) >>> 3);
  for (let round = 0; round < 2; round++) {
    table.locateAll(new Tuples(2, [[7, 7], [twin, n]]), 0, 2);
    assert.deepEqual([...table.found.slice(0, 2)], [0, 1]);
  }
});

Deno.test("each marked entry comes out once, however removals renumber the others", () => {
  const step = fc.tuple(fc.constantFrom("mark", "mark", "remove", "next"), fc.nat(3 * AHEAD));
  const property = fc.property(fc.array(step, { maxLength: 600, size: "max" }), (steps) => {
    const table = new KeyTable([0]), marked = new Set();
    // With few hashes, the runs of slots are long and wrap round.
    const code = (key) => tableHash(`${key % 5}`);
    const next = () => {
      const entry = table.nextMarked();
      assert.ok(entry < 0 ? marked.size === 0 : marked.delete(table.read(entry, KEY)));
      return entry;
    };
    for (const [action, key] of steps) {
      if (action === "next") next();
      else if (action === "mark") {
        const entry = table.locate(key, code(key));
        assert.ok([0, key + 1].includes(table.read(entry, VALUE)));
        table.write(entry, VALUE, key + 1);
        assert.equal(table.mark(entry), !marked.has(key));
        marked.add(key);
      } else {
        table.removeAt(table.locate(key, code(key)));
        marked.delete(key);
      }
    }
    while (next() >= 0);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

Deno.test("keys with one hash stay apart when they come side by side", () => {
  const byHash = new Map();
  let key = 0.5;
  for (; !byHash.has(tableHash(key)); key++) byHash.set(tableHash(key), key);
  const table = new KeyTable(), keys = [byHash.get(tableHash(key)), key, key];
  table.locateAll(keys, 0, keys.length);
  assert.deepEqual(table.found.slice(0, keys.length).map((entry) => table.read(entry, KEY)), keys);
});
