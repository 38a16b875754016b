import { integers } from "../../data/weights/algebra.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import { AHEAD } from "../../data/table/key_table.ts";
import type { Updates } from "../../trace/updates.ts";
import { GroupErrors } from "../errors/groups.ts";
import type { Flow } from "../plan/flow.ts";
import { Producer } from "../running/in_order.ts";
import type { FieldOrders } from "../../data/values/field_orders.ts";
import { alike } from "../linear/alike.ts";
import { keyedTable } from "../plan/keyed.ts";
import { type Changes, KeyedTable } from "./keyed_table.ts";
import { byKey } from "../linear/exchange.ts";

/** How `[key, written]` updates change a table. A value of `undefined` means none. */
export interface Resolver<K, V> {
  /** The order of fields that what is written gets. */
  readonly orders: FieldOrders;
  /** Whether `resolve` needs the key's value. `again` tells if it has been written at this time. */
  reads(written: unknown, again: boolean): boolean;
  /**
   * The value of the key afterwards. It is given the one before only if `reads` says so. If it throws,
   * the key keeps its value, and is in error until it is next written.
   */
  resolve(
    key: K,
    value: V | undefined,
    written: unknown,
    weight: number,
    again: boolean,
  ): V | undefined;
}

class Latest<K, V, T> extends Producer<unknown, T, number, [K, V]> {
  readonly #resolver: Resolver<K, V>;
  readonly #errors = new GroupErrors<K, T>(this);
  #table = keyedTable<K, V, T>(this.scope);
  #finishing: Changes | undefined = undefined;

  constructor(
    writes: Stream<Updates<unknown, T, number>, T>,
    name: string,
    resolver: Resolver<K, V>,
  ) {
    super(writes.scope, name);
    this.order.read(writes, byKey);
    this.#resolver = resolver;
  }

  protected absorb(updates: Updates<unknown, T, number>): void {
    const table = this.#table, { orders, reads, resolve } = this.#resolver;
    const { length, keys, vals, weights } = alike(updates, orders), errors = this.#errors;
    for (let start = 0; start < length; start += AHEAD) {
      const count = Math.min(AHEAD, length - start), found = table.locateAll(keys, start, count);
      for (let i = 0, row = start; i < count; i++, row++) {
        const key = keys[row] as K, entry = found[i], written = vals![row];
        const fails = errors.fails(key), again = !fails && table.isWritten(entry);
        const value = reads(written, again) ? table.read(key, entry) : undefined;
        try {
          table.write(entry, resolve(key, value, written, weights[row], again));
          if (fails) errors.note(key, this.order.time);
        } catch (cause) {
          table.write(entry, table.read(key, entry));
          errors.note(key, this.order.time, { cause });
        }
      }
    }
  }

  protected finish(time: T): boolean {
    const changes = this.#finishing ??= this.#table.close();
    while (this.#table.send(changes, AHEAD, this.out)) if (this.budget.spend(AHEAD)) return false;
    this.#finishing = undefined;
    if (this.#errors.size > 0) this.#errors.settle([time]);
    return true;
  }

  override release(): void {
    this.#table.dispose();
    this.#table = new KeyedTable();
    this.#finishing = undefined;
  }

  override get state(): unknown {
    return this.#table.state;
  }

  override get rows(): number {
    return this.#table.rows;
  }
}

/** The `[key, value]` records that `writes`, in two columns, leave; only net changes come out. */
export function latest<K, V, T>(
  writes: Stream<Updates<unknown, T, number>, T>,
  name: string,
  resolver: Resolver<K, V>,
): Flow<[K, V], T, number> {
  return tableFlow(new Latest(writes, name, resolver).stream);
}

/** The flow of a stream that has the changes of a `KeyedTable`. */
export function tableFlow<D, T>(stream: Stream<Updates<D, T, number>, T>): Flow<D, T, number> {
  return { stream, weights: integers, settled: true, unique: true, signed: false };
}
