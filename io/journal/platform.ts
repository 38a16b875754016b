/** Node's modules, which Deno and Bun also have. They are fetched on use, for browsers' sake. */
import type * as Fs from "node:fs";
import type Process from "node:process";

// Earlier ones have the modules, but hang in threads or in TLS, or cannot try a file's lock.
const OLDEST_DENO = "2.7.14";
const SUPPORTED = `Deno ${OLDEST_DENO}, Bun 1.2.6, Node 20.16 or Node 22.3, or a later one`;

let accepted: typeof Process | undefined;

/**
 * The running process, which `action` needs. Every use of files and threads starts here, so this is
 * where a runtime that is too old is refused.
 */
export function host(action = "use files"): typeof Process {
  if (accepted) return accepted;
  const { process } = globalThis as { process?: typeof Process };
  const { deno, bun, node }: NodeJS.Dict<string> = process?.versions ?? {};
  const isOld = deno !== undefined && deno.localeCompare(OLDEST_DENO, "en", { numeric: true }) < 0;
  if (process?.getBuiltinModule !== undefined && !isOld) return accepted = process;
  const found = deno ? `Deno ${deno}` : bun ? `Bun ${bun}` : node && `Node ${node}`;
  throw new Error(
    `Cannot ${action}: that needs ${SUPPORTED}${found ? `, and this is ${found}` : ""}`,
  );
}

let fs: typeof Fs | undefined;

/** `node:fs`. */
export function fileSystem(): typeof Fs {
  return fs ??= host().getBuiltinModule("node:fs");
}

/** The code of a system error, such as "ENOENT". */
export function codeOf(error: unknown): unknown {
  return (error as { code?: unknown } | undefined)?.code;
}
