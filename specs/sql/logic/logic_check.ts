import assert from "node:assert/strict";
import { PGlite } from "@electric-sql/pglite";
import { judge } from "./judge.ts";

async function passes(script, oneIn, postgres) {
  const { run, failures } = await judge(script, oneIn, postgres);
  assert.deepEqual([...failures], [], script);
  assert.ok(run >= 20, `only ${run} queries of ${script} were run`);
}

Deno.test("a slice of sqllogictest's select1 to select5, once and live", async () => {
  for (const n of [1, 2, 3, 4, 5]) await passes(`select${n}`, 25);
});

Deno.test("a slice of sqllogictest's random and index, once and live", async () => {
  await using postgres = await PGlite.create();
  const random = ["aggregates", "expr", "groupby", "select"].map((name) => `random/${name}`);
  const index = ["between", "commute", "in", "orderby", "random"].map((name) => `index/${name}/10`);
  for (const folder of [...random, ...index]) await passes(`${folder}/slt_good_0`, 100, postgres);
});
