import fc from "fast-check";
import assert from "node:assert/strict";
import { bigIntegers, compare, natural, product } from "../../lattice/mod.ts";
import { Input, KeyedInput, Worker } from "../../mod.ts";
import { assertEmpty } from "../../operators/mod.ts";
import { damaged } from "../codec/_fuzz.ts";
import { capture, DecodeError, Journal, readJournal, replay } from "../mod.ts";
import { contentsOf, inFolder } from "./_testing.ts";
import { JOURNAL } from "./entry.ts";
import { frameAt } from "./frames.ts";

const history = [
  [["a", 0, 1], [{ id: 1n }, 0, 2]],
  [],
  [["a", 2, -1], [[1, "é"], 2, 1]],
];

/** Writes `history` and a pause mark. Returns the file's size before each append, and after all. */
async function writeSample(path) {
  const journal = await Journal.create(path), sizes = [journal.size];
  for (const [time, updates] of history.entries()) {
    await journal.append(updates, [time + 1]);
    sizes.push(journal.size);
  }
  await journal.pause();
  return sizes;
}

const upTo = (time, ending) => ({
  updates: history.slice(0, time).flat().sort(compare),
  frontier: [time],
  ending,
});

Deno.test("version 1 of the format is read and written", () =>
  inFolder(async (path) => {
    const golden = Deno.readFileSync(new URL("./journal_v1.golden", import.meta.url));
    await writeSample(path);
    assert.deepEqual(Deno.readFileSync(path), golden);
    assert.deepEqual(await contentsOf(path), upTo(3, "paused"));
  }));

Deno.test("a file cut at any byte replays its whole appends, is incomplete, and resumes", () =>
  inFolder(async (path) => {
    const sizes = await writeSample(path), bytes = Deno.readFileSync(path);
    for (let cut = 0; cut < bytes.length; cut++) {
      Deno.writeFileSync(path, bytes.subarray(0, cut));
      const whole = Math.max(0, sizes.findLastIndex((size) => size <= cut));
      assert.deepEqual(await contentsOf(path), upTo(whole, "cut"));
      const journal = await Journal.open(path);
      assert.deepEqual(journal.frontier, [whole]);
      for (let time = whole; time < 3; time++) await journal.append(history[time], [time + 1]);
      await journal.pause();
      assert.deepEqual(Deno.readFileSync(path), bytes);
    }
  }));

Deno.test("a flipped bit anywhere is an error with an offset, and the file is left alone", () =>
  inFolder(async (path) => {
    const sizes = await writeSample(path), bytes = Deno.readFileSync(path);
    for (let at = 0; at < bytes.length; at++) {
      const flipped = bytes.with(at, bytes[at] ^ (1 << at % 8));
      Deno.writeFileSync(path, flipped);
      const offset = sizes.findLast((size) => size <= at) ?? at;
      const error = { name: "DecodeError", offset, message: new RegExp(`at byte ${offset}$`) };
      await assert.rejects(contentsOf(path), error);
      await assert.rejects(Journal.open(path), error);
      assert.deepEqual(Deno.readFileSync(path), flipped);
    }
  }));

Deno.test("a lost or repeated frame, another version and another format are errors", () =>
  inFolder(async (path) => {
    const [, first, second] = await writeSample(path), bytes = [...Deno.readFileSync(path)];
    const cases = [
      [bytes.toSpliced(first, second - first), /fails its checksum/],
      [bytes.toSpliced(first, 0, ...bytes.slice(first, second)), /fails its checksum/],
      [bytes.with(7, 2), /reads version 1, and found version 2/],
      [[97, 10], /another format/],
    ];
    for (const [changed, message] of cases) {
      Deno.writeFileSync(path, Uint8Array.from(changed));
      await assert.rejects(contentsOf(path), message);
    }
  }));

Deno.test("nonsense under a valid checksum is a clear error", () =>
  inFolder(async (path) => {
    const [start, end] = await writeSample(path);
    const sample = fc.constant(Deno.readFileSync(path).slice(start + 12, end));
    let refused = 0;
    for (const content of fc.sample(damaged(sample), { seed: 1, numRuns: 300 })) {
      const [frame] = frameAt({ offset: 0, checksum: 0 }, (out) => out.raw(content));
      Deno.writeFileSync(path, Uint8Array.of(...JOURNAL.signature, ...frame));
      await contentsOf(path).catch((error) => {
        assert.match(error.message, /^Cannot (read journal|use|replay)/);
        refused += error instanceof DecodeError;
      });
    }
    assert(refused > 100);
  }));

