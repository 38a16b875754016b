import assert from "node:assert/strict";
import { spillToDisk } from "../../io/mod.ts";
import { Worker } from "../../mod.ts";
import { JUDGED, postgres } from "../../sql/_postgres.ts";
import program from "./_program.ts";
import { CASES } from "./cases.ts";
import { judge, judgeScript, randomTrial } from "./postgres.ts";

Deno.test(
  "errors and recursions agree with PostgreSQL after every transaction",
  JUDGED,
  async () => {
    assert.deepEqual(await judge(await postgres(), CASES.errors), []);
    assert.deepEqual(await judge(await postgres(), CASES.overflows), []);
    assert.deepEqual(await judge(await postgres(), CASES.recursion), []);
  },
);

Deno.test("generated queries agree with PostgreSQL after every transaction", JUDGED, async () => {
  for (let seed = 0; seed < 4; seed++) {
    assert.deepEqual(await judge(await postgres(), randomTrial(seed)), []);
  }
});

Deno.test("sql() agrees with PostgreSQL in small steps, under spilling", JUDGED, async () => {
  using worker = new Worker({ spill: spillToDisk({ memory: 1 }), budget: { work: 50 } });
  await judgeScript(await postgres(), randomTrial(10, 20, 4), (script) => program(worker, script));
});
