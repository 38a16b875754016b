/** Needs Chromium, and the esbuild that `deno bundle` fetches on first use. */
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { browserTest } from "../browser.ts";
import { read, readmeProgram, ROOT, run, runInPage, scratch } from "./_support.ts";

/** Bundles `source` into `folder`, and lists the files of which some code is kept. */
async function bundle(folder: string, source: string): Promise<{ path: string; kept: string[] }> {
  const entry = join(folder, "main.ts"), path = join(folder, "bundle.js");
  writeFileSync(entry, source);
  const flags = ["--config=deno.json", "--platform=browser", "--minify", "--sourcemap=external"];
  await run(ROOT, "deno", "bundle", ...flags, "-o", path, entry);
  return { path, kept: JSON.parse(readFileSync(`${path}.map`, "utf8")).sources };
}

browserTest("the README's program bundles to the stated size, and runs", async (page) => {
  using folder = scratch();
  const { source, printed } = readmeProgram("dataflow"),
    { path, kept } = await bundle(folder.path, source);
  assert.equal(await runInPage(page, path), printed);
  assert.ok(kept.some((file) => file.endsWith("/operators/arranged/join.ts")));
  assert.deepEqual(
    kept.filter((file) => /\/(io|algorithms|delta)\/[\w/]+\.ts$/.test(file)),
    [],
  );

  const code = readFileSync(path), sizes = [code.length, gzipSync(code).length];
  const stated = read("docs/runtimes.md").match(/(\d+)\skB\sminified\sand\s(\d+)\skB\sgzipped/)!;
  const near = (bytes: number, i: number) => Math.abs(bytes / 1000 / +stated[i + 1] - 1) < 0.1;
  assert.ok(sizes.every(near), `The manual says ${stated[0]}, and the bytes are ${sizes}`);
});

Deno.test("an algorithm brings in only the files that it uses", async () => {
  using folder = scratch();
  const { kept } = await bundle(
    folder.path,
    `export { bfs } from "@tideline/dataflow/algorithms";`,
  );
  const algorithms = kept.flatMap((file) => file.match(/\/algorithms\/(\w+)\.ts$/)?.[1] ?? []);
  assert.deepEqual(algorithms.sort(), ["distances", "least", "pairs", "phases", "propagate"]);
});
