import assert from "node:assert/strict";
import fc from "fast-check";
import { lower } from "../../data/_thresholds.ts";
import { VALUE } from "../../data/table/key_table.ts";
import { LongList } from "./long_list.ts";

Deno.test("a long list holds the sum of its changes, and nothing once they cancel", () => {
  const change = fc.tuple(fc.nat(30), fc.constantFrom(1, 1, 1, -1, 2, -3), fc.nat(20));
  const agrees = (changes, log) => {
    using _ = lower({ log });
    const list = new LongList(1), sums = new Map();
    const add = (value, weight) => {
      list.add([value], 0, weight);
      sums.set(value, (sums.get(value) ?? 0) + weight);
      if (sums.get(value) === 0) sums.delete(value);
      assert(sums.size === 0 ? list.length === 0 : list.length >= sums.size);
    };
    for (const [value, weight, read] of changes) {
      add(value, weight);
      if (read > 0) continue;
      const table = list.fold(), found = new Map();
      table.forEach((key, _, entry) => found.set(key, table.read(entry, VALUE)));
      assert.deepEqual(found, sums);
    }
    for (const [value, weight] of [...sums]) add(value, -weight);
  };
  const changes = fc.array(change, { size: "+1" });
  fc.assert(fc.property(changes, fc.constantFrom(3, 1024), agrees), { seed: 1 });
});

Deno.test("a long list that is never read holds at most twice its rows", () => {
  const list = new LongList(2);
  for (let i = 0; i < 10_000; i++) {
    list.add([i, 0], 0, 1);
    if (i >= 100) list.add([i - 100, 0], 0, -1);
    assert(list.length <= 202);
  }
});
