import assert from "node:assert/strict";
import { execute, spillToDisk } from "../../io/mod.ts";
import { Worker } from "../../mod.ts";
import { JUDGED, postgres } from "../../sql/_postgres.ts";
import { startProcesses } from "../distribution/_processes.ts";
import { freeAddresses, valuesOf } from "../distribution/_support.ts";
import { scratch } from "../package/_support.ts";
import program from "./_program.ts";
import { CASES } from "./cases.ts";
import { judge, normal, randomTrial, scriptOf } from "./postgres.ts";

const PROGRAM = new URL("./_program.ts", import.meta.url);
const SEED = Number(Deno.env.get("SQL_SEED") ?? 0);

for (const [name, trial] of Object.entries(CASES)) {
  Deno.test(`${name} agree with PostgreSQL after every transaction`, JUDGED, async () => {
    assert.deepEqual(await judge(await postgres(), trial), []);
  });
}

Deno.test("generated queries agree with PostgreSQL after every transaction", JUDGED, async () => {
  for (let seed = SEED; seed < SEED + 4; seed++) {
    assert.deepEqual(await judge(await postgres(), randomTrial(seed)), []);
  }
});

const WAYS = {
  async "in small steps, under spilling"(script) {
    using worker = new Worker({ spill: spillToDisk({ memory: 1 }), budget: { work: 50 } });
    return await program(worker, script);
  },
  async "on two threads"(script) {
    return valuesOf(await execute(PROGRAM, { threads: 2, input: script }))[0];
  },
  async "on a cluster of two processes"(script) {
    using folder = scratch();
    const file = `${folder.path}/script.json`;
    Deno.writeTextFileSync(file, JSON.stringify(script));
    await using cluster = startProcesses(freeAddresses(2), [0, 1], PROGRAM, file, 60_000);
    return valuesOf([...await cluster.outcomes(0), ...await cluster.outcomes(1)])[0];
  },
};

Object.entries(WAYS).forEach(([way, run], i) => {
  Deno.test(`sql() agrees with PostgreSQL ${way}`, JUDGED, async () => {
    const [script, wanted] = await scriptOf(await postgres(), randomTrial(SEED + 10 + i, 30, 4));
    const got = await run(script);
    wanted.forEach((answers, step) =>
      answers.forEach((rows, q) => assert.deepEqual(normal(got[step][q]), rows, script.queries[q]))
    );
  });
});
