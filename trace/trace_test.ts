import assert from "node:assert/strict";
import fc from "fast-check";
import { isBeyond } from "../lattice/minimal.ts";
import { pairRefinement, product } from "../lattice/mod.ts";
import {
  anyFormat,
  anyRows,
  batcherOf,
  batchesOf,
  CUTS,
  line,
  ordered,
  plane,
  rowsOf,
  SETTINGS,
  settle,
  traceOf,
} from "./_fixtures.ts";
import { Batch, Trace } from "./mod.ts";
import { EnteredAtView, EnteredView, FrontierView } from "./trace_view.ts";

const flicker = [["k", 0, 0, 1], ["k", 0, 1, -1], ["k", 1, 2, 1], ["j", 0, 4, 1]];
const steps = [[1], [2], [3], [4], [5]];
const bounds = (batches) => batches.map(({ lower, upper }) => `${lower}-${upper}`).join(" ");
const sumAt = (format, rows, at) =>
  ordered(format, rows.filter((row) => plane.lessEqual(row[2], at)).map((row) => row.with(2, at)));

Deno.test("a trace takes only the batch that starts where it ends", () => {
  const trace = new Trace(line), [first, second] = batchesOf(line, flicker, steps);
  assert.deepEqual(trace.upper, [0]);
  assert.throws(() => trace.insert(second), /starts at \[1\]: the trace ends at \[0\]/);
  assert.throws(() => trace.insert(new Batch([0], [0], [0], [], [])), /starts and ends at \[0\]/);
  trace.insert(first);
  trace.seal([7]);
  assert.throws(() => trace.seal([6]), /to \[6\]: it is already at \[7\]/);
  assert.throws(() => trace.reader(), /already at \[7\]/);
  trace.seal([]);
  assert.throws(() => trace.seal([8]), /already at \[\]/);
});

Deno.test("a reader cuts at batch boundaries, and not behind its hold or through a batch", () => {
  const { reader } = traceOf(line, flicker, [[1], [3], [4], [5], [9]]);
  const through = (cut) => bounds(reader.batchesThrough(cut));
  assert.deepEqual([[0], [1], [3], [4], [9], []].map(through), [
    "",
    "0-1",
    "0-1 1-3",
    "0-1 1-3",
    "0-1 1-3 4-5",
    "0-1 1-3 4-5",
  ]);
  assert.deepEqual(reader.upper, [9]);
  assert.throws(() => through([2]), /at \[2\]: a batch runs from \[1\] to \[3\]/);
  reader.setPhysicalCompaction([3]);
  assert.throws(() => through([1]), /physical hold is at \[3\]/);
  assert.equal(through([0]), "");
  reader.setLogicalCompaction([]);
  assert.throws(() => through([]), /logical hold is the empty frontier/);
  reader.dispose();
  assert.throws(() => through([]), /disposed of/);
});

Deno.test("the physical hold erases boundaries, and only then the logical one advances times", () => {
  const { trace, reader } = traceOf(line, flicker, steps), before = reader.batchesThrough();
  reader.setLogicalCompaction([1]);
  settle(trace);
  assert.deepEqual(reader.batchesThrough(), before);
  reader.setPhysicalCompaction([3]);
  settle(trace);
  assert.equal(bounds(reader.batchesThrough()), "0-3 4-5");
  assert.deepEqual(rowsOf(reader.batchesThrough()), flicker.slice(2));
  assert.deepEqual(rowsOf(before), flicker);
});

Deno.test("a trace obeys the meet of its readers, whose holds never move back", () => {
  const trace = new Trace({ ...line, lattice: plane }), first = trace.reader();
  first.setLogicalCompaction([[2, 0]]);
  first.setPhysicalCompaction([[1, 1]]);
  const second = first.clone();
  first.setLogicalCompaction([[0, 3]]);
  first.setPhysicalCompaction([[0, 0]]);
  second.setLogicalCompaction([[4, 0]]);
  assert.deepEqual([first.logical, first.physical, second.physical], [[[2, 3]], [[1, 1]], [[
    1,
    1,
  ]]]);
  assert.deepEqual(trace.logical, [[2, 3], [4, 0]]);
  first.dispose();
  first.dispose();
  assert.deepEqual(trace.logical, [[4, 0]]);
});

