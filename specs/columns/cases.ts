/** The cases of `src/main.rs`, built here from the same rules. */
import { Buffer } from "node:buffer";
import { integers } from "@tideline/dataflow/lattice";
import { columns as c, ColumnTrie, encodeRecorded } from "../../io/mod.ts";

const WORDS = ["", "tide", "tidé", "\uffff", "🌊", "a longer piece of text", "t"];
const sign = (i) => i % 3 === 0 ? -1 : 1;
const upTo = (length) => Array.from({ length }, (_, i) => i);

function make(name, count, [key, value, time, weight], row) {
  const layout = { key, value, time, weight };
  const raw = (from, to) => ColumnTrie.from(layout, upTo(count).slice(from, to).map(row));
  const whole = raw().consolidate(integers), forms = { raw: raw(), consolidated: whole };
  if (count > 0) {
    const [front, back] = whole.splitAt(whole.length >> 1);
    const [a, b] = [raw(0, count >> 1), raw(count >> 1)].map((half) => half.consolidate(integers));
    Object.assign(forms, { front, back, merged: a.mergePair(b, integers).merged });
  }
  return Object.entries(forms).map(([form, updates]) => {
    const message = { updates, records: count, consolidated: form !== "raw" };
    return { label: `${name} ${form}`, layout, message };
  });
}

export const cases = [
  make("empty", 0, [c.u64, c.u64, c.u64, c.i64], (i) => [i, i, i, 1]),
  make("words", 40, [c.u64, c.u64, c.u64, c.i64], (i) => [i % 5 * 2 ** 40, i % 2, i % 4, sign(i)]),
  make("extremes", 6, [c.bigU64, c.bigI64, c.u64, c.i64], (i) => {
    return [2n ** 64n - 1n - BigInt(i % 3), i % 2 ? 2n ** 63n - 1n : -(2n ** 63n), 0, -(2 ** 52)];
  }),
  make(
    "narrow",
    13,
    [c.tuple(c.u8, c.u16, c.u32), c.tuple(c.i8, c.i16, c.i32), c.u32, c.i32],
    (i) => {
      const key = [8, 16, 32].map((bits) => 2 ** bits - 1 - i % 4);
      return [key, [6, 14, 30].map((bits) => 0 - i % 3 * 2 ** bits), i % 2, sign(i)];
    },
  ),
  make("text", 23, [c.string, c.bytes, c.u64, c.i64], (i) => {
    return [WORDS[i % 7], new TextEncoder().encode(WORDS[i % 3]), i % 2, sign(i)];
  }),
  make("bits", 131, [c.struct({ n: c.u8, flag: c.bool }), c.unit, c.u8, c.i8], (i) => {
    return [{ n: i >> 1, flag: i % 3 === 0 }, undefined, 0, 1];
  }),
  make("lists", 17, [c.vec(c.u16), c.vec(c.string), c.tuple(c.u64, c.u32), c.i64], (i) => {
    const key = upTo(i % 4).map((n) => (n + i % 2) * 7 % 5);
    return [key, WORDS.slice(0, i % 3), [i % 2, i % 5], sign(i)];
  }),
  make("durations", 9, [c.f64, c.unit, c.duration, c.i64], (i) => {
    return [i % 3 / 4, undefined, (BigInt(i % 2) << 35n) * 10n ** 9n + BigInt(999_999_999 - i), 1];
  }),
  make("stamps", 11, [c.u32, c.u32, c.tuple(c.u64, c.vec(c.u64)), c.i64], (i) => {
    return [i % 2, 0, [i % 2, upTo(i % 3).map((n) => n + 1)], sign(i)];
  }),
].flat();

/** The line that Rust prints for a case. */
export function lineOf({ label, message }) {
  return `${label} ${Buffer.from(encodeRecorded(message)).toString("hex")}\n`;
}

/** What `src/main.rs` printed. */
export const recorded = Deno.readTextFileSync(new URL("./recorded.golden", import.meta.url));
