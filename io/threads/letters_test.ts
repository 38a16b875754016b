import assert from "node:assert/strict";
import fc from "fast-check";
import { natural } from "../../lattice/natural.ts";
import type { Letter } from "../../timely/group/transport.ts";
import { Updates } from "../../trace/updates.ts";
import { checkDamaged } from "./_damage.ts";
import { LetterReader, writeLetter } from "./letters.ts";
import { ByteWriter } from "../codec/writer.ts";

const count = fc.nat(), time = fc.oneof(count, fc.tuple(count, fc.array(count)), fc.bigInt());
const value = fc.oneof(time, fc.string({ unit: "binary" }), fc.uint8Array());
const updates = fc.array(fc.tuple(fc.tuple(value, count), fc.nat(3), fc.integer()), {
  minLength: 1,
})
  .map((rows) => Updates.from(natural, rows)[0]);
const of = (kind: string, fields: Record<string, fc.Arbitrary<unknown>>) =>
  fc.record(fields).map((rest) => ({ kind, ...rest }) as Letter);
const letters = fc.array(
  fc.oneof(
    of("progress", { dataflow: count, changes: fc.array(fc.tuple(count, time, fc.integer())) }),
    of("data", {
      dataflow: count,
      port: count,
      time,
      data: fc.oneof(value, fc.array(value), updates),
    }),
    of("built", { dataflow: count, fingerprint: fc.integer() }),
    of("cancelled", { dataflow: count, frontier: fc.array(time) }),
    of("failed", { dataflow: count, cause: fc.string() }),
    of("reached", { since: count, time: count }),
    of("returned", { built: count, open: fc.array(fc.tuple(count, count)) }),
    of("idle", { sent: fc.array(count), received: fc.array(count) }),
  ),
  { maxLength: 4 },
);

function encode(all: Letter[]): Uint8Array {
  const out = new ByteWriter();
  for (const letter of all) writeLetter(out, letter);
  return out.take();
}

function decode(bytes: Uint8Array, piece: number): Letter[] {
  const reader = new LetterReader(), found: Letter[] = [];
  for (let at = 0; at < bytes.length; at += piece) {
    reader.buffer.raw(bytes.subarray(at, at + piece));
    reader.drain((letter) => found.push(letter));
  }
  assert(reader.buffer.view.byteLength <= 2 * bytes.length + 256);
  return found;
}

const plain = (letter: Letter) =>
  letter.kind === "data" && letter.data instanceof Updates
    ? { ...letter, data: [...letter.data] }
    : letter;

Deno.test("letters come through a stream that is cut anywhere", () => {
  fc.assert(
    fc.property(letters, fc.integer({ min: 1, max: 200 }), (all, piece) => {
      assert.deepEqual(decode(encode(all), piece).map(plain), all.map(plain));
    }),
    { seed: 1 },
  );
});

Deno.test("damaged letters give letters or a DecodeError, in bounded time and memory", () => {
  checkDamaged(letters.map(encode), (bytes) => decode(bytes, 50));
});

Deno.test("a letter that cannot be written leaves the stream as it was", () => {
  const out = new ByteWriter(), good: Letter = { kind: "reached", since: 1, time: 2 };
  const bad: Letter = { kind: "data", dataflow: 0, port: 0, time: 0, data: [1, () => {}] };
  assert.throws(() => writeLetter(out, bad), /Cannot encode/);
  writeLetter(out, good);
  assert.deepEqual(decode(out.take(), 8), [good]);
});