Deno.test("sums stay right beyond the logical hold, through any merging", () => {
  fc.assert(
    fc.property(anyFormat, anyRows, fc.nat(2), (format, rows, hold) => {
      const trace = new Trace(format), reader = trace.reader();
      batchesOf(format, rows, CUTS).forEach((batch, i) => {
        trace.insert(batch);
        reader.setPhysicalCompaction(batch.upper);
        reader.setLogicalCompaction(CUTS[Math.min(i, hold)]);
        trace.exert(3);
      });
      settle(trace);
      for (let i = 0; i < 16; i++) {
        const at = [i >> 2, i & 3];
        if (!isBeyond(plane, CUTS[hold], at)) continue;
        assert.deepEqual(
          sumAt(format, rowsOf(reader.batchesThrough()), at),
          sumAt(format, rows, at),
        );
      }
    }),
    SETTINGS,
  );
});

Deno.test("batches stay few, no insert pays for a large merge, and an idle trace tidies up", () => {
  const trace = new Trace(line), reader = trace.reader(), count = 3000, size = 40;
  const rows = Array.from({ length: count * size }, (_, i) => [i, 0, Math.floor(i / size), 1]);
  const batcher = batcherOf(line, rows);
  reader.setPhysicalCompaction([]);
  for (let time = 1; time <= count; time++) {
    let work = 0;
    trace.insert(batcher.seal([time]), 0, { spend: (rows) => (work += rows, false) });
    assert.ok(work < 30_000, `${work} rows merged by one insert`);
    assert.ok(trace.storage.batches.length < 50);
  }
  reader.setLogicalCompaction([count]);
  settle(trace);
  assert.equal(trace.length, rows.length);
  assert.ok(trace.storage.batches.length <= 4, bounds(trace.storage.batches));
});

Deno.test("listeners get each batch and then its upper, even once the storage is freed", () => {
  const trace = new Trace(line), reader = trace.reader(), heard = [];
  const stop = reader.listen({
    batch: (batch) => heard.push(bounds([batch])),
    upper: (upper) => heard.push(upper),
    fail: (error) => heard.push(error.message),
  });
  const [first, second, third] = batchesOf(line, flicker, steps);
  trace.insert(first);
  reader.dispose();
  trace.insert(second);
  trace.seal([2]);
  trace.fail(new Error("lost"));
  stop();
  trace.insert(third);
  assert.deepEqual([heard, trace.length], [["0-1", [1], "1-2", [2], "lost"], 0]);
});

Deno.test("entered views stack, share their pages, and pass holds outward", () => {
  const { reader: base } = traceOf(line, flicker, steps);
  const { pages } = base.batchesThrough()[0];
  const once = new EnteredView(pairRefinement(plane)).reader(base);
  const twice = new EnteredView(pairRefinement(product(plane, line.lattice))).reader(once);
  assert.deepEqual(
    rowsOf(twice.batchesThrough([[[2, 0], 0]])),
    flicker.slice(0, 2).map((row) => row.with(2, [[row[2], 0], 0])),
  );
  assert.equal(twice.batchesThrough()[0].pages, pages);
  twice.setLogicalCompaction([[[3, 1], 0], [[2, 5], 9]]);
  assert.deepEqual([twice.upper, base.logical], [[[[5, 0], 0]], [2]]);
});

Deno.test("an entered view can place each update, and holds compaction back by prior", () => {
  const { reader: base } = traceOf(line, flicker, steps);
  const place = (key, value, time) => [time + 1, key.charCodeAt(0) + value];
  const reader = new EnteredAtView(pairRefinement(plane), place, ([time]) => time - 1).reader(base);
  assert.deepEqual(
    rowsOf(reader.batchesThrough()),
    flicker.map((row) => row.with(2, place(...row))),
  );
  reader.setLogicalCompaction([[4, 0]]);
  assert.deepEqual(base.logical, [3]);
});

Deno.test("a frontier view advances each time, and then hides it if it is beyond until", () => {
  fc.assert(
    fc.property(anyFormat, anyRows, fc.constantFrom(...CUTS), (format, rows, until) => {
      const reader = new FrontierView(format, [[1, 1]], until).reader(
        traceOf(format, rows, CUTS).reader,
      );
      const advanced = rows.map((row) => row.with(2, plane.join(row[2], [1, 1])));
      assert.deepEqual(
        ordered(format, rowsOf(reader.batchesThrough())),
        ordered(format, advanced.filter((row) => !isBeyond(plane, until, row[2]))),
      );
    }),
    SETTINGS,
  );
});
