/** Stores under Bun and Node, which must be on the PATH. Bun also bundles the writer for Node. */
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { inFolder } from "../journal/_testing.ts";

const writer = fileURLToPath(new URL("./_writer.ts", import.meta.url));

Deno.test("Deno, Bun and Node carry on with every commit that a killed one acknowledged", () =>
  inFolder(async (path, folder) => {
    const bundle = `${folder}/writer.mjs`;
    const args = ["build", writer, "--target=node", `--outfile=${bundle}`];
    assert((await new Deno.Command("bun", { args }).output()).success);
    const deno = [Deno.execPath(), "run", "-A", writer];
    const bun = ["bun", writer], node = ["node", bundle];
    let next = 0;
    for (const [program, ...args] of [node, node, bun, bun, deno, deno, node, deno, bun, node]) {
      const child = new Deno.Command(program, { args: [...args, path], stdout: "piped" }).spawn();
      let printed = "", killed = false;
      for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
        printed += text;
        // Enough commits for several compactions.
        if (killed || printed.length < 200) continue;
        killed = true;
        child.kill("SIGKILL");
      }
      assert.equal((await child.status).signal, "SIGKILL");
      const acknowledged = printed.trim().split("\n").map(parseFloat);
      assert(acknowledged[0] >= next, `commit ${next - 1} was lost`);
      next = acknowledged.at(-1) + 1;
      assert(Deno.statSync(path).size < 600_000);
    }
  }));
