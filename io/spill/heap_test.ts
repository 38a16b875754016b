import assert from "node:assert/strict";
import fc from "fast-check";
import { natural } from "../../lattice/natural.ts";
import { equals } from "../../data/values/mod.ts";
import { integers } from "../../data/weights/algebra.ts";
import { Batch } from "../../trace/batch.ts";
import { Batcher } from "../../trace/batcher.ts";
import { hashed } from "../../trace/layout.ts";
import { Updates } from "../../trace/updates.ts";
import { data } from "../../data/values/_arbitrary.ts";
import { damaged } from "../codec/_fuzz.ts";
import { DecodeError } from "../codec/reader.ts";
import { ByteWriter } from "../codec/writer.ts";
import { memoryFile } from "./_testing.ts";
import { FileHeap } from "./heap.ts";
import { readPage, writePage } from "./page_bytes.ts";

Deno.test("entries keep their bytes through frees and trims, in at most twice their blocks", () => {
  const steps = fc.array(fc.tuple(fc.nat(4), fc.nat(20_000)), { maxLength: 60, size: "max" });
  fc.assert(
    fc.property(steps, (steps) => {
      const file = memoryFile(), heap = new FileHeap(file), live = [];
      steps.forEach(([action, n], step) => {
        if (action < 2 || step < 15) {
          const bytes = new Uint8Array(n).fill(step).fill(255 - step, n >> 1);
          live.push([heap.put(bytes), bytes]);
        } else if (action < 4) {
          for (const [entry] of live.splice(n % (live.length + 1), 2)) heap.free(entry);
        } else {
          heap.trim();
          const blocks = live.reduce((sum, [{ length }]) => sum + Math.ceil(length / 4096 || 1), 0);
          assert.ok(file.length <= heap.bytes && heap.bytes <= 2 * 4096 * blocks);
        }
      });
      for (const [entry, bytes] of live) assert.deepEqual(heap.get(entry), bytes);
    }),
    { seed: 3, numRuns: 100 },
  );
});

Deno.test("a flipped bit at any byte and a cut at any length are errors", () => {
  const file = memoryFile(), heap = new FileHeap(file), entry = heap.put(new Uint8Array(300));
  for (let at = 0; at < 300; at++) {
    file.bytes[at] = 1 << at % 8;
    assert.throws(() => heap.get(entry), /a page fails its checksum/);
    file.bytes[at] = 0;
    file.length = at;
    assert.throws(() => heap.get(entry), new RegExp(`ends within a page at byte ${at}$`));
    file.length = 300;
  }
});

const update = fc.tuple(fc.tuple(data, data), fc.nat(1), fc.constantFrom(1, 1, -3));
const batches = fc.array(update, { minLength: 1, maxLength: 6 }).map((updates) => {
  const batcher = new Batcher({ lattice: natural, weights: integers, layout: hashed });
  for (const message of Updates.from(natural, updates)) batcher.push(message);
  return batcher.seal([2]);
}).filter(({ length }) => length > 0);

function bytesOf({ pages: [page] }) {
  const out = new ByteWriter();
  writePage(out, page);
  return out.take();
}

Deno.test("a page of any data survives its bytes", () => {
  fc.assert(
    fc.property(batches, (batch) => {
      const read = new Batch([0], [2], [0], batch.times, [readPage(bytesOf(batch))]);
      assert.ok(equals([...read], [...batch]));
      const [{ keys, vals }] = read.pages, [page] = batch.pages;
      if (keys) assert.ok(equals(keys[page.keyCount - 1], page.lastKey));
      if (vals) assert.ok(equals(Array.from(vals), Array.from(page.vals).slice(0, page.length)));
    }),
    { seed: 4, numRuns: 100 },
  );
});

Deno.test("bytes that a faulty codec gives are refused, or make a page no larger than they", () => {
  fc.assert(
    fc.property(damaged(batches.map(bytesOf)), (bytes) => {
      let page;
      try {
        page = readPage(bytes);
        for (let i = 0; i < page.keyCount; i++) page.key(i);
        for (let row = 0; row < page.length; row++) page.value(row);
      } catch (error) {
        return assert.ok(error instanceof DecodeError, error);
      }
      assert.ok(page.keyCount <= bytes.length && page.length <= bytes.length);
    }),
    { seed: 5, numRuns: Number(Deno.args[0] ?? 500) },
  );
});
