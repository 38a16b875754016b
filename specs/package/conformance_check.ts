/** Runs the portable part of the test suite in Bun, Node and Chromium. */
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { browserTest } from "../browser.ts";
import { copyTree, read, run, runInPage, scratch } from "./_support.ts";

// Test files that touch no file, socket or process.
const PORTABLE = [
  "data/values/value_test.ts",
  "lattice/lattices_test.ts",
  "lattice/json_test.ts",
  "lattice/weights_test.ts",
  "trace/batch_test.ts",
  "trace/trace_test.ts",
  "timely/worker_test.ts",
  "timely/progress/progress_test.ts",
  "timely/operators/streams_test.ts",
  "timely/group/group_test.ts",
  "operators/running/join_test.ts",
  "operators/arranged/join_test.ts",
  "operators/running/reduce_test.ts",
  "operators/inputs/source_test.ts",
  "operators/arranged/reduce_test.ts",
  "operators/loops/loops_test.ts",
  "operators/arranged/shared_test.ts",
  "specs/faults_test.ts",
  "specs/queries_test.ts",
  "specs/views_test.ts",
  "io/codec/codec_test.ts",
  "io/capture/replay_test.ts",
];

/** Bundles them in `folder`, and returns the script's path. */
async function bundle(folder: string, target: string): Promise<string> {
  await copyTree(folder);
  const library = JSON.parse(read("deno.json")).imports["fast-check"].replace("npm:", "");
  await run(folder, "npm", "install", "--no-audit", "--no-save", "--ignore-scripts", library);
  const imports = PORTABLE.map((path) => `import "./${path}";`).join("\n");
  const entry =
    `import { runTests } from "./specs/package/_runner.ts"; ${imports} await runTests();`;
  writeFileSync(join(folder, "suite.ts"), entry);
  await run(folder, "bun", "specs/package/_bundler.ts", target);
  return join(folder, "suite.js");
}

function assertPassed(output: string): void {
  const { ran, failures } = JSON.parse(output.trim().split("\n").at(-1)!);
  assert.ok(failures.length === 0, failures.join("\n\n"));
  assert.ok(ran >= PORTABLE.map(read).join("\n").match(/^Deno\.test\(/gm)!.length, `${ran} ran`);
}

for (const runtime of ["bun", "node"]) {
  Deno.test(`the portable tests pass in ${runtime}`, async () => {
    using folder = scratch();
    assertPassed(await run(folder.path, runtime, await bundle(folder.path, runtime)));
  });
}

browserTest("the portable tests pass in Chromium", async (page) => {
  using folder = scratch();
  assertPassed(await runInPage(page, await bundle(folder.path, "browser")));
});