Deno.test("creation is exclusive, and there is one writer under any name", () =>
  inFolder(async (path, folder) => {
    await assert.rejects(Journal.open(path), /Cannot open journal .*no such file/i);
    const journal = await Journal.create(path);
    Deno.symlinkSync(path, `${folder}/link`);
    await assert.rejects(Journal.create(path), /Cannot create journal .*exists/);
    await assert.rejects(Journal.open(`${folder}/link`), /process \d+ is writing to it/);
    await journal.dispose();
    await journal.dispose();
    await assert.rejects(journal.append([], [1]), /its file has been released/);

    const rivals = await Promise.allSettled([1, 2, 3].map(() => Journal.open(path)));
    const winners = rivals.filter((rival) => rival.value);
    assert.equal(winners.length, 1);
    await winners[0].value.dispose();
    assert.deepEqual([...Deno.readDirSync(folder)].map(({ name }) => name).sort(), [
      "journal",
      "link",
    ]);
  }));

Deno.test("only close completes a journal", () =>
  inFolder(async (path) => {
    await assert.rejects(async () => {
      await using journal = await Journal.create(path);
      await journal.append(history[0], [1]);
      throw new Error("unwinding");
    }, /unwinding/);
    assert.deepEqual(await contentsOf(path), upTo(1, "cut"));
    await (await Journal.open(path)).close();
    assert.deepEqual(await contentsOf(path), { ...upTo(1, "closed"), frontier: [] });
    await using closed = await Journal.open(path);
    await assert.rejects(closed.append([], [5]), /closed for good/);
  }));

Deno.test("an append is checked, copied and consolidated, and a failure leaves no gap", () =>
  inFolder(async (path) => {
    await using journal = await Journal.create(path);
    const row = { n: 1 };
    const pending = journal.append([[row, 1, 1], [row, 1, 2], ["gone", 0, 1], ["gone", 0, -1]], [
      2,
    ]);
    row.n = 2;
    await pending;
    const refused = [
      [[["a", 1, 1]], [3], /time 1 is not from \[2\] up to \[3\]/],
      [[["a", 3, 1]], [3], /time 3 is not from/],
      [[], [1], /already at \[2\], and cannot go back to \[1\]/],
      [[], 3, /expected an array of times/],
      [[["a", 2, 0.5]], [3], /a safe integer/],
      [[[() => 1, 2, 1]], [3], /the function at value/],
    ];
    for (const [updates, upper, message] of refused) {
      const [bad, next] = [journal.append(updates, upper), journal.append([], [9])];
      await assert.rejects(bad, message);
      await assert.rejects(next, /an operation before this one failed/);
    }
    assert.deepEqual(await contentsOf(path), {
      updates: [[{ n: 1 }, 1, 3]],
      frontier: [2],
      ending: "cut",
    });
  }));

Deno.test("after compaction the size follows live data, and appends go on", () =>
  inFolder(async (path) => {
    await using journal = await Journal.create(path);
    Deno.chmodSync(path, 0o600);
    const rows = (time, weight) => Array.from({ length: 40_000 }, (_, i) => [i, time, weight]);
    await journal.append(rows(0, 1), [1]);
    await journal.append(rows(1, -1).slice(1), [2]);
    await journal.append([["late", 3, 1]], [7]);
    assert.deepEqual((await journal.contents()).sort(compare), [[0, 1], ["late", 1]]);
    await journal.compact();
    assert(Deno.statSync(path).size < 60);
    assert.equal(Deno.statSync(path).mode & 0o777, 0o600);
    await assert.rejects(Journal.open(path), /is writing to it/);
    await journal.append([["after", 7, 1]], [8]);
    assert.deepEqual((await contentsOf(path)).updates, [[0, 3, 1], ["after", 7, 1], [
      "late",
      3,
      1,
    ]]);
  }));

