import { requireOptions } from "../../data/options.ts";
import { show } from "../../data/values/show.ts";
import { Frontier, timesOf } from "../../lattice/frontier.ts";
import { parseJson, stringifyJson } from "../../lattice/json.ts";
import { u64 } from "../../lattice/scalars.ts";
import { checkId, EdgeError, sleep, type StreamStatus } from "./protocol.ts";

const BUSY_ATTEMPTS = 5;
const RETRY_MS = 1000;

/** Settings of an {@linkcode EdgeClient}. */
export interface EdgeClientOptions {
  /** The service's token. Reading and waiting need none, and do not send it. */
  readonly token?: string;
  /** Sends each request; by default the global `fetch`. The service's own handler will do. */
  readonly fetch?: (request: Request) => Promise<Response>;
}

/**
 * A client of the edge service, for any runtime. Times are exact unsigned 64-bit integers. Every
 * call is safe to repeat, and a refusal rejects with an {@linkcode EdgeError}.
 *
 * ```ts
 * import assert from "node:assert/strict";
 * import { createHandler, EdgeClient } from "@tideline/dataflow/edge";
 *
 * using kv = await Deno.openKv(":memory:");
 * const token = crypto.randomUUID();
 * const edge = new EdgeClient("http://localhost", { token, fetch: createHandler(kv, token) });
 *
 * await edge.create("orders", ["a", "b"]);
 * await edge.report("orders", "a", 120n);
 * await edge.report("orders", "b", 95n);
 * const { frontier, laggards } = await edge.waitFor("orders", 94n);
 * assert.deepEqual([frontier.elements, laggards], [[95n], ["b"]]);
 * ```
 */
export class EdgeClient {
  readonly #base: string;
  readonly #options: EdgeClientOptions;

  /** For the service at `url`, such as `https://edge.example`. It sends nothing yet. */
  constructor(url: string | URL, options: EdgeClientOptions = {}) {
    requireOptions("make an edge client", options, ["token", "fetch"]);
    if (!/^https?:\/\/[^?#]+$/i.test(`${url}`)) {
      const cause = "expected a URL that starts with http:// or https://, and has no query";
      throw new TypeError(`Cannot use ${show(url)} as the service's address: ${cause}`);
    }
    this.#base = new URL(url).href.replace(/\/$/, "");
    this.#options = options;
  }

  /** Creates a stream whose members start at time 0, unless it has or began with those members. */
  async create(stream: string, members: readonly string[]): Promise<void> {
    await this.#send("PUT", checkId(stream), JSON.stringify({ members }));
  }

  /** Deletes a stream and all that is known of it. Its name can then be used again. */
  async delete(stream: string): Promise<void> {
    await this.#send("DELETE", checkId(stream));
  }

  /** Records that `member` has completed every time before `time`, and gives its stored frontier. */
  async report(
    stream: string,
    member: string,
    time: bigint | number | Frontier<bigint>,
  ): Promise<Frontier<bigint>> {
    const elements = time instanceof Frontier ? timesOf(u64, time) : [exact(time)];
    const body = stringifyJson({ elements });
    return frontierIn(await this.#send("POST", memberPath(stream, member), body));
  }

  /** Records that `member` will send nothing more, so that it holds nothing back. */
  async finish(stream: string, member: string): Promise<void> {
    await this.report(stream, member, Frontier.closed(u64));
  }

  /** Adds `newcomer` where the unfinished member `sponsor` stands, and gives where it may start. */
  async admit(stream: string, newcomer: string, sponsor: string): Promise<Frontier<bigint>> {
    const body = JSON.stringify({ sponsor });
    return frontierIn(await this.#send("PUT", memberPath(stream, newcomer), body));
  }

  /** Removes `member` for good, giving up on its remaining work. Make sure that it has stopped. */
  async retire(stream: string, member: string): Promise<void> {
    await this.#send("DELETE", memberPath(stream, member));
  }

  /** The stream's frontier now, and who holds it back. */
  async read(stream: string): Promise<StreamStatus> {
    return statusIn(await this.#send("GET", checkId(stream)));
  }

  /**
   * The stream's status once `time` is complete. After it has reached the service, it outlasts
   * restarts and broken connections: only `signal`, or the stream's deletion, ends it sooner.
   */
  async waitFor(
    stream: string,
    time: bigint | number,
    options: { readonly signal?: AbortSignal } = {},
  ): Promise<StreamStatus> {
    requireOptions("wait for a time", options, ["signal"]);
    const { signal } = options, due = exact(time);
    let status = statusIn(await this.#send("GET", checkId(stream), undefined, signal));
    while (!status.frontier.isComplete(due)) {
      try {
        status = statusIn(await this.#send("GET", `${stream}/after/${due}`, undefined, signal));
      } catch (error) {
        if (error instanceof EdgeError && error.status < 502) throw error;
        await sleep(Math.random() * RETRY_MS, signal);
        signal?.throwIfAborted();
      }
    }
    return status;
  }

  async #send(method: string, path: string, body?: string, signal?: AbortSignal): Promise<Answer> {
    const { token, fetch = globalThis.fetch } = this.#options;
    const url = `${this.#base}/streams/${path}`, action = `Cannot ${method} ${url}`;
    const headers = new Headers();
    if (token && method !== "GET") headers.set("authorization", `Bearer ${token}`);
    for (let attempt = 1;; attempt++) {
      let response: Response, text: string;
      try {
        signal?.throwIfAborted();
        response = await fetch(new Request(url, { method, headers, body, signal }));
        text = await response.text();
      } catch (cause) {
        signal?.throwIfAborted();
        throw new Error(`${action}: ${(cause as Error).message}`, { cause });
      }
      const { ok, status } = response, answer = answerIn(text);
      if (ok && answer) return answer;
      if (status !== 503 || attempt === BUSY_ATTEMPTS) {
        const foreign = `${action}: the answer is not the service's (${status} ${show(text)})`;
        throw new EdgeError(status, typeof answer?.error === "string" ? answer.error : foreign);
      }
      await sleep(Math.random() * RETRY_MS, signal);
    }
  }
}

type Answer = Record<string, unknown>;

/** None if it is not a JSON object, as a proxy's page is not. */
function answerIn(text: string): Answer | undefined {
  try {
    return text.startsWith("{") ? parseJson(text) as Answer : undefined;
  } catch {
    return undefined;
  }
}

function frontierIn({ frontier = null }: Answer): Frontier<bigint> {
  return Frontier.fromText(u64, stringifyJson(frontier));
}

function statusIn(answer: Answer): StreamStatus {
  return { ...answer, frontier: frontierIn(answer) } as StreamStatus;
}

function memberPath(stream: string, member: string): string {
  return `${checkId(stream)}/members/${checkId(member)}`;
}

/** A number is taken only where it cannot have been rounded. */
function exact(time: bigint | number): bigint {
  const whole = Number.isSafeInteger(time) ? BigInt(time) : time;
  u64.validate!(whole);
  return whole as bigint;
}
