/**
 * The table behind upserts and keyed inputs: one value for each key, changed by writes.
 *
 * Invariant: an entry's value is up to date with the writes absorbed so far. It is marked if an
 * update at the open time names it, and then also has its value from before that time.
 *
 * @module
 */

import { equals } from "../../data/values/mod.ts";
import { integers } from "../../data/weights/algebra.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import { AHEAD, KEY, KeyTable, VALUE } from "../../data/table/key_table.ts";
import type { Updates, UpdatesBuilder } from "../../trace/updates.ts";
import { byKey, type Flow } from "../plan/flow.ts";
import { InOrder } from "../running/in_order.ts";

/**
 * The value of a key after a `[key, written]` update of weight `weight`; `undefined` means none.
 * `again` tells whether the key has already been written at this time.
 */
export type Resolver<K, V> = (
  key: K,
  value: V | undefined,
  written: unknown,
  weight: number,
  again: boolean,
) => V | undefined;

const BEFORE = VALUE + 1, WRITTEN = VALUE + 2, BLANK = [undefined, undefined, false];

class Latest<K, V, T> extends InOrder<unknown, T, number> {
  readonly stream: Stream<Updates<[K, V], T, number>, T>;
  readonly #out: UpdatesBuilder<[K, V], T, number>;
  readonly #resolve: Resolver<K, V>;
  #table = new KeyTable<K, V>(BLANK);

  constructor(
    writes: Stream<Updates<unknown, T, number>, T>,
    name: string,
    resolve: Resolver<K, V>,
  ) {
    super(writes.scope, name);
    this.read(writes, byKey);
    this.#resolve = resolve;
    [this.stream, this.#out] = this.addRows<[K, V], number>();
  }

  protected absorb(updates: Updates<unknown, T, number>): void {
    for (let start = 0; start < updates.length; start += AHEAD) {
      const count = Math.min(AHEAD, updates.length - start);
      this.#table.locateAll(updates.keys, start, count);
      this.#writeFound(updates, start, count);
    }
  }

  protected finish(): boolean {
    const table = this.#table, { budget } = this;
    for (let entry; (entry = table.nextMarked()) >= 0;) {
      this.#send(entry);
      if (budget.spend(1)) return false;
    }
    return true;
  }

  override release(): void {
    this.#table = new KeyTable(BLANK);
  }

  override get rows(): number {
    return this.#table.size;
  }

  #writeFound({ vals, weights }: Updates<unknown, T, number>, start: number, count: number): void {
    const table = this.#table;
    for (let i = 0, row = start; i < count; i++, row++) {
      const entry = table.found[i], cells = table.cellsOf(entry), at = table.placeOf(entry);
      const value = cells[at + VALUE] as V | undefined;
      if (table.mark(entry)) cells[at + BEFORE] = value;
      if (weights[row] === 0) continue;
      const again = cells[at + WRITTEN] === true;
      cells[at + WRITTEN] = true;
      cells[at + VALUE] = this.#resolve(
        cells[at + KEY] as K,
        value,
        vals![row],
        weights[row],
        again,
      );
    }
  }

  #send(entry: number): void {
    const table = this.#table, cells = table.cellsOf(entry), at = table.placeOf(entry);
    const key = cells[at + KEY], before = cells[at + BEFORE], after = cells[at + VALUE];
    cells[at + BEFORE] = undefined;
    cells[at + WRITTEN] = false;
    if (after === undefined) table.removeAt(entry);
    else if (before !== undefined && equals(before, after)) return;
    if (before !== undefined) this.#out.pushPair(key, before, -1);
    if (after !== undefined) this.#out.pushPair(key, after, 1);
  }
}

/** The `[key, value]` records that `writes`, in two columns, leave; only net changes come out. */
export function latest<K, V, T>(
  writes: Stream<Updates<[K, unknown], T, number>, T>,
  name: string,
  resolve: Resolver<K, V>,
): Flow<[K, V], T, number> {
  const { stream } = new Latest(writes as Stream<Updates<unknown, T, number>, T>, name, resolve);

  return { stream, weights: integers, settled: true, unique: true, signed: false };
}
