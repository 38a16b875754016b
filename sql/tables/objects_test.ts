import assert from "node:assert/strict";
import { opened } from "../database/_testing.ts";

Deno.test("many rows of changing shapes take nothing from each other, or from refused ones", async () => {
  using db = await opened("CREATE TABLE t (id serial PRIMARY KEY, n bigint DEFAULT 7, word text)");
  const table = db.table("t");
  // The words share their length and both their ends.
  const shapes = [
    (n) => ({ n, word: `a${n % 3}z` }),
    (n) => ({ word: "", n: n * 2 ** 32 }),
    () => ({}),
    () => ({ n: -0 }),
  ];
  const rows = Array.from({ length: 700 }, (_, i) => shapes[Math.floor(i / 50) % 4](i));
  table.insert(rows);
  const bad = [...rows.slice(0, 150), { word: true }];
  assert.throws(() => table.insert(bad), /true to column "word"/);
  table.insertColumns({ n: Float64Array.of(1, 2) });
  const wanted = [...rows, { n: 1 }, { n: 2 }].map(({ n = 7, word = null }) => ({
    n: n + 0,
    word,
  }));
  assert.deepEqual(db.query("SELECT n, word FROM t ORDER BY id"), wanted);
});
