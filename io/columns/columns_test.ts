import assert from "node:assert/strict";
import fc from "fast-check";
import { integers } from "../../data/weights/algebra.ts";
import { compare } from "../../data/values/mod.ts";
import { consolidateUpdates } from "../../trace/consolidate.ts";
import { natural } from "../../lattice/natural.ts";
import { damaged } from "../codec/_fuzz.ts";
import { DecodeError } from "../codec/reader.ts";
import { ByteWriter } from "../codec/writer.ts";
import {
  columns as c,
  ColumnTrie,
  decodeRecorded,
  decodeTrie,
  encodeRecorded,
  encodeTrie,
  writeTrie,
} from "../mod.ts";
import { Bounds } from "./bounds.ts";
import { ListColumn } from "./compound.ts";

const seeded = (numRuns) => ({ seed: 7, numRuns });
const layoutOf = (key, value = c.unit) => ({ key, value, time: c.u64, weight: c.i64 });
const keysOnly = (type, keys) =>
  ColumnTrie.from(layoutOf(type), keys.map((key) => [key, undefined, 0, 1]));

const text = fc.string({ unit: "binary", maxLength: 14 });
const date = c.mapped(c.i64, (date) => date.getTime(), (time) => new Date(time));
const TYPES = [
  [c.u8, fc.nat(255)],
  [c.i16, fc.integer({ min: -32768, max: 32767 })],
  [c.u32, fc.nat(2 ** 32 - 1)],
  [c.u64, fc.maxSafeNat()],
  [c.i64, fc.maxSafeInteger()],
  [c.bigI64, fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)],
  [c.f32, fc.float()],
  [c.f64, fc.double()],
  [c.bool, fc.boolean()],
  [c.unit, fc.constant(undefined)],
  [c.string, text],
  [c.bytes, fc.uint8Array()],
  [c.duration, fc.bigInt(0n, 2n ** 90n)],
  [date, fc.date({ noInvalidDate: true })],
  [c.vec(c.vec(c.unit)), fc.array(fc.array(fc.constant(undefined)), { maxLength: 3 })],
  [c.tuple(c.bool, c.vec(c.string)), fc.tuple(fc.boolean(), fc.array(text, { maxLength: 3 }))],
  [c.struct({ a: c.i8, b: c.string }), fc.tuple(fc.nat(3), text).map(([a, b]) => ({ a, b }))],
];
const typed = (maxLength) =>
  fc.constantFrom(...TYPES).chain(([type, value]) =>
    fc.tuple(fc.constant(type), fc.array(value, { maxLength, size: "max" }))
  );

Deno.test("every type survives bytes, joining and selection, and sorts as data does", () => {
  fc.assert(
    fc.property(typed(70), ([type, keys]) => {
      const read = decodeTrie(layoutOf(type), encodeTrie(keysOnly(type, keys)));
      assert.deepEqual([...read].map(([key]) => key), keys);
      const twice = read.concat(read), column = twice.keys.items;
      assert.deepEqual([...twice.splitAt(keys.length)[1]], [...read]);
      for (let i = 1; i < keys.length; i++) {
        const side = column.compare(i - 1, keys.length + i);
        assert.equal(Math.sign(side) + 0, Math.sign(compare(keys[i - 1], keys[i])) + 0);
      }
    }),
    seeded(200),
  );
});

Deno.test("a value that its column cannot hold is an error, never another value", () => {
  const wrong = [
    [c.u8, 256, -1, 1.5, "1", 1n, null],
    [c.u64, -1, 2 ** 53, 0.5, NaN, 1n],
    [c.bigU64, -1n, 2n ** 64n, 0],
    [c.f32, 0.1],
    [c.bool, 0],
    [c.unit, null],
    [c.string, "\ud800", 1],
    [c.bytes, [1]],
    [c.vec(c.u8), "ab", [300]],
    [c.tuple(c.u8, c.u8), [1], [1, 2, 3]],
    [c.struct({ a: c.u8 }), {}, { a: 1, b: 2 }, null],
    [c.duration, -1n, 1, 2n ** 100n],
  ];
  for (const [type, ...values] of wrong) {
    for (const value of values) assert.throws(() => type.from([value]), /^TypeError: Cannot put/);
  }
  assert.throws(() => ColumnTrie.fromColumns(layoutOf(c.u8), [1], [], [0], [1]), /1, 0, 1, 1/);
});

