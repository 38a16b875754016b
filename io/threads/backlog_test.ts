import assert from "node:assert/strict";
import fc from "fast-check";
import { Backlog } from "./backlog.ts";
import { Bell, Ring, ringMemory } from "./ring.ts";
import { ByteWriter } from "../codec/writer.ts";

Deno.test("bytes keep their order through the ring, memory and the file", () => {
  const directory = Deno.makeTempDirSync();
  const steps = fc.array(fc.tuple(fc.boolean(), fc.integer({ min: 1, max: 150 })), {
    size: "medium",
  });
  let spilled = 0;
  fc.assert(
    fc.property(steps, fc.option(fc.nat(200)), (steps, after) => {
      const memory = ringMemory(64, new Bell(), new Bell()), reader = new Ring(memory);
      // The counters start just short of where they wrap round.
      new Int32Array(memory.bytes, 0, 17).fill(2 ** 31 - 100);
      using backlog = new Backlog(
        new Ring(memory),
        after === null ? undefined : { directory, after },
      );
      const read = new ByteWriter();
      const take = (
        most: number,
      ) => (reader.read(read, Math.min(most, reader.size)), backlog.pump());
      let sent = 0;
      for (const [writes, count] of steps) {
        if (writes) backlog.push(Uint8Array.from({ length: count }, () => sent++ % 251));
        else take(count);
        assert.equal(read.length + reader.size + backlog.size, sent);
        if (backlog.size > backlog.inMemory) spilled++;
      }
      while (reader.size > 0) take(64);
      assert.deepEqual(read.take(), Uint8Array.from({ length: sent }, (_, i) => i % 251));
    }),
    { seed: 1, numRuns: 60 },
  );
  assert(spilled > 100);
  // This fails unless it is empty.
  Deno.removeSync(directory);
});

Deno.test("a write rings the reader, and a read rings only a writer that lacked room", () => {
  const writer = new Bell(), reader = new Bell(), ring = new Ring(ringMemory(8, writer, reader));
  ring.write(new Uint8Array(8));
  ring.read(new ByteWriter(), 4);
  assert.deepEqual([writer.count, reader.count], [0, 1]);
  assert.equal(ring.write(new Uint8Array(5)), 4);
  ring.read(new ByteWriter(), 1);
  assert.deepEqual([writer.count, reader.count], [1, 2]);
});
