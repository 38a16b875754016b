/** Keyed inputs and upserts under a memory budget. */
import assert from "node:assert/strict";
import fc from "fast-check";
import { lower, lowThresholds } from "../../data/_thresholds.ts";
import { compare } from "../../data/values/mod.ts";
import { Input, KeyedInput, Worker } from "../../mod.ts";
import { Spill } from "../../operators/arranged/spill.ts";
import { upsert } from "../../operators/mod.ts";
import { Group } from "../../timely/mod.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";
import { commitsOf } from "../../timely/worker.ts";
import { inFolder } from "../journal/_testing.ts";
import { persist } from "../mod.ts";
import { memoryFile } from "./_testing.ts";
import { FileStore } from "./file_store.ts";

const onFile = (memory, file?) =>
  new Spill({ memory, store: () => new FileStore(file ?? memoryFile()) });
const rowsOf = (map) => [...map].sort(compare);
const range = (from, count) => Array.from({ length: count }, (_, i) => from + i);

function assertEmpty({ stats }) {
  assert.deepEqual([stats.stateBytes, stats.residentBytes, stats.storedBytes], [0, 0, 0]);
}

// The text of each row shows whether a removal has the fields in the order of its insertion.
function watch(pairs) {
  const rows = pairs.view(), texts = pairs.map((pair) => JSON.stringify(pair)).view();
  const removed = new Map();
  pairs.stream.listen((_time, updates) => {
    for (const [[key, row], time, weight] of updates) {
      if (weight < 0) removed.set(key, [time, row]);
      else assert.notDeepEqual(removed.get(key), [time, row], "a row is replaced by its equal");
    }
  });
  return (expected) => {
    assert.deepEqual(rows.snapshot(), rowsOf(expected));
    assert.equal(texts.snapshot().length, expected.size);
  };
}

function table(worker) {
  return worker.dataflow((scope) => {
    const input = new KeyedInput(scope);
    return { input, check: watch(input.collection), dataflow: scope.dataflow };
  });
}

const rowOf = (n) => n % 2 ? { n: n >> 1, on: true } : { on: true, n: n >> 1 };
const steps = (actions, lengths) =>
  fc.array(
    fc.tuple(fc.constantFrom(...actions), fc.nat(12), fc.constantFrom(...lengths), fc.nat(3)),
    { minLength: 25, maxLength: 40 },
  );

function write(input, model, [action, from, count, n], answers = true) {
  for (const key of range(from, count)) {
    const row = model.get(key), had = answers ? row !== undefined : undefined;
    if (action === "set") input.set(key, model.set(key, rowOf(n)).get(key));
    else if (action === "delete") assert.equal(input.delete(key), (model.delete(key), had));
    else if (action === "patch") {
      assert.equal(input.patch(key, { n }), had);
      if (row) model.set(key, { ...row, n });
    }
  }
}

Deno.test("a spilled keyed input holds what a map would, through undone and unfinished commits", () => {
  const actions = ["set", "set", "set", "patch", "delete", "delete", "clear", "abort"]
    .concat("commit", "commit", "begin", "begin", "refuse");
  let reads = 0;
  const play = (history, memory, work, low) => {
    using _ = lower(low);
    const spill = onFile(memory);
    using worker = new Worker({ spill, budget: { work } });
    const { input, check, dataflow } = table(worker), scheduler = schedulerOf(worker);
    let model = new Map();
    for (const step of history) {
      const [action, from, count, n] = step;
      const undone = () => {
        const scratch = new Map(model);
        if (n === 0) input.clear(), scratch.clear();
        for (const action of ["delete", "set", "patch"].slice(n % 2)) {
          write(input, scratch, [action, from + action.length, count, n]);
        }
      };
      const refuse = () => assert.fail("refused");
      write(input, model, step);
      if (action === "clear" && n < 2) input.clear(), model = new Map();
      else if (action === "abort") {
        assert.throws(() => worker.transaction(() => (undone(), refuse())), /refused/);
      } else if (action === "begin") {
        commitsOf(worker).begin();
        for (let i = 0; i < n * from; i++) worker.step();
      } else if (action === "refuse") {
        worker.commit();
        scheduler.writeAhead = { write: refuse };
        undone();
        assert.throws(() => worker.commit(), /refused/);
        scheduler.writeAhead = undefined;
      } else if (action === "commit") worker.commit(), check(model);
      for (const key of range(0, 12)) assert.deepEqual(input.get(key), model.get(key));
      assert.equal(input.has(from + count - 1), model.has(from + count - 1));
    }
    worker.commit();
    check(model);
    assert.ok(spill.stats.peakResidentBytes <= memory);
    reads += spill.stats.pagesRead;
    dataflow.dispose();
    assertEmpty(spill);
  };
  const memory = fc.constantFrom(0, 3000), work = fc.constantFrom(1, 1e9);
  fc.assert(fc.property(steps(actions, [1, 2, 9]), memory, work, lowThresholds, play), {
    seed: 3,
    numRuns: 50,
  });
  assert.ok(reads > 1000);
  const large = [["set", 0, 5000, 0], ["begin", 0, 1, 0], ["set", 3, 2, 2], ["begin", 0, 1, 2]]
    .concat([["delete", 2, 4200, 0], ["begin", 0, 1, 3], ["set", 1, 9, 1], ["begin", 0, 1, 1]]);
  play(large, 500_000, 1, {});
});

