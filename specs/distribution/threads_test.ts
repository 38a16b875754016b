import assert from "node:assert/strict";
import { valuesOf } from "./_support.ts";
import { threadTests } from "./_threads.ts";
import { execute } from "../../io/mod.ts";

for (const [name, test] of Object.entries(threadTests)) Deno.test(name, test);

Deno.test("a transaction that fails on one thread keeps the others in step", async () => {
  const source = `
    import { KeyedInput } from ${JSON.stringify(import.meta.resolve("../../mod.ts"))};
    export default async function (worker) {
      const [table, view] = worker.dataflow((scope) => {
        const table = new KeyedInput(scope);
        return [table, table.collection.view()];
      });
      const outcomes = [];
      for (let round = 0; round < 3; round++) {
        await worker.transactionAsync(() => {
          table.set([round, worker.index], { round });
          table.patch([round, worker.index], { patched: true });
          if (round === worker.index) table.get(0);
        }).catch((error) => outcomes.push(error.message));
      }
      return [outcomes, view.snapshot().filter(([, row]) => row.patched).map(([key]) => key)];
    }`;
  const module = `data:application/javascript,${encodeURIComponent(source)}`;
  const [[outcomes, keys], [others]] = valuesOf(await execute<unknown[]>(module, { threads: 2 }));
  const refusal = ["Cannot read input: its rows are spread over several workers"];
  assert.deepEqual([outcomes, others, keys], [refusal, refusal, [[0, 1], [1, 0], [2, 0], [2, 1]]]);
});

Deno.test("a program may return with an input open at a time that is no number", async () => {
  const source = `
    import { Input } from ${JSON.stringify(import.meta.resolve("../../mod.ts"))};
    import { u64 } from ${JSON.stringify(import.meta.resolve("../../lattice/mod.ts"))};
    export default (worker) => worker.dataflow((scope) => new Input(scope).time, { lattice: u64 });`;
  const module = `data:application/javascript,${encodeURIComponent(source)}`;
  assert.deepEqual(valuesOf(await execute(module, { threads: 2 })), [0n, 0n]);
});

Deno.test("the manual's program counts words", async () => {
  const manual = await Deno.readTextFile(new URL("../../docs/clusters.md", import.meta.url));
  const [source] = manual.match(/\/\/ count\.ts[^`]*/)!;
  const module = `data:application/typescript,${encodeURIComponent(source)}`;
  const [counts] = valuesOf(await execute<[]>(module, { threads: 2, input: ["ebb flood", "ebb"] }));
  assert.deepEqual(counts.sort(), [[["ebb", 2], 1], [["flood", 1], 1]]);
});
