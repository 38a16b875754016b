import assert from "node:assert/strict";
import fc from "fast-check";
import { data } from "./_arbitrary.ts";
import { asData } from "./check.ts";

const many = (make) => Array.from({ length: 1000 }, (_, i) => make(i));

Deno.test("data passes as it is, and what is not data is refused each time, wherever it lies", () => {
  const cyclic = [];
  cyclic.push(cyclic, cyclic);
  const faults = [() => 1, /x/, new Map([[1, /x/]]), Object.create({ a: 1 }), cyclic];
  fc.assert(
    fc.property(data, fc.constantFrom(...faults), (value, fault) => {
      const result = { value, large: many((i) => i) }, faulty = [...result.large, value, fault];
      assert.equal(asData(result), result);
      for (const each of [faulty, faulty, { result, fault }]) {
        assert.throws(() => asData(each), /^TypeError: Cannot use a value/);
      }
    }),
    { seed: 1, numRuns: 50 },
  );
});

Deno.test("a large part that many results carry is read once", () => {
  let reads = 0;
  const item = (i) => Object.defineProperty({}, "i", { enumerable: true, get: () => (reads++, i) });
  const parts = [many(item), Object.fromEntries(many((i) => [i, item(i)]))];
  for (const part of [...parts, new Map(many((i) => [i, item(i)]))]) {
    asData({ part });
    assert.ok(reads >= 1000);
    reads = 0;
    for (const result of [part, [1, part], { part, when: new Date(0), none: {} }]) asData(result);
    assert.equal(reads, 0);
  }
});
