/** The bytes that `src/main.rs` wrote with the Rust crates, held without Rust. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { cases, lineOf, recorded } from "./cases.ts";
import { decodeRecorded, encodeTrie } from "../../io/mod.ts";

const lines = recorded.split(/(?<=\n)/);

Deno.test("raw, consolidated, split and merged tries have Rust's bytes", () => {
  assert.equal(lines.length, cases.length);
  cases.forEach((one, i) => assert.equal(lineOf(one), lines[i]));
});

Deno.test("Rust's bytes decode to the same updates, and are written back unchanged", () => {
  cases.forEach(({ layout, message }, i) => {
    const bytes = Uint8Array.from(Buffer.from(lines[i].trim().split(" ")[2], "hex"));
    const read = decodeRecorded(layout, bytes);
    assert.deepEqual({ ...read, updates: [...read.updates] }, {
      ...message,
      updates: [...message.updates],
    });
    assert.deepEqual(encodeTrie(read.updates), bytes.subarray(16));
  });
});
