import assert from "node:assert/strict";
import fc from "fast-check";
import { AHEAD, KEY, KeyTable, pairHash, tableHash, VALUE } from "./key_table.ts";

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

Deno.test("keys are compared as data, and a pair by both parts", () => {
  const table = new KeyTable();
  table.set({ a: 1, b: [NaN] }, "found");
  assert.deepEqual([table.get({ b: [NaN], a: 1 }), table.get({ a: 1 })], ["found", undefined]);
  const pairs = new KeyTable([0], true);
  pairs.locateAll([1, 1, 2, 1], ["a", "b", "a", "a"], 0, 4);
  assert.deepEqual([...pairs.found.slice(0, 4)], [0, 1, 2, 0]);
  assert.equal(pairs.find(1, pairHash(1, "b"), "b"), 1);
  assert.ok(pairs.find(1, pairHash(1, "b"), "c") < 0, "a hash alone must not decide");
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
