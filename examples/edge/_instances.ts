/** Real processes of the service on one database file, for tests. */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { EdgeClient } from "@tideline/dataflow/edge";

export const TOKEN = "a-token-for-tests-only";

export interface Instance {
  readonly url: string;
  /** What it printed up to the line that gave its address. */
  readonly output: string;
  /** Ends the process with no chance to clean up, as an eviction may. */
  kill(): Promise<void>;
}

/** Starts `file` with the executable `deno`. Rejects with its output if it ends before listening. */
export async function start(
  deno: string,
  file: string,
  args: string[],
  env: Record<string, string> = { TIDELINE_TOKEN: TOKEN },
): Promise<Instance> {
  const path = fileURLToPath(new URL(file, import.meta.url));
  const child = spawn(deno, ["run", "-A", "--no-lock", path, ...args], {
    env: { ...Deno.env.toObject(), NO_COLOR: "1", ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const closed = once(child, "close"), listening = Promise.withResolvers<string>();
  let output = "";
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on("line", (line) => {
      output += `${line}\n`;
      const url = line.match(/^Listening on (http:\S+)\//)?.[1];
      if (url) listening.resolve(url);
    });
  }
  const url = await Promise.race([listening.promise, closed.then(() => undefined)]);
  if (url === undefined) throw new Error(output);
  return { url, output, kill: async () => void await (child.kill("SIGKILL"), closed) };
}

/** Sends one request with the token, and returns the status and the body. */
export async function call(
  url: string,
  method = "GET",
  body?: BodyInit,
  token = TOKEN,
): Promise<{ status: number; text: string }> {
  const response = await fetch(url, {
    method,
    body,
    headers: { authorization: `Bearer ${token}` },
  });
  return { status: response.status, text: (await response.text()).trim() };
}

/** Two instances take concurrent posts, both are killed in mid-flow, and a third takes over. */
export async function checkNoReportIsLost(deno: string): Promise<void> {
  const folder = await Deno.makeTempDir(), running: Instance[] = [];
  const launch = async (): Promise<string> => {
    running.push(await start(deno, "main.ts", ["--port=0", `--kv=${folder}/kv`]));
    return `${running.at(-1)!.url}/streams/s`;
  };
  try {
    const urls = [await launch(), await launch()];
    // With 2,048 members, each run of eight shares a key, so the posters below really collide.
    const members = Array.from({ length: 2048 }, (_, i) => `m${1000 + i}`);
    assert.equal((await call(urls[0], "PUT", JSON.stringify({ members }))).status, 201);
    const acknowledged = new Map<string, number>();
    let answers = 0, killed: Promise<unknown> | undefined;
    await Promise.all(
      members.slice(0, 16).map(async (member, i) => {
        // Members stop at different times: a later report would repair the loss of an earlier one.
        for (let time = 1; time <= 4 * (i + 1) && !killed; time++) {
          const url = `${urls[(i + time) % 2]}/members/${member}`;
          const answer = await call(url, "POST", `{"elements":[${time}]}`).catch((error) => {
            if (!killed) throw error;
          });
          if (answer?.status === 200) acknowledged.set(member, time);
          else if (answer) assert.equal(answer.status, 503, answer.text);
          if (++answers === 400) killed = Promise.all(running.map((instance) => instance.kill()));
        }
      }),
    );
    await killed;
    assert.ok(killed && acknowledged.size > 1, "too few posts went through to show anything");
    const url = await launch();
    for (const [member, time] of acknowledged) {
      const { text } = await call(`${url}/members/${member}`, "POST", '{"elements":[0]}');
      const [stored] = JSON.parse(text).frontier.antichain.elements;
      assert.ok(stored >= time, `${member} was acknowledged at ${time}, and is at ${stored}`);
    }
    assert.ok(JSON.parse((await call(url)).text).lagging <= 2048 - acknowledged.size);
  } finally {
    await Promise.all(running.map((instance) => instance.kill()));
    await Deno.remove(folder, { recursive: true });
  }
}

/** The entry point for Deploy needs a token, and holds the largest stream that is allowed. */
export async function checkDeployEntry(deno: string): Promise<void> {
  const folder = await Deno.makeTempDir();
  const env = { DENO_SERVE_ADDRESS: "tcp:127.0.0.1:0", DENO_DIR: folder, TIDELINE_TOKEN: TOKEN };
  const instance = await start(deno, "deploy.ts", [], env);
  try {
    const withoutToken = start(deno, "deploy.ts", [], { ...env, TIDELINE_TOKEN: "" });
    await assert.rejects(withoutToken.then((other) => other.kill()), /TIDELINE_TOKEN must be/);
    const url = `${instance.url}/streams/${"s".repeat(64)}`;
    const members = Array.from({ length: 10_000 }, (_, i) => `${i}`.padStart(64, "0"));
    assert.equal((await call(url, "PUT", JSON.stringify({ members }))).status, 201);
    for (const member of [...members.slice(0, 40), members[9999]]) {
      const answer = await call(
        `${url}/members/${member}`,
        "POST",
        `{"elements":[${2n ** 64n - 1n}]}`,
      );
      assert.equal(answer.status, 200, answer.text);
    }
    assert.deepEqual(JSON.parse((await call(url)).text), {
      frontier: { antichain: { elements: [0] } },
      members: 10_000,
      lagging: 9959,
      laggards: members.slice(40, 140),
    });
  } finally {
    await instance.kill();
    await Deno.remove(folder, { recursive: true });
  }
}

/** A reader waits at one instance, which is replaced, while the members write to another. */
export async function checkWaitsAcross(deno: string): Promise<void> {
  const folder = await Deno.makeTempDir(), running: Instance[] = [];
  const launch = async (port = "0"): Promise<string> => {
    running.push(await start(deno, "main.ts", [`--port=${port}`, `--kv=${folder}/kv`]));
    return running.at(-1)!.url;
  };
  try {
    const url = await launch(), writer = new EdgeClient(await launch(), { token: TOKEN });
    let asked = Promise.withResolvers<void>();
    const reader = new EdgeClient(url, {
      fetch(request) {
        if (request.url.includes("/after/")) asked.resolve();
        return fetch(request);
      },
    });
    await writer.create("s", ["a"]);
    const passed = reader.waitFor("s", 5, { signal: AbortSignal.timeout(20_000) });
    await asked.promise;
    asked = Promise.withResolvers();
    await running[0].kill();
    await launch(new URL(url).port);
    await asked.promise;
    await writer.admit("s", "b", "a");
    await writer.retire("s", "a");
    await writer.report("s", "b", 6);
    assert.deepEqual((await passed).laggards, ["b"]);
    await writer.delete("s");
  } finally {
    await Promise.all(running.map((instance) => instance.kill()));
    await Deno.remove(folder, { recursive: true });
  }
}
