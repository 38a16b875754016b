import { createHandler, EdgeClient } from "./mod.ts";

export const TOKEN = "a-token-for-tests-only";

/** A service on an empty database in memory, and a client that calls it directly. */
export async function service() {
  const kv = await Deno.openKv(":memory:"), fetch = createHandler(kv, TOKEN);
  return {
    kv,
    fetch,
    edge: new EdgeClient("http://localhost", { token: TOKEN, fetch }),
    contents: () => Array.fromAsync(kv.list({ prefix: [] }), ({ key, value }) => [key, value]),
    [Symbol.dispose]: () => kv.close(),
  };
}
