import fc from "fast-check";
import assert from "node:assert/strict";
import { compare } from "../../data/values/mod.ts";
import { bigIntegers, u64 } from "../../lattice/mod.ts";
import { Input, KeyedInput, Worker } from "../../mod.ts";
import { Group } from "../../timely/mod.ts";
import { Disk } from "../journal/_disk.ts";
import { injectFaults } from "../journal/_faults.ts";
import { inFolder } from "../journal/_testing.ts";
import { persist } from "../mod.ts";
import { Store } from "./store.ts";

/** Runs `test` with a path, and the disk that it is on. */
const onDisk = (test) =>
  inFolder(async (path, folder) => {
    using disk = new Disk(path);
    await test(path, disk, folder);
  });

/** A table and an input, in dataflows of their own. `state` reads their views. */
function build() {
  const worker = new Worker(), seen = [];
  const [[tasks, taskView], [notes, noteView]] = [KeyedInput, Input].map((Kind) =>
    worker.dataflow((scope) => {
      const input = new Kind(scope);
      input.collection.stream.listen((_time, updates) => {
        for (const [record] of updates) seen.push(record);
      });
      return [input, input.collection.view()];
    })
  );
  const state = () => [taskView.snapshot(), noteView.snapshot()];
  return { worker, tasks, notes, taskView, seen, state, [Symbol.dispose]: () => worker.dispose() };
}

async function start(path, names = ["tasks", "notes"]) {
  const app = build(), inputs = Object.fromEntries(names.map((name) => [name, app[name]]));
  return { ...app, kept: await persist(app.worker, path, inputs) };
}

async function stored(path) {
  using app = await start(path);
  return app.state();
}

Deno.test("through any writes and restarts, inputs hold what maps would", () => {
  const actions = ["set", "set", "patch", "delete", "clear", "insert", "insert", "remove"]
    .concat("commit", "commit", "commitAsync", "step", "abort", "restart");
  const step = fc.tuple(
    fc.constantFrom(...actions),
    fc.nat(3),
    fc.constantFrom(1, 1, 1, 2, 5, 5000),
  );
  const records = [(i) => i, (i) => [i, "pair"], (i) => i % 2 ? [i, { i }] : { i }];
  return fc.assert(
    fc.asyncProperty(
      fc.array(step, { minLength: 12, maxLength: 20 }),
      fc.constantFrom(...records),
      (steps, record) =>
        onDisk(async (path) => {
          let app = await start(path),
            tasks = new Map(),
            notes = new Map(),
            committed = structuredClone([tasks, notes]);
          const expected = () => [
            [...committed[0]].sort(compare),
            [...committed[1]].flatMap(([i, n]) => Array(n).fill(record(i))).sort(compare),
          ];
          for (const [n, [action, from, count]] of [...steps, ["commit"], ["restart"]].entries()) {
            for (let i = from; i < from + count; i++) {
              if (action === "set") app.tasks.set(i, tasks.set(i, { n, i }).get(i));
              if (action === "delete") assert.equal(app.tasks.delete(i), tasks.delete(i));
              if (action === "patch" && app.tasks.patch(i, { n })) tasks.set(i, { n, i });
              const weight = action === "insert" ? 1 : action === "remove" && notes.get(i) ? -1 : 0;
              if (weight === 0) continue;
              app.notes.update(record(i), weight);
              notes.set(i, (notes.get(i) ?? 0) + weight);
            }
            if (action === "clear") [app.tasks, tasks].forEach((table) => table.clear());
            if (action === "abort") {
              assert.throws(() =>
                app.worker.transaction(() => app.tasks.set(from, {}) ?? assert.fail())
              );
            }
            if (/commit|step/.test(action)) await app.worker[action]();
            if (/commit/.test(action)) committed = [new Map(tasks), new Map(notes)];
            if (action === "restart") {
              app.worker.dispose();
              app = await start(path);
              [tasks, notes] = committed.map((map) => new Map(map));
            }
            if (/step|restart/.test(action)) assert.deepEqual(app.state(), expected());
          }
          app.worker.dispose();
        }),
    ),
    { seed: 1, numRuns: 25 },
  );
});

for (const method of ["commit", "commitAsync"]) {
  Deno.test(`a fault at any file operation of ${method} shows nothing and loses nothing`, async () => {
    const text = (i) => `${i}`.repeat(400),
      states = [[[], []], [[[1, text(0)]], [0]], [[[1, text(1)]], [0, 1]]];
    const { calls } = await injectFaults({
      states,
      async open(path) {
        const { worker, tasks, notes, seen, state } = await start(path);
        async function commit(i) {
          const { length } = seen;
          tasks.set(1, text(i));
          notes.insert(i);
          try {
            await worker[method]();
          } catch (error) {
            worker.commit();
            assert.deepEqual([state(), seen.length], [states[i], length]);
            assert.equal(tasks.get(1), states[i][0][0]?.[1]);
            throw error;
          }
          assert.deepEqual(state(), states[i + 1]);
        }
        return { state: state(), commit, dispose: () => worker.dispose() };
      },
    });
    assert(calls.includes("fdatasync"));
  });
}

