/** The oldest runtimes that are allowed, and the ones just before. `npx` fetches them. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { copyTree, read, run, scratch } from "./_support.ts";

const [COMPILER] = read("package.json").match(/typescript@[\d.]+/)!;
const WORKS = ["deno@2.7.14", "bun@1.2.6", "node@20.16.0", "node@22.3.0"];
const REFUSED = ["deno@2.7.13", "bun@1.2.5", "node@20.15.1", "node@22.2.0"];

Deno.test("files and threads work from the stated versions on, and are refused before", async () => {
  using folder = scratch();
  const clone = join(folder.path, "clone"), config = "specs/package/tsconfig.minimums.json";
  await copyTree(clone);
  await Deno.writeTextFile(
    join(clone, config),
    JSON.stringify({ extends: "./tsconfig.build.json", files: ["_minimums.ts"], include: [] }),
  );
  await run(folder.path, "npx", "-y", "-p", COMPILER, "tsc", "-p", join(clone, config));
  await Deno.remove(join(clone, "deno.json"));
  for (const runtime of [...WORKS, ...REFUSED]) {
    const [name, version] = runtime.split("@"), flags = name === "deno" ? ["run", "-A"] : [];
    const script = join(clone, "dist/specs/package/_minimums.js");
    const lines = (await run(folder.path, "npx", "-y", runtime, ...flags, script)).trim().split(
      "\n",
    );
    const expected = WORKS.includes(runtime)
      ? /^works$/
      : new RegExp(`^Cannot .* needs Deno 2.7.14, .* this is ${name} ${version}$`, "i");
    assert.equal(lines.length, 3);
    for (const line of lines) assert.match(line, expected, `${runtime}: ${line}`);
  }
});
