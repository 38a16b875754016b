/** Needs Node, and the esbuild that `deno bundle` fetches on first use. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { ROOT, run, scratch } from "./_support.ts";

Deno.test("like rows share a hidden class in Node, wherever they were made", async () => {
  using folder = scratch();
  const source = "specs/package/_hidden_classes.ts", bundle = join(folder.path, "rows.mjs");
  await run(ROOT, "deno", "bundle", "--config=deno.json", "-o", bundle, source);
  const program = `import("./rows.mjs").then(({ made }) => console.log(JSON.stringify(
    Object.entries(made).map(([name, rows]) => [name, %HaveSameMap(rows.at(-1), rows.at(-2))])
  )))`;
  const shared = JSON.parse(
    await run(folder.path, "node", "--allow-natives-syntax", "-e", program),
  );
  assert.equal(shared.length, 8);
  assert.deepEqual(shared.filter(([, isShared]) => !isShared), []);
});
