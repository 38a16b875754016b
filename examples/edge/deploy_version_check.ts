/** Needs `npx`, which fetches the Deno that Deploy runs: `deno test -A` this file. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { tmpdir } from "node:os";
import { checkDeployEntry, checkNoReportIsLost, checkWaitsAcross } from "./_instances.ts";

const VERSION = "2.5.0";

const script = "console.log(JSON.stringify([Deno.version.deno, Deno.execPath()]))";
const [version, deno] = JSON.parse(
  execFileSync("npx", ["-y", `deno@${VERSION}`, "eval", script], {
    cwd: tmpdir(),
    encoding: "utf8",
  }),
);
assert.equal(version, VERSION);

Deno.test(`no acknowledged report is lost on Deno ${VERSION}`, () => checkNoReportIsLost(deno));

Deno.test(`the entry point for Deploy runs on Deno ${VERSION}`, () => checkDeployEntry(deno));

Deno.test(`members change and readers wait on Deno ${VERSION}`, () => checkWaitsAcross(deno));
