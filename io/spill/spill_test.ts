import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import fc from "fast-check";
import { Input, Worker } from "@tideline/dataflow";
import { compare, registerClass, toData } from "../../data/values/mod.ts";
import { Spill } from "../../operators/arranged/spill.ts";
import { contents, edge, expectedHops, hops } from "../../timely/group/_programs.ts";
import { Group } from "../../timely/group/group.ts";
import { KeyWalk } from "../../trace/batch.ts";
import { CHUNK } from "../../data/columns/column.ts";
import { Cursor } from "../../trace/cursor.ts";
import { Merger } from "../../trace/merger.ts";
import { hashed } from "../../trace/layout.ts";
import { memoryFile } from "./_testing.ts";
import { FileStore, spillToDisk } from "./file_store.ts";
import { commitsOf } from "../../timely/worker.ts";
import { keepBatches } from "../../trace/paging/pager.ts";

const sorted = (view) => [...view.entries()].sort(compare);
const rest = (worker) => Array.from({ length: 12 }, () => worker.commit());
const onFile = (memory, file = memoryFile()) =>
  new Spill({ memory, store: () => new FileStore(file) });

function table(worker) {
  return worker.dataflow((scope) => {
    const input = new Input(scope);
    return { input, shared: input.collection.arrangeByKey().share(), dataflow: scope.dataflow };
  });
}

function fill(input, from, to, weight = 1) {
  for (let i = from; i < to; i++) input.update([i, -i], weight);
}

function countKeys(cursor) {
  let count = 0;
  for (; cursor.hasKey; cursor.stepKey()) count++;
  return count;
}

// Plays a history, and returns what the views showed after each commit.
function play(options, history) {
  using worker = new Worker(options);
  const flows = [], imports = [], seen = [];
  const { edges, shared, views } = worker.dataflow((scope) => {
    flows.push(scope.dataflow);
    const edges = new Input(scope), byFrom = edges.collection.arrangeByKey();
    const roots = edges.collection.filter(([from]) => from < 2).map(([from]) => [from, 0])
      .distinct();
    const hops = roots.iterate((found, loop) =>
      found.arrangeByKey().joinMap(byFrom.enter(loop), (_, n, to) => [to, n + 1])
        .concat(roots.enter(loop)).reduce((_, values) => [[values[0][0], 1]])
    );
    const named = edges.collection.map((
      [from, to],
    ) => [to, { from: `n${from}`, on: new Date(to) }]);
    return { edges, shared: byFrom.share(), views: [hops.view(), named.join(hops).view()] };
  });
  const live = [];
  for (const [action, ...edge] of history) {
    if (action === "insert") edges.insert(live[live.push(edge) - 1]);
    else if (action === "remove" && live.length > 0) {
      edges.remove(live.splice(edge[0] % live.length, 1)[0]);
    } else if (action === "advance") {
      commitsOf(worker).begin();
      for (let i = 0; i < edge[0] * 3; i++) worker.step();
    } else if (action === "import") {
      worker.dataflow((scope) => {
        flows.push(scope.dataflow);
        const imported = shared.import(scope);
        imports.push(imported);
        views.push(imported.join(edge[0] % 2 ? imported : shared.import(scope)).view());
      });
    } else {
      worker.commit();
      if (action === "close") imports.shift()?.close();
      seen.push(views.map(sorted));
    }
  }
  worker.commit();
  seen.push(views.map(sorted));
  for (const flow of flows.reverse()) flow.dispose();
  if (options.spill) {
    const { stateBytes, residentBytes, storedBytes } = options.spill.stats;
    assert.deepEqual([stateBytes, residentBytes, storedBytes], [0, 0, 0]);
  }
  return seen;
}

