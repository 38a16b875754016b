/**
 * Runs sqllogictest: all of `select1` to `select5`, and a seeded sample of `random` and `index`.
 * Arguments narrow it to the scripts whose names begin so.
 */

import { PGlite } from "@electric-sql/pglite";
import { judge } from "./judge.ts";
import { scriptNames } from "./script.ts";

/** Of some 5,500,000 queries, this leaves a little over 100,000 that PostgreSQL passes. */
const ONE_IN = 48;
/** The part of the sample that must pass. */
const REQUIRED = 0.999;

const totals = new Map<string, { run: number; failed: number; excused: number }>();
const postgres = await PGlite.create();
for (const script of scriptNames()) {
  const wanted = Deno.args.length === 0 || Deno.args.some((prefix) => script.startsWith(prefix));
  if (!wanted || script.startsWith("evidence")) continue;
  const whole = script.startsWith("select");
  const { run, excused, failures } = await judge(
    script,
    whole ? 1 : ONE_IN,
    whole ? undefined : postgres,
  );
  for (const [line, failure] of failures) console.log(`${script}:${line} ${failure}`);
  const suite = script.split("/")[0];
  const sum = totals.get(suite) ?? { run: 0, failed: 0, excused: 0 };
  totals.set(suite, {
    run: sum.run + run,
    failed: sum.failed + failures.size,
    excused: sum.excused + excused,
  });
}
await postgres.close();
console.table(Object.fromEntries(totals));
for (const [suite, { run, failed }] of totals) {
  if (failed > (suite.startsWith("select") ? 0 : run * (1 - REQUIRED))) Deno.exitCode = 1;
}
