import { requireOptions } from "../../data/options.ts";
import { Monitor, type MonitorOptions, type MonitorRow, type Watchable } from "./monitor.ts";
import { ASSETS } from "./page.ts";

/** Settings of {@linkcode serveDiagnostics}. */
export interface DiagnosticsOptions extends MonitorOptions {
  /** The port to listen on; by default a free one. */
  readonly port?: number;
  /** The address to listen on; by default 127.0.0.1. Whoever can reach it can read the page. */
  readonly hostname?: string;
  /** Host names to answer to, besides `hostname` and those of loopback. */
  readonly hosts?: readonly string[];
}

/** A running diagnostics server. */
export interface DiagnosticsServer extends AsyncDisposable {
  /** Where the page is. */
  readonly url: string;
  /** Sends the final state, closes its connections and stops watching the worker. */
  dispose(): Promise<void>;
}

/** A message of the WebSocket at `/frames`. The first has the whole state; the rest change it. */
export interface DiagnosticsFrame {
  /** The version of this format. */
  readonly version: 1;
  /** The index of the watched worker. */
  readonly worker: number;
  /** Milliseconds between samples. */
  readonly interval: number;
  /** Set, for a client that asked for beats, when the server is disposed of. */
  readonly last?: true;
  /** Rows that came, with weight 1, and rows that went, with weight -1. */
  readonly changes: readonly (readonly [row: MonitorRow, weight: number])[];
}

const MAX_CLIENTS = 32;
// A client this many bytes behind is dropped; it can connect again for the current state.
const MAX_BACKLOG = 16 << 20;

const FAREWELL_MS = 500;

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store",
};

function refuse(status: number, cause: string): Response {
  return new Response(`Cannot show diagnostics: ${cause}\n`, { status, headers: HEADERS });
}

/**
 * Serves a live page about the dataflows of a worker or a database, in Deno. The page updates whenever the program
 * lets the event loop turn, as `commitAsync` does.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Worker } from "@tideline/dataflow";
 * import { serveDiagnostics } from "@tideline/dataflow/io";
 *
 * using worker = new Worker();
 * await using server = serveDiagnostics(worker);
 * assert.match(await (await fetch(server.url)).text(), /<title>Tideline/);
 * ```
 */
export function serveDiagnostics(
  subject: Watchable,
  options: DiagnosticsOptions = {},
): DiagnosticsServer {
  if (!("Deno" in globalThis)) throw new Error("Cannot serve diagnostics: the server needs Deno");
  requireOptions("serve diagnostics", options, ["port", "hostname", "hosts", "interval"]);
  const { port = 0, hostname = "127.0.0.1", hosts = [] } = options;
  const own = hostname.includes(":") ? `[${hostname}]` : hostname;
  const tunnels = hosts.map((name) => name.toLowerCase());
  const known = ["127.0.0.1", "localhost", "[::1]", own.toLowerCase(), ...tunnels];
  const monitor = new Monitor(subject, options), sockets = new Set<WebSocket>();
  const farewells = new WeakMap<WebSocket, () => void>();
  const { interval, watched: { index: worker } } = monitor;

  // With `beats`, a frame goes out even if nothing has changed, so that silence means a blocked program.
  function feed(socket: WebSocket, beats: boolean): void {
    const send = (changes: Iterable<unknown>, last?: true) => {
      if (socket.bufferedAmount > MAX_BACKLOG) socket.close(4000, "Too far behind");
      if (socket.readyState !== WebSocket.OPEN) return;
      socket.send(JSON.stringify({ version: 1, worker, interval, last, changes: [...changes] }));
    };
    const { view, scope } = monitor.query((rows) => ({ view: rows.view(), scope: rows.scope }));
    send(view.entries());
    view.subscribe((changes) => send(changes));
    if (beats) farewells.set(socket, () => send([], true));
    const timer = beats ? setInterval(() => send([]), interval) : undefined;
    socket.addEventListener("close", () => (clearInterval(timer), scope.dataflow.dispose()));
  }

  function answer(request: Request): Response {
    const host = URL.parse(`http://${request.headers.get("host") ?? ""}`);
    const origin = request.headers.get("origin");
    // A name that an attacker points at loopback would make their page share this one's origin.
    if (!host || !known.includes(host.hostname)) {
      return refuse(403, "the host name is not this server's");
    }
    // A tunnel may add TLS, and may give this server's own name as the host.
    const from = URL.parse(origin ?? ""),
      isOwn = from?.host === host.host || tunnels.includes(from?.hostname ?? "");
    if (origin !== null && !isOwn) {
      return refuse(403, "the request is from another origin");
    }
    if (request.method !== "GET") return refuse(405, "only GET is served");
    const url = URL.parse(request.url), path = url?.pathname, asset = ASSETS.get(path ?? "");
    if (asset) {
      const headers = { ...HEADERS, "content-type": `${asset.type}; charset=utf-8` };
      return new Response(asset.text, { headers });
    }
    if (path !== "/frames") return refuse(404, "there is no such page");
    if (
      request.headers.get("upgrade")?.toLowerCase() !== "websocket" ||
      !request.headers.has("sec-websocket-key")
    ) {
      return refuse(426, "/frames is a WebSocket");
    }
    if (sockets.size >= MAX_CLIENTS) {
      return refuse(503, `${MAX_CLIENTS} clients are connected already`);
    }
    const { socket, response } = Deno.upgradeWebSocket(request);
    sockets.add(socket);
    socket.onopen = () => stopped ? socket.close() : feed(socket, url!.searchParams.has("beat"));
    socket.onclose = () => sockets.delete(socket);
    return response;
  }

  let server: Deno.HttpServer<Deno.NetAddr>, stopped: Promise<void> | undefined;
  try {
    server = Deno.serve({ hostname, port, onListen() {} }, answer);
  } catch (cause) {
    monitor.dispose();
    throw new Error(`Cannot serve diagnostics on ${own}:${port}: ${(cause as Error).message}`, {
      cause,
    });
  }
  async function stop(): Promise<void> {
    monitor.sample();
    monitor.dispose();
    const closings = [...sockets].filter(({ readyState }) => readyState === WebSocket.OPEN).map(
      (socket) => {
        farewells.get(socket)?.();
        socket.close(1000);
        return new Promise((closed) => socket.addEventListener("close", closed));
      },
    );
    // The program may exit next, so the last frames get a moment to leave.
    let timer;
    await Promise.race([
      Promise.all(closings),
      new Promise((late) => timer = setTimeout(late, FAREWELL_MS)),
    ]);
    clearTimeout(timer);
    await server.shutdown();
  }
  const dispose = () => stopped ??= stop();
  return { url: `http://${own}:${server.addr.port}/`, dispose, [Symbol.asyncDispose]: dispose };
}