Deno.test("paging changes no result, wherever operators pause, and leaves nothing behind", () => {
  const actions = [..."123456"].map(() => "insert")
    .concat("remove", "remove", "advance", "advance", "advance", "commit", "import", "close");
  const history = fc.array(fc.tuple(fc.constantFrom(...actions), fc.nat(7), fc.nat(7)), {
    maxLength: 70,
    size: "max",
  });
  let reads = 0;
  fc.assert(
    fc.property(
      history,
      fc.constantFrom(0, 3000),
      fc.constantFrom(1, 5, 1e9),
      (history, memory, work) => {
        const spill = onFile(memory);
        assert.deepEqual(play({ spill, budget: { work } }, history), play({}, history));
        assert.ok(spill.stats.peakResidentBytes <= memory);
        reads += spill.stats.pagesRead;
      },
    ),
    { seed: 21, numRuns: 60 },
  );
  assert.ok(reads > 1000);
});

Deno.test("a join of ten times the budget gives the same result, through a real file", () => {
  const directory = mkdtempSync(`${tmpdir()}/spill-`), memory = 400_000;
  const codec = { encode: (bytes) => deflateRawSync(bytes, { level: 1 }), decode: inflateRawSync };
  const run = (spill) => {
    using worker = new Worker({ spill });
    const { orders, names, totals } = worker.dataflow((scope) => {
      const orders = new Input(scope), names = new Input(scope);
      const joined = orders.collection.joinMap(
        names.collection,
        (_, n, name) => name.length + n % 7,
      );
      return { orders, names, totals: joined.count().view() };
    });
    for (let i = 0; i < 120_000; i++) {
      orders.insert([i * 7 % 40_000, i]);
      if (i % 3 === 0) names.insert([i / 3, `customer number ${i} of the spilled join`]);
      if (i % 30_000 === 0) worker.commit();
    }
    worker.commit();
    assert.deepEqual(readdirSync(directory), []);
    return { result: sorted(totals), stats: spill?.stats };
  };
  const spill = spillToDisk({ memory, directory, codec }), { result, stats } = run(spill);
  assert.deepEqual(result, run().result);
  assert.equal(result.reduce((sum, [[, count]]) => sum + count, 0), 120_000);
  assert.ok(stats.stateBytes >= 10 * memory && stats.peakResidentBytes <= memory);
  assert.ok(stats.pagesRead > 0 && stats.storedBytes > 0 && stats.rowsWritten > 140_000);
  assert.deepEqual([spill.stats.storedBytes, spill.stats.residentBytes], [0, 0]);
  rmSync(directory, { recursive: true });
  assert.throws(() => new Worker({ spill }), /^Error: Cannot spill to .*ENOENT/);
  assert.throws(() => spillToDisk({ memory: "1GB" }), /"1GB" is not a number of bytes/);
});

Deno.test("the file shrinks as rows cancel, and is closed with the worker", () => {
  const file = memoryFile(), spill = onFile(50_000, file), worker = new Worker({ spill });
  const { input } = table(worker);
  fill(input, 0, 60_000);
  rest(worker);
  const full = file.length;
  fill(input, 0, 50_000, -1);
  rest(worker);
  assert.ok(full > 500_000 && file.length < full * 0.4, `${full}, ${file.length}`);
  assert.equal(spill.stats.storedBytes, file.length);
  fill(input, 50_000, 60_000, -1);
  rest(worker);
  assert.deepEqual([file.length, spill.stats.stateBytes, file.closed], [0, 0, false]);
  worker.dispose();
  assert.ok(file.closed);
});

Deno.test("a paused join reads batches that both traces have dropped", () => {
  const spill = onFile(0);
  using worker = new Worker({ spill, budget: { work: 2000 } });
  let pairs = 0;
  const inputs = worker.dataflow((scope) => {
    const inputs = [new Input(scope), new Input(scope)];
    inputs[0].collection.join(inputs[1].collection).stream
      .listen((_, updates) => pairs += updates.length);
    return inputs;
  });
  for (const input of inputs) {
    fill(input, 0, 20_000);
    input.close();
  }
  while (pairs === 0) worker.step();
  const rows = worker.dataflows[0].operators.reduce((sum, { rows }) => sum + rows, 0);
  assert.ok(pairs < 5000 && rows === 0 && spill.stats.storedBytes > 0, `${pairs}, ${rows}`);
  worker.commit();
  assert.deepEqual([pairs, spill.stats.storedBytes], [20_000, 0]);
});

