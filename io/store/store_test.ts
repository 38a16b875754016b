import fc from "fast-check";
import assert from "node:assert/strict";
import { compare, registerClass, toData } from "../../data/values/mod.ts";
import { bigIntegers } from "../../lattice/mod.ts";
import { damaged } from "../codec/_fuzz.ts";
import { Disk } from "../journal/_disk.ts";
import { inFolder } from "../journal/_testing.ts";
import { frameAt } from "../journal/frames.ts";
import { Journal } from "../journal/journal.ts";
import { batchOf, stateOf, weightedOf } from "./_testing.ts";
import { STORE, Store } from "./store.ts";

async function reopened(path, options) {
  using store = await Store.open(path, options);
  return stateOf(store);
}

/** Runs `test` with syncs that take no time. */
const quickly = (test) =>
  inFolder(async (path, folder) => {
    using _disk = new Disk(`${folder}/unused/file`);
    await test(path);
  });

const range = (from, count) => Array.from({ length: count }, (_, i) => from + i);
const create = (table, key = null) => ({ kind: "create", table, key });
const insert = (table, rows) => ({ kind: "insert", table, rows: batchOf(rows) });
const remove = (table, keys) => ({ kind: "delete", table, keys: batchOf(keys) });
const update = (table, rows) => ({ kind: "update", table, rows: weightedOf(rows) });

/** Adds up the weights of equal rows. None may come whose total is zero. */
function totals(rows) {
  const sums = [];
  for (const row of rows) {
    if (compare(sums.at(-1)?.slice(0, -1), row.slice(0, -1)) !== 0) sums.push([...row]);
    else sums.at(-1)[row.length - 1] += row.at(-1);
  }
  return sums;
}

Deno.test("after any history and any compactions, a store holds what maps would", () => {
  const span = fc.tuple(fc.nat(3), fc.constantFrom(1, 2, 3, 5, 5, 700, 4500));
  const action = fc.constantFrom("set", "set", "delete", "add", "add", "take", "clear", "reopen");
  const history = fc.array(fc.array(fc.tuple(action, span), { maxLength: 3 }), {
    size: "+1",
    maxLength: 8,
  });
  return fc.assert(
    fc.asyncProperty(
      history,
      fc.constantFrom(100, 30_000, 1e9),
      (commits, slack) =>
        quickly(async (path) => {
          const keyed = new Map(), bag = new Map();
          let store = await Store.open(path, { slack });
          const reopen = async () => {
            store.dispose();
            const state = stateOf(store = await Store.open(path, { slack }));
            assert.deepEqual(
              state.keyed,
              [...keyed].map(([id, n]) => [n, id, `${id % 2}`, 1]).sort(compare),
            );
            const rows = [...bag].filter(([, n]) => n !== 0).map(([id, n]) => [id, { id }, n]);
            assert.deepEqual(totals(state.bag), rows.sort(compare));
          };
          store.commit([create("keyed", [2, 1]), create("bag")]);
          for (const [n, actions] of commits.entries()) {
            const changes = [];
            for (const [action, [from, count]] of actions) {
              const ids = range(from, count);
              if (action === "reopen" && changes.length === 0) await reopen();
              if (action === "set" || action === "delete") {
                changes.push(
                  remove(
                    "keyed",
                    ids.filter((id) => keyed.delete(id)).map((id) => [`${id % 2}`, id]),
                  ),
                );
              }
              if (action === "set") {
                for (const id of ids) keyed.set(id, n);
                changes.push(insert("keyed", ids.map((id) => [n, id, `${id % 2}`])));
              } else if (action === "add" || action === "take") {
                const weight = action === "add" ? 1 : -1;
                for (const id of ids) bag.set(id, (bag.get(id) ?? 0) + weight);
                changes.push(update("bag", ids.map((id) => [id, { id }, weight])));
              } else if (action === "clear") {
                (from % 2 ? keyed : bag).clear();
                changes.push({ kind: "clear", table: from % 2 ? "keyed" : "bag" });
              }
            }
            store.commit(changes);
          }
          await reopen();
          store.dispose();
        }),
    ),
    { seed: 1, numRuns: 40 },
  );
});

Deno.test("its size follows live data through overwrites, repeats, deletes and restarts", () =>
  quickly(async (path) => {
    const options = { slack: 2000 }, size = () => Deno.statSync(path).size;
    for (let run = 0; run < 30; run++) {
      using store = await Store.open(path, options);
      if (run === 0) store.commit([create("keyed", [0]), create("bag")]);
      for (let i = 0; i < 10; i++) {
        store.commit([remove("keyed", [[i]]), insert("keyed", [[i, run]])]);
        store.commit([update("bag", range(0, 50).map((n) => [`word ${n % 2}`, 1]))]);
        assert(store.size < 2000);
      }
    }
    const { keyed, bag } = await reopened(path);
    assert.deepEqual(keyed, range(0, 10).map((i) => [i, 29, 1]));
    assert.deepEqual(totals(bag), [["word 0", 7500], ["word 1", 7500]]);

    using store = await Store.open(path, options);
    const ids = range(10, 100), large = ids.map((id) => [id, `${id}`.repeat(1000)]);
    const undoings = [remove("keyed", ids.map((id) => [id])), { kind: "clear", table: "keyed" }, {
      kind: "drop",
      table: "keyed",
    }];
    for (const undo of undoings) {
      store.commit([insert("keyed", large)]);
      assert(size() > 200_000);
      store.commit([undo]);
      assert(size() < 2000);
    }
  }));

