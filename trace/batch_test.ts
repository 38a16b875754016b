import assert from "node:assert/strict";
import fc from "fast-check";
import { advanceBy, isBeyond, minimalOf } from "../lattice/minimal.ts";
import { integers } from "../lattice/mod.ts";
import {
  anyFormat,
  anyRows,
  anyTime,
  batcherOf,
  batchesOf,
  CUTS,
  line,
  ordered,
  plane,
  rowsOf,
  SETTINGS,
} from "./_fixtures.ts";
import { consolidate, consolidateUpdates, Merger, sorted } from "./mod.ts";

const many = (count, row) => Array.from({ length: count }, (_, i) => row(i));

Deno.test("consolidation sorts, adds and drops zeros, and leaves a prefix alone", () => {
  const entries = [["z", 0], ["b", 1], ["a", 2], ["c", 0], ["b", -1], ["a", 1]];
  assert.deepEqual(consolidate(entries.slice(), integers), [["a", 3]]);
  assert.deepEqual(consolidate(entries, integers, 2), [["z", 0], ["b", 1], ["a", 3], ["b", -1]]);
  assert.deepEqual(consolidate([["a", 0]], integers), []);
  fc.assert(
    fc.property(anyRows, fc.nat(5), (rows, from) => {
      const pack = (list) => list.map(([k, v, t, w]) => [[k, v], t, w]);
      const rest = ordered({ lattice: plane, layout: sorted }, rows.slice(from));
      assert.deepEqual(
        consolidateUpdates(pack(rows), plane, integers, from),
        pack([...rows.slice(0, from), ...rest]),
      );
    }),
    SETTINGS,
  );
});

Deno.test("a batcher hands out what is complete, in adjoining batches, and keeps the rest", () => {
  fc.assert(
    fc.property(anyFormat, anyRows, (format, rows) => {
      const batcher = batcherOf(format, rows);
      let lower = [[0, 0]];
      for (const upper of CUTS) {
        const batch = batcher.seal(upper), waits = (row) => isBeyond(plane, upper, row[2]);
        assert.deepEqual([batch.lower, batch.upper, batch.since], [lower, upper, [[0, 0]]]);
        assert.deepEqual([...batch], ordered(format, rows.filter((row) => !waits(row))));
        rows = rows.filter(waits);
        assert.deepEqual(batcher.frontier, minimalOf(plane, rows.map((row) => row[2])));
        lower = upper;
      }
    }),
    SETTINGS,
  );
});

Deno.test("a large batch is the same however often its sort pauses", () => {
  for (const format of [line, { ...line, layout: sorted }]) {
    const rows = many(
      20_000,
      (i) => [i % 9 === 0 ? "hub" : i * 7919 % 5000, i % 7, i % 3, i % 5 - 1],
    );
    const batcher = batcherOf(format, rows);
    let batch, pauses = 0;
    while (!(batch = batcher.sealNext([3], { spend: () => true }))) pauses++;
    assert.ok(pauses > 3 && batch.pages.length > 1);
    assert.deepEqual([...batch], ordered(format, rows));
  }
});

Deno.test("pages have no empty group, no column for absent values, and can be stored elsewhere", () => {
  const elsewhere = [];
  const store = (page) => {
    const { length, lastPrefix, lastKey } = page, place = elsewhere.push(page) - 1;
    return { length, lastPrefix, lastKey, open: () => elsewhere[place] };
  };
  const rows = [["a", undefined, 0, 1], ["b", undefined, 0, 1], ["b", undefined, 0, -1]];
  const [batch] = batchesOf({ ...line, store }, rows, [[1]]);
  assert.deepEqual([...batch], [rows[0]]);
  assert.deepEqual(elsewhere.map(({ keyCount, vals }) => [keyCount, vals]), [[1, null]]);
});

Deno.test("a merge advances times by every since, and drops what then cancels", () => {
  fc.assert(
    fc.property(
      anyFormat,
      anyRows,
      fc.array(anyTime, { minLength: 1, maxLength: 2 }),
      (format, rows, times) => {
        const merge = (batches, since) => {
          const merger = new Merger(format, batches, since);
          while (!merger.result) merger.work(1);
          return merger.result;
        };
        const [a, b, ...rest] = batchesOf(format, rows, CUTS), since = minimalOf(plane, times);
        const merged = merge([merge([a, b], since), ...rest], [[0, 0]]);
        assert.deepEqual([merged.lower, merged.upper, merged.since], [[[0, 0]], [], since]);
        assert.deepEqual(
          [...merged],
          ordered(format, rows.map((row) => row.with(2, advanceBy(plane, row[2], since)))),
        );
      },
    ),
    SETTINGS,
  );
});

Deno.test("a merge takes 32 batches that share their rows, and refuses 33 or none", () => {
  const batches = (count) => {
    const rows = many(count, (time) => [["key", "all", time, 1], ["key", time, time, 1]]).flat();
    return batchesOf(line, rows, many(count, (time) => [time + 1])).slice(0, count);
  };
  const merger = new Merger(line, batches(32), [32]);
  while (!merger.result) merger.work(1);
  const own = many(32, (value) => ["key", value, 32, 1]);
  assert.deepEqual([...merger.result], [...own, ["key", "all", 32, 32]]);
  for (const count of [0, 33]) {
    assert.throws(() => new Merger(line, batches(count), [0]), /1 to 32/);
  }
});

Deno.test("a large merge takes its fuel a little at a time", () => {
  const rows = many(40_000, (i) => [i % 25_000, 0, i < 25_000 ? 0 : 1, i < 35_000 ? 1 : -1]);
  const merger = new Merger(line, batchesOf(line, rows, [[1], [2]]), [1]);
  while (!merger.result) assert.ok(merger.work(100) < 15_000);
  assert.deepEqual(rowsOf([merger.result]), ordered(line, rows.map((row) => row.with(2, 1))));
});

Deno.test("a merge copies a key of many pages' rows whole, with their times", () => {
  const rows = [["small", 0, 0, 1], ...many(40_000, (i) => ["large", i, 1, 1])];
  const merger = new Merger(line, batchesOf(line, rows, [[1], [2]]), [0]);
  while (!merger.result) merger.work(100);
  const merged = rowsOf([merger.result]);
  assert.equal(merged.length, rows.length);
  ordered(line, rows).forEach((row, i) => assert.deepEqual(merged[i], row));
});
