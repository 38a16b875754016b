import assert from "node:assert/strict";
import * as kysely from "kysely";
import { jsonArrayFrom } from "kysely/helpers/postgres";
import { opened } from "./_testing.ts";

const builder = new kysely.Kysely({
  dialect: {
    createAdapter: () => new kysely.PostgresAdapter(),
    createDriver: () => new kysely.DummyDriver(),
    createIntrospector: (db) => new kysely.PostgresIntrospector(db),
    createQueryCompiler: () => new kysely.PostgresQueryCompiler(),
  },
});

const SCHEMA = `CREATE TABLE teams (id int PRIMARY KEY, parent int);
  CREATE TABLE issues (id int PRIMARY KEY, team int, votes int);
  INSERT INTO teams VALUES (1, NULL), (2, 1), (3, NULL);
  INSERT INTO issues VALUES (1, 1, 5), (2, 2, 7), (3, 3, 9)`;

Deno.test("a Kysely query runs once or live, with its own parameters", async () => {
  using db = await opened(SCHEMA);
  const query = builder
    .withRecursive(
      "below(id)",
      (db) =>
        db.selectFrom("teams").select("id").where("id", "=", 1).union(
          db.selectFrom("below").innerJoin("teams", "teams.parent", "below.id").select("teams.id"),
        ),
    )
    .selectFrom("issues").innerJoin("below", "below.id", "issues.team").select("issues.id")
    .where("votes", "in", [5, 7, 9]).orderBy("votes", "desc").limit(5).offset(0);
  using live = db.live(query), later = await db.liveAsync(query.compile());
  assert.deepEqual(db.query(query), [{ id: 2 }, { id: 1 }]);
  assert.deepEqual(db.query(query, [], { arrays: true }), [[2], [1]]);
  assert.match(db.explain(query), /issues/);

  const move = builder.updateTable("teams").set({ parent: 2 }).where("id", "=", 3).returning("id");
  assert.deepEqual(db.exec(move), { count: 1, rows: [{ id: 3 }] });
  assert.deepEqual(live.snapshot(), [{ id: 3 }, { id: 2 }, { id: 1 }]);
  assert.deepEqual(later.snapshot(), live.snapshot());
});

Deno.test("Kysely's helper for nested rows is live", async () => {
  using db = await opened(SCHEMA);
  using live = db.live(
    builder.selectFrom("teams").where("id", "=", 1).select((eb) =>
      jsonArrayFrom(
        eb.selectFrom("issues").select("votes").whereRef("team", "=", "teams.id")
          .orderBy("votes", "desc"),
      ).as("issues")
    ),
  );
  db.exec(
    builder.insertInto("issues").values(
      [4, 5].map((id) => ({ id, team: 1, votes: id * id % 7 * 2 })),
    ),
  );
  assert.deepEqual(live.snapshot(), [{ issues: [{ votes: 8 }, { votes: 5 }, { votes: 4 }] }]);
});

Deno.test("what is no query, or has parameters twice, is refused", async () => {
  using db = await opened(SCHEMA);
  const query = builder.selectFrom("issues").selectAll(), raw = kysely.sql`SELECT ${"a"} AS x`;
  assert.throws(() => db.live(query, [1]), /has its own parameters/);
  assert.throws(() => db.query(raw), /pass its compile\(builder\)/);
  assert.deepEqual(db.query(raw.compile(builder)), [{ x: "a" }]);
  for (const other of [undefined, null, 7, {}, builder, query.execute(), { compile: 1 }]) {
    assert.throws(() => db.query(other), /is neither a string nor a builder's query/);
  }
});
