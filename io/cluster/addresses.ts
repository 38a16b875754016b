import { show } from "../../data/values/mod.ts";
import { fileSystem } from "../journal/platform.ts";

/** Where a process listens. */
export interface Address {
  readonly hostname: string;
  readonly port: number;
}

const FIRST_PORT = 2101;

/** Reads `host:port`, or `[host]:port` for IPv6. */
export function parseAddress(text: string): Address | undefined {
  const [, v6, name, port] = /^(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i.exec(text) ?? [];
  return +port > 0 && +port < 65536 ? { hostname: v6 ?? name, port: +port } : undefined;
}

/** Whether only this machine can reach it. Any doubt counts as no. */
export function isLoopback({ hostname }: Address): boolean {
  return /^(localhost|::1|127(\.(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)){3})$/i.test(hostname);
}

/**
 * The addresses of a cluster: the first `processes` lines of `hostfile`, each `host:port`, or
 * without a file the loopback ports from 2101 up. Blank lines and `#` comments are skipped.
 */
export function clusterAddresses(processes: number, hostfile?: string): string[] {
  if (hostfile === undefined) {
    return Array.from({ length: processes }, (_, i) => `127.0.0.1:${FIRST_PORT + i}`);
  }
  const refuse = (cause: string) => new Error(`Cannot read the hosts in ${hostfile}: ${cause}`);
  let text: string;
  try {
    text = fileSystem().readFileSync(hostfile, "utf8");
  } catch (error) {
    throw refuse((error as Error).message);
  }
  if (text.includes("\0")) throw refuse("it is not UTF-8 text; save it as that");
  const addresses = text.split(/\r\n?|\n/).flatMap((line, i) => {
    const address = line.replace(/#.*/, "").trim();
    if (address === "") return [];
    if (parseAddress(address)) return [address];
    throw refuse(`line ${i + 1}, ${show(address)}, is not host:port`);
  });
  if (addresses.length >= processes) return addresses.slice(0, processes);
  throw refuse(`it has ${addresses.length} of the ${processes} that are needed`);
}
