import assert from "node:assert/strict";
import { lines } from "./_schema.ts";

Deno.test("a CASE of decimals is summed one scale at a time, with none made text", () => {
  assert.deepEqual(
    lines("SELECT sum(CASE WHEN team = 1 THEN age * 0.25 ELSE 0 END) FROM users"),
    [
      "Project sum(sum::numeric, sum::numeric)",
      "  Aggregate sum(value), sum(value)",
      "    Project CASE WHEN users.team = 1 THEN users.age * 0.25 ELSE NULL END, " +
      "CASE WHEN users.team = 1 THEN NULL ELSE 0 END",
      "      Scan users: users.team, users.age",
    ],
  );
});