Deno.test("decoding gives views of the input, and copies only input that is not aligned", () => {
  const layout = layoutOf(c.u32, c.bytes), rows = [[7, Uint8Array.of(1, 2), 0, 1]];
  const bytes = encodeTrie(ColumnTrie.from(layout, rows)), trie = decodeTrie(layout, bytes);
  for (const level of [trie.keys, trie.values, trie.times, trie.weights]) {
    for (const slice of level.slices) assert.equal(slice.buffer, bytes.buffer);
  }
  assert.equal(trie.values.items.get(0).buffer, bytes.buffer);
  const out = new ByteWriter();
  out.raw(new Uint8Array(999).fill(255));
  out.length = 3;
  writeTrie(out, trie);
  assert.deepEqual(out.written(3), bytes);
  assert.deepEqual([...decodeTrie(layout, out.written(3))], rows);
});

const layout = layoutOf(c.u8, c.string);
const row = fc.tuple(
  fc.nat(3),
  fc.constantFrom("", "a", "b"),
  fc.nat(2),
  fc.integer({ min: -1, max: 1 }),
);
const rows = fc.array(row, { maxLength: 30, size: "max" });
const summed = (rows) =>
  consolidateUpdates(rows.map(([k, v, t, w]) => [[k, v], t, w]), natural, integers)
    .map(([[k, v], t, w]) => [k, v, t, w]).sort(compare);
const formed = (rows) => ColumnTrie.from(layout, rows).consolidate(integers);
// Bytes show the groups as well as the rows.
const assertForms = (trie, rows) => assert.deepEqual(encodeTrie(trie), encodeTrie(formed(rows)));

Deno.test("consolidating sorts, adds up, and leaves one group for each key and value", () => {
  fc.assert(
    fc.property(rows, (rows) => {
      const trie = formed(rows), wanted = summed(rows);
      assert.deepEqual([...trie], wanted);
      assert.equal(trie.keys.length, Math.min(1, wanted.length));
      assert.equal(trie.keys.items.length, new Set(wanted.map(([k]) => k)).size);
      assert.equal(trie.values.items.length, new Set(wanted.map(([k, v]) => k + v)).size);
      assert.deepEqual(
        [...ColumnTrie.from(layout, rows).filterZero(integers)],
        rows.filter((row) => row[3] !== 0),
      );
    }),
    seeded(150),
  );
});

Deno.test("splitting, melding, extracting and merging agree with the same on rows", () => {
  fc.assert(
    fc.property(rows, rows, fc.nat(), fc.nat(3), (left, right, at, upper) => {
      const a = formed(left), b = formed(right), all = [...a], count = at % (a.length + 1);
      const [front, back] = a.splitAt(count), [ready, kept] = a.extract((time) => time < upper);
      assertForms(front, all.slice(0, count));
      assertForms(back, all.slice(count));
      assertForms(front.meld(back), all);
      assertForms(ready, all.filter((row) => row[2] < upper));
      assertForms(kept, all.filter((row) => row[2] >= upper));
      const { merged, rest } = a.mergePair(b, integers), over = rest.filter(Boolean);
      assert.ok(over.length <= 1);
      assertForms(merged.meld(...over), [...left, ...right]);
      if (rest[0]) assert.deepEqual([...rest[0]], all.slice(-rest[0].length));
    }),
    seeded(150),
  );
  const one = formed([[1, "a", 0, 1]]);
  assert.throws(() => one.meld(one), /Cannot meld tries: update 1 is not after/);
  assert.throws(() => one.mergePair(one.concat(one), integers), /Cannot merge tries/);
  assert.throws(() => one.splitAt(2), /it has 1 updates/);
  assert.throws(() => one.concat(keysOnly(c.u8, [1])), /their value types/);
});

const lists = (ends, type, items) =>
  new ListColumn(Bounds.of(Int32Array.from(ends), true), type.from(items));

Deno.test("a raw trie may have repeated and empty groups at every level", () => {
  const raw = new ColumnTrie(
    layout,
    lists([0, 2, 3], c.u8, [5, 4, 5]),
    lists([2, 2, 3], c.string, ["x", "a", "a"]),
    lists([0, 2, 3], c.u64, [9, 1, 1]),
    lists([0, 2, 3], c.i64, [1, 0, 2]),
  );
  const trie = decodeTrie(layout, encodeTrie(raw));
  assert.deepEqual([...trie], [[5, "a", 1, 1], [5, "a", 1, 0], [5, "a", 1, 2]]);
  assertForms(trie.consolidate(integers), [[5, "a", 1, 3]]);
  const filtered = ColumnTrie.from(layout, [[5, "a", 1, 1], [5, "a", 1, 2]]);
  assert.deepEqual(encodeTrie(trie.filterZero(integers)), encodeTrie(filtered));
});

