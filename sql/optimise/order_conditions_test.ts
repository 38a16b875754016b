import { plans } from "./_schema.ts";

const orders = (written, ordered, rows) =>
  plans(`SELECT 1 FROM users WHERE ${written}`, [
    `Filter ${ordered}`,
    "  Scan users: users.team, users.age",
  ], rows);

Deno.test("cheap conditions come first, and then those that drop the most", () => {
  orders("age::text LIKE '1%' AND team > 0", "users.team > 0 AND users.age::text ~~ '1%'");
  orders("team > 0 AND age < 5", "users.age < 5 AND users.team > 0", { users: 10_000 });
  orders("age > 0 AND team < 1", "users.team < 1 AND users.age > 0", { users: 10_000 });
});

Deno.test("a condition that can fail keeps its guards", () => {
  orders("age <> 0 AND team / age = 7", "users.age <> 0 AND (users.team / users.age) = 7");
  orders("team / age = 7 AND age <> 0", "users.age <> 0 AND (users.team / users.age) = 7");
});
