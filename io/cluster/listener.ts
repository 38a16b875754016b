/** Where a process listens for its peers, and the sockets that it accepts there. */
import type * as Net from "node:net";
import { host } from "../journal/platform.ts";
import { type Address, isLoopback } from "./addresses.ts";
import type { Socket } from "./handshake.ts";

/** Certificates and key, as PEM text. */
export interface TlsOptions {
  /** This process's certificate, for the host name in its address. */
  readonly cert: string;
  /** Its private key. */
  readonly key: string;
  /** Authorities to trust, beside the usual ones. */
  readonly caCerts?: readonly string[];
}

const RETRY_MS = 50;

/** Waits a moment before a call or an accept is tried again. */
export function pause(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, RETRY_MS));
}

/**
 * Where else to listen, so that `callers` can reach `own`. Debian maps a machine's own name to
 * loopback, which other machines cannot call: the answer is then the addresses that face them.
 */
export async function outwardAddresses(own: Address, callers: Address[]): Promise<Address[]> {
  const isLocal = (hostname: string) => isLoopback({ ...own, hostname });
  if (isLoopback(own) || !(await resolve(own.hostname)).some(isLocal)) return [];
  const ips = await Promise.all(callers.map(({ hostname }) => resolve(hostname)));
  const facing = ips.flat().filter((ip) => !isLocal(ip)).flatMap(addressesFacing);
  return [...new Set(facing)].map((hostname) => ({ ...own, hostname }));
}

/** None for a name that is unknown here, as a caller's may be. */
async function resolve(hostname: string): Promise<string[]> {
  const { promises: dns } = host().getBuiltinModule("node:dns");
  return (await dns.lookup(hostname, { all: true }).catch(() => [])).map(({ address }) => address);
}

/** This machine's only address of `ip`'s family, or else those on `ip`'s subnet. */
function addressesFacing(ip: string): string[] {
  const { BlockList } = host().getBuiltinModule("node:net");
  const family = ip.includes(":") ? "ipv6" : "ipv4";
  const ours = Object.values(host().getBuiltinModule("node:os").networkInterfaces()).flat()
    .filter((own) => own !== undefined)
    .filter((own) => !own.internal && !own.scopeid && own.family.toLowerCase() === family);
  return ours.filter(({ address, cidr }) => {
    const subnet = new BlockList();
    subnet.addSubnet(address, Number(cidr!.split("/")[1]), family);
    return ours.length === 1 || subnet.check(ip, family);
  }).map(({ address }) => address);
}

/** Gives each caller at `address` to `accept`, until `signal` aborts. Rejects if it cannot bind. */
export async function listenAt(
  address: Address,
  tls: TlsOptions | undefined,
  signal: AbortSignal,
  accept: (socket: Socket) => void,
): Promise<void> {
  if (signal.aborted) return;
  if (tls) return listenTls(address, tls, signal, accept);
  const listener = Deno.listen(address);
  signal.addEventListener("abort", () => listener.close());
  while (!signal.aborted) {
    let socket: Deno.TcpConn | undefined;
    try {
      (socket = await listener.accept()).setNoDelay();
      accept(socket);
    } catch {
      // A caller that has already gone can make either fail, and that is no fault of ours.
      socket?.close();
      if (!signal.aborted) await pause();
    }
  }
}

// `Deno.listenTls` cannot turn off Nagle's algorithm, which holds small letters back for 40 ms.
function listenTls(
  { hostname, port }: Address,
  { cert, key }: TlsOptions,
  signal: AbortSignal,
  accept: (socket: Socket) => void,
): Promise<void> {
  const { createSecureContext, TLSSocket } = host().getBuiltinModule("node:tls");
  const secureContext = createSecureContext({ cert, key });
  const server = host().getBuiltinModule("node:net").createServer((tcp) => {
    tcp.setNoDelay(true);
    accept(socketOf(new TLSSocket(tcp, { isServer: true, secureContext })));
  });
  return new Promise((resolve, reject) => {
    server.on("error", reject).listen(port, hostname);
    signal.addEventListener("abort", () => (server.close(), resolve()));
  });
}

function socketOf(stream: Net.Socket): Socket {
  const chunks = stream[Symbol.asyncIterator]();
  let unread: Uint8Array = new Uint8Array(0);
  // An error reaches the next read or write.
  stream.on("error", () => {});
  return {
    async read(into) {
      if (unread.length === 0) {
        const next = await chunks.next();
        if (next.done) return null;
        unread = next.value;
      }
      const count = Math.min(into.length, unread.length);
      into.set(unread.subarray(0, count));
      unread = unread.subarray(count);
      return count;
    },
    write: (bytes) =>
      new Promise((resolve, reject) =>
        stream.write(bytes, (error) => error ? reject(error) : resolve(bytes.length))
      ),
    close: () => void stream.destroy(),
  };
}
