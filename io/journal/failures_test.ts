import assert from "node:assert/strict";
import { bigIntegers } from "../../lattice/mod.ts";
import { contentsOf, inFolder } from "./_testing.ts";
import { Journal } from "./journal.ts";

Deno.test("a journal of other weights is refused before anything can be added to it", () =>
  inFolder(async (path) => {
    const journal = await Journal.create(path, { weights: bigIntegers });
    await journal.append([], [1]);
    await journal.append([["a", 1, 5n]], [2]);
    await journal.pause();
    await assert.rejects(Journal.open(path), /Cannot open journal .*cannot use 5n as a weight/);
    await (await Journal.open(path, { weights: bigIntegers })).close();
  }));

Deno.test("a writer stops if its file is moved, removed, or written under another name", () =>
  inFolder(async (path, folder) => {
    await using moved = await Journal.create(path);
    Deno.renameSync(path, `${folder}/moved`);
    await assert.rejects(moved.append([], [1]), /it has been moved, removed or replaced/);
    await using removed = await Journal.create(path);
    await removed.append([], [1]);
    Deno.removeSync(path);
    await assert.rejects(removed.compact(), /it has been moved, removed or replaced/);

    await using first = await Journal.create(path);
    Deno.linkSync(path, `${folder}/link`);
    await using second = await Journal.open(`${folder}/link`);
    await second.append([["kept", 0, 1]], [1]);
    await assert.rejects(first.append([["lost", 0, 1]], [1]), /another program has changed it/);
    assert.deepEqual((await contentsOf(path)).updates, [["kept", 0, 1]]);
  }));

Deno.test({
  name: "the claim of a dead Bun or Node writer is cleared, though a stranger has its process id",
  ignore: Deno.build.os !== "linux",
  fn: () =>
    inFolder(async (path) => {
      await (await Journal.create(path)).pause();
      await using stranger = new Deno.Command("sleep", { args: ["60"] }).spawn();
      Deno.mkdirSync(`${path}.lock`);
      Deno.writeTextFileSync(`${path}.lock/${stranger.pid}-17-${crypto.randomUUID()}`, "");
      await (await Journal.open(path)).close();
    }),
});
