/** `deno task postgres:pgbench`: the test of `pgbench.ts`, for longer. */
import { main } from "../../examples/cli.ts";
import { PROGRAM, torment } from "./pgbench.ts";

await main({
  name: "deno task postgres:pgbench",
  summary: "Follows pgbench through kills, cuts and restarts, and checks every state that shows.",
  options: {
    rounds: { type: "integer", default: 40, min: 1, help: "How often each fault happens" },
    seed: { type: "integer", default: 1, help: "Chooses their order and times" },
  },
}, async ({ options }) => {
  const command = [Deno.execPath(), "run", "-A", "--no-check", PROGRAM];
  console.log(await torment({ ...options, followers: [command, command] }));
});
