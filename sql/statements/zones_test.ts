import assert from "node:assert/strict";
import fc from "fast-check";
import { opened } from "../database/_testing.ts";
import { Heap } from "../tables/heap.ts";

const SCHEMA = "CREATE TABLE t (id int PRIMARY KEY, a int, x float8)";

Deno.test("a comparison or a limit reads only the chunks that can matter", async () => {
  using db = await opened(SCHEMA);
  for (let id = 0; id < 2000; id++) db.table("t").insert({ id, a: id, x: -id });
  const { scan } = Heap.prototype;
  let reads = 0;
  Heap.prototype.scan = function (chunks) {
    reads += chunks.length;
    return scan.call(this, chunks);
  };
  try {
    for (const rest of ["WHERE a > 1990", "WHERE -10 < x", "WHERE a = 5", "ORDER BY x LIMIT 3"]) {
      reads = 0;
      db.query(`SELECT id FROM t ${rest}`);
      assert.ok(reads === 1 || reads === 2, `${reads} chunks of 7 for ${rest}`);
    }
  } finally {
    Heap.prototype.scan = scan;
  }
});

Deno.test("skipping chunks changes no answer, through deletions and rollbacks", async () => {
  using db = await opened(SCHEMA);
  const table = db.table("t");
  const step = fc.record({
    kind: fc.constantFrom("insert", "insert", "undone", "delete"),
    count: fc.constantFrom(1, 20, 70),
    start: fc.integer({ min: -40, max: 40 }),
    slope: fc.constantFrom(0, 1, -1),
    odd: fc.constantFrom(0, 0, 0, 0, null, NaN, Infinity, -Infinity),
    column: fc.constantFrom("a", "x"),
    symbol: fc.constantFrom("<", "<=", "=", "<>", ">=", ">"),
    direction: fc.constantFrom("", "DESC", "NULLS FIRST", "DESC NULLS LAST"),
  });
  let id = 0;
  const property = fc.property(fc.array(step, { minLength: 6, maxLength: 10 }), (steps) => {
    table.clear();
    for (const { kind, count, start, slope, odd, column, symbol, direction } of steps) {
      const check = () => {
        // An expression has no zone.
        const [own, plain] = [column, `(${column} + 0)`].map((c) =>
          [
            `WHERE ${c} ${symbol} $1 ORDER BY id`,
            `WHERE $1 ${symbol} ${c} ORDER BY id`,
            `WHERE ${c} <> $1 ORDER BY ${c} ${direction}, id LIMIT ${count} OFFSET 2`,
            `WHERE id <> $1 ORDER BY ${c} ${direction}, id DESC LIMIT 3`,
          ].map((rest) => db.query(`SELECT id FROM t ${rest}`, [start]))
        );
        assert.deepEqual(own, plain);
      };
      const rows = Array.from({ length: count }, (_, i) => start + slope * i)
        .map((a, i) => ({
          id: id++,
          a: i === 3 && odd === null ? null : a,
          x: i === 3 && odd !== 0 ? odd : a / 2,
        }));
      if (kind === "insert") table.insert(rows);
      else if (kind === "delete") {
        db.exec(`DELETE FROM t WHERE a ${symbol} $1 AND id % 3 > 0`, [start]);
      } else {
        const undone = () => {
          table.insert(rows);
          check();
          throw step;
        };
        assert.throws(() => db.transaction(undone), (error) => error === step);
      }
      check();
    }
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});
