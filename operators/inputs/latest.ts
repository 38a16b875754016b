import { integers } from "../../data/weights/algebra.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import { AHEAD, VALUE } from "../../data/table/key_table.ts";
import type { Updates } from "../../trace/updates.ts";
import type { Flow } from "../plan/flow.ts";
import { Producer } from "../running/in_order.ts";
import { type Changes, KeyedTable } from "./keyed_table.ts";
import { byKey } from "../linear/exchange.ts";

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

class Latest<K, V, T> extends Producer<unknown, T, number, [K, V]> {
  readonly #resolve: Resolver<K, V>;
  #table = new KeyedTable<K, V>();
  #finishing: Changes | undefined = undefined;

  constructor(
    writes: Stream<Updates<unknown, T, number>, T>,
    name: string,
    resolve: Resolver<K, V>,
  ) {
    super(writes.scope, name);
    this.order.read(writes, byKey);
    this.#resolve = resolve;
  }

  protected absorb({ length, keys, vals, weights }: Updates<unknown, T, number>): void {
    const table = this.#table;
    for (let start = 0; start < length; start += AHEAD) {
      const count = Math.min(AHEAD, length - start), found = table.locateAll(keys, start, count);
      for (let i = 0, row = start; i < count; i++, row++) {
        const value = table.entries.read(found[i], VALUE) as V | undefined;
        const again = table.isWritten(found[i]);
        if (weights[row] !== 0) {
          table.write(
            found[i],
            this.#resolve(keys[row] as K, value, vals![row], weights[row], again),
          );
        } else if (value === undefined) table.write(found[i], undefined);
      }
    }
  }

  protected finish(): boolean {
    const changes = this.#finishing ??= this.#table.close();
    while (this.#table.send(changes, AHEAD, this.out)) if (this.budget.spend(AHEAD)) return false;
    this.#finishing = undefined;
    return true;
  }

  override release(): void {
    this.#table = new KeyedTable();
    this.#finishing = undefined;
  }

  override get state(): unknown {
    return this.#table.entries;
  }

  override get rows(): number {
    return this.#table.entries.size;
  }
}

/** The `[key, value]` records that `writes`, in two columns, leave; only net changes come out. */
export function latest<K, V, T>(
  writes: Stream<Updates<unknown, T, number>, T>,
  name: string,
  resolve: Resolver<K, V>,
): Flow<[K, V], T, number> {
  return tableFlow(new Latest(writes, name, resolve).stream);
}

/** The flow of a stream that has the changes of a `KeyedTable`. */
export function tableFlow<D, T>(stream: Stream<Updates<D, T, number>, T>): Flow<D, T, number> {
  return { stream, weights: integers, settled: true, unique: true, signed: false };
}
