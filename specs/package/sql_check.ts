/** Runs SQL from the installed package on each runtime. Needs npm, Bun and Chromium. */
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { browserTest } from "../browser.ts";
import { freeAddresses } from "../distribution/_support.ts";
import { installed, read, run, scratch } from "./_support.ts";

const [COMPILER] = read("package.json").match(/typescript@[\d.]+/)!;
const VITE = "node_modules/vite/bin/vite.js";

function expected(...counts: number[]): string {
  return JSON.stringify([counts.map((count, i) => ({ word: "aZä"[i], count })), ["42601", 17]]);
}

/** The lines that a page of one of Vite's servers logs. */
async function visit(page, project: string, command: string) {
  const [host, port] = freeAddresses(1)[0].split(":"), lines = [];
  const args = [VITE, command, "--host", host, "--port", port, "--strictPort"];
  await using server = new Deno.Command("node", { cwd: project, args, stdout: "piped" }).spawn();
  for await (
    const text of server.stdout.pipeThrough(new TextDecoderStream()).values({ preventCancel: true })
  ) {
    if (text.includes("Local")) break;
  }
  const tab = await page.context().newPage();
  const done = tab.waitForEvent(
    "console",
    (line) => line.type() === "log" && lines.push(line.text()) === 2,
  );
  await tab.goto(`http://${host}:${port}/`);
  await done;
  await tab.close();
  return lines;
}

browserTest("SQL runs on Deno, Bun and Node, and through Vite with no settings", async (page) => {
  using folder = scratch();
  const project = await installed(folder.path, "vite@8.4.6");
  writeFileSync(join(project, "main.mts"), read("specs/package/_sql.ts"));
  writeFileSync(join(project, "index.html"), '<script type="module" src="/main.mjs"></script>');
  const flags = ["--strict", "--target", "es2023", "--lib", "esnext,dom", "--module", "nodenext"];
  await run(project, "npx", "-y", "-p", COMPILER, "tsc", ...flags, "main.mts");

  const inMemory = expected(1666, 1667, 1666), restarted = expected(3332, 3334, 3333);
  for (
    const command of [["deno", "run", "-A", "main.mts"], ["bun", "main.mts"], ["node", "main.mjs"]]
  ) {
    assert.equal(await run(project, ...command), `${inMemory}\n${restarted}\n`, command[0]);
  }

  await run(project, "node", VITE, "build");
  for (const command of ["dev", "preview"]) {
    const [first, second] = await visit(page, project, command);
    assert.equal(first, inMemory);
    assert.match(second, /^Cannot .+: .*needs? Deno/);
  }
  // What touches files is a chunk of its own, which only `path` asks for.
  const assets = join(project, "dist/assets");
  const touching = readdirSync(assets)
    .filter((name) => readFileSync(join(assets, name), "utf8").includes("getBuiltinModule"));
  assert.match(touching.join(), /^durable-[^,]*$/);
});