Deno.test("compaction of partially ordered times keeps the collection beyond the frontier", () => {
  const domains = { lattice: product(natural, natural), weights: bigIntegers };
  const { lattice } = domains, time = fc.tuple(fc.nat(3), fc.nat(3));
  const updates = fc.array(fc.tuple(fc.nat(1), time, fc.constantFrom(1n, -1n)), { size: "medium" });
  const beyond = (frontier, t) => frontier.some((f) => lattice.lessEqual(f, t));
  const totals = (rows, at) =>
    [0, 1].map((key) =>
      rows.reduce((sum, [x, t, w]) => x === key && lattice.lessEqual(t, at) ? sum + w : sum, 0n)
    );
  const grid = Array.from({ length: 25 }, (_, i) => [i % 5, Math.floor(i / 5)]);
  return fc.assert(
    fc.asyncProperty(
      updates,
      fc.array(time, { minLength: 1, maxLength: 3 }),
      (all, upper) =>
        inFolder(async (path) => {
          const rows = all.filter(([, t]) => !beyond(upper, t));
          await using journal = await Journal.create(path, domains);
          await journal.append(rows, upper);
          await journal.compact();
          const after = await contentsOf(path, domains);
          assert.deepEqual(after.frontier, journal.frontier);
          for (const at of grid.filter((t) => beyond(upper, t))) {
            assert.deepEqual(totals(after.updates, at), totals(rows, at));
          }
        }),
    ),
    { seed: 1, numRuns: 30 },
  );
});

Deno.test("a follower sees each append once, through a crash, a pause and a compaction", () =>
  inFolder(async (path) => {
    const [, first] = await writeSample(path);
    Deno.truncateSync(path, first + 5);
    const messages = readJournal(path, { follow: true, pollInterval: 1 }),
      reader = messages.getReader();
    const nextAppend = async () => {
      const rows = [];
      for (let m; (m = (await reader.read()).value).kind === "updates";) rows.push(...m.updates);
      return rows.sort(compare);
    };
    assert.deepEqual(await nextAppend(), history[0]);
    const waiting = nextAppend();
    let journal = await Journal.open(path);
    await journal.append([["b", 1, 1]], [2]);
    assert.deepEqual(await waiting, [["b", 1, 1]]);
    await journal.pause();
    journal = await Journal.open(path);
    await journal.append([["c", 2, 1]], [3]);
    await journal.compact();
    await journal.append([["d", 3, 1]], [4]);
    await journal.close();
    for (const rows of [[["c", 2, 1]], [["d", 3, 1]], []]) {
      assert.deepEqual(await nextAppend(), rows);
    }
    assert((await reader.read()).done);
    assert.equal(messages.ending, "closed");
  }));

Deno.test("a follower fails if compaction passes it by, and can be cancelled while it waits", () =>
  inFolder(async (path) => {
    await using journal = await Journal.create(path);
    await journal.append([], [1]);
    const follow = () => readJournal(path, { follow: true, pollInterval: 60_000 }).getReader();
    const idle = follow();
    await idle.read();
    const waiting = idle.read();
    await new Promise((resolve) => setTimeout(resolve, 10));
    await idle.cancel();
    assert((await waiting).done);

    const slow = readJournal(path, { follow: true, pollInterval: 1 }).getReader();
    await slow.read();
    await journal.compact();
    await journal.append([["missed", 1, 1]], [2]);
    await journal.compact();
    await assert.rejects(slow.read(), /compacted or replaced beyond \[1\]/);
  }));

/** A program that restores its words from a journal, adds one, and stops cleanly. */
async function restart(journal, word, from) {
  using worker = new Worker();
  const { words, past, messages, view } = worker.dataflow((scope) => {
    const words = new Input(scope), past = replay(scope, [readJournal(journal.path)]);
    const view = past.collection.concat(words.collection).view();
    return { words, past, view, messages: capture(words.collection, { from }) };
  });
  await past.drain();
  past.close();
  words.advanceTo(from?.[0] ?? 0);
  words.insert(word);
  worker.commit();
  messages.stop();
  await messages.pipeTo(journal.writable);
  return [...view.entries()].sort(compare);
}

