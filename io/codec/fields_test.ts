import assert from "node:assert/strict";
import { ONES } from "../../data/columns/column.ts";
import { Tuples } from "../../data/columns/tuples.ts";
import { Updates } from "../../trace/updates.ts";
import { ByteReader } from "./reader.ts";
import { readUpdates, writeUpdates } from "./updates.ts";
import { ByteWriter } from "./writer.ts";

Deno.test("typed rows of any width come back as columns", () => {
  for (const length of [1, 300]) {
    const column = (cell) => Array.from({ length }, (_, row) => cell(row));
    const fields = [
      Int32Array.from(column(Number)),
      column(String),
      column((n) => n % 2 ? n / 4 : null),
    ];
    const parts = [0, 1, 3].map((width) => new Tuples(length, fields.slice(0, width)));
    for (const keys of [...parts, ONES]) {
      for (const vals of [...parts, null]) {
        const sent = new Updates(length, keys, vals, ONES, [0], null), out = new ByteWriter();
        writeUpdates(out, sent);
        const read = readUpdates(new ByteReader(out.take()));
        assert.deepEqual([...read.boxed()], [...sent.boxed()]);
        assert.equal(read.keys.columns?.length, keys.columns?.length);
        assert.equal(read.vals?.columns.length, vals?.columns.length);
      }
    }
  }
});