Deno.test("a bulk load is not compacted, and a large row among small ones does not pile up", () =>
  quickly(async (path) => {
    using store = await Store.open(path, { slack: 20_000 });
    store.commit([create("keyed", [0])]);
    const { ino } = Deno.statSync(path);
    for (let i = 0; i < 20; i++) {
      store.commit([insert("keyed", range(1000 * i, 1000).map((id) => [id, id]))]);
      assert.equal(Deno.statSync(path).ino, ino);
    }
    const blob = "x".repeat(1_100_000), live = store.size + blob.length;
    for (let i = 0; i < 6; i++) {
      store.commit([remove("keyed", [[0]]), insert("keyed", [[0, blob]])]);
      assert(store.size < 2.1 * live);
    }
  }));

Deno.test("compaction keeps the tables and notes that its owner does not know", () =>
  quickly(async (path) => {
    const algebras = [bigIntegers];
    {
      using store = await Store.open(path, { algebras });
      store.commit([{ ...create("big"), weights: bigIntegers.name }, create("old", [0])]);
      store.commit([update("big", [["a", 2n], ["b", 1n]]), insert("old", [[1], [2]])]);
      store.commit([update("big", [["b", -1n]]), remove("old", [[1]])]);
      store.commit([{ kind: "note", name: "place", value: 7n }]);
    }
    {
      using store = await Store.open(path, { slack: 1 });
      const { ino } = Deno.statSync(path);
      store.commit([create("new")]);
      assert.notEqual(Deno.statSync(path).ino, ino);
    }
    const expected = { place: 7n, big: [["a", 2n]], old: [[2, 1]], new: [] };
    assert.deepEqual(await reopened(path, { algebras }), expected);
  }));

Deno.test("a commit that is refused stores nothing, and fails those queued behind it", () =>
  quickly(async (path) => {
    const store = await Store.open(path), good = insert("keyed", [[1]]);
    store.commit([create("keyed", [0])]);
    const refused = [
      [insert("other", [[1]]), /^Error: Cannot commit to store .*there is no table "other"/],
      [update("keyed", [[1, 1]]), /has a key, and takes no update/],
      [insert("keyed", [[() => 1]]), /cannot encode a value/],
    ];
    for (const [change, message] of refused) {
      assert.throws(() => store.commit([good, change]), message);
      const [bad, next] = [store.commitAsync([good, change]), store.commitAsync([good])];
      await assert.rejects(bad, message);
      await assert.rejects(next, /an operation before this one failed/);
    }
    const pending = store.commitAsync([insert("keyed", [[2]])]);
    assert.throws(() => store.commit([good]), /an asynchronous commit is still being written/);
    await assert.rejects(Store.open(path), /is writing to it/);
    store.dispose();
    await pending;
    assert.throws(() => store.commit([good]), /its file has been released/);
    assert.deepEqual(await reopened(path), { keyed: [[2, 1]] });
  }));

Deno.test("a commit fails if the file has been moved, replaced by a copy, or written by another", () =>
  quickly(async (path) => {
    const other = `${path}.other`, moved = /it has been moved, removed or replaced/;
    const meddlings = [
      [() => Deno.renameSync(path, other), moved, other],
      [() => [Deno.copyFileSync(path, other), Deno.renameSync(other, path)], moved, path],
      [() => Deno.writeFileSync(path, Deno.readFileSync(GOLDEN)), /another program has changed it/],
    ];
    for (const [meddle, message, survivor] of meddlings) {
      using store = await Store.open(path);
      store.commit([create("keyed", [0]), insert("keyed", [[1]])]);
      meddle();
      assert.throws(() => store.commit([insert("keyed", [[2]])]), message);
      assert.throws(() => store.commit([insert("keyed", [[2]])]), /its file has been released/);
      assert.deepEqual(await reopened(survivor ?? path), survivor ? { keyed: [[1, 1]] } : SAMPLE);
    }
  }));

