import fc from "fast-check";
import assert from "node:assert/strict";
import { damaged } from "../codec/_fuzz.ts";
import { decoded, encoded, plain, settle, stated, updatesOf } from "./_testing.ts";
import * as io from "../mod.ts";
import { encodeValue } from "../codec/value.ts";

const { bigI64, f64, i64, option, string, struct, tuple, u8, u64, unit, variants, vec } = io.serde;

/** Reaches every kind of value and every layout of a column. */
const everything = [
  updatesOf(...[0, 1, 2, 3].map((i) => [
    [`k${i}`, {
      small: i,
      short: 200 * i,
      long: 70_000 * i,
      real: i / 2,
      kind: "x",
      pair: [i, "é"],
    }],
    i % 2,
    i - 4,
  ])),
  updatesOf([[undefined, null, false, true, 300, -1, 0.5, -17n, "\ud800", new Date(1)], 1, 1]),
  updatesOf([new Map([[Uint8Array.of(1), new Set([{}])]]), 1, 1]),
  stated([0], [2], [0, 2], [1, 4]),
  stated([2], []),
];
const golden = Deno.readFileSync(new URL("./capture_v1.golden", import.meta.url));

const record = struct({ a: option(string), b: vec(variants({ X: null, Y: tuple(bigI64, f64) })) });
const schema = { record, time: u64, weight: i64 };
const row = { a: "é", b: ["X", { Y: [-(2n ** 63n), 1e21] }] };
const messages = [updatesOf([row, 0, 1]), stated([0], [], [0, 1])];
const events = [{ kind: "messages", time: 0, data: [row] }, {
  kind: "progress",
  changes: [[0, -1]],
}];
const bytesOf = (text) => new TextEncoder().encode(text);

Deno.test("version 1 of the binary format is written, and read in chunks of any size", async () => {
  assert.deepEqual(await encoded(everything, io.encodeCapture()), golden);
  for (const size of [1, 5, golden.length]) {
    const read = await decoded(golden, io.decodeCapture(), size);
    assert.deepEqual(read.map(plain), everything.map(plain));
  }
});

Deno.test("a cut stream gives whole messages only, and an error if it ends inside one", async () => {
  let clean = 0;
  for (let cut = 0; cut < golden.length; cut++) {
    await decoded(golden.subarray(0, cut), io.decodeCapture()).then(
      (read) => assert.deepEqual(read.map(plain), everything.slice(0, clean++).map(plain)),
      (error) => assert.match(error.message, /^Cannot read a capture: it ends inside/),
    );
  }
  assert.equal(clean, everything.length);
});

Deno.test("another format, version or an absurd length is refused without reading on", async () => {
  const cases = [
    [encodeValue("some other bytes"), /another format/],
    [golden.with(7, 9), /reads version 1, and found version 9 at byte 7/],
    [golden.with(12, 1), /past the limit of 268435456 bytes at byte 8/],
  ];
  for (const [bytes, message] of cases) {
    let reason;
    const source = new ReadableStream({
      start: (controller) => controller.enqueue(bytes),
      cancel: (error) => void (reason = error),
    });
    await assert.rejects(Array.fromAsync(source.pipeThrough(io.decodeCapture())), message);
    await settle();
    assert.match(reason.message, message);
  }
});

Deno.test("a codec reads only on demand, and passes cancellation back", async () => {
  let pulled = 0, reason;
  const source = new ReadableStream({
    pull: (controller) => controller.enqueue(stated([pulled], [++pulled])),
    cancel: (given) => void (reason = given),
  });
  const reader = source.pipeThrough(io.encodeCapture()).pipeThrough(io.decodeCapture()).getReader();
  await reader.read();
  await settle();
  assert(pulled < 8, `${pulled} messages were pulled`);
  await reader.cancel("enough");
  await settle();
  assert.equal(reason, "enough");
});

Deno.test("JSON lines read alike with CRLF, a BOM, blank lines or no last newline", async () => {
  const text = new TextDecoder().decode(await encoded(messages, io.encodeJsonCapture(schema)));
  const read = (text) => decoded(bytesOf(text), io.decodeJsonCapture(schema), 3);
  for (const saved of [text.replaceAll("\n", "\r\n\r\n"), `\ufeff${text}`, ` \n${text.trim()}`]) {
    assert.deepEqual((await read(saved)).map(plain), messages.map(plain));
  }
  await assert.rejects(read(`${text}\nA title`), /line 4 is not a UTF-8 JSON message/);
  await assert.rejects(read(text.replace('"a"', '"c"')), /line 1 .* exactly those fields/);
  await assert.rejects(read("[".repeat(1000)), /nesting passes the limit/);
});

Deno.test("a value that its Rust type cannot hold is refused, never rounded or dropped", async () => {
  const misfits = [
    [u8, 256],
    [u8, 1.5],
    [u64, -1],
    [i64, 2 ** 53],
    [bigI64, 2n ** 63n],
    [string, "\ud800"],
    [tuple(u8, unit), [1, undefined]],
    [tuple(u8), [1, 2]],
    [struct({ a: u8 }), { a: 1, b: 2 }],
    [variants({ X: null }), { X: 1 }],
    [vec(u8), "12"],
  ];
  for (const [record, misfit] of misfits) {
    const types = { ...schema, record }, event = { kind: "messages", time: 0, data: [misfit] };
    await assert.rejects(encoded([event], io.encodeTimelyEvents(types)), /^RangeError: Cannot use/);
    await assert.rejects(
      encoded([updatesOf([misfit, 0, 1])], io.encodeJsonCapture(types)),
      /Cannot use/,
    );
  }
  const wide = { kind: "messages", time: 0, data: [2n ** 53n + 1n] };
  const bytes = await encoded([wide], io.encodeTimelyEvents({ record: bigI64, time: u64 }));
  await assert.rejects(decoded(bytes, io.decodeTimelyEvents({ record: i64, time: u64 })), /bigI64/);
  assert.throws(() => vec(tuple(unit)), /no bound on its length/);
  assert.throws(() => option(option(u8)), /two meanings/);
});

Deno.test("every decoder meets damaged bytes with a DecodeError or a result", async () => {
  const formats = [
    [golden, io.decodeCapture],
    [await encoded(messages, io.encodeJsonCapture(schema)), io.decodeJsonCapture],
    [await encoded(events, io.encodeTimelyEvents(schema)), io.decodeTimelyEvents],
  ];
  for (const [valid, decoder] of formats) {
    const inputs = fc.oneof({ arbitrary: damaged(fc.constant(valid)), weight: 9 }, fc.uint8Array());
    let refused = 0;
    for (const bytes of fc.sample(inputs, { seed: 1, numRuns: 1000 })) {
      await decoded(bytes, decoder(schema)).catch((error) => {
        assert.equal(error.name, "DecodeError", error);
        assert(error.offset <= bytes.length);
        refused++;
      });
    }
    assert(refused > 500);
  }
});
