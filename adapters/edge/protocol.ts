/** What the service and its client agree on: names, refusals and the status of a stream. */
import { show } from "../../data/values/show.ts";
import type { Frontier } from "../../lattice/frontier.ts";

const MAX_ID_LENGTH = 64;
const ID = new RegExp(`^\\w[\\w.:@-]{0,${MAX_ID_LENGTH - 1}}$`);

/** How far a stream has come, and who holds it back. */
export interface StreamStatus {
  /** What every member has completed. It never moves back. */
  readonly frontier: Frontier<bigint>;
  /** How many members there are, finished ones included and retired ones not. */
  readonly members: number;
  /** How many of them hold the frontier back. */
  readonly lagging: number;
  /** The first 100 of those, in order of id. */
  readonly laggards: readonly string[];
}

/** A request that the service turns down. */
export class EdgeError extends Error {
  /** Always "EdgeError". */
  override readonly name = "EdgeError";
  /** The HTTP status that says why. */
  readonly status: number;

  /** A refusal with that HTTP status. */
  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** `id`, if it can name a stream or a member. Such a name is safe in a path as it is. */
export function checkId(id: unknown): string {
  if (typeof id === "string" && ID.test(id)) return id;
  const expected = `up to ${MAX_ID_LENGTH} ASCII letters, digits and _ . : @ -`;
  throw new EdgeError(
    400,
    `Cannot use ${show(id)} as a name: expected ${expected}, starting with a letter, digit or _`,
  );
}

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", wake);
  });
}