Deno.test("an import delivers a batch that no trace has kept", () => {
  const spill = onFile(0);
  using worker = new Worker({ spill, budget: { work: 100 } });
  const { input, shared } = table(worker);
  const view = worker.dataflow((scope) => shared.import(scope).asCollection().view());
  shared.dispose();
  worker.commit();
  fill(input, 0, 6000);
  worker.commit();
  assert.deepEqual([[...view.entries()].length, spill.stats.storedBytes], [6000, 0]);
});

Deno.test("a cursor lasts until its reader moves on, or for as long as its batches are kept", () => {
  const spill = onFile(0);
  using worker = new Worker({ spill });
  const { input, shared, dataflow } = table(worker);
  fill(input, 0, 10_000);
  worker.commit();
  const reader = shared.reader(), batches = reader.batchesThrough();
  const cursor = new Cursor(batches, hashed);
  reader.setPhysicalCompaction([]);
  fill(input, 10_000, 30_000);
  rest(worker);
  assert.ok(!reader.batchesThrough().includes(batches[0]));
  assert.equal(countKeys(cursor), 10_000);
  const kept = keepBatches(batches);
  reader.setLogicalCompaction(reader.upper);
  dataflow.dispose();
  reader.dispose();
  assert.equal(countKeys(new Cursor(batches, hashed)), 10_000);
  kept.dispose();
  kept.dispose();
  assert.equal(spill.stats.storedBytes, 0);
  assert.throws(() => new Cursor(batches, hashed), /Cannot read a batch: its trace has dropped it/);
});

Deno.test("a full disk is reported, loses nothing, and paging resumes once there is room", () => {
  const file = memoryFile(), spill = onFile(50_000, file);
  using worker = new Worker({ spill });
  const { input, shared } = table(worker);
  file.capacity = 100_000;
  fill(input, 0, 30_000);
  assert.throws(() => worker.commit(), /Cannot write the test file: ENOSPC/);
  assert.ok(spill.stats.residentBytes > 50_000);
  file.capacity = Infinity;
  const view = worker.dataflow((scope) => shared.import(scope).asCollection().view());
  worker.commit();
  assert.equal([...view.entries()].length, 30_000);
  assert.ok(spill.stats.residentBytes <= 50_000);
});

Deno.test("a damaged page fails the dataflow that reads it, also in a background merge", () => {
  for (const rows of [20_000, 3_000]) {
    const file = memoryFile();
    using worker = new Worker({ spill: onFile(0, file) });
    const { input, shared } = table(worker);
    fill(input, 0, 20_000);
    worker.commit();
    file.bytes[9] ^= 1;
    fill(input, 20_000, 20_000 + rows);
    // The smaller batch is merged only once the trace is idle.
    if (rows < 20_000) worker.commit();
    const message = /operator "arrange".*the test file: a page fails its checksum at byte 0/;
    assert.throws(() => rest(worker), message);
    rest(worker);
    assert.throws(() => input.insert([0, 0]), /has failed/);
    using reader = shared.reader();
    assert.throws(() => countKeys(new Cursor(reader.batchesThrough(), hashed)), /checksum/);
  }
});

Deno.test("pages are bounded, a seek reads one, and a merge or a join reads each once", () => {
  const spill = onFile(0), reads = () => spill.stats.pagesRead;
  using worker = new Worker({ spill });
  const { input, shared } = table(worker);
  fill(input, 0, 100_000);
  worker.commit();
  using reader = shared.reader();
  const [batch] = reader.batchesThrough(), { pages } = batch;
  assert.deepEqual(pages.slice(0, -1).map(({ length }) => length), Array(24).fill(CHUNK));
  const walk = new KeyWalk(batch), before = reads();
  walk.seek(pages[13].lastPrefix, pages[13].lastKey);
  assert.deepEqual([walk.page.value(walk.start), reads() - before], [-pages[13].lastKey, 1]);

  worker.step();
  const start = reads(), merger = new Merger(reader.format, [batch], [1]);
  merger.work(1);
  assert.ok(reads() - start <= 2);
  merger.work(Infinity);
  assert.deepEqual([merger.result.length, reads() - start], [100_000, pages.length]);

  worker.dataflow((scope) => shared.import(scope).join(shared.import(scope)));
  worker.commit();
  assert.ok(reads() - start <= 4 * pages.length, `${reads() - start}`);
});