Deno.test("an instance that can no longer be made is an error only while its row is present", () =>
  quickly(async (path) => {
    let least = -Infinity;
    class Money {
      constructor(readonly cents) {
        if (cents < least) throw new RangeError("Too little");
      }
      [toData]() {
        return this.cents;
      }
    }
    registerClass("Money", Money, (cents) => new Money(cents));
    const [good, bad, nested] = [new Money(1), new Money(-1), new Money({ owed: [new Money(-2)] })];
    {
      using store = await Store.open(path);
      store.commit([create("keyed", [0]), insert("keyed", [[1, good], [2, nested], [bad, 3]])]);
      store.commit([create("bag"), update("bag", [[good, 1], [bad, 1], [nested, 1]])]);
      store.commit([remove("keyed", [[bad]]), update("bag", [[bad, -1]])]);
    }
    least = 0;
    {
      using store = await Store.open(path);
      for (const name of ["keyed", "bag"]) {
        assert.throws(() => [...store.restore(name)], /the class "Money" refused -2/);
      }
      store.commit([remove("keyed", [[2]]), update("bag", [[nested, -1]])]);
    }
    const present = { keyed: [[1, good, 1]], bag: [[good, 1]] };
    {
      using store = await Store.open(path, { slack: 1 });
      const { size } = store;
      assert.deepEqual(stateOf(store), present);
      store.commit([remove("keyed", [[2]])]);
      assert(store.size < size / 2);
    }
    assert.deepEqual(await reopened(path), present);
  }));

Deno.test("damage that a compaction finds stops further commits", () =>
  quickly(async (path) => {
    using store = await Store.open(path, { slack: 1000 });
    store.commit([create("bag")]);
    const bytes = Deno.readFileSync(path);
    Deno.writeFileSync(path, bytes.with(22, bytes[22] ^ 1));
    store.commit([update("bag", [["x".repeat(1000), 1]])]);
    assert.throws(() => store.commit([update("bag", [["y", 1]])]), /released.*fails its checksum/);
  }));

const GOLDEN = new URL("./store_v1.golden", import.meta.url);

/** A compacted state of two frames, and then a commit with each kind of change. */
async function writeSample(path) {
  {
    using store = await Store.open(path, { slack: 60 });
    const rows = range(1, 4).map((id) => [id, { title: `é${id}` }]);
    store.commit([create("keyed", [0]), insert("keyed", rows), create("bag"), create("gone")]);
  }
  {
    using store = await Store.open(path);
    store.commit([
      { kind: "drop", table: "gone" },
      { kind: "clear", table: "bag" },
      update("bag", [["a", 2], ["b", 1]]),
      remove("keyed", [[2], [3], [4]]),
      { kind: "note", name: "place", value: 7n },
    ]);
  }
  await reopened(path);
  return Deno.readFileSync(path);
}

const SAMPLE = { place: 7n, keyed: [[1, { title: "é1" }, 1]], bag: [["a", 2], ["b", 1]] };

Deno.test("version 1 of the format is read and written", () =>
  quickly(async (path) => {
    assert.deepEqual(await writeSample(path), Deno.readFileSync(GOLDEN));
    assert.deepEqual(await reopened(path), SAMPLE);
  }));

Deno.test("damage to any acknowledged byte is an error, even in the last commit, and changes nothing", () =>
  quickly(async (path) => {
    const bytes = Deno.readFileSync(GOLDEN), seal = bytes.length - 12;
    const refuses = async (file, error) => {
      Deno.writeFileSync(path, file);
      await assert.rejects(Store.open(path), error);
      assert.deepEqual(Deno.readFileSync(path), file);
    };
    for (let at = 0; at < seal; at++) {
      await refuses(bytes.with(at, bytes[at] ^ 1 << at % 8), { name: "DecodeError" });
      if (at % 4 === 0 && bytes[at] > 0) {
        await refuses(bytes.slice().fill(0, at, seal), { name: "DecodeError" });
      }
    }
    await refuses(bytes.subarray(0, 8 + 12 + bytes[8] + 5), /cut short inside its compacted state/);
    await refuses(bytes.with(7, 2), /reads version 1, and found version 2/);
    await refuses(new TextEncoder().encode("notes\n"), /Cannot read store .*another format/);
    Deno.removeSync(path);
    await (await Journal.create(path)).pause();
    await refuses(Deno.readFileSync(path), /another format/);
  }));

Deno.test("nonsense under a valid checksum is a clear error", () =>
  quickly(async (path) => {
    const bytes = Deno.readFileSync(GOLDEN);
    const sample = fc.constant(bytes.slice(20, 20 + bytes[8]).with(0, 1));
    let refused = 0;
    for (const content of fc.sample(damaged(sample), { seed: 1, numRuns: 150 })) {
      const [frame] = frameAt({ offset: 0, checksum: 0 }, (out) => out.raw(content));
      Deno.writeFileSync(path, Uint8Array.of(...STORE.signature, ...frame));
      await reopened(path).catch((error) => {
        assert.match(error.message, /^Cannot read store/);
        refused++;
      });
    }
    assert(refused > 50);
  }));