Deno.test("spilled upserts, and keyed inputs with peers, hold what maps would", () => {
  const history = steps(["set", "set", "patch", "delete", "commit", "commit"], [1, 2, 9]);
  fc.assert(
    fc.property(history, fc.constantFrom(1, 2), lowThresholds, (history, peers, low) => {
      using _ = lower(low);
      const spill = onFile(0);
      using group = new Group(peers, { spill, budget: { work: 5 } });
      const [{ input, commands, checks }] = group.dataflow((scope) => {
        const input = new KeyedInput(scope), commands = new Input(scope);
        const made = commands.collection.map(([key, n]) => [key, n < 0 ? undefined : rowOf(n)]);
        return { input, commands, checks: [watch(input.collection), watch(upsert(made))] };
      });
      const model = new Map(), latest = new Map(), greatest = new Map();
      for (const step of [...history, ["commit"]]) {
        const [action, from, count, n] = step;
        if (action !== "commit") {
          write(input, model, step, peers === 1);
          for (const key of range(from, count)) {
            const command = action === "delete" ? -1 : n;
            commands.update([key, command], action === "patch" ? 0 : 1);
            if (action !== "patch") greatest.set(key, Math.max(command, greatest.get(key) ?? -1));
          }
          continue;
        }
        group.commit();
        for (const [key, n] of greatest) n < 0 ? latest.delete(key) : latest.set(key, rowOf(n));
        greatest.clear();
        checks[0](model);
        checks[1](latest);
      }
      assert.ok(latest.size === 0 || spill.stats.pagesWritten > 0);
    }),
    { seed: 4, numRuns: 20 },
  );
});

Deno.test("a spilled upsert takes back a row with the order of fields that it had", () => {
  using worker = new Worker({ spill: onFile(0) });
  const { commands, check } = worker.dataflow((scope) => {
    const commands = new Input(scope);
    const made = commands.collection.map(([key, n]) => [key, rowOf(n)]);
    return { commands, check: watch(upsert(made)) };
  });
  for (const n of [0, 2, 1, 3, 0, 3, 1, 2, 1, 4]) {
    commands.insert(["key", n]);
    worker.commit();
    check(new Map([["key", rowOf(n)]]));
  }
});

Deno.test("a spilled table keeps no row in its hash table, and gives back its pages", () => {
  const spill = onFile(20_000);
  using worker = new Worker({ spill });
  const input = worker.dataflow((scope) => new KeyedInput(scope));
  const source = input.collection.stream.node.operator;
  let most = 0;
  for (let round = 0; round < 40; round++) {
    for (const key of range(round % 4 * 1000, 1000)) input.set(key, round);
    worker.commit();
    assert.equal(source.state[0].size, 0);
    most = Math.max(most, source.rows);
  }
  assert.ok(most < 4 * 4000, `${most} updates are stored`);
  for (const key of range(0, 3000)) input.delete(key), key % 10 === 9 && worker.commit();
  assert.ok(source.rows < 3 * 1000, `${source.rows} updates are stored`);
  input.clear();
  worker.commit();
  assert.equal(source.rows, 0);
  assertEmpty(spill);
});

Deno.test("a spilled table is restored, and a page that is lost stores nothing of its commit", () =>
  inFolder(async (path) => {
    const start = async (spill) => {
      const worker = new Worker({ spill }), [big, small] = [table(worker), table(worker)];
      await persist(worker, path, { big: big.input, small: small.input });
      return { worker, big, small, [Symbol.dispose]: () => worker.dispose() };
    };
    const model = new Map();
    for (const step of [["set", 0, 600, 1], ["patch", 50, 20, 3], ["delete", 60, 20, 0]]) {
      const spill = onFile(0);
      using app = await start(spill);
      app.big.check(model);
      assert.equal(spill.stats.rowsWritten, model.size);
      write(app.big.input, model, step);
      app.worker.commit();
      app.big.check(model);
    }
    {
      const file = memoryFile();
      using app = await start(onFile(0, file));
      file.bytes.fill(7);
      assert.throws(() => app.big.input.get(1), /checksum/);
      app.big.input.set(1, rowOf(8));
      app.small.input.set(1, rowOf(8));
      assert.throws(() => app.worker.commit(), /checksum/);
      assert.throws(() => app.big.input.get(1), /checksum/);
      assert.equal(app.small.input.has(1), false);
    }
    using app = await start(undefined);
    app.big.check(model);
    app.small.check(new Map());
  }));

Deno.test("a spilled upsert keeps a key's value through an error, and its pages go with it", () => {
  const spill = onFile(20_000);
  using worker = new Worker({ spill });
  const { input, dataflow, seen } = worker.dataflow((scope) => {
    const input = new Input(scope), seen = [];
    const rows = upsert(input.collection).filter(([key]) => key === 0);
    rows.inspectBatch((updates) =>
      seen.push(...[...updates].map(([[, value], , n]) => [value, n]))
    );
    return { input, dataflow: scope.dataflow, seen };
  });
  for (const key of range(0, 5000)) input.insert([key, "first"]);
  worker.commit();
  input.remove([0, "first"]);
  assert.throws(() => worker.commit(), /weight -1/);
  assert.deepEqual(seen, [["first", 1]]);
  assert.ok(spill.stats.storedBytes > 0);
  dataflow.dispose();
  worker.commit();
  assertEmpty(spill);
});
