import assert from "node:assert/strict";
import { lines, plans } from "./_schema.ts";

const LARGE = { teams: 5000, users: 20_000, posts: 80_000 };

Deno.test("a sample tells which filter leaves fewer rows", () => {
  const first = (tests) =>
    lines(
      `SELECT 1 FROM posts p, users u, teams t WHERE author = u.id AND p.team = t.id AND ${tests}`,
      LARGE,
    ).findLast((line) => line.includes("Join"));
  assert.match(first("age < 2 AND size < 45"), /users/);
  assert.match(first("age < 90 AND size < 1"), /teams/);
});

Deno.test("tables that a third makes equal are joined to each other, on one equality", () => {
  plans(
    "SELECT 1 FROM posts p, users u, teams t WHERE author = u.id AND author = t.id AND size = 1",
    [
      "Join on posts.author = users.id",
      "  Scan posts: posts.author",
      "  Join on users.id = teams.id",
      "    Scan users: users.id",
      "    Filter teams.size = 1",
      "      Scan teams: teams.id, teams.size",
    ],
    LARGE,
  );
});

Deno.test("a chain of equalities makes no join that multiplies rows where none was written", () => {
  const text = "SELECT 1 FROM users u, teams t, posts p WHERE u.team = t.id AND p.team = t.id";
  for (const rows of [{}, LARGE]) {
    assert.match(lines(text, rows).findLast((line) => line.includes("Join")), /teams/);
  }
});

Deno.test("the table whose columns are only shown is joined last", () => {
  const last = (shown) =>
    lines(`SELECT ${shown} FROM posts p, users u, teams t WHERE author = u.id AND p.team = t.id`)
      .find((line) => line.includes("Join"));
  assert.match(last("u.*"), /users/);
  assert.match(last("t.*"), /teams/);
});

Deno.test("a large table is stored by the key that has few rows for each value", () => {
  const text = "SELECT 1 FROM posts p, users u, teams t " +
    "WHERE author = u.id AND p.team = t.id AND size < 5 AND age < 20";
  const first = (teams) => lines(text, { ...LARGE, teams }).findLast((line) => /Join/.test(line));
  assert.match(first(10_000), /teams/);
  assert.match(first(500), /users/);
});
