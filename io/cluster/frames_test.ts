import assert from "node:assert/strict";
import fc from "fast-check";
import { natural } from "../../lattice/natural.ts";
import { ownerOf } from "../../timely/operators/exchange.ts";
import { Updates } from "../../trace/updates.ts";
import { checkDamaged } from "../threads/_damage.ts";
import { writeLetter } from "../threads/letters.ts";
import { ABORT, DATA, type Frame, FrameReader, GOODBYE, MAX_BODY, writeHeader } from "./frames.ts";
import { VERSION } from "./handshake.ts";
import { ByteWriter } from "../codec/writer.ts";

const frames = fc.array(
  fc.tuple(fc.nat(GOODBYE), fc.nat(), fc.nat(), fc.uint8Array()).map((
    [kind, from, to, bytes],
  ): Frame => (
    { kind, from, to, size: bytes.length, body: kind <= ABORT ? bytes : new Uint8Array() }
  )),
);

function encode(all: Frame[]): Uint8Array {
  const out = new ByteWriter();
  for (const { kind, from, to, size, body } of all) {
    writeHeader(out, kind, from, to, size);
    out.raw(body);
  }
  return out.take();
}

function decode(bytes: Uint8Array, piece: number): Frame[] {
  const reader = new FrameReader(), found: Frame[] = [];
  for (let at = 0; at < bytes.length;) {
    const next = bytes.subarray(at, at += Math.min(piece, reader.room.length));
    assert(next.length > 0);
    reader.room.set(next);
    reader.add(next.length, (frame) => found.push({ ...frame, body: frame.body.slice() }));
  }
  return found;
}

Deno.test("frames come through a stream that is cut anywhere", () => {
  fc.assert(
    fc.property(frames, fc.integer({ min: 1, max: 99 }), (all, piece) => {
      assert.deepEqual(decode(encode(all), piece), all);
    }),
    { seed: 1 },
  );
  const largest = { kind: DATA, from: 0, to: 1, size: MAX_BODY, body: new Uint8Array(MAX_BODY) };
  assert.equal(decode(encode(Array(9).fill(largest)), Infinity).length, 9);
});

Deno.test("damaged frames give frames or a DecodeError, within the fixed buffer", () => {
  checkDamaged(frames.map(encode), (bytes) => decode(bytes, 50));
});

Deno.test("what peers must agree on changes only with the version", async () => {
  const out = new ByteWriter();
  const [data] = Updates.from(natural, [[["a", 1], 0, 1], [["b", 2], 3, -1]]);
  writeHeader(out, DATA, 1, 2, 3);
  writeLetter(out, { kind: "data", dataflow: 1, port: 2, time: 0, data });
  writeLetter(out, { kind: "progress", dataflow: 1, changes: [[2, [0, 1], -1]] });
  writeLetter(out, { kind: "reached", since: 1, time: 2 });
  const owners = [0, 1, 0.5, "a", [1, "b"], { c: 1n }].map((key) => ownerOf(key, 1000));
  const text = `${out.take().toHex()}\n${owners}\n`;
  const golden = new URL(`./link_v${VERSION}.golden`, import.meta.url);
  assert.equal(text, await Deno.readTextFile(golden));
});
