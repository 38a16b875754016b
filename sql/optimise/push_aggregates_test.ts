import assert from "node:assert/strict";
import { lines, plans } from "./_schema.ts";

const FEW_TEAMS = { teams: 50, users: 20_000, posts: 80_000 };

Deno.test("groups by a key are made before the join that only adds its columns", () => {
  plans("SELECT u.*, sum(votes) FROM users u JOIN posts ON author = u.id GROUP BY u.id", [
    "Join on users.id = posts.author",
    "  Scan users: users.id, users.team, users.age",
    "  Aggregate sum(posts.votes) for each posts.author",
    "    Scan posts: posts.author, posts.votes",
  ]);
  plans("SELECT count(votes) FROM users u LEFT JOIN posts ON author = u.id GROUP BY u.id", [
    "Left join on users.id = posts.author",
    "  Scan users: users.id",
    "  Aggregate count(posts.votes) for each posts.author",
    "    Scan posts: posts.author, posts.votes",
  ]);
});

Deno.test("many rows for each key are aggregated in two steps", () => {
  plans("SELECT avg(votes), max(votes) FROM posts JOIN teams t ON team = t.id GROUP BY size", [
    "Aggregate sum(sum), sum(count), max(max) for each teams.size",
    "  Join on posts.team = teams.id",
    "    Aggregate sum(posts.votes), count(posts.votes), max(posts.votes) for each posts.team",
    "      Scan posts: posts.team, posts.votes",
    "    Scan teams: teams.id, teams.size",
  ], FEW_TEAMS);
});

Deno.test("an aggregate stays above the join where moving it is wrong or gains nothing", () => {
  const byTeam = (call, join = "JOIN") =>
    `SELECT ${call} FROM teams t ${join} posts ON team = t.id GROUP BY size`;
  for (
    const [text, rows] of [
      [byTeam("sum(votes)"), {}],
      [byTeam("sum(votes)"), { teams: 40_000, posts: 80_000 }],
      [byTeam("sum(votes)"), { ...FEW_TEAMS, indexes: { posts: [[2]] } }],
      [byTeam("sum(10 / votes)"), FEW_TEAMS],
      [byTeam("sum(votes::float8)"), FEW_TEAMS],
      [byTeam("count(DISTINCT votes)"), FEW_TEAMS],
      [byTeam("sum(coalesce(votes, 1))", "LEFT JOIN"), FEW_TEAMS],
      [
        "SELECT sum(votes) FROM users u JOIN posts ON author = u.id AND age = 1 GROUP BY u.id",
        FEW_TEAMS,
      ],
    ]
  ) {
    const steps = lines(text, rows).join("").match(/Aggregate|oin on/g);
    assert.deepEqual(steps, ["Aggregate", "oin on"], text);
  }
});
