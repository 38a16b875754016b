import assert from "node:assert/strict";
import { lines, plans } from "./_schema.ts";

const query = (where) =>
  `SELECT u.id, max(votes) FROM users u JOIN posts ON author = u.id
   WHERE u.id IN (SELECT author FROM posts ${where} GROUP BY author HAVING count(*) > 9)
   GROUP BY u.id`;

Deno.test("groups that HAVING picks from also give the query's own figures", () => {
  plans(query(""), [
    "Filter posts.author = users.id",
    "  Join on users.id = posts.author",
    "    Scan users: users.id",
    "    Filter count > 9",
    "      Aggregate count(*), max(posts.votes) for each posts.author",
    "        Filter posts.author IS NOT NULL",
    "          Scan posts: posts.author, posts.votes",
  ]);
});

Deno.test("groups of other rows do not", () => {
  assert.equal(lines(query("WHERE votes > 0")).filter((line) => /Aggregate/.test(line)).length, 2);
});
