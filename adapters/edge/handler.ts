/** The HTTP side of the service: routes, the token, and checks on what is sent. */
import { mismatch, show } from "../../data/values/show.ts";
import { Frontier } from "../../lattice/frontier.ts";
import { fromText } from "../../lattice/json.ts";
import { u64 } from "../../lattice/scalars.ts";
import type { Kv } from "./kv.ts";
import { digest, MAX_MEMBERS } from "./layout.ts";
import { checkId, EdgeError, type StreamStatus } from "./protocol.ts";
import { StreamStore } from "./store.ts";

const MAX_STREAM_BYTES = 1024 * 1024;
const MAX_MEMBER_BYTES = 4096;
const MIN_TOKEN_LENGTH = 16;
const WAIT_SECONDS = 25, MAX_WAIT_SECONDS = 300;
export const MAX_WAITING = 1000;

const USAGE = {
  "PUT /streams/NAME": 'Creates a stream from {"members":["a","b"]}. Needs the bearer token.',
  "GET /streams/NAME": "Gives the stream's frontier, and who holds it back.",
  "GET /streams/NAME/after/TIME": "Gives the same once TIME is complete, or 504 after ?timeout=25.",
  "DELETE /streams/NAME": "Deletes the stream. Needs the bearer token.",
  "POST /streams/NAME/members/ID": 'Reports progress, as {"elements":[7]}. Needs the bearer token.',
  "PUT /streams/NAME/members/ID": 'Admits a member, with {"sponsor":"a"}. Needs the bearer token.',
  "DELETE /streams/NAME/members/ID": "Retires a member for good. Needs the bearer token.",
};

/** Answers a request, given the variable parts of its path. */
type Action = (request: Request, stream: string, part: string) => Promise<Response> | Response;

/**
 * A `fetch` handler that keeps streams in `kv`, and takes writes from holders of `token`. It throws
 * unless that has 16 characters or more. This is a whole deployment:
 *
 * ```ts ignore
 * import { createHandler } from "@tideline/dataflow/edge";
 *
 * Deno.serve(createHandler(await Deno.openKv(), Deno.env.get("TIDELINE_TOKEN")));
 * ```
 */
export function createHandler(
  kv: Kv,
  token: string | undefined,
): (request: Request) => Promise<Response> {
  if (typeof kv?.atomic !== "function") throw mismatch(kv, "a database", "await Deno.openKv()");
  if (typeof token !== "string" || token.length < MIN_TOKEN_LENGTH || !/^[!-~]+$/.test(token)) {
    throw new RangeError(
      `Cannot serve: TIDELINE_TOKEN must be at least ${MIN_TOKEN_LENGTH} ASCII characters without spaces`,
    );
  }
  const routes = routesOf(new StreamStore(kv));
  let expected: Promise<string> | undefined;

  async function authorize(request: Request): Promise<void> {
    const given = request.headers.get("authorization")?.match(/^Bearer +(\S+)$/i)?.[1];
    // The time that it takes to compare digests tells nothing about the token.
    if (given !== undefined && await digest(given) === await (expected ??= digest(token!))) return;
    const cause = given === undefined ? "it has no bearer token" : "its bearer token is wrong";
    throw new EdgeError(401, `Cannot accept the request: ${cause}`);
  }

  async function answer(request: Request): Promise<Response> {
    const { pathname } = new URL(request.url);
    const method = request.method === "HEAD" ? "GET" : request.method;
    for (const [pattern, actions] of routes) {
      const parts = pattern.exec(pathname)?.slice(1);
      if (!parts) continue;
      const [stream, part] = parts.map(idInPath);
      if (!Object.hasOwn(actions, method)) {
        const allow = Object.keys(actions).join(", ").replace("GET", "GET, HEAD");
        const error = `Cannot ${request.method} ${pathname}: it takes ${allow}`;
        return reply(405, JSON.stringify({ error }), { allow });
      }
      if (method !== "GET") await authorize(request);
      return await actions[method](request, stream, part);
    }
    throw new EdgeError(404, `Cannot find ${show(pathname)}: GET / lists the routes`);
  }

  return (request) =>
    answer(request).catch((error) => {
      if (error instanceof EdgeError) {
        return reply(error.status, JSON.stringify({ error: error.message }), HINTS[error.status]);
      }
      console.error(error);
      return reply(500, '{"error":"Cannot answer: the server failed, and its log has the cause"}');
    });
}

const HINTS: Record<number, Record<string, string>> = {
  401: { "www-authenticate": "Bearer" },
  503: { "retry-after": "1" },
};

