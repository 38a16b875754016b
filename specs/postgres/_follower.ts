/**
 * Follows pgbench's tables, and exits with an error at any state whose balances disagree. At a line of
 * input it catches up, prints its queries' rows and ends. It is plain JavaScript, for any runtime.
 */
import assert from "node:assert/strict";
import { once } from "node:events";
import process from "node:process";
import { followPostgres } from "@tideline/dataflow/postgres";
import { Database } from "@tideline/dataflow/sql";

const { url, path, slot, queries } = JSON.parse(process.env.FOLLOWER);
const db = await Database.open({ path });
const onProgress = ({ table, done }) => done && table === "pgbench_tellers" && console.log("load");
let follower;
while (follower === undefined) {
  // The server may be down, or may not have noticed yet that the last follower has died.
  follower = await followPostgres(db, { url, slot, onProgress })
    .catch(() => new Promise((resolve) => setTimeout(resolve, 100)));
}
const live = queries.map((query) => db.live(query, [], { arrays: true }));
const check = () => {
  const [sums] = live[0].snapshot();
  if (new Set(sums).size > 1) process.exit(console.error("The balances disagree:", sums) ?? 1);
  console.log("state");
};
check();
live[0].subscribe(check);

await once(process.stdin, "data");
process.stdin.destroy();
await follower.caughtUp();
const rows = live.map((query) => query.snapshot());
assert.deepEqual(rows, queries.map((query) => db.query(query, [], { arrays: true })));
console.log(JSON.stringify(rows));
await follower.dispose();
db.dispose();
