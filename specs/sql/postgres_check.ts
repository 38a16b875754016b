import assert from "node:assert/strict";
import { execute } from "../../io/mod.ts";
import { JUDGED, postgres } from "../../sql/_postgres.ts";
import { startProcesses } from "../distribution/_processes.ts";
import { freeAddresses, valuesOf } from "../distribution/_support.ts";
import { scratch } from "../package/_support.ts";
import { CASES } from "./cases.ts";
import { judge, judgeScript, randomTrial } from "./postgres.ts";

const PROGRAM = new URL("./_program.ts", import.meta.url);

Deno.test("aggregates and frames of every type agree with PostgreSQL", JUDGED, async () => {
  assert.deepEqual(await judge(await postgres(), CASES.aggregates), []);
});

Deno.test("sql() agrees with PostgreSQL on two threads", JUDGED, async () => {
  await judgeScript(
    await postgres(),
    randomTrial(11, 60, 5),
    async (script) => valuesOf(await execute(PROGRAM, { threads: 2, input: script }))[0],
  );
});

Deno.test("sql() agrees with PostgreSQL on a cluster of two processes", JUDGED, async () => {
  await judgeScript(await postgres(), randomTrial(12, 60, 5), async (script) => {
    using folder = scratch();
    const file = `${folder.path}/script.json`;
    Deno.writeTextFileSync(file, JSON.stringify(script));
    await using cluster = startProcesses(freeAddresses(2), [0, 1], PROGRAM, file, 60_000);
    return valuesOf([...await cluster.outcomes(0), ...await cluster.outcomes(1)])[0];
  });
});
