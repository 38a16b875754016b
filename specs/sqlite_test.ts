// Random queries over random histories, against the same queries in SQLite after each commit.
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { compare } from "../data/values/mod.ts";
import { Random } from "./oracle/random.ts";
import { FORMS, randomQuery, type Row, TABLES } from "./sql_queries.ts";
import { KeyedInput } from "../mod.ts";
import { Group } from "../timely/group/group.ts";

function check(seed: number, root: string | undefined, workers: number): number {
  const random = new Random(seed), query = randomQuery(random, 3, root);
  const budget = random.chance(0.3) ? { work: 1 + random.below(20) } : undefined;
  using group = new Group(workers, { seed, check: seed % 4 === 0, budget });
  using database = new DatabaseSync(":memory:");
  const built = group.dataflow((scope) => {
    const inputs = TABLES.map(() => new KeyedInput<number, Row>(scope));
    return { inputs, view: query.build(inputs.map((input) => input.rows)).view() };
  });
  for (const table of TABLES) database.exec(`CREATE TABLE ${table} (id INTEGER PRIMARY KEY, a, b)`);
  const select = database.prepare(query.sql);
  const cell = () => random.chance(0.15) ? null : random.below(5);
  let rows = 0;
  for (let commit = 0; commit < 8; commit++) {
    for (let writes = random.below(commit === 0 ? 30 : 8); writes > 0; writes--) {
      const at = random.below(TABLES.length), id = random.below(10), a = cell(), b = cell();
      // One worker writes each key, since writes from two have no order between them.
      const input = built[id % workers].inputs[at], table = TABLES[at], kind = random.below(4);
      if (kind === 0) {
        input.delete(id);
        database.exec(`DELETE FROM ${table} WHERE id = ${id}`);
      } else if (kind === 1) {
        input.patch(id, { b });
        database.exec(`UPDATE ${table} SET b = ${b} WHERE id = ${id}`);
      } else {
        input.set(id, { a, b });
        database.exec(`REPLACE INTO ${table} VALUES (${id}, ${a}, ${b})`);
      }
    }
    group.commit();
    const expected = select.all().map((row) => ({ ...row })).sort(compare);
    assert.deepEqual(
      built[0].view.snapshot(),
      expected,
      `seed ${seed}, commit ${commit}: ${query.sql}`,
    );
    rows += expected.length;
  }
  return rows;
}

const SEEDS = Number(Deno.env.get("TIDELINE_SEEDS") ?? 30);

FORMS.forEach((form, index) => {
  Deno.test(`random queries that end in ${form} equal SQLite's, on 1 and 3 workers`, () => {
    let rows = 0;
    for (let i = 0; i < SEEDS; i++) rows += check(index * 100_000 + i, form, i % 3 === 2 ? 3 : 1);
    assert.ok(rows > SEEDS, "most answers were empty");
  });
});