Deno.test("a capture pipes into a journal, and a restarted program carries on", () =>
  inFolder(async (path) => {
    await restart(await Journal.create(path), "a");
    const second = await Journal.open(path);
    assert.deepEqual(await restart(second, "b", second.frontier), [["a", 1], ["b", 1]]);
    const both = { updates: [["a", 0, 1], ["b", 1, 1]], frontier: [2], ending: "paused" };
    assert.deepEqual(await contentsOf(path), both);
    await assert.rejects(restart(await Journal.open(path), "c"), /time 0 is already recorded/);
    await assert.rejects(
      restart(await Journal.open(path), "c", [5]),
      /messages are missing from \[2\]/,
    );
    assert.deepEqual(await contentsOf(path), both);
  }));

Deno.test("updates before the start of a capture are an error, unless it is to skip them", () =>
  inFolder(async (path) => {
    await restart(await Journal.create(path), "a");
    const forgetful = async (options) => {
      using worker = new Worker();
      await using journal = await Journal.open(path);
      const { words, messages } = worker.dataflow((scope) => {
        const words = new Input(scope);
        return {
          words,
          messages: capture(words.collection, { from: journal.frontier, ...options }),
        };
      });
      for (const word of ["b", "c"]) {
        words.insert(word);
        worker.commit();
      }
      messages.stop();
      await messages.pipeTo(journal.writable);
      return (await contentsOf(path)).updates;
    };
    await assert.rejects(forgetful({}), /Cannot capture time 0: the capture starts at \[1\]/i);
    assert.deepEqual(await forgetful({ skipEarlier: true }), [["a", 0, 1], ["c", 1, 1]]);
  }));

Deno.test("a table carries on a journal only with its rows restored, and then knows its keys", () =>
  inFolder(async (path) => {
    const run = async (journal, skipEarlier, write) => {
      using worker = new Worker();
      const { table, messages } = worker.dataflow((scope) => {
        const table = new KeyedInput(scope), rows = table.collection.map((pair) => pair);
        return { table, messages: capture(rows, { from: journal.frontier, skipEarlier }) };
      });
      for (const [[key, row]] of await journal.contents()) table.set(key, row);
      table.advanceTo(journal.frontier[0]);
      worker.transaction(() => write(table));
      messages.stop();
      await messages.pipeTo(journal.writable);
    };
    await run(await Journal.create(path), false, (table) => [1, 2].map((i) => table.set(i, "old")));
    const journal = await Journal.open(path);
    await assert.rejects(run(journal, false), /does not know the keys .*use persist/);
    await run(journal, true, (table) => [table.set(1, "new"), table.delete(2)]);
    await using last = await Journal.open(path);
    assert.deepEqual(await last.contents(), [[[1, "new"], 1]]);
  }));

Deno.test("a replay gets past a row that a query fails on, if the history also removes it", () =>
  inFolder(async (path) => {
    await using journal = await Journal.create(path);
    const restarted = async () => {
      using worker = new Worker();
      const { past, view } = worker.dataflow((scope) => {
        const past = replay(scope, [readJournal(path)]);
        const sums = past.collection.reduce((_key, rows) => rows.map(([n]) => [BigInt(n), 1]));
        return { past, view: sums.view() };
      });
      await past.drain();
      return view.snapshot();
    };
    await journal.append([[["k", 1], 0, 1], [["k", 0.5], 0, 1]], [1]);
    for (let time = 1; time < 40; time++) await journal.append([], [time + 1]);
    await assert.rejects(restarted(), /0.5/);
    await journal.append([[["k", 0.5], 40, -1]], [41]);
    assert.deepEqual(await restarted(), [["k", 1n]]);
  }));

Deno.test("the journal of a failed dataflow is cut, not closed", () =>
  inFolder(async (path) => {
    using worker = new Worker();
    const { numbers, messages } = worker.dataflow((scope) => {
      const numbers = new Input(scope);
      assertEmpty(numbers.collection.filter((n) => n % 1));
      return { numbers, messages: capture(numbers.collection) };
    });
    numbers.insert(1);
    worker.commit();
    numbers.insert(0.5);
    assert.throws(() => worker.commit());
    await assert.rejects(
      messages.pipeTo((await Journal.create(path)).writable),
      /Cannot finish a capture/,
    );
    assert.deepEqual(await contentsOf(path), {
      updates: [[1, 0, 1]],
      frontier: [1],
      ending: "cut",
    });
    await (await Journal.open(path)).dispose();
  }));
