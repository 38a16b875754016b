/** What runs on each thread. Loading it does nothing; the thread's first lines call `serve`. */
import type * as Threads from "node:worker_threads";
import { finish } from "../../timely/group/finish.ts";
import { PeerError } from "../../timely/group/transport.ts";
import { type PeerOptions, Worker, type WorkerOptions } from "../../timely/worker.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";
import { releaseFiles } from "../journal/file.ts";
import { host } from "../journal/platform.ts";
import type { Fault } from "./alarm.ts";
import { RingTransport, type Wiring } from "./transport.ts";
import { messageOf } from "../../data/values/show.ts";

/** The first and only message to a thread. */
export interface Start {
  readonly module: string;
  readonly wiring: Wiring;
  readonly options: WorkerOptions | undefined;
  readonly input: unknown;
  readonly port: MessagePort;
}

/** What a thread says: perhaps a fault, and then how its program ended. */
export type Report =
  | { readonly kind: "fault"; readonly fault: Fault }
  | { readonly kind: "returned"; readonly value: unknown }
  | {
    readonly kind: "threw";
    readonly name: string;
    readonly message: string;
    readonly stack: string | undefined;
    /** The worker that a `PeerError` names. */
    readonly peer: number | undefined;
  };

/** Node's front for workers. In Deno, a plain `Worker` cannot be stopped inside an endless loop. */
export function threadsModule(): typeof Threads {
  return host("start threads").getBuiltinModule("node:worker_threads");
}

/** A module that runs `serve`. It finds this file by its URL, whatever a compiler has named it. */
export function threadUrl(): URL {
  const source = `import { serve } from ${JSON.stringify(import.meta.url)}; serve();`;
  return new URL(`data:text/javascript;base64,${btoa(source)}`);
}

export function serve(): void {
  const parent = threadsModule().parentPort!, post = (report: Report) => parent.postMessage(report);
  // The first ending is the one that counts, though more errors may come while files close.
  let released: Promise<unknown> | undefined;
  const end = (report: Report) => (released ??= releaseFiles()).then(() => post(report));
  const threw = (error: unknown) => {
    const { name, stack } = error instanceof Error ? error : { name: "Error", stack: undefined };
    const peer = error instanceof PeerError ? error.worker : undefined;
    end({ kind: "threw", name, message: messageOf(error), stack, peer });
  };
  host().on("uncaughtException", threw);
  parent.on("message", (start: Start) =>
    run(start, (fault) => post({ kind: "fault", fault }))
      .then((value) => end({ kind: "returned", value }))
      .catch(threw));
}

async function run(start: Start, report: (fault: Fault) => void) {
  const transport = new RingTransport(start.wiring, report);
  try {
    return await runProgram(start, transport);
  } finally {
    transport[Symbol.dispose]();
  }
}

async function runProgram({ module, options, input, port }: Start, transport: RingTransport) {
  const { default: program, workerOptions } = await import(module);
  if (typeof program !== "function") {
    throw new TypeError(`Cannot run ${module}: its default export is not a function`);
  }
  const worker = new Worker({ ...options, ...workerOptions, transport } as PeerOptions);
  try {
    const value = await program(worker, input, port);
    await finish(worker);
    await transport.drained();
    return value;
  } catch (error) {
    schedulerOf(worker).router?.abort(error);
    throw error;
  } finally {
    worker.dispose();
  }
}
