/** What the checks of the package share. */
import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Page } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** A file of the repository. */
export function read(path: string): string {
  return readFileSync(join(ROOT, path), "utf8");
}

/** One of the README's programs, and what its comments say that it prints. */
export function readmeProgram(kind: "sql" | "dataflow"): { source: string; printed: string } {
  const [, source] =
    [...read("README.md").matchAll(/```ts\r?\n([^]*?)```/g)][kind === "sql" ? 0 : 1];
  const lines = [...source.matchAll(/^console\.log.* \/\/ (.*)/gm)].map(([, line]) => line + "\n");
  assert.ok(lines.length > 0);
  return { source, printed: lines.join("") };
}

/** Runs a command that must succeed, and returns its standard output. */
export async function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  const program = command === "deno" ? Deno.execPath() : command;
  const options = { cwd, args, env: { NO_COLOR: "1" }, signal: AbortSignal.timeout(600_000) };
  const { success, stdout, stderr } = await new Deno.Command(program, options).output();
  const [out, errors] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  assert.ok(success, `${command} ${args.join(" ")}\n${out}${errors}`);
  return out;
}

/** An empty folder outside the checkout. */
export function scratch(): { path: string } & Disposable {
  const path = Deno.makeTempDirSync({ prefix: "tideline-" });
  return { path, [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }) };
}

/** Copies what a clone would have once the present edits were committed. */
export async function copyTree(target: string): Promise<void> {
  const listed = await run(ROOT, "git", "ls-files", "-z", "-co", "--exclude-standard");
  for (const path of listed.split("\0").filter(Boolean)) {
    if (existsSync(join(ROOT, path))) cpSync(join(ROOT, path), join(target, path));
  }
}

/** The files that the entry points import, directly or not, in order. */
export async function libraryFiles(): Promise<string[]> {
  const files = new Set<string>();
  for (const entry of Object.values<string>(JSON.parse(read("deno.json")).exports)) {
    for (const { local } of JSON.parse(await run(ROOT, "deno", "info", "--json", entry)).modules) {
      if (local?.startsWith(ROOT)) files.add(local.slice(ROOT.length).replaceAll("\\", "/"));
    }
  }
  return [...files].sort();
}

/** Runs a bundled module in a page, and returns what it has logged. */
export async function runInPage(page: Page, script: string): Promise<string> {
  const body = readFileSync(script, "utf8");
  await page.route("http://localhost/", (route) => route.fulfill({ contentType: "text/html" }));
  await page.route(
    "**/main.js",
    (route) => route.fulfill({ contentType: "text/javascript", body }),
  );
  await page.goto("http://localhost/");
  return page.evaluate(`(async () => {
    let logged = "";
    console.log = (line) => logged += line + "\\n";
    await import("/main.js");
    return logged;
  })()`);
}

/** Makes a project in `folder` that has installed the packed package and `others`, and gives its path. */
export async function installed(folder: string, ...others: string[]): Promise<string> {
  const clone = join(folder, "clone"), project = join(folder, "project");
  await copyTree(clone);
  const [{ filename }] = JSON.parse(await run(clone, "npm", "pack", "--json"));
  Deno.mkdirSync(project);
  Deno.writeTextFileSync(join(project, "package.json"), "{}");
  await run(project, "npm", "install", "--no-audit", join(clone, filename), ...others);
  return project;
}