Deno.test("trie operations make no key or value", () => {
  const opaque = c.mapped(c.u8, (n) => n, () => assert.fail("a row was built"));
  const trie = ColumnTrie.from(layoutOf(opaque, opaque), [[2, 1, 0, 1], [1, 1, 1, 1], [
    2,
    1,
    0,
    1,
  ]]);
  const [front, back] = trie.consolidate(integers).filterZero(integers).splitAt(1);
  const { merged } = front.meld(back).mergePair(back, integers);
  assert.deepEqual(merged.extract((time) => time < 1)[0].weights.get(0), [4]);
});

Deno.test("decoding names what is wrong", () => {
  const refuses = (type, keys, message, as = type, limits = {}) => {
    const ones = Bounds.even(1, 1), { values, times, weights } = keysOnly(c.u8, [0]);
    const trie = new ColumnTrie(layout, new ListColumn(ones, keys), values, times, weights);
    const wanted = { name: "DecodeError", message };
    assert.throws(() => decodeTrie(layoutOf(as), encodeTrie(trie), limits), wanted);
  };
  refuses(c.string, c.bytes.from([Uint8Array.of(0xff)]), /key column: text is not UTF-8/);
  refuses(c.string, c.bytes.from([Uint8Array.of(0xc3), Uint8Array.of(0xa9)]), /within a character/);
  refuses(c.u64, c.bigU64.from([2n ** 53n]), /past the safe integers: use bigU64/);
  refuses(c.u64, c.bigU64.from([2n ** 64n - 1n]), /past the safe integers/);
  refuses(c.i64, c.bigI64.from([-(2n ** 53n)]), /use bigI64/);
  refuses(c.u8, c.u8.from([1, 2]), /lists of 1 items have 2/);
  refuses(c.u32, c.u8.from([1]), /1 bytes are not items of 4/);
  refuses(c.string, c.u64.from([1]), /fewer slices/);
  refuses(c.u8, c.tuple(c.u8, c.u8).from([[1, 2]]), /more slices/);
  refuses(c.tuple(c.u8, c.u8), c.tuple(c.u8, c.u16).from([[1, 2]]), /have 1, 2 items/);
  refuses(c.duration, c.tuple(c.u64, c.u32).from([[0, 1e9]]), /a second or more/);
  refuses(c.unit, c.u64.from([2 ** 50]), /past the limit of 16777216/);
  const two = keysOnly(c.u8, [1, 2]), one = keysOnly(c.u8, [1]);
  const orphan = new ColumnTrie(layout, two.keys, one.values, one.times, one.weights);
  assert.throws(() => decodeTrie(two.layout, encodeTrie(orphan)), /1 lists for the 2 items/);
  assert.throws(() => decodeTrie(two.layout, encodeTrie(two), { maxLength: 1 }), /limit of 1/);
});

Deno.test("damaged bytes are refused, or give a trie that is safe to use and no larger", () => {
  const samples = typed(5).chain(([type, keys]) => {
    const updates = keysOnly(type, keys).consolidate(integers);
    const bytes = encodeRecorded({ updates, records: keys.length, consolidated: true });
    // Most edits that change the length fail at the header, so half of the samples keep it.
    const flip = fc.tuple(fc.nat(bytes.length - 1), fc.nat(255)).map(([at, x]) =>
      bytes.with(at, x)
    );
    return fc.tuple(fc.constant(type), fc.oneof(flip, damaged(fc.constant(bytes))));
  });
  let accepted = 0;
  fc.assert(
    fc.property(samples, ([type, bytes]) => {
      let updates;
      try {
        ({ updates } = decodeRecorded(layoutOf(type), bytes, { maxLength: 1000 }));
      } catch (error) {
        return assert.ok(error instanceof DecodeError, error);
      }
      accepted++;
      assert.ok(updates.length <= bytes.length / 8);
      assert.equal([...updates].length, updates.length);
      assert.ok(updates.consolidate(integers).length <= updates.length);
      assert.deepEqual(encodeTrie(updates).length, bytes.length - 16);
    }),
    seeded(Number(Deno.args[0] ?? 2000)),
  );
  assert.ok(accepted > 50, `${accepted}`);
});

Deno.test("an end that falls, or is too large, is refused wherever it is", () => {
  const type = c.vec(c.u8), lists = Array.from({ length: 11 }, (_, i) => Array(i + 1).fill(0));
  const bytes = encodeTrie(keysOnly(type, lists));
  const words = new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
  const first = words.findIndex((_, i) => [1, 0, 3, 0, 6].every((n, j) => words[i + j] === n));
  for (let half = 1; half < 2 * lists.length; half++) {
    const before = words[first + half];
    words[first + half] = half % 2;
    assert.throws(() => decodeTrie(layoutOf(type), bytes), /the ends of its lists fall/);
    words[first + half] = before;
  }
});
