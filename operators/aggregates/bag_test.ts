import assert from "node:assert/strict";
import fc from "fast-check";
import { lower } from "../../data/_thresholds.ts";
import { compare } from "../../data/values/mod.ts";
import { Bag, Place } from "./bag.ts";
import { Order } from "./order.ts";
import { addDistinct } from "./values.ts";

const KEYS = [(n) => n, (n) => n >> 3, (n) => `k${n}`, (n) => n % 7 === 0 ? null : n / 2];

const step = fc.oneof(
  fc.record({ fill: fc.nat(400), from: fc.nat(999), stride: fc.constantFrom(0, 1, 37, 500, 999) }),
  fc.record({ take: fc.nat(400), from: fc.nat(999), extra: fc.constantFrom(0, 0, 0, 1) }),
  fc.record({ read: fc.nat(999) }),
);

Deno.test("a bag that is filled lazily holds what a sorted list would, wherever it is read", () => {
  using _ = lower({ node: 8 });
  const cases = [fc.array(step, { maxLength: 12 }), fc.constantFrom(...KEYS), fc.boolean()];
  fc.assert(
    fc.property(...cases, fc.constantFrom(0, 0, 20), (steps, keyOf, descending, bound) => {
      const order = new Order([{ descending }]), bag = new Bag(), totals = new Map();
      const place = new Place(0, true);
      const side = (a, b) => order.compare(keyOf(a), keyOf(b)) || compare(a, b);
      const entries = () => [...totals].sort((a, b) => side(a[0], b[0]));
      const list = () => entries().flatMap(([n, weight]) => Array(Math.max(weight, 0)).fill(n));
      const add = (n, weight) => {
        const before = totals.get(n) ?? 0, after = before + weight;
        const change = bag.add(order, keyOf(n), n, weight, place);
        assert.equal(change, Math.max(after, 0) - Math.max(before, 0));
        if (place.before !== 0 || before < 0 || weight < 0) assert.equal(place.before, before);
        if (after === 0) totals.delete(n);
        else totals.set(n, after);
      };
      for (const { fill = 0, take = 0, from, stride, extra, read } of steps) {
        for (let i = 0; i < fill; i++) add((from + i * stride) % 1000, 1 + i % 2);
        for (const [n, weight] of entries().slice(from % totals.size).slice(0, take)) {
          if (weight + extra !== 0) add(n, -weight - extra);
        }
        const all = list();
        assert.equal(bag.size, all.length);
        if (read === undefined || all.length === 0) continue;
        assert.equal(bag.valueAt(read % all.length), all[read % all.length]);
        place.bound = bound;
        add(read, 1);
        const rank = all.filter((n) => side(n, read) < 0).length;
        assert.equal(Math.min(place.rank, bound), Math.min(rank, bound));
      }
      if (bound === 0) {
        const found = [];
        bag.each((_key, n, weight) => void found.push([n, weight]));
        assert.deepEqual(found, entries());
      }
      for (const [n, weight] of [...totals]) add(n, -weight);
      assert.ok(bag.isEmpty);
    }),
    { seed: 1, numRuns: 150 },
  );
});

Deno.test("rows beyond a limit stay unsorted, and no one change sorts many", () => {
  let comparisons = 0;
  const order = { sign: 0, ties: undefined, compare: (a, b) => (comparisons++, a - b) };
  const rows = 20_000, keyOf = (i) => i * 7919 % rows;
  const [lazy, eager] = [true, false].map((lazy) => {
    const bag = new Bag(), place = new Place(0, lazy);
    comparisons = 0;
    for (let i = 0; i < rows; i++) bag.add(order, keyOf(i), null, 1, place);
    assert.equal(bag.keyAt(9), 9);
    return { bag, comparisons };
  });
  assert.ok(lazy.comparisons < 0.6 * eager.comparisons);
  for (let i = 0; i < rows; i++) {
    comparisons = 0;
    lazy.bag.add(order, keyOf(i), null, -1, new Place(0));
    assert.ok(comparisons < rows);
  }
});

Deno.test("repeats among many values are counted once", () => {
  let values;
  for (let i = 0; i < 600; i++) values = addDistinct(values, i % 200, 1);
  assert.equal(values.distinct, 200);
});
