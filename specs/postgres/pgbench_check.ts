/** Needs PostgreSQL, npm and Bun. */
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LOOSE } from "../../adapters/postgres/_testing.ts";
import { copyTree, run, scratch } from "../package/_support.ts";
import { PROGRAM, torment } from "./pgbench.ts";

Deno.test(
  "the installed package follows pgbench through every fault, on each runtime",
  LOOSE,
  async () => {
    using folder = scratch();
    const clone = join(folder.path, "clone"), project = join(folder.path, "project");
    await copyTree(clone);
    const [{ filename }] = JSON.parse(await run(clone, "npm", "pack", "--json"));
    mkdirSync(project);
    writeFileSync(join(project, "package.json"), "{}");
    await run(project, "npm", "install", "--no-audit", join(clone, filename));
    const program = join(project, "main.mjs"), deno = [Deno.execPath(), "run", "-A", "--no-check"];
    copyFileSync(PROGRAM, program);
    const followers = [["node", program], ["bun", program], [...deno, PROGRAM]];
    await torment({ rounds: 1, seed: 1, followers });
  },
);
