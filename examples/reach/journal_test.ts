import assert from "node:assert/strict";
import { inFolder } from "../../io/journal/_testing.ts";
import { journaled } from "./journal.ts";

const load = { roots: [["b", 1], ["z", 1], ["a", 1]], edges: [[["a", "b"], 2]] };
const change = (weight, ...edge) => ({ roots: [], edges: [[edge, weight]] });
const commits = [load, change(1, "b", "c"), change(-1, "a", "b")];

async function run(edges, options, seen = [], fresh = commits) {
  for await (const commit of journaled(edges, { root: [], ...options }, fresh)) seen.push(commit);
  return seen;
}

Deno.test("a journal replays the commits it recorded, roots in order", () =>
  inFolder(async (journal) => {
    assert.deepEqual(await run("edges", { journal }), commits);
    assert.deepEqual(await run(undefined, { replay: journal }), commits);
  }));

Deno.test("a cut journal gives its whole commits, says so, and can be carried on", () =>
  inFolder(async (journal) => {
    await run("edges", { journal });
    Deno.truncateSync(journal, Deno.statSync(journal).size - 20);
    const seen = [];
    await assert.rejects(run(undefined, { replay: journal }, seen), /cut short.* 2 whole commits/);
    assert.deepEqual(seen, commits.slice(0, 2));

    const changes = `${journal}.changes`;
    Deno.writeTextFileSync(changes, "- b c\n");
    assert.deepEqual(await run(undefined, { journal, changes }), [
      { roots: load.roots, edges: [...load.edges, [["b", "c"], 1]] },
      change(-1, "b", "c"),
    ]);
    assert.deepEqual(await run(undefined, { replay: journal }), [...seen, change(-1, "b", "c")]);
    assert.deepEqual(await run(undefined, { journal }), [load]);
  }));

Deno.test("options that would lose or ignore something are refused", () =>
  inFolder(async (journal) => {
    await assert.rejects(run(undefined, { journal, changes: "more" }), /Cannot open journal/);
    await run("edges", { journal });
    const before = Deno.readFileSync(journal);
    await assert.rejects(run("edges", { journal }), /it exists \(leave out EDGES/);
    await assert.rejects(run(undefined, { journal, root: ["a"] }), /has its own roots/);
    await assert.rejects(run("edges", { replay: journal }), /Cannot use --replay with/);
    assert.deepEqual(Deno.readFileSync(journal), before);
  }));
