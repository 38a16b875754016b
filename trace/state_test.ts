import assert from "node:assert/strict";
import fc from "fast-check";
import { isBeyond, minimalOf } from "../lattice/minimal.ts";
import { compare } from "../lattice/mod.ts";
import { anyRows, CUTS, plane, SETTINGS } from "./_fixtures.ts";
import { Updates } from "./mod.ts";
import { PendingUpdates } from "./pending_updates.ts";

const flat = (messages) => messages.flatMap((message) => message ? [...message] : []);
const anyUpdates = anyRows.map((rows) =>
  rows.map(([k, v, t, w]) => [v === undefined ? k : [k, v], t, w])
);

Deno.test("messages give back the updates put in, whole, split or by time", () => {
  fc.assert(
    fc.property(anyUpdates, fc.constantFrom(1, 1, 1, 1, 90), (few, copies) => {
      const updates = new Array(copies).fill(few).flat(), messages = Updates.from(plane, updates);
      assert.deepEqual(flat(messages), updates);
      assert.deepEqual(flat(messages.map((message) => message.whole())), updates);
      for (const message of messages.slice(0, 1)) {
        const rows = [...message], parts = message.partition(3, rows.map((_, i) => i % 2));
        assert.deepEqual(
          parts.map((part) => flat([part])),
          [0, 1, 2].map((n) => rows.filter((_, i) => i % 2 === n)),
        );
        assert.ok(message.byTime().every(({ times }) => times.length === 1));
        assert.deepEqual(flat(message.byTime()).sort(compare), rows.sort(compare));
      }
    }),
    { ...SETTINGS, numRuns: 20 },
  );
});

Deno.test("numeric columns keep fractions, large numbers and NaN", () => {
  for (const odd of [0.5, 2 ** 40, NaN, "text"]) {
    const updates = Array.from({ length: 300 }, (_, i) => [[i, i === 299 ? odd : i], [0, 0], i]);
    assert.deepEqual(flat(Updates.from(plane, updates)), updates);
  }
});

Deno.test("pending updates give up exactly what is complete, and know the least times left", () => {
  fc.assert(
    fc.property(fc.array(anyUpdates, { minLength: 4, maxLength: 4 }), (arrivals) => {
      const pending = new PendingUpdates(plane);
      let held = [];
      CUTS.forEach((upper, i) => {
        for (const message of Updates.from(plane, arrivals[i])) pending.push(message);
        const all = [...held, ...arrivals[i]];
        held = all.filter(([, time]) => isBeyond(plane, upper, time));
        assert.deepEqual(
          flat(pending.take(upper)).sort(compare),
          all.filter((u) => !held.includes(u)).sort(compare),
        );
        assert.deepEqual([pending.length, pending.frontier], [
          held.length,
          minimalOf(plane, held.map((u) => u[1])),
        ]);
      });
    }),
    SETTINGS,
  );
});