Deno.test("each worker of a group pages on its own, under any schedule", () => {
  for (let seed = 0; seed < 6; seed++) {
    const spill = new Spill({ memory: 0, store: () => new FileStore(memoryFile()) });
    using group = new Group(3, { seed, spill, budget: { work: 5 + 10 * seed } });
    const copies = group.dataflow(hops);
    copies[1].roots.insert(0);
    for (let i = 0; i < 60; i++) {
      copies[i % 3].edges.insert(edge(seed, i, 20));
      if (i >= 40) copies[0].edges.remove(edge(seed, i - 40, 20));
      if (i % 5 === 4) group.commit();
    }
    assert.deepEqual(contents(copies[0].view), expectedHops(seed, 20, 60, 20));
    assert.ok(spill.stats.pagesRead > 0);
  }
});

Deno.test("a page that is read again and again stays in memory, even through a scan", () => {
  const spill = onFile(300_000);
  using worker = new Worker({ spill });
  const { input, shared } = table(worker);
  fill(input, 0, 100_000);
  worker.commit();
  using reader = shared.reader();
  const [{ pages }] = reader.batchesThrough();
  const readsFor = (chosen) => {
    const before = spill.stats.pagesRead;
    for (const page of chosen) page.open();
    worker.step();
    return spill.stats.pagesRead - before;
  };
  assert.deepEqual([1, 2, 3].map(() => readsFor([pages[0]])), [1, 1, 0]);
  assert.ok(readsFor(pages) > 15);
  assert.equal(readsFor([pages[0]]), 0);
});

Deno.test("a merge whose result is merged again at once leaves no page behind", () => {
  const spill = onFile(0);
  using worker = new Worker({ spill });
  const { input } = table(worker);
  for (let round = 0; round < 40; round++) {
    fill(input, round * 300, round * 300 + 300);
    worker.commit();
  }
  fill(input, 0, 12_000, -1);
  rest(worker);
  assert.deepEqual([spill.stats.stateBytes, spill.stats.storedBytes], [0, 0]);
});

Deno.test("large rows get short pages, and a lookup decodes only the rows that it finds", () => {
  let decoded = 0;
  class Counted {
    constructor(readonly text: string) {}
    [toData]() {
      return this.text;
    }
  }
  registerClass("Counted", Counted, (text) => (decoded++, new Counted(text)));
  const spill = onFile(0);
  using worker = new Worker({ spill });
  const { input, shared } = table(worker);
  for (let i = 0; i < 6000; i++) input.insert([i, { note: new Counted(`${i}`.padEnd(400)) }]);
  worker.commit();
  using reader = shared.reader();
  const lengths = reader.batchesThrough()[0].pages.map(({ length }) => length);
  assert.ok(lengths.length > 3 && lengths.slice(1).every((length) => length < 700), `${lengths}`);
  const { keys, found } = worker.dataflow((scope) => {
    const keys = new Input(scope);
    const notes = keys.collection.arrangeByKey()
      .joinMap(shared.import(scope), (_, __, row) => [row.note.text.trim(), Object.isFrozen(row)]);
    return { keys, found: notes.view() };
  });
  worker.commit();
  decoded = 0;
  keys.insert([1234, null]);
  worker.commit();
  assert.deepEqual([found.snapshot(), decoded], [[["1234", true]], 1]);
});

Deno.test("small pages cost the budget nothing, though they share a buffer", () => {
  const spill = onFile(100_000);
  using worker = new Worker({ spill });
  const tables = Array.from({ length: 50 }, () => table(worker));
  for (let round = 0; round < 5; round++) {
    for (const { input } of tables) fill(input, round, round + 1);
    worker.commit();
  }
  assert.deepEqual([spill.stats.stateBytes, spill.stats.pagesWritten], [0, 0]);
});
