import assert from "node:assert/strict";
import { lines, plans } from "./_schema.ts";

Deno.test("a limit comes before the lookups that only add to its rows", () => {
  plans(
    `SELECT size, (SELECT count(*) FROM posts WHERE author = u.id)
     FROM users u LEFT JOIN teams t ON t.id = u.team ORDER BY age LIMIT 3`,
    [
      "Sort by users.age",
      "  Left join on users.id = posts.author",
      "    Left join on users.team = teams.id",
      "      Top 3 by users.age",
      "        Scan users: users.id, users.team, users.age",
      "      Scan teams: teams.id, teams.size",
      "    Aggregate count(*) for each posts.author",
      "      Filter posts.author IS NOT NULL",
      "        Scan posts: posts.author",
    ],
  );
});

Deno.test("it stays after a join that drops rows, adds rows or gives the order", () => {
  for (
    const rest of [
      "JOIN teams t ON t.id = u.team ORDER BY age",
      "LEFT JOIN posts ON author = u.id ORDER BY age",
      "LEFT JOIN teams t ON t.id = u.team ORDER BY size",
    ]
  ) {
    const steps = lines(`SELECT * FROM users u ${rest} LIMIT 3`).join("").match(/Top|oin on/g);
    assert.deepEqual(steps, ["Top", "oin on"], rest);
  }
});
