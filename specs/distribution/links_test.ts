/** Clusters over real loopback sockets, whose processes are all calls of `execute` in this one. */
import assert from "node:assert/strict";
import { parseAddress } from "../../io/cluster/addresses.ts";
import * as frames from "../../io/cluster/frames.ts";
import { type Greeting, shakeHands, VERSION, writeAll } from "../../io/cluster/handshake.ts";
import type { Case } from "./_cases.ts";
import { assertAllFail, CASES, freeAddresses, valuesOf } from "./_support.ts";
import { execute, type ExecuteOptions } from "../../io/mod.ts";
import { ByteWriter } from "../../io/codec/writer.ts";

const secret = "a secret for a test";
const COUNTED = [[[[7, 2], 1]], []];

async function cluster(input: Case, ...each: ExecuteOptions[]) {
  const addresses = freeAddresses(each.length);
  const runs = each.map((own, process) => execute(CASES, { addresses, process, input, ...own }));
  return (await Promise.all(runs)).flat();
}

/** Starts process 0 of two, and returns once it listens. */
function first(options: ExecuteOptions = {}) {
  const addresses = freeAddresses(2), all = { addresses, secret, input: "count", ...options };
  return {
    outcomes: execute(CASES, all),
    call: () => Deno.connect(parseAddress(addresses[0])!),
    second: (own?: ExecuteOptions) => execute(CASES, { ...all, process: 1, ...own }),
  };
}

const greeting: Greeting = {
  version: VERSION,
  processes: 2,
  threads: 1,
  timeout: 10_000,
  process: 1,
};

Deno.test("processes that flood each other do not deadlock", async () => {
  const results = valuesOf(await cluster("flood", { backlog: 0 }, { backlog: 0 }));
  assert.deepEqual(results.map((result) => (result as { received: number }).received), [1, 1]);
});

Deno.test("a sender pauses for a slow process, which is not taken for a frozen one", async () => {
  let sleeper: MessagePort, sent = 0;
  const timeout = 1000, wake = () => sleeper.postMessage("wake");
  valuesOf(
    await cluster("floodSleeper", {
      timeout,
      backlog: 0,
      onPort: (port) =>
        port.onmessage = ({ data }) => (sent = data, setTimeout(wake, 1.4 * timeout)),
    }, { timeout, onPort: (port) => sleeper = port }),
  );
  assert(sent > 0 && sent < 60);
});

Deno.test("a callback that throws, or another graph, stops every process", async () => {
  assertAllFail(await cluster("callbackThrows", {}, {}), /operator "map".*unlucky/);
  assertAllFail(await cluster("otherGraph", {}, {}), /built a different graph/);
});

