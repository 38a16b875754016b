/** Paging and its decoders under hard limits on the heap. It is slow, and needs Linux and Bun. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";

const MB = 2 ** 20;
const heap = (megabytes) => `--v8-flags=--max-old-space-size=${megabytes},--max-semi-space-size=4`;
const run = (command, ...args) =>
  spawnSync(command, args, { cwd: import.meta.dirname, encoding: "utf8", timeout: 90_000 });

function report(...command) {
  const { status, stdout, stderr, error } = run(...command);
  assert.equal(status, 0, error ?? stderr);
  return JSON.parse(stdout);
}

Deno.test("a join of ten times its budget runs in a heap that it otherwise overflows", () => {
  const deno = [Deno.execPath(), "run", "-A"], budget = 12 * MB;
  const whole = report(...deno, "_join.ts");
  const paged = report(...deno, heap(80), "_join.ts", `${budget}`);
  assert.deepEqual(paged.counts, whole.counts);
  assert.deepEqual(report("bun", "_join.ts", `${budget}`).counts, whole.counts);
  assert.equal(whole.counts.reduce((sum, [, count]) => sum + count, 0), 1_000_000);
  assert.ok(paged.stateBytes >= 10 * budget && paged.peakResidentBytes <= budget);
  assert.match(run(...deno, heap(80), "_join.ts").stderr, /out of memory/i);
  const [state, peak, unpaged] = [paged.stateBytes, paged.peak, whole.peak].map((n) => n >> 20);
  console.log(`State ${state} MiB; the process peaks at ${peak} MiB, or ${unpaged} MiB unpaged`);
  assert.ok(peak < unpaged);
});

Deno.test("a keyed input and an upsert run in a heap that they otherwise overflow", () => {
  const deno = [Deno.execPath(), "run", "-A", heap(64), "_tables.ts"], budget = 8 * MB;
  const { total, stateBytes, peakResidentBytes, peak } = report(...deno, "400000", `${budget}`);
  assert.equal(total, 2 * 400_000);
  assert.ok(stateBytes >= 10 * budget && peakResidentBytes <= budget);
  assert.match(run(...deno, "400000").stderr, /out of memory/i);
  console.log(`State ${stateBytes >> 20} MiB; the process peaks at ${peak >> 20} MiB`);
});

Deno.test("the decoders of columns and pages take damaged input in a small heap", () => {
  const tests = ["../columns/columns_test.ts", "heap_test.ts"];
  const { status, stdout } = run(
    Deno.execPath(),
    "test",
    "-A",
    "--no-check",
    heap(256),
    ...tests,
    "--",
    "30000",
  );
  assert.equal(status, 0, stdout);
});
