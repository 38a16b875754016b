import assert from "node:assert/strict";
import fc from "fast-check";
import { compare } from "../data/values/mod.ts";
import { addTerm, valueOfSum } from "../operators/aggregates/exact_sum.ts";
import { Random } from "./oracle/random.ts";
import { once, Query, signedQuery } from "./query.ts";
import { aggregate, avg, count, countDistinct, fold, max, median, min, sum } from "../mod.ts";

const self = (x) => x;
const figures = (aggregates) => new Query((rows) => rows.groupBy(() => "all", aggregates));
const only = (fields) => once(["all", fields]);

Deno.test("a minimum follows removals, may be zero, and its group goes with the last row", () => {
  using query = figures({ least: min(self), most: max(self) });
  assert.deepEqual(query.insert([1, 5]), only({ least: 1, most: 5 }));
  assert.deepEqual(query.remove([1]), only({ least: 5, most: 5 }));
  assert.deepEqual(query.remove([5]), []);
  assert.deepEqual(query.insert([4, 0, 9]), only({ least: 0, most: 9 }));
});

Deno.test("the ends of a group equal sorting, for any size, kind of value and weight", () => {
  const kinds = [
    (n) => n,
    (n) => n % 7 ? n / 3 : n === 0 ? NaN : [`${n}`, new Date(n), BigInt(n)][n % 3],
  ];
  for (let seed = 0; seed < 40; seed++) {
    const random = new Random(seed), valueOf = kinds[seed % 2], totals = new Map<number, number>();
    const weights = seed % 4 < 2 ? [1] : [1, 1, 1, 1, 2, -1], range = random.pick([5, 3000]);
    using query = new Query(
      (rows) => rows.groupBy(() => 0, { least: min(self), most: max(self) }),
      {},
    );
    const change = (n: number, weight: number) => {
      totals.set(n, (totals.get(n) ?? 0) + weight);
      query.left.update(valueOf(n), weight);
    };
    // Nulls keep the group's weight positive.
    query.left.update(null, 10_000);
    for (let commit = 0, present = []; commit < 12; commit++) {
      for (let i = random.pick([0, 2, 20, 700]); i > 0; i--) {
        change(random.below(range), random.pick(weights));
      }
      const going = random.pick([
        present.slice(0, 2),
        present.slice(-2),
        present.slice(1),
        present,
      ]);
      for (const n of going) change(n, -totals.get(n));
      present = [...totals.keys()].filter((n) => totals.get(n) > 0)
        .sort((a, b) => compare(valueOf(a), valueOf(b)));
      const [least = null, most = null] = present.length
        ? [present[0], present.at(-1)].map(valueOf)
        : [];
      assert.deepEqual(query.commit(), once([0, { least, most }]), `seed ${seed}`);
    }
  }
});

Deno.test("aggregates skip null and undefined, and with nothing left are null or 0", () => {
  using query = figures({
    sum: sum(self),
    min: min(self),
    max: max(self),
    avg: avg(self),
    median: median(self),
    n: count(self),
    kinds: countDistinct(self),
    rows: count(),
  });
  const all = (x) => ({ sum: x, min: x, max: x, avg: x, median: x });
  assert.deepEqual(
    query.insert([10, null, undefined]),
    only({ ...all(10), n: 1, kinds: 1, rows: 3 }),
  );
  assert.deepEqual(query.remove([10]), only({ ...all(null), n: 0, kinds: 0, rows: 2 }));
});

Deno.test("a sum does not drift, whatever came and went", () => {
  const { MAX_VALUE, MAX_SAFE_INTEGER } = Number;
  for (
    const [gone, kept] of [[0.1, 0.2], [1e16, 1], [NaN, 1], [Infinity, 1], [MAX_VALUE, MAX_VALUE], [
      MAX_SAFE_INTEGER,
      2,
    ]]
  ) {
    using query = figures({ total: sum(self) });
    assert.deepEqual(query.insert([gone, kept]), only({ total: gone + kept }));
    assert.deepEqual(query.remove([gone]), only({ total: kept }));
  }
  using query = figures({ total: sum(self) });
  assert.deepEqual(query.insert([Infinity, -Infinity]), only({ total: NaN }));
  assert.deepEqual(query.remove([Infinity]), only({ total: -Infinity }));
});

// A float in units of 2^-1074, and back through decimal text, which `Number` rounds correctly.
function units(x: number): bigint {
  const [bits] = new BigUint64Array(Float64Array.of(Math.abs(x)).buffer);
  const exponent = bits >> 52n, fraction = bits & (1n << 52n) - 1n;
  return BigInt(Math.sign(x)) * (exponent ? (fraction | 1n << 52n) << exponent - 1n : fraction);
}
const nearest = (total: bigint) => Number(`${total * 5n ** 1074n}e-1074`);

