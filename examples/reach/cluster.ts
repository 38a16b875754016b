/** The query on several threads and processes. Process 0 reads the files; the others only work. */
import { clusterAddresses, execute, type ExecuteOptions } from "@tideline/dataflow/io";
import { fileURLToPath } from "node:url";
import type { Arguments } from "../cli.ts";
import type { Engine, Histogram } from "./engine.ts";

const PROGRAM = new URL("./program.ts", import.meta.url);

export const clusterOptions = {
  threads: {
    type: "integer",
    short: "w",
    default: 1,
    min: 1,
    max: 64,
    help: "Workers in each process",
  },
  processes: {
    type: "integer",
    short: "n",
    default: 1,
    min: 1,
    max: 64,
    help: "Processes; started here, unless --process is given",
  },
  process: {
    type: "integer",
    short: "p",
    min: 0,
    help: "Be only this process; number 0 reads and prints",
  },
  hostfile: { type: "path", short: "h", help: "With --process: the host:port of each, one a line" },
  listen: { type: "string", value: "HOST[:PORT]", help: "With --process: listen here instead" },
} as const;
type Flags = Arguments<typeof clusterOptions>["options"];

function byHand({ threads, processes, process, hostfile, listen }: Flags): ExecuteOptions {
  const addresses = clusterAddresses(processes, hostfile);
  return { threads, process, addresses, listen, secret: Deno.env.get("TIDELINE_SECRET") };
}

/** The options of process 0 of a cluster on this machine, whose other processes run `script`. */
export function startLocally(script: string, processes: number, shared: ExecuteOptions) {
  const listeners = Array.from(
    { length: processes },
    () => Deno.listen({ hostname: "127.0.0.1", port: 0 }),
  );
  const addresses = listeners.map(({ addr }) => `127.0.0.1:${addr.port}`);
  for (const listener of listeners) listener.close();
  const options = { ...shared, addresses, secret: crypto.randomUUID() };
  const others = addresses.slice(1).map((_, i) =>
    new Deno.Command(Deno.execPath(), {
      args: ["run", "-A", fileURLToPath(script)],
      // Not an argument, which other users could read.
      env: { TIDELINE_OPTIONS: JSON.stringify({ ...options, process: i + 1 }) },
      stdin: "null",
    }).output()
  );
  return { options, others: Promise.all(others) };
}

/** The options that `startLocally` gave this process. */
export function givenOptions(): ExecuteOptions {
  return JSON.parse(Deno.env.get("TIDELINE_OPTIONS")!);
}

/** Each worker's result; throws the first failure. */
export async function results<R>(module: URL, options: ExecuteOptions): Promise<R[]> {
  return (await execute<R>(module, options)).map((outcome) => {
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  });
}

/** Works as a process other than 0, until that one is done. */
export async function serve(flags: Flags): Promise<void> {
  await results(PROGRAM, { ...byHand(flags), input: false });
}

/** Starts the workers of process 0, and waits until they are ready. */
export async function clusterEngine(flags: Flags): Promise<Engine> {
  const { threads, processes, process, hostfile } = flags;
  if (process === undefined && hostfile !== undefined) {
    throw new Error("Cannot use --hostfile: --process must say which of its lines this is");
  }
  if (process === undefined && flags.listen !== undefined) {
    throw new Error("Cannot use --listen: --process must say which process this is");
  }
  const { options, others } = process === undefined && processes > 1
    ? startLocally(import.meta.url, processes, { threads })
    : { options: byHand(flags), others: undefined };

  const ports: MessagePort[] = [];
  let answers: Histogram[] = [], waiting = threads, round = Promise.withResolvers<Histogram>();
  const onPort = (port: MessagePort, worker: number) => {
    ports.push(port);
    port.onmessage = ({ data }) => {
      answers[worker] = data;
      if (--waiting === 0) round.resolve(answers[0]);
    };
  };
  let failure: unknown;
  const ended = results(PROGRAM, { ...options, input: true, onPort })
    .catch((error) => round.reject(failure = error));
  await round.promise;
  return {
    apply({ roots, edges }) {
      if (failure) return Promise.reject(failure);
      [answers, waiting, round] = [[], threads, Promise.withResolvers()];
      ports.forEach((port, i) => {
        const isShare = (_: unknown, at: number) => at % threads === i;
        port.postMessage({ roots: roots.filter(isShare), edges: edges.filter(isShare) });
      });
      return round.promise;
    },
    async [Symbol.asyncDispose]() {
      // A failure so far has reached the caller, or cost no answer.
      if (failure) return;
      for (const port of ports) port.postMessage(null);
      await Promise.all([ended, others]);
    },
  };
}

if (import.meta.main) await results(PROGRAM, { ...givenOptions(), input: false });
