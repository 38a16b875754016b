import assert from "node:assert/strict";
import { injectFaults } from "../journal/_faults.ts";
import { batchOf, stateOf, weightedOf } from "./_testing.ts";
import { Store } from "./store.ts";

// Long enough that a commit spans sectors. Commit i replaces a row of each table, and the note.
const text = (i) => `${i}`.repeat(300 + 40 * i);
const changesOf = (i) => [
  ...i > 0 ? [] : [
    { kind: "create", table: "keyed", key: [0] },
    { kind: "create", table: "bag", key: null },
  ],
  { kind: "delete", table: "keyed", keys: batchOf([["k"]]) },
  { kind: "insert", table: "keyed", rows: batchOf([["k", text(i)]]) },
  {
    kind: "update",
    table: "bag",
    rows: weightedOf([[text(i), 1], ...i > 0 ? [[text(i - 1), -1]] : []]),
  },
  { kind: "note", name: "count", value: i + 1 },
];
const states = [
  {},
  ...[0, 1, 2, 3, 4].map((i) => ({
    count: i + 1,
    keyed: [["k", text(i), 1]],
    bag: [[text(i), 1]],
  })),
];

for (const method of ["commit", "commitAsync"]) {
  Deno.test(`a fault at any file operation of ${method} or of compaction loses nothing`, async () => {
    const { calls, files } = await injectFaults({
      states,
      async open(path) {
        const store = await Store.open(path, { slack: 2200 });
        const commit = (i) => store[method](changesOf(i));
        return { state: stateOf(store), commit, dispose: () => store.dispose() };
      },
    });
    // Commits follow a compaction, and also other commits.
    assert.match(
      calls.filter((name) => /rename|fdatasync/.test(name)).join(),
      /rename,fdatasync,fdatasync,rename/,
    );
    assert(files > calls.length);
  });
}