Deno.test("nothing is seen before it is synced, whoever steps, writes or commits meanwhile", () =>
  onDisk(async (path, disk, folder) => {
    using app = await start(path);
    const { worker, tasks, notes, seen } = app, moments = [];
    let syncs = 0;
    disk.onCall = (name) => {
      moments.push([disk.afterPowerLoss()[0], [...seen]]);
      syncs += name === "fdatasync";
    };
    app.taskView.subscribe(() => {
      if (tasks.has("listener")) return;
      tasks.set("listener", 0);
      worker.commit();
    });
    for (let i = 0; i < 9000; i++) notes.insert(`${i}`);
    worker.step();
    assert.deepEqual(seen, []);
    const commits = [0, 1, 2, 3].map((i) => {
      tasks.set(i, i);
      return worker.commitAsync();
    });
    worker.step();
    assert.throws(() => worker.commit(), /an asynchronous commit is still being written/);
    assert.deepEqual([seen, syncs], [[], 0]);
    await Promise.all(commits);
    assert.deepEqual([seen.length, syncs], [9005, 2]);
    worker.commit();
    assert.equal(syncs, 2);
    disk.onCall = () => {};
    for (const [file, shown] of moments) {
      Deno.writeFileSync(`${folder}/copy`, file);
      const safe = new Set((await stored(`${folder}/copy`)).flat().map(String));
      assert(shown.every((record) => safe.has(String(record))));
    }
  }));

Deno.test("a row that has been removed never troubles a restart", () =>
  onDisk(async (path) => {
    using first = await start(path);
    first.tasks.set(1, "bad");
    first.notes.insert("bad");
    first.worker.commit();
    first.tasks.set(1, "good");
    first.notes.remove("bad");
    first.worker.commit();
    first.kept.dispose();
    using second = await start(path);
    assert.deepEqual(second.seen, [[1, "good"]]);
  }));

Deno.test("a stored row that a query fails on is an error of that view, until it is removed", () =>
  onDisk(async (path) => {
    const run = async () => {
      const worker = new Worker();
      const { numbers, view } = worker.dataflow((scope) => {
        const numbers = new Input(scope);
        return { numbers, view: numbers.collection.map((n) => BigInt(n)).view() };
      });
      await persist(worker, path, { numbers });
      return { worker, numbers, view };
    };
    const first = await run();
    for (const n of [1, 0.5]) first.numbers.insert(n);
    assert.throws(() => first.worker.commit(), /0.5/);
    first.worker.dispose();
    const { worker, numbers, view } = await run();
    assert.throws(() => view.snapshot(), /0.5/);
    worker.transaction(() => numbers.remove(0.5));
    assert.deepEqual(view.snapshot(), [1n]);
    assert.throws(() => worker.transaction(() => numbers.insert(1.5)), /1.5/);
    worker.dispose();
  }));

Deno.test("a new name starts empty, and one that is left out is kept through compaction", () =>
  onDisk(async (path) => {
    {
      using app = await start(path, ["notes"]);
      app.worker.transaction(() => app.notes.insert("kept"));
    }
    {
      using app = await start(path, ["tasks"]);
      assert.deepEqual(app.state(), [[], []]);
      app.notes.insert("not durable");
      app.worker.transaction(() => app.tasks.set(1, "x".repeat(300_000)));
      app.worker.transaction(() => app.tasks.set(1, "short"));
      assert(Deno.statSync(path).size < 1000);
    }
    assert.deepEqual(await stored(path), [[[1, "short"]], ["kept"]]);
  }));

Deno.test("another kind of input under a stored name is an error that changes nothing", () =>
  onDisk(async (path) => {
    {
      using app = await start(path);
      app.worker.transaction(() => app.tasks.set(1, "a"));
    }
    await stored(path);
    const before = Deno.readFileSync(path);
    using app = build();
    const { worker, tasks, notes } = app;
    const big = worker.dataflow((scope) => new Input(scope, { weights: bigIntegers }));
    const refused = [
      [{ fresh: tasks, tasks: notes }, /"tasks" was stored from a KeyedInput, and is now an Input/],
      [{ notes: tasks }, /"notes" was stored from an Input, and is now a KeyedInput/],
      [{ tasks, notes: big }, /is now an Input with the weights bigIntegers/],
    ];
    for (const [inputs, message] of refused) {
      await assert.rejects(persist(worker, path, inputs), message);
      assert.deepEqual(Deno.readFileSync(path), before);
    }
    using _kept = await persist(worker, path, { tasks, big });
    assert.deepEqual(app.state(), [[[1, "a"]], []]);
  }));

