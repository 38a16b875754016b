/**
 * File work that is written once and can be run either way: `runSync` blocks at each slow call,
 * and `runAsync` waits for it.
 *
 * @module
 */
import { fileSystem, host } from "./platform.ts";

/** A function of `node:fs` and its arguments, or just a place where other tasks may have a turn. */
type Call = readonly ["read" | "write" | "fsync" | "fdatasync" | "rename", ...unknown[]] | void;

/** Work that gives an `R`. Nothing happens until it is run. */
export type Work<R = void> = Generator<Call, R, number>;

type Functions = Record<string, (...args: unknown[]) => number>;

/** A write this short only copies to the page cache, which costs less than a wait. */
const SHORT_WRITE = 1 << 16;

/** Runs `work` to its end, blocking. */
export function runSync<R>(work: Work<R>): R {
  for (let step = work.next();;) {
    if (step.done) return step.value;
    let result = 0;
    try {
      if (step.value) {
        const [name, ...args] = step.value;
        result = (fileSystem() as unknown as Functions)[`${name}Sync`](...args);
      }
    } catch (error) {
      step = work.throw(error);
      continue;
    }
    step = work.next(result);
  }
}

/** Runs `work` to its end, leaving the event loop free during its calls. */
export async function runAsync<R>(work: Work<R>): Promise<R> {
  let step = work.next();
  while (!step.done) {
    step = await start(step.value).then((n) => work.next(n), (error) => work.throw(error));
  }
  return step.value;
}

function start(call: Call): Promise<number> {
  return new Promise((resolve, reject) => {
    if (!call) return host().getBuiltinModule("node:timers").setImmediate(resolve, 0);
    const [name, ...args] = call;
    const done = (error: unknown, result: number) => error ? reject(error) : resolve(result);
    (fileSystem() as unknown as Functions)[name](...args, done);
  });
}

/** Writes all of `bytes` at `offset`. */
export function* writeAll(file: number, bytes: Uint8Array, offset: number): Work {
  for (let done = 0, left; (left = bytes.length - done) > 0;) {
    done += left <= SHORT_WRITE
      ? fileSystem().writeSync(file, bytes, done, left, offset + done)
      : yield ["write", file, bytes, done, left, offset + done];
  }
}

/** Reads `length` bytes from `offset`, or as many as there are. */
export function* readAll(file: number, length: number, offset: number): Work<Uint8Array> {
  const bytes = new Uint8Array(length);
  let done = 0;
  for (let count = 1; count > 0 && done < length; done += count) {
    count = yield ["read", file, bytes, done, length - done, offset + done];
  }
  return bytes.subarray(0, done);
}

/** Makes a new or renamed file's name durable. Windows has no call for it. */
export function* syncFolderOf(path: string): Work {
  if (host().platform === "win32") return;
  const folder = fileSystem().openSync(host().getBuiltinModule("node:path").dirname(path), "r");
  try {
    yield ["fsync", folder];
  } finally {
    fileSystem().closeSync(folder);
  }
}
