import assert from "node:assert/strict";
import { lines } from "./_schema.ts";

Deno.test("a subquery's column that can fail waits for a join, unless the join reads it", () => {
  const steps = (key) =>
    lines(
      `SELECT n FROM teams t JOIN (SELECT team, 10 / age AS n FROM users) w ON t.id = ${key}`,
    ).join("").match(/10 \/|Join/g);
  assert.deepEqual(steps("team"), ["10 /", "Join"]);
  assert.deepEqual(steps("n"), ["Join", "10 /"]);
});
