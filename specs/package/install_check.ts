/** Installs the package outside the checkout, as its users do. Needs git, npm, Bun and Chromium. */
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { browserTest } from "../browser.ts";
import { freeAddresses } from "../distribution/_support.ts";
import {
  copyTree,
  libraryFiles,
  read,
  readmeProgram,
  ROOT,
  run,
  runInPage,
  scratch,
} from "./_support.ts";

const { source, printed } = readmeProgram("sql");
const [COMPILER] = read("package.json").match(/typescript@[\d.]+/)!;
const OLDEST_COMPILER = "typescript@5.7.3";
const FLAGS = read("README.md").match(/tsc top\.mts (.*) &&/)![1].split(" ");

function compile(project: string, compiler: string, ...files: string[]): Promise<string> {
  return run(project, "npx", "-y", "-p", compiler, "tsc", "--strict", ...FLAGS, ...files);
}

/** Makes a project that depends on `specifier`, and runs the README's program in it. */
async function install(folder: string, specifier: string): Promise<string> {
  const project = join(folder, "project");
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), "{}");
  writeFileSync(join(project, "top.mts"), source);
  await run(project, "npm", "install", "--no-audit", specifier);
  await compile(project, COMPILER, "top.mts");
  assert.equal(await run(project, "node", "top.mjs"), printed);
  assert.equal(await run(project, "bun", "top.mts"), printed);
  assert.equal(await run(project, "deno", "run", "-R", "--check", "top.mts"), printed);
  return project;
}

/** Holds a report of `_facilities.ts` to one column of the table in the manual. */
function assertAsDocumented(runtime: string, report: string): void {
  const section = read("docs/runtimes.md").match(/## What works where([^]*?)\n## /)![1];
  const [head, , ...rows] = section.match(/^\|.*/gm)!
    .map((line) => line.split("|").slice(1, -1).map((cell) => cell.trim()));
  const column = head.findIndex((cell) => cell.startsWith(runtime));
  const found = report.trim().split("\n").map((line) => JSON.parse(line));
  const verdict = (failure: string | null) =>
    failure === null ? "yes" : /^Cannot .+: .*needs? Deno/.test(failure) ? "no" : failure;
  assert.deepEqual(
    found.map(([name, failure]) => [runtime, name, verdict(failure)]),
    rows.map((row) => [runtime, row[0], row[column]]),
  );
}

browserTest(
  "the tarball holds the library alone, and works where the manual says",
  async (page) => {
    using folder = scratch();
    const clone = join(folder.path, "clone");
    await copyTree(clone);
    const [{ filename, files }] = JSON.parse(await run(clone, "npm", "pack", "--json"));
    const built = (await libraryFiles()).flatMap((path) =>
      [".js", ".js.map", ".d.ts"].map((ending) => `dist/${path.slice(0, -3)}${ending}`).concat(path)
    );
    assert.deepEqual(
      files.map(({ path }: { path: string }) => path).sort(),
      [...built, "CHANGELOG.md", "LICENSE", "README.md", "package.json"].sort(),
    );

    const project = await install(folder.path, join(clone, filename));
    writeFileSync(join(project, "facilities.mts"), read("specs/package/_facilities.ts"));
    // It imports every entry point, so this checks all of the declarations.
    await compile(project, OLDEST_COMPILER, "--noEmit", "facilities.mts", "top.mts");
    await compile(project, COMPILER, "facilities.mts");
    writeFileSync(
      join(project, "main.mjs"),
      `import { report } from "./facilities.mjs"; await report(${
        JSON.stringify(freeAddresses(2))
      });`,
    );
    assertAsDocumented("Deno", await run(project, "deno", "run", "-A", "main.mjs"));
    assertAsDocumented("Bun", await run(project, "bun", "main.mjs"));
    assertAsDocumented("Node", await run(project, "node", "main.mjs"));
    await run(project, "bun", "build", "main.mjs", "--target=browser", "--outfile=page.js");
    assertAsDocumented("Chromium", await runInPage(page, join(project, "page.js")));
  },
);

Deno.test("a git URL installs, and runs the README's program everywhere", async () => {
  using folder = scratch();
  const clone = join(folder.path, "clone");
  await copyTree(clone);
  await run(clone, "git", "init", "-q");
  await run(clone, "git", "add", ".");
  const author = ["-c", "user.name=check", "-c", "user.email=check@example.com"];
  await run(clone, "git", ...author, "commit", "--no-gpg-sign", "-qm", "Check");
  await install(folder.path, `git+${pathToFileURL(clone)}`);
});

Deno.test("Deno and Bun import mod.ts by its path, with nothing installed", async () => {
  using folder = scratch();
  const { source, printed } = readmeProgram("dataflow");
  const path = relative(folder.path, join(ROOT, "mod.ts")).replaceAll("\\", "/");
  writeFileSync(join(folder.path, "hops.ts"), source.replace("@tideline/dataflow", path));
  assert.equal(await run(folder.path, "deno", "run", "--check", "hops.ts"), printed);
  assert.equal(await run(folder.path, "bun", "hops.ts"), printed);
});

Deno.test("JSR would get the library and nothing else", async () => {
  const args = ["publish", "--dry-run", "--allow-dirty"];
  const command = new Deno.Command(Deno.execPath(), { cwd: ROOT, args, env: { NO_COLOR: "1" } });
  const { success, stderr } = await command.output(), log = new TextDecoder().decode(stderr);
  assert.ok(success, log);
  const listed = [...log.matchAll(/^ +(file:\S+) \(/gm)]
    .map(([, url]) => url.slice(pathToFileURL(ROOT).href.length));
  const others = ["CHANGELOG.md", "LICENSE", "README.md", "deno.json"];
  assert.deepEqual(listed.sort(), [...await libraryFiles(), ...others].sort());
});
