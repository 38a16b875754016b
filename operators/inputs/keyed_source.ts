import type { Minimal } from "../../lattice/minimal.ts";
import { CHUNK, newColumn } from "../../data/columns/column.ts";
import { AHEAD, tableHash, VALUE } from "../../data/table/key_table.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import { type Updates, UpdatesBuilder } from "../../trace/updates.ts";
import { KeyedTable } from "./keyed_table.ts";
import { UpdatesSource } from "./source.ts";
import { graphOf } from "../../timely/graph/dataflow.ts";

type Pairs<K, V, T> = Updates<[K, V], T, number>;

/**
 * The operator behind a keyed input on one worker. Writes go straight into its table, so that they
 * can be read back, and a time's net changes are queued when that time ends.
 */
export class KeyedSource<K, V, T> extends UpdatesSource<[K, V], T, number> {
  #table = new KeyedTable<K, V>();
  // Writes that wait to be looked up together, so that their cache misses overlap.
  readonly #keys = newColumn<K | undefined>(AHEAD);
  readonly #values = newColumn<V | undefined>(AHEAD);
  #count = 0;
  // In a transaction: each entry that was written, and then the value that it had.
  #undo: unknown[] | undefined = undefined;
  readonly #direct: UpdatesBuilder<[K, V], T, number>;

  constructor(scope: Scope<T>, name?: string) {
    super(scope, name);
    const { output } = this;
    this.#direct = new UpdatesBuilder(scope.lattice, (rows) => output.send(output.held[0], rows));
  }

  /** Gives `key` a value. Both must be the engine's own. */
  set(key: K, value: V): void {
    this.#prepare();
    this.#keys[this.#count] = key;
    this.#values[this.#count] = value;
    if (++this.#count === AHEAD) this.#apply();
  }

  /** The value of `key`, after all writes so far. */
  get(key: K): V | undefined {
    if (this.retired) graphOf(this.dataflow).requireUsable(`read ${this.name}`);
    this.clock.requireOpen("read");
    this.#apply();
    return this.#table.entries.get(key);
  }

  /** Replaces the value of `key` by what `change` makes of it. Returns whether there was one. */
  update(key: K, change: (value: V) => V | undefined): boolean {
    this.#prepare();
    this.#apply();
    const { entries } = this.#table, entry = entries.find(key, tableHash(key));
    const value = entry < 0 ? undefined : entries.read(entry, VALUE) as V | undefined;
    if (value !== undefined) this.#write(entry, change(value));
    return value !== undefined;
  }

  /** Takes every value away. */
  clear(): void {
    this.#prepare();
    this.#apply();
    for (let entry = 0; entry < this.#table.entries.size; entry++) this.#write(entry, undefined);
  }

  /** Says that about `count` new keys are to come. */
  expect(count: number): void {
    this.#table.entries.expect(count);
  }

  /** The keys must be distinct and new, and the input must not be written again at this time. */
  override load(pairs: Pairs<K, V, T>): void {
    super.load(pairs);
    this.#table.entries.addAll(pairs.keys, pairs.vals!, pairs.length);
  }

  override move(frontier: Minimal<T>): void {
    this.#endTime();
    super.move(frontier);
  }

  override abandon(): void {
    this.#endTime();
    super.abandon();
  }

  override discard(commit: number): void {
    this.#endTime();
    const { entries } = this.#table;
    for (const { length, keys, vals, weights } of this.unsent(commit).reverse()) {
      for (let row = length - 1; row >= 0; row--) {
        if (weights[row] > 0) entries.delete(keys[row] as K);
        else entries.set(keys[row] as K, vals![row] as V);
      }
    }
    super.discard(commit);
  }

  override release(): void {
    super.release();
    this.#direct.clear();
    this.#table = new KeyedTable();
  }

  override get state(): unknown {
    return this.#table.entries;
  }

  override get rows(): number {
    return this.#table.entries.size;
  }

  protected override flush(): void {
    this.#apply();
    this.#undo = undefined;
    super.flush();
  }

  // No entry is removed while a transaction is open, so their numbers hold.
  protected override savepoint(): () => void {
    const restore = super.savepoint(), table = this.#table, undo: unknown[] = this.#undo = [];
    return () => {
      restore();
      for (let i = undo.length - 2; i >= 0 && table === this.#table; i -= 2) {
        table.write(undo[i] as number, undo[i + 1] as V | undefined);
      }
    };
  }

  #prepare(): void {
    if (this.primed) return;
    this.flush();
    this.clock.use("change", true);
  }

  #write(entry: number, value: V | undefined): void {
    const last = this.#table.write(entry, value);
    this.#undo?.push(entry, last);
  }

  #apply(): void {
    const count = this.#count, keys = this.#keys, values = this.#values;
    if (count === 0) return;
    this.#count = 0;
    const found = this.#table.locateAll(keys, 0, count);
    for (let i = 0; i < count; i++) {
      this.#write(found[i], values[i]);
      keys[i] = values[i] = undefined;
    }
  }

  #endTime(): void {
    this.#apply();
    const table = this.#table, { changed } = table, { time } = this.clock;
    if (changed === 0) return;
    const changes = table.close();
    if (changed <= CHUNK || this.scheduler.writeAhead) {
      return void table.send(changes, changed, this.updates.at(time));
    }
    // Many are left for runs, which can pause.
    this.flush();
    for (let left = changed; left > 0; left -= CHUNK) {
      this.queue.push(() => {
        table.send(changes, CHUNK, this.#direct.at(time));
        this.#direct.flush();
      });
    }
  }
}
