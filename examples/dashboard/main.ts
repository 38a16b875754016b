/** `deno task dashboard`: live queries over PostgreSQL, in a browser. See `docs/postgres.md`. */
import { once } from "node:events";
import process from "node:process";
import { liveResponse } from "@tideline/dataflow/http";
import { followPostgres } from "@tideline/dataflow/postgres";
import { Database } from "@tideline/dataflow/sql";
import { main } from "../cli.ts";
import { ThrowawayPostgres } from "../common/postgres.ts";
import { openShop, PANELS } from "./shop.ts";

const FILES = new Map([["/", ["page.html", "text/html"]], ["/page.js", [
  "page.js",
  "text/javascript",
]]]);

function serve(db: Database, panels: readonly string[][], port: number, signal: AbortSignal) {
  return Deno.serve({ hostname: "127.0.0.1", port, onListen() {} }, (request) => {
    const { hostname, pathname } = new URL(request.url);
    // Another site could otherwise read it, by pointing a name of its own at this address.
    if (hostname !== "127.0.0.1" && hostname !== "localhost") {
      return new Response(null, { status: 403 });
    }
    if (pathname === "/panels") return Response.json(panels);
    const query = panels[Number(/^\/panels\/(\d+)$/.exec(pathname)?.[1])]?.[1];
    if (query) return liveResponse(db.live(query), { signal });
    const [file, type] = FILES.get(pathname) ?? [];
    if (file === undefined) return new Response("Not found", { status: 404 });
    const headers = { "content-type": `${type}; charset=utf-8` };
    return new Response(Deno.readTextFileSync(new URL(file, import.meta.url)), { headers });
  });
}

await main({
  name: "deno task dashboard",
  summary: "Serves live queries over PostgreSQL's tables to a browser.",
  options: {
    postgres: { type: "string", value: "URL", help: "Follow this server" },
    table: { type: "string", multiple: true, value: "NAME", help: "Follow only this table" },
    query: { type: "string", multiple: true, value: "SQL", help: "Show this query" },
    port: { type: "integer", default: 8000, min: 0, max: 65535, help: "Listen on this port" },
  },
  notes: "With no server, it starts a throwaway one that holds a busy shop. With no query, it " +
    "shows the\nshop's figures, or how many rows each table of your server has.",
}, async ({ options }) => {
  const stop = new AbortController(), { signal } = stop, stopped = once(signal, "abort");
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => stop.abort());
  using own = options.postgres === undefined ? await ThrowawayPostgres.start() : undefined;
  const url = options.postgres ?? own!.url,
    tables = options.table.length ? options.table : undefined;
  await using _shop = own && await openShop(url);

  using db = await Database.open();
  await using follower = await followPostgres(db, { url, tables, signal });
  follower.subscribeStatus((status, error) =>
    console.error(error?.message ?? `PostgreSQL: ${status}`)
  );

  const counts = follower.tables.map((name) =>
    `SELECT '${name.replaceAll("'", "''")}' AS "table", count(*) AS rows FROM "${
      name.replaceAll('"', '""')
    }"`
  );
  const panels = options.query.length > 0
    ? options.query.map((query, i) => [`Query ${i + 1}`, query])
    : own
    ? PANELS
    : [["Rows", `${counts.join(" UNION ALL ")} ORDER BY 1`]];
  if (panels.length > 5) {
    throw new Error("Cannot show over 5 queries: a browser opens few connections");
  }
  // Each page's queries then share the work of these.
  for (const [, query] of panels) db.live(query);

  await using server = serve(db, panels, options.port, signal);
  console.log(`The dashboard is at http://127.0.0.1:${server.addr.port}/ until Ctrl-C.`);
  if (own) console.log(`To change its data: psql "$(cat ${own.urlFile})"`);
  await stopped;
});
