import assert from "node:assert/strict";
import fc from "fast-check";
import { KeyedInput, Worker } from "../mod.ts";
import { Database } from "../sql/mod.ts";

const WORDS = ["a", "A", "ä", "a\u0308", "z", "Z", "å", "ö", "o", "é", "e", "10", "2", "", null];

function build(worker, order) {
  return worker.dataflow((scope) => {
    const input = new KeyedInput(scope), { rows } = input, root = new KeyedInput(scope);
    root.set(0, { group: 0 });
    return {
      input,
      page: rows.orderedView({ ...order, limit: 4 }),
      top: rows.keyBy("group").topK({ ...order, limit: 4 }).view(),
      nested: root.rows.nest(rows, { as: "all", on: ["group", "group"], ...order }).view(),
    };
  });
}

function sorted(words, order) {
  using worker = new Worker();
  const { input, nested } = build(worker, order);
  words.forEach((word, id) => input.set(id, { group: 0, id, word }));
  worker.commit();
  return nested.snapshot()[0].all.map(({ word }) => word);
}

Deno.test("orderedView, topK and nest sort by a collation as SQL does, on random histories", async () => {
  using db = await Database.open();
  db.exec("CREATE TABLE t (id int PRIMARY KEY, word text)");
  const write = fc.tuple(fc.nat(9), fc.constantFrom(...WORDS, undefined));
  const histories = fc.array(fc.array(write, { maxLength: 6 }), { maxLength: 8 });
  const locales = fc.constantFrom("sv", "de", "en-u-kn");
  const agrees = (locale, descending, history) => {
    using worker = new Worker();
    const order = { by: ["word", "id"], collation: locale, descending, nulls: "last" };
    const { input, page, top, nested } = build(worker, order), way = descending ? "DESC" : "";
    const table = db.table("t"), ids = (rows) => rows.map(({ id }) => id);
    table.clear();
    for (const writes of history) {
      for (const [id, word] of writes) {
        if (word === undefined) input.delete(id), table.delete(id);
        else input.set(id, { group: 0, id, word }), table.upsert({ id, word });
      }
      worker.commit();
      const expected = ids(db.query(
        `SELECT id FROM t ORDER BY word COLLATE "${locale}-x-icu" ${way} NULLS LAST, id ${way}`,
      ));
      assert.deepEqual(ids(nested.snapshot()[0].all), expected);
      assert.deepEqual(ids(page.snapshot()), expected.slice(0, 4));
      assert.deepEqual(ids(top.getAll(0)).sort(), expected.slice(0, 4).sort());
    }
  };
  fc.assert(fc.property(locales, fc.boolean(), histories, agrees), { seed: 1, numRuns: 60 });
});

Deno.test("a collation is a language's, a key's own comes first, and it reaches into arrays", () => {
  const words = ["z", "ä", "B", "a"], inSwedish = ["a", "B", "z", "ä"];
  assert.deepEqual(sorted(words, { by: "word" }), ["B", "a", "z", "ä"]);
  assert.deepEqual(sorted(words, { by: "word", collation: "de" }), ["a", "ä", "B", "z"]);
  assert.deepEqual(sorted(words, { by: "word", collation: "sv-x-icu" }), inSwedish);
  assert.deepEqual(sorted(words, { by: (row) => [0, row.word], collation: "sv" }), inSwedish);
  const own = (collation) => sorted(words, { by: [{ by: "word", collation }], collation: "de" });
  assert.deepEqual([own("sv"), own("C")], [inSwedish, ["B", "a", "z", "ä"]]);
  assert.deepEqual(sorted(["b", 2, "A", 10], { by: "word", collation: "en" }), [2, 10, "A", "b"]);
});

Deno.test("a collation that is unknown, or has nothing to sort, is refused", () => {
  for (const collation of ["xx", "en_US.UTF-8", "", 7, null, new Intl.Collator("sv")]) {
    assert.throws(() => sorted([], { by: "word", collation }), /the collation .* is no locale/s);
  }
  using worker = new Worker();
  const nest = (scope, { rows } = new KeyedInput(scope)) =>
    rows.nest(rows, { as: "all", on: ["id", "id"], collation: "sv" });
  assert.throws(() => worker.dataflow((scope) => nest(scope)), /a collation needs "by"/);
});
