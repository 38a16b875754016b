/** Serves the page. The engine and all the data live in the browser. */
import "libpg-query"; // So that Deno has fetched the package that has the parser's file.
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const PARSER = import.meta.resolve("libpg-query/wasm/libpg-query.wasm");

const beside = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

async function bundle(): Promise<string> {
  const args = ["bundle", "--quiet", "--platform=browser", "--minify", beside("page.tsx")];
  const options = { cwd: beside("."), maxBuffer: Infinity };
  return (await promisify(execFile)(Deno.execPath(), args, options)).stdout;
}

/** Listens on loopback; port 0 picks a free one. */
export async function serve(port: number, issues: number): Promise<Deno.HttpServer<Deno.NetAddr>> {
  const page = await Deno.readTextFile(beside("index.html"));
  const files = new Map<string, [type: string, body: BodyInit]>([
    ["/", [
      "text/html; charset=utf-8",
      page.replace(/data-issues="\d+"/, `data-issues="${issues}"`),
    ]],
    ["/style.css", ["text/css; charset=utf-8", await Deno.readTextFile(beside("style.css"))]],
    ["/page.js", ["text/javascript; charset=utf-8", await bundle()]],
    // The SQL parser looks for this beside the page.
    ["/libpg-query.wasm", ["application/wasm", await Deno.readFile(new URL(PARSER))]],
  ]);
  try {
    return Deno.serve({ hostname: "127.0.0.1", port, onListen() {} }, (request) => {
      const [type, body] = files.get(new URL(request.url).pathname) ?? [];
      if (body === undefined) return new Response("Not found", { status: 404 });
      return new Response(body, { headers: { "content-type": type! } });
    });
  } catch (cause) {
    throw new Error(`Cannot listen on port ${port}: ${(cause as Error).message}`, { cause });
  }
}
