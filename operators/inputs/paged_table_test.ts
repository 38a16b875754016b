import assert from "node:assert/strict";
import fc from "fast-check";
import { lower } from "../../data/_thresholds.ts";
import { tableHash } from "../../data/table/key_table.ts";
import { Worker } from "../../mod.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";
import { store } from "../_histories.ts";
import { Spill } from "../arranged/spill.ts";
import { PagedTable } from "./paged_table.ts";

Deno.test("a paged table reads and sends what was written, however far its filing lags", () => {
  const actions = fc.constantFrom("set", "set", "delete", "close", "close", "send", "send");
  const history = fc.array(fc.tuple(actions, fc.nat(2), fc.nat(2)), { minLength: 60 });
  const property = fc.property(history, (history) => {
    using _ = lower({ chunk: 2 });
    using worker = new Worker({ spill: new Spill({ memory: 0, store }) });
    const table = new PagedTable(schedulerOf(worker).store), { entries } = table;
    const written = new Map(), sent = new Map(), closed = [];
    const pushPair = (key, value, weight) => {
      assert.equal(sent.get(key), weight < 0 ? value : undefined);
      weight < 0 ? sent.delete(key) : sent.set(key, value);
    };
    const send = (count) => {
      if (table.send(closed[0][0], count, { pushPair })) return;
      assert.deepEqual(sent, closed.shift()[1]);
    };
    for (const [action, key, n] of [...history, ["close"]]) {
      if (action === "close") closed.push([table.close(), new Map(written)]);
      else if (action === "send") closed.length > 0 && send([1, 70, Infinity][n]);
      else {
        action === "set" ? written.set(key, n) : written.delete(key);
        table.write(entries.locate(key, tableHash(key)), written.get(key));
      }
      for (const key of [0, 1, 2]) {
        assert.equal(table.read(key, entries.find(key, tableHash(key))), written.get(key));
      }
    }
    while (closed.length > 0) send(Infinity);
    assert.equal(entries.size, 0);
  });
  fc.assert(property, { seed: 6, numRuns: 60 });
});
