/** One request for a live response, and the events that it brings. */

import { EventParser, type LiveEvent, MEDIA_TYPE, VERSION } from "./events.ts";

/** An answer that asking again would not change. */
export class Refusal extends Error {}

// How long an answer may take to start, and how many heartbeats may be missed after that.
const FIRST_WAIT_MS = 45_000;
const MISSED = 3;

/** Passes on events until the response ends. It throws if that fails or falls silent. */
export async function receive(
  request: (signal: AbortSignal) => Response | Promise<Response>,
  abort: AbortController,
  hear: (event: LiveEvent) => void,
): Promise<void> {
  const { signal } = abort, parser = new EventParser();
  let patience = FIRST_WAIT_MS, isGreeted = false, timer: ReturnType<typeof setTimeout> | undefined;
  const wait = () => {
    clearTimeout(timer);
    timer = setTimeout(() => abort.abort(new Error("the server has fallen silent")), patience);
  };
  signal.addEventListener("abort", () => clearTimeout(timer));
  try {
    wait();
    const response = await request(signal), reader = response.body?.getReader();
    // A `fetch` of the caller's own may not heed the signal.
    const cancel = () => void reader?.cancel().catch(() => {});
    if (signal.aborted) cancel();
    signal.addEventListener("abort", cancel);
    requireEvents(response);
    for (let bytes; (bytes = (await reader?.read())?.value) && !signal.aborted;) {
      for (const event of parse(parser, bytes)) {
        if (signal.aborted) break;
        if (isGreeted) hear(event);
        else patience = Math.max(MISSED * heartbeatOf(event), 1000);
        isGreeted = true;
      }
      if (!signal.aborted) wait();
    }
    signal.throwIfAborted();
    if (!isGreeted) throw new Error("the response ended before it began");
  } finally {
    abort.abort();
  }
}

function requireEvents({ ok, status, headers }: Response): void {
  const cause = `the server answered ${status}`, type = headers.get("content-type");
  if (status >= 500 || status === 408 || status === 429) throw new Error(cause);
  if (!ok) throw new Refusal(cause);
  if (!type?.startsWith(MEDIA_TYPE)) {
    throw new Refusal(`its content type is ${type}, not ${MEDIA_TYPE}`);
  }
}

function parse(parser: EventParser, bytes: Uint8Array): LiveEvent[] {
  try {
    return parser.push(bytes);
  } catch (cause) {
    throw new Refusal(`an event cannot be read (${(cause as Error).message})`, { cause });
  }
}

function heartbeatOf(event: LiveEvent): number {
  if (event?.type !== "hello") throw new Refusal("its events are not those of a live response");
  if (event.version === VERSION) return event.heartbeat;
  throw new Refusal(`its events have version ${event.version}, and this client reads ${VERSION}`);
}
