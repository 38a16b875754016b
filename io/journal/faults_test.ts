import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { Disk } from "./_disk.ts";
import { injectFaults } from "./_faults.ts";
import { contentsOf, inFolder } from "./_testing.ts";
import { Journal } from "./journal.ts";

const text = (time) => `${time}`.repeat(700);

Deno.test("a fault at any file operation of an append or a compaction loses nothing", async () => {
  const { calls, files } = await injectFaults({
    states: [0, 1, 2, 3].map((
      count,
    ) => [[count], Array.from({ length: count }, (_, i) => text(i))]),
    async open(path) {
      const journal = await (existsSync(path) ? Journal.open(path) : Journal.create(path));
      const { updates, frontier } = await contentsOf(path).catch(async (error) => {
        await journal.dispose();
        throw error;
      });
      return {
        state: [frontier, updates.map(([record]) => record)],
        commit: (time) => journal.append([[text(time), time, 1]], [time + 1]),
        after: (time) => time === 1 && journal.compact(),
        dispose: () => journal.dispose(),
      };
    },
  });
  assert(calls.includes("rename") && files > calls.length);
});

Deno.test("an append whose sync failed is written again before it is trusted", () =>
  inFolder(async (path, folder) => {
    using disk = new Disk(path);
    const journal = await Journal.create(path);
    await journal.append([["a", 0, 1]], [1]);
    disk.onCall = (name) => name === "fdatasync" ? "error" : undefined;
    const [failed, queued] = [journal.append([["b", 1, 1]], [2]), journal.append([], [3])];
    await assert.rejects(failed, /Cannot append to journal .*EIO/);
    await assert.rejects(queued, /its file has been released, after this failure: EIO/);
    assert.deepEqual(journal.frontier, [1]);

    disk.onCall = () => undefined;
    await using again = await Journal.open(path);
    assert.deepEqual(again.frontier, [2]);
    for (const file of disk.afterPowerLoss()) {
      Deno.writeFileSync(`${folder}/copy`, file);
      assert.deepEqual((await contentsOf(`${folder}/copy`)).updates, [["a", 0, 1], ["b", 1, 1]]);
    }
  }));

Deno.test("zeros in the last append drop it, and zeros or a flipped bit in any other are damage", () =>
  inFolder(async (path) => {
    const journal = await Journal.create(path), ends = [journal.size];
    for (const time of [0, 1]) {
      await journal.append([[`${time}`.repeat(30), time, 1]], [time + 1]);
      ends.push(journal.size);
    }
    await journal.dispose();
    const bytes = Deno.readFileSync(path), size = ends[1] - ends[0];
    const damaged = async (file, offset) => {
      Deno.writeFileSync(path, file);
      await assert.rejects(Journal.open(path), { name: "DecodeError", offset });
      assert.deepEqual(Deno.readFileSync(path), file);
    };
    for (const [from, to] of [[0, size], [0, 12], [12, size], [20, 30], [size - 10, size]]) {
      Deno.writeFileSync(path, bytes.slice().fill(0, ends[1] + from, ends[1] + to));
      assert.deepEqual((await contentsOf(path)).frontier, [1]);
      await (await Journal.open(path)).dispose();
      assert.deepEqual(Deno.readFileSync(path), bytes.subarray(0, ends[1]));
      await damaged(bytes.slice().fill(0, ends[0] + from, ends[0] + to), ends[0]);
    }
    for (let at = ends[1]; at < ends[2]; at++) {
      await damaged(bytes.with(at, bytes[at] ^ 4), ends[1]);
    }
  }));