Deno.test("other weights are added up by their own algebra", () =>
  onDisk(async (path) => {
    for (const before of [[], [["a", 2n ** 70n]], [["a", 2n ** 71n]]]) {
      using worker = new Worker();
      const { big, view } = worker.dataflow((scope) => {
        const big = new Input(scope, { weights: bigIntegers });
        return { big, view: big.collection.view() };
      });
      await persist(worker, path, { big });
      assert.deepEqual([...view.entries()], before);
      worker.transaction(() => big.update("a", 2n ** 70n));
    }
  }));

Deno.test("each way to lose a write is refused", () =>
  onDisk(async (path, _disk, folder) => {
    using app = build(), other = build();
    const { worker, tasks, notes } = app, elsewhere = `${folder}/elsewhere`;
    const timed = worker.dataflow((scope) => new Input(scope), { lattice: u64 });
    const refused = [
      [{}, /no input is named/],
      [[tasks], /an object of named inputs/],
      [tasks, /an object of named inputs/],
      [{ tasks: tasks.collection }, /"tasks": it is not an Input or a KeyedInput/],
      [{ a: tasks, b: tasks }, /"b": it is the same input as "a"/],
      [{ tasks: other.tasks }, /belongs to another worker/],
      [{ timed }, /its times are not those of commits/],
    ];
    for (const [inputs, message] of refused) {
      await assert.rejects(persist(worker, path, inputs), message);
    }
    await assert.rejects(
      persist(worker, `${folder}/no/file`, { tasks }),
      /Cannot open store .*no such file/i,
    );
    using group = new Group(2);
    await assert.rejects(persist(group.workers[0], path, {}), /a worker with peers/);
    {
      using database = await Store.open(elsewhere);
      database.commit([{ kind: "create", table: "tasks", key: [0] }]);
    }
    await assert.rejects(persist(worker, elsewhere, { tasks }), /it holds a database/);

    const forgotten = persist(other.worker, path, { tasks: other.tasks });
    other.tasks.set(1, "early");
    assert.throws(() => other.worker.commit(), /not restored yet \(await persist\)/);
    await assert.rejects(forgotten, /it has been written to/);

    const kept = await persist(worker, path, { tasks, notes });
    await assert.rejects(persist(other.worker, path, { notes: other.notes }), /is writing to it/);
    await assert.rejects(persist(worker, elsewhere, { tasks }), /has a store already/);
    assert.throws(() => notes.advanceTo(9), /it is persisted/);
    assert.throws(() => notes.updateAt("later", 9, 1), /it is persisted/);
    tasks.set(1, "a");
    assert.throws(() => tasks.close(), /commit first/);
    worker.commit();
    tasks.close();
    kept.dispose();

    const fresh = worker.dataflow((scope) => new KeyedInput(scope));
    for (const again of [false, true]) {
      if (again) await persist(worker, path, { tasks: fresh });
      notes.insert("late");
      assert.throws(() => worker.commit(), /its file has been released/);
    }
    assert.equal(fresh.get(1), "a");
    assert.deepEqual(app.state(), [[[1, "a"]], []]);
  }));

Deno.test("a worker that is disposed of while it opens or writes releases the file", () =>
  onDisk(async (path) => {
    const opening = build(), pending = persist(opening.worker, path, { tasks: opening.tasks });
    opening.worker.dispose();
    await assert.rejects(pending, /disposed of/);
    const { worker, tasks } = await start(path);
    tasks.set(1, "a");
    const writing = worker.commitAsync();
    worker.dispose();
    await assert.rejects(writing, /disposed of/);
    assert.deepEqual(await stored(path), [[[1, "a"]], []]);
  }));

Deno.test("a restored row is taken back by an equal one with its fields in another order", () =>
  inFolder(async (path) => {
    for (const [row, weight] of [[{ b: 1, a: 2 }, 1], [{ a: 2, b: 1 }, -1]]) {
      using worker = new Worker();
      const [notes, view] = worker.dataflow((scope) => {
        const notes = new Input(scope);
        return [notes, notes.collection.map((note) => JSON.stringify(note)).view()];
      });
      await persist(worker, path, { notes });
      worker.transaction(() => notes.update(row, weight));
      assert.deepEqual(view.snapshot(), weight > 0 ? ['{"b":1,"a":2}'] : []);
    }
  }));
