/** Runs the progress service on this machine: `deno task edge`. */
import { createHandler } from "@tideline/dataflow/edge";
import { main } from "../cli.ts";

const LOOPBACK = ["127.0.0.1", "::1", "localhost"];

await main({
  name: "deno task edge",
  summary: "Serves the frontiers of named streams, kept in Deno KV.",
  options: {
    host: { type: "string", default: "127.0.0.1", value: "HOST", help: "The address to listen on" },
    port: { type: "integer", default: 8000, min: 0, max: 65535, help: "The port; 0 picks one" },
    kv: { type: "path", help: "The database file (default: the one Deno keeps for this project)" },
  },
  notes: "Writes need the bearer token in TIDELINE_TOKEN. Without it, the service listens on\n" +
    "loopback only, and makes up a token and prints it.",
}, async ({ options: { host, port, kv: path } }) => {
  const configured = Deno.env.get("TIDELINE_TOKEN");
  if (!configured && !LOOPBACK.includes(host)) {
    throw new Error(`Cannot listen on ${host}: beyond loopback, TIDELINE_TOKEN must be set`);
  }
  const token = configured || crypto.randomUUID();
  using kv = await Deno.openKv(path);
  const onListen = (address: Deno.NetAddr): void => {
    if (!configured) console.log(`Token for this run: ${token}`);
    console.log(`Listening on http://${host.includes(":") ? `[${host}]` : host}:${address.port}/`);
  };
  await Deno.serve({ hostname: host, port, onListen }, createHandler(kv, token)).finished;
});
