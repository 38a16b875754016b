/**
 * A keyed table under a memory budget. Its hash table has only the keys that were written lately.
 *
 * Invariant: a key whose entry is missing or `UNREAD` has its value in the map. The changes of each
 * time are filed there, in order, before they are sent, and only then do their entries go. So a write
 * reads nothing, and the values that a time replaced are looked up together.
 *
 * @module
 */

import { thresholds } from "../../data/thresholds.ts";
import { KEY, tableHash } from "../../data/table/key_table.ts";
import { equals } from "../../data/values/mod.ts";
import { natural } from "../../lattice/natural.ts";
import { PagedMap, type Pairs, type Steps } from "../../trace/paging/paged_map.ts";
import type { Pager } from "../../trace/paging/pager.ts";
import { UpdatesBuilder } from "../../trace/updates.ts";
import {
  AFTER,
  BEFORE,
  CHANGE,
  type Changes,
  KeyedTable,
  type Out,
  pushChange,
  UNREAD,
} from "./keyed_table.ts";

/** Values by key, of which only the latest changes need be in memory. */
export class PagedTable<K, V> extends KeyedTable<K, V> {
  readonly #map: PagedMap<K, V>;
  // The times that have been closed and not yet filed, oldest first.
  readonly #filing = new Map<Changes, Steps>();
  // Work that has been done, and that calls of `send` have yet to count.
  #owed = 0;

  /** Starts empty. */
  constructor(pager: Pager) {
    super(UNREAD);
    this.#map = new PagedMap(pager);
  }

  override get state(): unknown {
    return [this.entries, this.#map];
  }

  override get rows(): number {
    return this.entries.size + this.#map.length;
  }

  override read(key: K, entry: number): V | undefined {
    const value = entry < 0 ? UNREAD : super.read(key, entry);
    return value === UNREAD ? this.#map.get(key) : value;
  }

  override locateEvery(): void {
    this.#map.forEachKey((key) => this.entries.locate(key, tableHash(key)));
  }

  override load(pairs: readonly Pairs[]): void {
    for (const steps = this.#map.update(pairs); !steps.next().done;);
  }

  override close(): Changes {
    const changes = super.close();
    this.#filing.set(changes, this.#file(changes));
    return changes;
  }

  override send<T>(changes: Changes, count: number, out: Out<K, V, T>): boolean {
    for (const [earliest, steps] of this.#filing) {
      if (!this.#filing.has(changes)) break;
      while (true) {
        if (this.#owed >= count) {
          this.#owed -= count;
          return true;
        }
        const step = steps.next();
        if (step.done) break;
        this.#owed += step.value;
      }
      this.#filing.delete(earliest);
    }
    this.#owed = 0;
    return super.send(changes, count, out);
  }

  override dispose(): void {
    this.#map.dispose();
  }

  // Filing has done it.
  protected override sweep(): void {}

  *#file(changes: Changes): Steps {
    const { rows, first } = changes, { entries } = this, end = first + rows.size;
    const unread = yield* gather(changes, (cells, at, out, row) => {
      if (cells[at + BEFORE] !== UNREAD) return;
      cells[at + BEFORE] = undefined;
      // A transaction has taken the write back.
      if (cells[at + AFTER] === UNREAD) cells[at + AFTER] = undefined;
      else out.pushPair(cells[at + KEY], row, 1);
    });
    yield* this.#map.getAll<number>(unread, (row, before) => {
      const cells = rows.cellsOf(row), at = rows.placeOf(row);
      cells[at + BEFORE] = before;
      if (equals(before, cells[at + AFTER])) cells[at + AFTER] = before;
    });
    yield* this.#map.update(yield* gather(changes, pushChange));
    yield* gather(changes, (cells, at) => {
      const key = cells[at + KEY] as K, entry = entries.find(key, tableHash(key));
      if (entry >= 0 && entries.read(entry, CHANGE) as number < end) entries.removeAt(entry);
    });
  }
}

// What `visit` writes for each of `changes`.
function* gather(
  { rows }: Changes,
  visit: (cells: unknown[], at: number, out: Out<unknown, unknown, number>, row: number) => void,
): Steps<Pairs[]> {
  const pairs: Pairs[] = [];
  const out = new UpdatesBuilder<unknown, number, number>(natural, (all) => pairs.push(all));
  for (let row = 0; row < rows.size; row++) {
    visit(rows.cellsOf(row), rows.placeOf(row), out, row);
    if ((row + 1) % thresholds.chunk === 0) yield thresholds.chunk;
  }
  out.flush();
  return pairs;
}
