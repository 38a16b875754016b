import assert from "node:assert/strict";
import fc from "fast-check";
import { lower, lowThresholds } from "../data/_thresholds.ts";
import { integers } from "../data/weights/algebra.ts";
import { natural } from "../lattice/natural.ts";
import { Batcher } from "./batcher.ts";
import { History } from "./history.ts";
import { compareKeys, hashed } from "./layout.ts";
import { GROUP, KeyGroup, Lookup } from "./lookup.ts";
import { sorted } from "./sorted.ts";
import { Updates } from "./updates.ts";

const LAYOUTS = [
  hashed,
  sorted,
  { name: "few", prefix: (key) => hashed.prefix(key) % 5 },
  {
    name: "ends",
    prefix: (key) => hashed.prefix(key) % 2 * (2 ** 30 - 9) + hashed.prefix(key) % 9,
  },
];
// Each column is in a page's cells or beside them, as its rows happen to fit.
const CELLS = [(n) => n, (n) => n === 7 ? 2 ** 31 : -n, (n) => `k${n}`];
const row = fc.tuple(fc.nat(90), fc.nat(8), fc.nat(1), fc.constantFrom(1, 1, -1, 2 ** 40));

Deno.test("a lookup finds every row of its keys, however many batches have them", () => {
  const cases = [
    fc.array(fc.array(row, { minLength: 1, maxLength: 200, size: "max" }), {
      maxLength: 30,
      size: "max",
    }),
    fc.constantFrom(...LAYOUTS),
    fc.constantFrom(...CELLS),
    fc.constantFrom(...CELLS, () => undefined),
    fc.integer({ min: 1, max: GROUP }),
    lowThresholds,
  ];
  fc.assert(
    fc.property(...cases, (rows, layout, keyOf, valueOf, count, low) => {
      using _ = lower(low);
      const batcher = new Batcher({ lattice: natural, weights: integers, layout });
      const batches = rows.map((rows, i) => {
        const updates = rows.map((
          [k, v, t, weight],
        ) => [[keyOf(k), valueOf(v)], 2 * i + t, weight]);
        for (const message of Updates.from(natural, updates)) batcher.push(message);
        return batcher.seal([2 * i + 2]);
      }).filter(({ length }) => length > 0);
      const keys = Array.from({ length: count }, (_, i) => keyOf(i * 3 % 101))
        .sort((a, b) => compareKeys(layout.prefix(a), a, layout.prefix(b), b));
      const group = new KeyGroup(), lookup = new Lookup(), history = new History(natural, integers);
      for (const key of keys) group.push(layout.prefix(key), key);
      lookup.find(batches, group);
      const all = Map.groupBy(batches.flatMap((batch) => [...batch]), ([key]) => key);
      keys.forEach((key, i) => {
        lookup.load(i, history, 3);
        const { length, vals, times, weights } = history;
        assert.deepEqual(
          Array.from({ length }, (_, row) => [vals[row], times[row], weights[row]]),
          (all.get(key) ?? []).map(([, value, time, weight]) => [value, Math.max(time, 3), weight]),
        );
      });
    }),
    { seed: 1, numRuns: 80 },
  );
});

Deno.test("equal values of a history are one object once it is added up, short or long", () => {
  for (const length of [6, 60]) {
    const history = new History(natural, integers);
    for (let time = length; time > 0; time--) history.push({ n: time % 3 }, time, 1);
    history.consolidate();
    assert.deepEqual([history.length, new Set(history.vals.slice(0, length)).size], [length, 3]);
  }
});
