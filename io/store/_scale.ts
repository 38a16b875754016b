/**
 * Checks that a store's size and the time to open it follow live data, at sizes too large for the
 * test suite: `deno task store:scale [rows] [commits] [bytes]` runs the named checks, or all.
 * Files go to the system's temporary folder, and a million syncs are quick only if that is in RAM.
 */
import assert from "node:assert/strict";
import { KeyedInput, Worker } from "../../mod.ts";
import { inFolder } from "../journal/_testing.ts";
import { persist } from "./persist.ts";

interface Row {
  readonly text: string;
  readonly n: number;
}

/** Opens `path`, checks that it has `count` rows whose `n` add up to `sum`, and runs `write`. */
async function session(
  path: string,
  [count, sum]: number[],
  write?: (table: KeyedInput<number, Row>, commit: () => void) => void,
): Promise<number> {
  using worker = new Worker();
  const found = [0, 0];
  const table = worker.dataflow((scope) => {
    const table = new KeyedInput<number, Row>(scope);
    table.rows.stream.listen((_time, updates) => {
      for (const [{ n }, , weight] of updates) {
        found[0] += weight;
        found[1] += weight * n;
      }
    });
    return table;
  });
  const bytes = Deno.statSync(path).size, start = performance.now();
  await persist(worker, path, { table });
  const opened = performance.now() - start;
  if (count > 0) console.log(`  ${count} rows: ${bytes} bytes, opened in ${opened.toFixed(0)} ms`);
  assert.deepEqual(found, [count, sum]);
  write?.(table, () => worker.commit());
  return bytes;
}

/** Loads `count` rows, and then deletes all but the first hundredth. */
async function growAndShrink(path: string, count: number, text: (n: number) => string) {
  const kept = count / 100, totals = (rows: number) => [rows, rows * (rows - 1) / 2];
  await session(path, [0, 0], (table, commit) => {
    for (let n = 0; n < count; n++) {
      table.set(n, { text: text(n), n });
      if ((n + 1) % kept === 0) commit();
    }
  });
  const full = await session(path, totals(count), (table, commit) => {
    for (let n = kept; n < count; n++) {
      table.delete(n);
      if ((n + 1) % kept === 0) commit();
    }
  });
  assert(await session(path, totals(kept)) < full / 25);
  return full;
}

const checks: Record<string, (path: string) => Promise<void>> = {
  async rows(path) {
    assert(await growAndShrink(path, 10_000_000, (n) => `row ${n}`) < 30 * 10_000_000);
  },
  async commits(path) {
    await session(path, [0, 0], (table, commit) => {
      for (let n = 0; n < 1_000_000; n++) {
        table.set(n % 100, { text: `row ${n}`, n });
        commit();
      }
    });
    assert(await session(path, [100, 100 * 999_949.5]) < 600_000);
  },
  async bytes(path) {
    assert(await growAndShrink(path, 24_000, (n) => `${n}`.padEnd(50_000, ".")) > 2 ** 30);
  },
};

for (const name of Deno.args.length > 0 ? Deno.args : Object.keys(checks)) {
  assert(Object.hasOwn(checks, name), `Cannot run ${name}: the checks are ${Object.keys(checks)}`);
  console.log(name);
  await inFolder((path) => {
    Deno.writeFileSync(path, new Uint8Array(0));
    return checks[name](path);
  });
}
