import assert from "node:assert/strict";
import { lines } from "./_schema.ts";

const projections = (list) => lines(`SELECT ${list} FROM users`).slice(0, -1);

Deno.test("a call that a projection repeats is made once", () => {
  assert.deepEqual(projections("gcd(age, 6) + 1, CASE WHEN team > 0 THEN gcd(age, 6) END"), [
    "Project common + 1, CASE WHEN users.team > 0 THEN common ELSE NULL END",
    "  Project gcd(users.age, 6), users.team",
  ]);
});

Deno.test("arithmetic is repeated, and so is a call that is guarded wherever it stands", () => {
  for (
    const list of [
      "age * 2, age * 2 + 1",
      "coalesce(team, gcd(age, 6)), CASE WHEN team > 0 THEN gcd(age, 6) END",
    ]
  ) assert.equal(projections(list).length, 1, list);
});
