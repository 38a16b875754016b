/** Needs PostgreSQL, npm and Bun. */
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { LOOSE } from "../../adapters/postgres/_testing.ts";
import { installed, scratch } from "../package/_support.ts";
import { PROGRAM, torment } from "./pgbench.ts";

Deno.test(
  "the installed package follows pgbench through every fault, on each runtime",
  LOOSE,
  async () => {
    using folder = scratch();
    const project = await installed(folder.path);
    const program = join(project, "main.mjs"), deno = [Deno.execPath(), "run", "-A", "--no-check"];
    copyFileSync(PROGRAM, program);
    const followers = [["node", program], ["bun", program], [...deno, PROGRAM]];
    await torment({ rounds: 1, seed: 1, followers });
  },
);
