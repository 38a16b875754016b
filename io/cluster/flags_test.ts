import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { clusterAddresses, isLoopback, parseAddress } from "./addresses.ts";
import { optionsFromArguments } from "./flags.ts";

function hostsIn(content: string | Uint8Array, processes = 2): string[] {
  const path = Deno.makeTempFileSync();
  try {
    Deno.writeFileSync(path, Buffer.from(content));
    return clusterAddresses(processes, path);
  } finally {
    Deno.removeSync(path);
  }
}

Deno.test("Timely's flags give options, and the other arguments the input", () => {
  const { secret: _, ...options } = optionsFromArguments("-w 4 a -n2 --process=1 -- -b".split(" "));
  const addresses = ["127.0.0.1:2101", "127.0.0.1:2102"];
  assert.deepEqual(options, { threads: 4, process: 1, addresses, input: ["a", "-b"] });
  assert.equal(optionsFromArguments([]).threads, 1);
  assert.equal(optionsFromArguments(["--listen", "127.0.0.2"]).listen, "127.0.0.2");
  assert.throws(() => optionsFromArguments(["-w", "two"]), /--threads: "two" is not a number/);
  assert.throws(() => optionsFromArguments(["-n", "0"]), /--processes: "0"/);
  assert.throws(() => optionsFromArguments(["-x"]), /Unknown option '-x'/);
});

Deno.test("a host file reads the same however it was saved, or says why not", () => {
  const hosts = ["a.example:1", "[::1]:2"];
  for (const text of ["A\nB", "\ufeffA\r\nB\r\n", "A\rB", "# hosts\n\n A\t\nB # second\nc:3\n"]) {
    assert.deepEqual(hostsIn(text.replace("A", hosts[0]).replace("B", hosts[1])), hosts);
  }
  assert.throws(() => hostsIn("a:1\n"), /it has 1 of the 2 that are needed/);
  assert.throws(() => hostsIn("a:1\nb\n"), /line 2, "b", is not host:port/);
  assert.throws(() => hostsIn("a:1\nb:65536\n"), /line 2/);
  assert.throws(() => hostsIn(Buffer.from("\ufeffa:1\nb:2", "utf16le")), /not UTF-8/);
  assert.throws(() => clusterAddresses(2, "absent"), /Cannot read the hosts in absent/);
});

Deno.test("only plain loopback addresses count as loopback", () => {
  const judge = (host: string) => isLoopback(parseAddress(`${host}:1`)!);
  assert(["localhost", "127.0.0.1", "127.255.0.9", "[::1]"].every(judge));
  assert(
    !["0.0.0.0", "[::]", "128.0.0.1", "127.0.0.1.example", "127.0.0.01", "a.localhost"].some(judge),
  );
});
