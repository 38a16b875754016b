import assert from "node:assert/strict";
import { Input, Worker } from "../../mod.ts";
import { serveDiagnostics } from "../mod.ts";

const pause = () => new Promise((resolve) => setTimeout(resolve, 10));

/** Asks for the frames, and reads no further than the status. */
async function call(url: string) {
  const { host, hostname, port } = new URL(url);
  const socket = await Deno.connect({ hostname, port: Number(port) }), line = new Uint8Array(12);
  const request = `GET /frames HTTP/1.1\r\nhost: ${host}\r\nconnection: upgrade\r\n` +
    "upgrade: websocket\r\nsec-websocket-key: a2V5\r\nsec-websocket-version: 13\r\n\r\n";
  await socket.write(new TextEncoder().encode(request));
  await socket.read(line);
  return { socket, status: Number(new TextDecoder().decode(line.subarray(9))) };
}

Deno.test("a client too many is refused, until another leaves", async () => {
  using worker = new Worker();
  await using server = serveDiagnostics(worker);
  const clients = [];
  for (let i = 0; i < 33; i++) clients.push(await call(server.url));
  assert.deepEqual(clients.map(({ status }) => status), [...Array(32).fill(101), 503]);
  clients.shift()!.socket.close();
  while (clients.at(-1)!.status !== 101) {
    await pause().then(async () => clients.push(await call(server.url)));
  }
  for (const { socket } of clients) socket.close();
});

Deno.test("a client that stops reading is dropped, and does not hold up the end", async () => {
  using worker = new Worker();
  await using server = serveDiagnostics(worker, { interval: 1 });
  const { socket } = await call(server.url);
  // Each of these makes two frames of a megabyte.
  for (let i = 0; i < 16; i++) {
    const dataflow = worker.dataflow((scope) => (new Input(scope), scope.dataflow), {
      name: "x".repeat(1 << 20),
    });
    await pause();
    dataflow.dispose();
    await pause();
  }
  const ending = server.dispose();
  await ending;
  const bytes = await new Response(socket.readable).bytes();
  assert(bytes.length < 28 << 20);
  assert.equal(new TextDecoder().decode(bytes.subarray(-14)), "Too far behind");
});