function routesOf(store: StreamStore): [RegExp, Record<string, Action>][] {
  let waiting = 0;
  return [
    [/^\/$/, { GET: () => reply(200, JSON.stringify(USAGE)) }],
    [/^\/streams\/([^/]+)$/, {
      GET: async (_, stream) => statusReply(await store.read(stream)),
      async PUT(request, stream) {
        const members = checkMembers((await jsonOf(request, MAX_STREAM_BYTES))?.members);
        const isNew = await store.create(stream, members);
        return reply(isNew ? 201 : 200, JSON.stringify({ members: members.length }));
      },
      async DELETE(_, stream) {
        await store.delete(stream);
        return reply(200, '{"deleted":true}');
      },
    }],
    [/^\/streams\/([^/]+)\/members\/([^/]+)$/, {
      async POST(request, stream, member) {
        const text = await bodyOf(request, MAX_MEMBER_BYTES);
        const known = await store.report(
          stream,
          member,
          parsed(() => Frontier.fromText(u64, text)),
        );
        return reply(200, `{"frontier":${known.toText()}}`);
      },
      async PUT(request, stream, member) {
        const sponsor = (await jsonOf(request, MAX_MEMBER_BYTES))?.sponsor;
        if (sponsor === undefined) {
          const cause = 'the body must name an unfinished member, as in {"sponsor":"a"}';
          throw new EdgeError(400, `Cannot admit "${member}": ${cause}`);
        }
        const { isNew, frontier } = await store.admit(stream, member, checkId(sponsor));
        return reply(isNew ? 201 : 200, `{"frontier":${frontier.toText()}}`);
      },
      DELETE: async (_, stream, member) =>
        reply(200, JSON.stringify({ retired: await store.retire(stream, member) })),
    }],
    [/^\/streams\/([^/]+)\/after\/([^/]+)$/, {
      async GET(request, stream, text) {
        const time = parsed(() => fromText(u64, text)), seconds = timeoutOf(request);
        const action = `Cannot wait for time ${time}`;
        const over = new AbortController(), end = () => over.abort();
        const timer = setTimeout(end, 1000 * seconds);
        request.signal.addEventListener("abort", end);
        // One too many is still told if the time is complete, so that asking again gets it there.
        const isCrowded = waiting++ >= MAX_WAITING;
        if (isCrowded) end();
        const status = await store.wait(stream, time, over.signal).finally(() => {
          waiting--;
          clearTimeout(timer);
        });
        if (status.frontier.isComplete(time)) return statusReply(status);
        if (isCrowded) {
          throw new EdgeError(503, `${action}: ${MAX_WAITING} others are waiting, so try again`);
        }
        const cause = `"${status.laggards[0]}" is still at ${status.frontier.elements[0]}`;
        throw new EdgeError(504, `${action}: after ${seconds} s, ${cause}`);
      },
    }],
  ];
}

function reply(status: number, json: string, extra?: Record<string, string>): Response {
  const headers = {
    ...extra,
    "content-type": "application/json",
    "cache-control": "no-store",
    "access-control-allow-origin": "*",
  };
  return new Response(`${json}\n`, { status, headers });
}

function statusReply({ frontier, ...rest }: StreamStatus): Response {
  return reply(200, `{"frontier":${frontier.toText()},${JSON.stringify(rest).slice(1)}`);
}

/** Runs a step that fails only on bad input, and makes its failure a 400. */
function parsed<T>(read: () => T, prefix = ""): T {
  try {
    return read();
  } catch (error) {
    throw new EdgeError(400, prefix + (error as Error).message);
  }
}

function idInPath(part: string): string {
  return checkId(parsed(() => decodeURIComponent(part), "Cannot read the path: "));
}

function timeoutOf(request: Request): number {
  const text = new URL(request.url).searchParams.get("timeout") ?? `${WAIT_SECONDS}`;
  if (/^\d+(\.\d+)?$/.test(text) && +text <= MAX_WAIT_SECONDS) return +text;
  const expected = `0 to ${MAX_WAIT_SECONDS} seconds`;
  throw new EdgeError(400, `Cannot use ${show(text)} as a timeout: expected ${expected}`);
}

async function bodyOf(request: Request, limit: number): Promise<string> {
  const reader = request.body?.getReader(), chunks = [];
  let size = 0;
  try {
    for (let chunk; size <= limit && (chunk = (await reader?.read())?.value);) {
      size += chunk.length;
      chunks.push(chunk);
    }
    if (size > limit) await reader!.cancel();
  } catch (error) {
    throw new EdgeError(400, `Cannot read the body: ${(error as Error).message}`);
  }
  if (size > limit) throw new EdgeError(413, `Cannot read the body: it is over ${limit} bytes`);
  return await new Blob(chunks).text();
}

async function jsonOf(request: Request, limit: number): Promise<Record<string, unknown> | null> {
  const body = await bodyOf(request, limit);
  return parsed(() => JSON.parse(body), "Cannot read the body as JSON: ");
}

function checkMembers(members: unknown): string[] {
  if (!Array.isArray(members) || members.length === 0 || members.length > MAX_MEMBERS) {
    const found = Array.isArray(members) ? members.length : show(members);
    throw new EdgeError(
      400,
      `Cannot create a stream: "members" must list 1 to ${MAX_MEMBERS} ids, found ${found}`,
    );
  }
  const repeated = members.map(checkId).sort().find((id, i, ids) => id === ids[i + 1]);
  if (repeated) throw new EdgeError(400, `Cannot create a stream: "${repeated}" is listed twice`);
  return members;
}
