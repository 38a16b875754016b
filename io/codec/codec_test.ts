import fc from "fast-check";
import assert from "node:assert/strict";
import { Boxed, data, scalar, text } from "../../data/values/_arbitrary.ts";
import { copy, equals, MAX_DEPTH, show } from "../../data/values/mod.ts";
import { Updates } from "../../trace/updates.ts";
import { damaged } from "./_fuzz.ts";
import { ByteReader, DecodeError } from "./reader.ts";
import { ByteWriter } from "./writer.ts";
import { decodeValue, encodeValue } from "./value.ts";
import { readColumn, writeColumn } from "./column.ts";
import { readUpdates, writeUpdates } from "./updates.ts";

const options = { seed: 1, numRuns: 400 };

function bytesOf(write, ...args) {
  const out = new ByteWriter(1);
  write(out, ...args);
  return out.take();
}

/** Generators whose values are all alike, so that each column layout is reached. */
const likes = [
  fc.integer({ min: -129, max: 128 }),
  fc.integer({ min: -32769, max: 32768 }),
  fc.integer(),
  fc.double(),
  text,
  fc.constantFrom("open", "\ud83d", ""),
  fc.option(text),
  fc.tuple(fc.nat(), text),
  fc.tuple(fc.tuple(fc.tuple(fc.tuple(fc.tuple(scalar)))), fc.nat(), fc.constant([])),
  fc.record({ id: fc.nat(), ["__proto__"]: text, at: fc.record({ x: scalar }) }),
  fc.record({ a: fc.nat(), b: fc.nat() }, { requiredKeys: ["a"] }),
  data,
];
const column = (length) =>
  fc.constantFrom(...likes).chain((like) =>
    fc.array(like, { minLength: length, maxLength: length })
  );

const batch = fc.constantFrom(0, 1, 5, 9, 70).chain((length) =>
  fc.tuple(column(length + 1), fc.option(column(length)), column(length), column(5), fc.boolean())
    .map(([keys, vals, weights, times, many]) =>
      new Updates(length, keys, vals, weights, times, many ? keys.map((_, i) => i % 5) : null)
    )
);

Deno.test("any value comes back equal", () => {
  fc.assert(fc.property(data, (x) => equals(decodeValue(encodeValue(x)), x)), options);
});

Deno.test("any batch comes back equal", () => {
  fc.assert(
    fc.property(batch, (updates) => {
      const input = new ByteReader(bytesOf(writeUpdates, updates));
      assert(equals([...readUpdates(input)], [...updates]));
      input.end();
    }),
    { ...options, numRuns: 200 },
  );
});

Deno.test("numbers take the narrowest width that holds them", () => {
  const edges = [[127, 1], [-128, 1], [128, 2], [-32768, 2], [32768, 4], [-(2 ** 31), 4], [
    2 ** 31,
    8,
  ]];
  for (const [n, width] of edges) {
    const bytes = bytesOf(writeColumn, new Float64Array(200).fill(n), 100);
    assert.equal(bytes.length, 1 + 100 * width);
    assert.deepEqual([...readColumn(new ByteReader(bytes), 100)], Array(100).fill(n));
  }
});

Deno.test("decoded rows are frozen, keep their key order and share nothing with the bytes", () => {
  const rows = Array.from({ length: 5 }, (_, z) => ({ z, a: Uint8Array.of(z) }));
  const bytes = bytesOf(writeColumn, rows, 5);
  const decoded = [
    ...readColumn(new ByteReader(bytes), 5),
    decodeValue(encodeValue(rows[0])),
  ];
  bytes.fill(9);
  assert.deepEqual(decoded, [...rows, rows[0]]);
  assert(decoded.every((row) => Object.isFrozen(row) && `${Object.keys(row)}` === "z,a"));
});

Deno.test("what is not data is refused when written", () => {
  assert.throws(() => encodeValue({ f() {} }), /Cannot encode a value: the function at value\.f/);
  const rows = Array(4).fill({ link: new URL("https://example.com") });
  assert.throws(() => bytesOf(writeColumn, rows, 4), /the URL at value\[0\]\.link/);
});

Deno.test("nesting has the same limit in both directions", () => {
  const deep = Array.from({ length: MAX_DEPTH }).reduce((x) => [x], 1);
  assert.deepEqual(decodeValue(encodeValue(deep)), deep);
  assert.throws(() => encodeValue([deep]), /nests more than 256/);
  assert.throws(
    () => decodeValue(Uint8Array.of(11, 1, ...encodeValue(deep))),
    /nests more than 256/,
  );
});

Deno.test("errors give the cause and the offset", () => {
  const unknownClass = encodeValue(new Boxed(1)).with(2, "F".charCodeAt(0));
  const cases = [
    [[], "1 bytes are needed but 0 are left at byte 0"],
    [[1, 1], "1 bytes are left over at byte 1"],
    [[99], "the value tag 99 is unknown at byte 1"],
    [[8, 2, 255], "text is not UTF-8 at byte 2"],
    [[11, 255, 255, 255, 255, 15], "4294967295 bytes are needed but 0 are left at byte 6"],
    [[4, ...Array(20).fill(128)], "an integer is too long at byte 10"],
    [unknownClass, `the class "Foxed" is not registered (see registerClass) at byte 7`],
  ];
  for (const [bytes, problem] of cases) {
    const message = `Cannot read encoded data: ${problem}`;
    assert.throws(() => decodeValue(Uint8Array.from(bytes)), { name: "DecodeError", message });
  }
});

Deno.test("damaged bytes give a DecodeError, or data no larger than they could hold", () => {
  const decoders = [
    [data.map(encodeValue), decodeValue],
    [
      batch.map((updates) => bytesOf(writeUpdates, updates)),
      (bytes) => [...readUpdates(new ByteReader(bytes))],
    ],
  ];
  for (const [valid, decode] of decoders) {
    const samples = fc.constantFrom(...fc.sample(valid, { seed: 1, numRuns: 60 }));
    fc.assert(
      fc.property(fc.oneof(damaged(samples), fc.uint8Array()), (bytes) => {
        let result;
        try {
          result = decode(bytes);
        } catch (error) {
          return assert(error instanceof DecodeError, error);
        }
        assert((copy(result)?.length ?? 0) <= bytes.length, show(result));
      }),
      { seed: 1, numRuns: 5000 },
    );
  }
});
