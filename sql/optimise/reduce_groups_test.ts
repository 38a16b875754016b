import assert from "node:assert/strict";
import { lines, plans } from "./_schema.ts";

const SMALL_GROUPS = { users: 20_000, posts: 80_000 };
const best = (call, test = "age = 1") =>
  `SELECT (SELECT ${call} FROM posts WHERE author = u.id) FROM users u WHERE ${test}`;

Deno.test("small groups are made only for the rows that want them", () => {
  plans(best("max(votes)"), [
    "Left join on users.id = posts.author",
    "  [1] Project users.id",
    "    Filter users.age = 1",
    "      Scan users: users.id, users.age",
    "  Aggregate max(posts.votes) for each posts.author",
    "    Semijoin on posts.author = users.id",
    "      Filter posts.author IS NOT NULL",
    "        Scan posts: posts.author, posts.votes",
    "      Reuse [1]",
  ], SMALL_GROUPS);
});

Deno.test("groups that are large, mostly wanted, indexed or of unknown size are all made", () => {
  for (
    const [text, rows] of [
      [best("max(votes)"), { users: 500, posts: 80_000 }],
      [best("max(votes)", "age > 9"), SMALL_GROUPS],
      [best("max(votes)"), { ...SMALL_GROUPS, indexes: { posts: [[1]] } }],
      [best("max(votes)"), {}],
    ]
  ) assert.doesNotMatch(lines(text, rows).join("\n"), /Semijoin/, text);
});

Deno.test("rows that are compared with their own group are stored once, and thinned for both", () => {
  plans(
    `SELECT p.id FROM posts p JOIN users u ON p.author = u.id
     WHERE age = 1 AND votes > (SELECT avg(votes) FROM posts WHERE author = u.id)`,
    [
      "Filter posts.votes > floor(avg)",
      "  Join on posts.author = users.id",
      "    [1] Semijoin on posts.author = users.id",
      "      Filter posts.author IS NOT NULL",
      "        Scan posts: posts.id, posts.author, posts.votes",
      "      [2] Project users.id",
      "        Filter users.age = 1",
      "          Scan users: users.id, users.age",
      "    Join on posts.author = users.id",
      "      Aggregate avg(posts.votes) for each posts.author",
      "        Reuse [1]",
      "      Reuse [2]",
    ],
    SMALL_GROUPS,
  );
});
