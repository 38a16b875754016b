/**
 * Sums a journal's history. Times that no time beyond the frontier can tell apart form a class,
 * and each class is merged into its latest member. That member is complete, so the result is still
 * one interval that ends at the frontier. With totally ordered times there is one class.
 *
 * @module
 */
import { advanceBy, type Minimal } from "../../lattice/minimal.ts";
import { KeyTable } from "../../data/table/key_table.ts";
import type { Updates } from "../../trace/updates.ts";
import type { Domains } from "../capture/message.ts";
import type { Work } from "./disk.ts";
import { consolidated, readBatches, readUpper } from "./entry.ts";
import type { FrameReader } from "./frames.ts";

/** How many rows are gathered, beyond the size of the sum so far, before they are added to it. */
const SLACK = 1 << 16;

/** The updates that stand for all of `frames`, which end at `frontier`. Memory follows live data. */
export function* summarize<D, T, W>(
  domains: Required<Domains<T, W>>,
  frames: FrameReader,
  frontier: Minimal<T>,
): Work<Updates<D, T, W>[]> {
  const { lattice } = domains;
  const latest = new KeyTable<T, T>();
  const classOf = (time: T): T => {
    const name = frontier.length > 0 ? advanceBy(lattice, time, frontier) : lattice.minimum;
    const known = latest.get(name);
    if (known === undefined || lattice.compare(known, time) < 0) latest.set(name, time);
    return name;
  };
  let batches: Updates<D, T, W>[] = [], room = SLACK;
  for (let content; (content = yield* frames.next());) {
    readUpper(content);
    for (const updates of readBatches<D, T, W>(content)) {
      batches.push(updates.withTimes(updates.times.map(classOf)));
      if ((room -= updates.length) > 0) continue;
      batches = consolidated(domains, batches);
      room = batches.reduce((rows, { length }) => rows + length, SLACK);
    }
  }
  return consolidated(domains, batches).map((updates) =>
    updates.withTimes(updates.times.map((name) => latest.get(name)!))
  );
}
