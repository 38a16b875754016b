import assert from "node:assert/strict";
import {
  call,
  checkDeployEntry,
  checkNoReportIsLost,
  checkWaitsAcross,
  start,
} from "./_instances.ts";

Deno.test("without a token it stays on loopback, and makes one up", async () => {
  const folder = await Deno.makeTempDir();
  const launch = (...args) =>
    start(Deno.execPath(), "main.ts", ["--port=0", `--kv=${folder}/kv`, ...args], {
      TIDELINE_TOKEN: "",
    });
  await assert.rejects(launch("--host=127.0.0.2").then((other) => other.kill()), /beyond loopback/);
  const { url, output, kill } = await launch();
  try {
    const create = (token) => call(`${url}/streams/s`, "PUT", '{"members":["a"]}', token);
    assert.match(url, /^http:\/\/127\.0\.0\.1:/);
    assert.equal((await create("")).status, 401);
    assert.equal((await create(output.match(/run: (\S+)/)[1])).status, 201);
  } finally {
    await kill();
    await Deno.remove(folder, { recursive: true });
  }
});

Deno.test("no acknowledged report is lost across two instances and a restart", () =>
  checkNoReportIsLost(Deno.execPath()));

Deno.test("the entry point for Deploy holds 10,000 members", () =>
  checkDeployEntry(Deno.execPath()));

Deno.test("a wait hears of another instance's writes, and outlasts its own instance", () =>
  checkWaitsAcross(Deno.execPath()));