Deno.test("strangers are dropped without disturbing the cluster", async () => {
  const { outcomes, call, second } = first();
  using silent = await call(), junk = await call(), guesser = await call();
  (await call()).close();
  await writeAll(junk, new TextEncoder().encode("GET / HTTP/1.1\r\n".repeat(4)).subarray(0, 60));
  assert.equal(await junk.read(new Uint8Array(1)), null);
  await assert.rejects(shakeHands(guesser, "caller", greeting, "a guess"), /secrets differ/);
  assertAllFail(await second({ secret: undefined }), /worker 0 \(process 0 at .*secrets differ/);
  assert.deepEqual(valuesOf((await Promise.all([outcomes, second()])).flat()), COUNTED);
  assert.equal(await silent.read(new Uint8Array(1)), null);
  await assert.rejects(call(), Deno.errors.ConnectionRefused);
});

Deno.test("a process calls again if its first call is taken and dropped", async () => {
  const options = { addresses: freeAddresses(2), input: "count" };
  const forwarder = Deno.listen(parseAddress(options.addresses[0])!);
  const second = execute(CASES, { ...options, process: 1 });
  (await forwarder.accept()).close();
  forwarder.close();
  assert.deepEqual(valuesOf([...await execute(CASES, options), ...await second]), COUNTED);
});

Deno.test("a link that is cut off without closing stops both sides", async () => {
  const [home, relay, other] = freeAddresses(3), timeout = 500;
  using listener = Deno.listen(parseAddress(relay)!);
  let running = 0;
  const onPort = (port: MessagePort) => port.onmessage = () => running++;
  const options = { input: "endless", timeout, onPort };
  const outcomes = Promise.all([
    execute(CASES, { ...options, addresses: [home, other] }),
    execute(CASES, { ...options, addresses: [relay, other], process: 1 }),
  ]);
  using caller = await listener.accept(), callee = await Deno.connect(parseAddress(home)!);
  // Once both workers have committed, nothing gets through, not even a hang-up.
  const forward = async (from: Deno.Conn, to: Deno.Conn) => {
    const bytes = new Uint8Array(1 << 16);
    for (let count; (count = await from.read(bytes)) !== null;) {
      if (running < 2) await writeAll(to, bytes.subarray(0, count));
    }
  };
  await Promise.allSettled([forward(caller, callee), forward(callee, caller)]);
  const [first, second] = await outcomes;
  assert.equal(running, 2);
  assertAllFail(first, /worker 1 \(process 1 at .*\) has been silent for 500 ms/);
  assertAllFail(second, /worker 0 \(process 0 at .*\) has been silent for 500 ms/);
});

Deno.test("the secret is never sent, and a recorded handshake cannot be replayed", async () => {
  const stop = new AbortController(), sent: Uint8Array[] = [];
  const original = first({ signal: stop.signal });
  using socket = await original.call();
  const write = (bytes: Uint8Array) => (sent.push(bytes), socket.write(bytes));
  await shakeHands(
    { write, read: (into) => socket.read(into), close() {} },
    "caller",
    greeting,
    secret,
  );
  stop.abort();
  assert(!sent.some((bytes) => new TextDecoder().decode(bytes).includes(secret)));
  const { outcomes, call } = first({ startTimeout: 1500 });
  using replayer = await call();
  for (const bytes of sent) await writeAll(replayer, bytes);
  assertAllFail(
    await outcomes,
    /did not join within 1500 ms; a caller was refused: it has another secret/,
  );
  await original.outcomes;
});

Deno.test("an address beyond loopback needs a secret, before any socket opens", async () => {
  for (const host of ["0.0.0.0", "[::]", "node.invalid", "127.0.0.1.invalid", "127.0.0.256"]) {
    for (const secret of [undefined, "short"]) {
      const addresses = [...freeAddresses(1), `${host}:1`];
      await assert.rejects(
        execute(CASES, { addresses, secret, startTimeout: 1 }),
        /needs a secret of 16/,
      );
    }
  }
  await assert.rejects(
    execute(CASES, { addresses: ["127.0.0.1:1", "127.0.0.1"] }),
    /not host:port/,
  );
  await assert.rejects(execute(CASES, { addresses: ["127.0.0.1:1"], process: 1 }), /process is 1/);
});

Deno.test("a process can listen apart from the address that its peers call", async () => {
  const [called, inner, other] = freeAddresses(3), options = { input: "count", secret };
  const moved = `127.0.0.2:${parseAddress(called)!.port}`;
  for (const [own, listen, actual] of [[called, inner, inner], [moved, "127.0.0.1", called]]) {
    const outcomes = await Promise.all([
      execute(CASES, { ...options, addresses: [own, other], listen }),
      execute(CASES, { ...options, addresses: [actual, other], process: 1 }),
    ]);
    assert.deepEqual(valuesOf(outcomes.flat()), COUNTED);
  }
  const addresses = [called, other];
  await assert.rejects(execute(CASES, { addresses, listen: "0.0.0.0" }), /needs a secret of 16/);
  await assert.rejects(execute(CASES, { addresses, listen: "a b" }), /"a b" is not host:port/);
});

Deno.test("a process that never starts, or cannot listen, is named", async () => {
  const addresses = freeAddresses(2), options = { addresses, startTimeout: 100 };
  assertAllFail(await execute(CASES, options), /process 1 at .* did not join within 100 ms/);
  assertAllFail(
    await execute(CASES, { ...options, process: 1 }),
    /process 0 at .* last call failed/,
  );
  using _taken = Deno.listen(parseAddress(addresses[0])!);
  assertAllFail(await execute(CASES, options), /process 0 at .* could not listen/);
  assertAllFail(await execute(CASES, { addresses, process: 1, timeout: 100 }), /silent for 100 ms/);
});

Deno.test("a peer with other settings, of another version or in the wrong place is refused", async () => {
  assertAllFail(
    await cluster("count", {}, { threads: 2 }),
    /has threads \d, where process \d has \d/,
  );
  for (
    const [change, pattern] of [
      [{ version: VERSION + 1 }, /process 1 at .* has version 2, where process 0 has 1/],
      [{ process: 0 }, /says it is process 0, which was not expected/],
    ] as const
  ) {
    const { outcomes, call } = first();
    using socket = await call();
    await shakeHands(socket, "caller", { ...greeting, ...change }, secret);
    assertAllFail(await outcomes, pattern);
  }
});

function frame(kind: number, from: number, to: number, size: number, ...words: number[]) {
  const out = new ByteWriter();
  frames.writeHeader(out, kind, from, to, size);
  for (const word of words) out.u32(word);
  return out.take();
}

for (
  const [what, bytes, pattern] of [
    ["a cut frame", frame(frames.DATA, 1, 0, 8, 1), /hung up inside a frame/],
    [
      "an oversized frame",
      frame(frames.DATA, 1, 0, 2 ** 31),
      /size of 2147483648 is past the limit/,
    ],
    ["an unknown frame", frame(9, 1, 0, 0), /the kind 9 is unknown/],
    ["a frame for no worker", frame(frames.DATA, 1, 5, 0), /no channel from worker 1 to worker 5/],
    ["too much credit", frame(frames.CREDIT, 0, 1, 2 ** 30), /past the window/],
    ["an oversized letter", frame(frames.DATA, 1, 0, 4, 2 ** 31), /cannot use.*past the limit/],
    ["a letter of bad text", frame(frames.DATA, 1, 0, 8, 4, 0xff020804), /cannot use.*not UTF-8/],
  ] as const
) {
  Deno.test(`${what} stops the workers`, async () => {
    const { outcomes, call } = first();
    const socket = await call();
    await shakeHands(socket, "caller", greeting, secret);
    await writeAll(socket, bytes);
    if (what === "a cut frame") await socket.closeWrite();
    await socket.readable.pipeTo(new WritableStream()).catch(() => "A reset ends it too");
    assertAllFail(await outcomes, new RegExp(`worker 1 .*${pattern.source}`));
  });
}
