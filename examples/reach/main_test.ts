import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { Worker } from "@tideline/dataflow";
import { demoCommits } from "./demo.ts";
import { engineOn } from "./engine.ts";
import { Graph } from "./graph.ts";

/** Runs the task as a user would, from a folder of their own that holds `files`. */
async function reach(args: string, files: Record<string, string>) {
  const cwd = Deno.makeTempDirSync();
  try {
    for (const [name, text] of Object.entries(files)) {
      Deno.writeTextFileSync(`${cwd}/${name}`, text);
    }
    const config = fileURLToPath(new URL("../../deno.json", import.meta.url));
    const { code, stdout, stderr } = await new Deno.Command(Deno.execPath(), {
      args: ["task", "--quiet", "--config", config, "reach", ...args.split(" ")],
      cwd,
      env: { INIT_CWD: cwd },
    }).output();
    const lines = (bytes: Uint8Array) => new TextDecoder().decode(bytes).split("\n").slice(0, -1);
    return { code, out: lines(stdout), err: lines(stderr) };
  } finally {
    Deno.removeSync(cwd, { recursive: true });
  }
}

const edges = "a b\nb c\nb c\nc b\nc d\nx y\n";

Deno.test("--json prints a line for the load and for each change", async () => {
  const changes = "- b c\n+ a d\n- b c\n+ d x\n- a b\n";
  const { code, out } = await reach("edges --changes changes --json --check", { edges, changes });
  assert.equal(code, 0);
  for (const line of out) assert.match(line, /^{"reachable":\d+,"maxHops":\d+,"ms":[\d.]+}$/);
  assert.deepEqual(
    out.map((line) => JSON.parse(line)).map(({ reachable, maxHops }) => [reachable, maxHops]),
    [[4, 3], [4, 3], [4, 2], [3, 1], [5, 3], [4, 3]],
  );
});

Deno.test("the histogram counts from every root", async () => {
  const { out } = await reach("edges --root c --root x", { edges });
  assert.match(out.join("\n"), /5 reachable within 1 hop\n.*\n +0 +2 +█+\n +1 +3 +█+$/);
});

Deno.test("a failure is one line and a non-zero status, after the answers before it", async () => {
  const { code, out, err } = await reach("edges --changes more --json", { edges, more: "- a d" });
  assert.deepEqual([code, out.length, err.length], [1, 1, 1]);
  assert.match(err[0], /^Cannot read .*more, line 1: the edge to remove is not there: "- a d"$/);
});

Deno.test("the generated changes agree with a plain search, which can disagree", async () => {
  await using engine = engineOn(new Worker({ check: true }));
  const graph = new Graph();
  const answers = new Set<string>();
  for (const commit of demoCommits(300)) {
    const histogram = await engine.apply(commit);
    graph.apply(commit);
    graph.check(histogram);
    answers.add(String(histogram));
  }
  assert.ok(answers.size > 4);
  assert.throws(() => graph.check([1]), /Cannot confirm the hops \[1\]/);
});

Deno.test("--inspect serves its page after the last answer", async () => {
  const path = Deno.makeTempFileSync();
  Deno.writeTextFileSync(path, edges);
  await using child = new Deno.Command(Deno.execPath(), {
    args: [
      "run",
      "-A",
      fileURLToPath(new URL("./main.ts", import.meta.url)),
      path,
      "--json",
      "--inspect",
    ],
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  const [said, answer] = await Promise.all([child.stderr, child.stdout].map(async (stream) => {
    for await (const bytes of stream) return new TextDecoder().decode(bytes);
  }));
  Deno.removeSync(path);
  assert.match(answer!, /^{"reachable":4,/);
  const page = await fetch(said!.match(/http:\/\/127\.0\.0\.1:\d+\S*/)![0]);
  assert.match(await page.text(), /<title>/);
});

Deno.test("changes go both ways in an undirected graph, also after a restart", async () => {
  const folder = Deno.makeTempDirSync(), journal = `${folder}/journal`;
  const reachable = async (args, files) =>
    (await reach(`${args} --journal ${journal} --changes changes --json --check`, files)).out
      .map((line) => JSON.parse(line).reachable);
  try {
    const files = { edges: "a b 0.5\nc b 2\n", changes: "+ d c 1.5\n- b a\n" };
    assert.deepEqual(await reachable("edges --undirected", files), [3, 4, 1]);
    assert.deepEqual(await reachable("--threads 1", { changes: "+ d a\n" }), [1, 4]);
  } finally {
    Deno.removeSync(folder, { recursive: true });
  }
});
