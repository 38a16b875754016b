import assert from "node:assert/strict";
import { read } from "./_support.ts";
import { listExports } from "./exports.ts";

Deno.test("the exports are those in exports.txt, which `deno task exports` rewrites", async () => {
  assert.deepEqual(
    (await listExports()).split("\n"),
    read("specs/package/exports.txt").split(/\r?\n/),
  );
});

Deno.test("no public signature names a part of the engine", () => {
  const parts =
    /\b(Scheduler|ScheduleEntry|Graph|PeerRouter|DataflowPeers|Transport|KeyTable|\w*(Plan|Flow|Index)Node|\w*Location|Link|TraceWriter)\b/;
  const lines = read("specs/package/exports.txt").split("\n");
  assert.deepEqual(lines.filter((line) => parts.test(line)), []);
});

Deno.test("npm and JSR get the same name, version, licence and entry points", () => {
  const [jsr, npm] = ["deno.json", "package.json"].map((path) => JSON.parse(read(path)));
  for (const field of ["name", "version", "license"]) assert.equal(npm[field], jsr[field]);
  const entries = Object.entries(jsr.exports).map(([entry, path]) => [
    entry,
    { bun: path, default: `./dist/${path.slice(2, -3)}.js` },
  ]);
  assert.deepEqual(npm.exports, Object.fromEntries(entries));
});
