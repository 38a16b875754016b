import { requireOptions } from "../../data/options.ts";
import { show } from "../../data/values/mod.ts";
import type { Worker } from "../../timely/worker.ts";
import { Pool, type ThreadOptions } from "../threads/pool.ts";
import { threadsModule } from "../threads/thread.ts";
import { type ClusterOptions, Mesh } from "./mesh.ts";
import { messageOf } from "../../data/values/show.ts";

/**
 * The default export of a module that `execute` runs. Every worker must build the same dataflows in
 * the same order. Once it returns, its worker goes on serving the others until all are done.
 */
export type Program<R = unknown, I = unknown> = (
  worker: Worker,
  input: I,
  port: MessagePort,
) => R | Promise<R>;

/** Settings of {@linkcode execute}. */
export interface ExecuteOptions extends ThreadOptions, ClusterOptions {
  /** Stops every worker, in every process. */
  readonly signal?: AbortSignal;
}

const MAX_THREADS = 1024;
// The longest delay that timers take.
const MAX_MS = 2 ** 31 - 1;

/**
 * Runs the {@linkcode Program} that `module` exports on each of this process's workers, and returns
 * each one's result or failure. A failure anywhere stops them all. Threads need Deno, Bun or Node,
 * and several processes need Deno.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { execute } from "@tideline/dataflow/io";
 *
 * // Usually a file: new URL("./program.ts", import.meta.url)
 * const program = new URL("data:text/javascript,export default (worker) => worker.index");
 * assert.deepEqual(await execute(program, { threads: 2 }), [
 *   { status: "fulfilled", value: 0 },
 *   { status: "fulfilled", value: 1 },
 * ]);
 * ```
 */
export async function execute<R = unknown>(
  module: URL | string,
  options: ExecuteOptions = {},
): Promise<PromiseSettledResult<R>[]> {
  requireOptions("execute", options, [
    "threads",
    "input",
    "onPort",
    "worker",
    "backlog",
    "spill",
    "addresses",
    "process",
    "listen",
    "secret",
    "tls",
    "timeout",
    "startTimeout",
    "signal",
  ]);
  const { threads = 1, process = 0, addresses, signal } = options;
  const processes = addresses?.length ?? 1;
  requireWithin("threads", threads, 1, MAX_THREADS);
  requireWithin("process", process, 0, processes - 1);
  requireWithin("backlog", options.backlog, 0, Number.MAX_SAFE_INTEGER);
  requireWithin("timeout", options.timeout, 1, MAX_MS);
  requireWithin("startTimeout", options.startTimeout, 1, MAX_MS);
  for (const name of ["spill", "clock"]) {
    if (Object(options.worker)[name] === undefined) continue;
    const cure = "export it from the program's module, in workerOptions";
    throw new TypeError(`Cannot execute a program: worker.${name} cannot cross threads (${cure})`);
  }
  if (!URL.canParse(module)) {
    const cure = "use new URL(path, import.meta.url)";
    throw new TypeError(`Cannot execute ${show(module)}: it is not a whole URL (${cure})`);
  }
  if (processes > 1 && !("Deno" in globalThis)) {
    throw new Error("Cannot join a cluster: its sockets need Deno");
  }
  // Asked for first, so that a browser hears why it cannot, before it misses shared memory.
  threadsModule();
  signal?.throwIfAborted();

  const pool = new Pool(process * threads, threads, processes * threads);
  const mesh = processes > 1 ? new Mesh(pool, { ...options, addresses: addresses! }) : undefined;
  const abort = () =>
    pool.fail({ worker: pool.first, cause: `was stopped: ${messageOf(signal!.reason)}` });
  signal?.addEventListener("abort", abort);
  try {
    await mesh?.join();
    return await pool.run<R>(String(module), options);
  } finally {
    await mesh?.close();
    signal?.removeEventListener("abort", abort);
  }
}

function requireWithin(name: string, value: number | undefined, least: number, most: number): void {
  if (value === undefined || (Number.isInteger(value) && value >= least && value <= most)) return;
  throw new RangeError(
    `Cannot execute a program: ${name} is ${
      show(value)
    }, not a whole number from ${least} to ${most}`,
  );
}