Deno.test("a sum is the correctly rounded sum of its terms, in any order", () => {
  const powers = fc.tuple(
    fc.constantFrom(-1074, -106, -54, -53, -1, 0, 53, 899, 900, 953, 970, 1023),
    fc.constantFrom(1, -1, 1 + 2 ** -52),
  )
    .map(([exponent, factor]) => 2 ** exponent * factor);
  const term = fc.oneof(
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    powers,
    powers,
    fc.maxSafeInteger(),
  );
  const weight = fc.constantFrom(1, 1, 1, -1, 3, 2 ** 40 + 1);
  fc.assert(
    fc.property(fc.array(fc.tuple(term, weight), { maxLength: 7 }), (terms) => {
      const exact = nearest(terms.reduce((total, [x, n]) => total + units(x) * BigInt(n), 0n));
      for (const order of [terms, terms.toReversed()]) {
        let state = order.reduce((state, [x, n]) => addTerm(state, x, n), undefined);
        assert.equal(valueOfSum(state, 1), exact);
        for (const [x, n] of terms) state = addTerm(state, x, -n);
        assert.equal(state, undefined);
      }
    }),
    { seed: 5, numRuns: 4000 },
  );
});

Deno.test("bigints add up exactly and make group keys, but do not mix with numbers", () => {
  using query = new Query((rows) => rows.groupBy(([key]) => key, { total: sum(([, n]) => n) }));
  assert.deepEqual(
    query.insert([[7n, 1n], [7n, 2n], [7, 10n ** 30n], [7, 1n], [8, 1n], [8, -1n]]),
    once([7n, { total: 3n }], [7, { total: 10n ** 30n + 1n }], [8, { total: 0n }]),
  );
  assert.throws(() => query.insert([[7n, 0.5]]), /"groupBy".*mixes 2 bigints with numbers/);
  using text = figures({ total: sum(self) });
  assert.throws(() => text.insert(["1"]), /"groupBy".*"1" is neither a number nor a bigint/);
});

Deno.test("users' own aggregates follow a group, with or without a running state", () => {
  let calls = 0;
  const add = (total, x, weight) => (calls++, total + x * x * weight);
  using query = figures({
    squares: fold(self, { initial: 0, add, result: self }),
    listed: aggregate(self, (values) => values.map(([x, n]) => `${x}x${n}`).join()),
  });
  assert.deepEqual(query.insert([3, 1, 3, null]), only({ squares: 19, listed: "1x1,3x2" }));
  assert.deepEqual(query.remove([3]), only({ squares: 10, listed: "1x1,3x1" }));
  assert.equal(calls, 4);
});

Deno.test("a removal that comes before its insertion is remembered, in and out of loops", () => {
  const grouped = (rows) => rows.groupBy(() => "all", { total: sum(self), least: min(self) });
  const looped = (rows) => rows.iterate((_, loop) => grouped(rows.enter(loop)));
  for (const build of [grouped, looped]) {
    using query = signedQuery(build);
    assert.deepEqual(query.remove([1]), []);
    assert.deepEqual(query.insert([5]), []);
    assert.deepEqual(query.insert([7]), only({ total: 11, least: 5 }));
    assert.deepEqual(query.insert([1]), only({ total: 12, least: 5 }));
  }
});

Deno.test("groups keep their figures while thousands of others come and go", () => {
  using query = new Query(
    (rows) => rows.groupBy((n) => n >> 1, { total: sum(self), most: max(self) }),
    { budget: { work: 500 } },
  );
  const random = new Random(1), present = new Set<number>();
  for (const share of [9, 1, 5, 0, 8]) {
    const gone = [...present].filter(() => random.below(10) >= share);
    query.remove(gone);
    for (const n of gone) present.delete(n);
    const added = Array.from({ length: 16_000 }, (_, n) => n)
      .filter((n) => !present.has(n) && random.below(10) < share);
    for (const n of added) present.add(n);
    const groups = [...Map.groupBy(present, (n) => n >> 1)].sort(([a], [b]) => a - b).map((
      [key, rows],
    ) => [key, { total: rows.reduce((a, b) => a + b), most: Math.max(...rows) }]);
    assert.deepEqual(query.insert(added), once(...groups));
  }
});

Deno.test("one change reads one row, however large its group", () => {
  let reads = 0;
  const value = (x) => (reads++, x);
  using query = new Query(
    (rows) =>
      rows.groupBy(() => 0, { total: sum(value), middle: median(value), most: max(value) })
        .concat(rows.keyBy(() => 1).topK({ by: value, limit: 1 })),
    {},
  );
  query.insert(Array.from({ length: 20_001 }, (_, i) => i));
  reads = 0;
  assert.deepEqual(
    query.remove([0]),
    once([0, { total: 200_010_000, middle: 10_000.5, most: 20_000 }], [1, 1]),
  );
  assert.equal(reads, 4);
});

Deno.test("what is no aggregate or selector is refused while building", () => {
  assert.throws(() => figures({ n: count }), /"n" is <function>, not an aggregate/);
  assert.throws(() => figures({ n: sum() }), /undefined is neither a field name nor a function/);
});
