import type { Minimal } from "../../lattice/minimal.ts";
import { thresholds } from "../../data/thresholds.ts";
import { newColumn } from "../../data/columns/column.ts";
import { AHEAD, tableHash } from "../../data/table/key_table.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import { type Updates, UpdatesBuilder } from "../../trace/updates.ts";
import { blame } from "../../timely/errors.ts";
import { AGAIN } from "../../timely/inputs/source.ts";
import { keyedTable } from "../plan/keyed.ts";
import { KeyedTable, type Out } from "./keyed_table.ts";
import { UpdatesSource } from "./source.ts";
import { graphOf } from "../../timely/graph/dataflow.ts";

type Pairs<K, V, T> = Updates<[K, V], T, number>;

/**
 * The operator behind a keyed input on one worker. Writes go straight into its table, so that they
 * can be read back, and a time's net changes are queued when that time ends.
 */
export class KeyedSource<K, V, T> extends UpdatesSource<[K, V], T, number> {
  #table = keyedTable<K, V, T>(this.scope);
  // Writes that wait to be looked up together, so that their cache misses overlap.
  readonly #keys = newColumn<K | undefined>(AHEAD);
  readonly #values = newColumn<V | undefined>(AHEAD);
  #count = 0;
  // In a transaction: each entry that was written, and then the value that it had.
  #undo: unknown[] | undefined = undefined;
  // Why the changes of the commit under way could not be worked out.
  #lost: Error | undefined = undefined;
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
    return this.#table.read(key, this.#table.entries.find(key, tableHash(key)));
  }

  /** Replaces the value of `key` by what `change` makes of it. Returns whether there was one. */
  update(key: K, change: (value: V) => V | undefined): boolean {
    this.#prepare();
    this.#apply();
    const { entries } = this.#table, code = tableHash(key), entry = entries.find(key, code);
    const value = this.#table.read(key, entry);
    if (value === undefined) return false;
    const changed = change(value);
    this.#write(entry < 0 ? entries.locate(key, code) : entry, changed);
    return true;
  }

  /** Takes every value away. */
  clear(): void {
    this.#prepare();
    this.#apply();
    this.#table.locateEvery();
    for (let entry = 0; entry < this.#table.entries.size; entry++) this.#write(entry, undefined);
  }

  /** Puts stored rows, whose keys must be distinct and new, into the table. `load` sends them. */
  restore(pairs: readonly Pairs<K, V, T>[]): void {
    this.#table.load(pairs);
  }

  /** Throws if the table has lost the commit's changes, so that those of no input are stored. */
  override sealed(): Pairs<K, V, T>[] {
    const lost = this.#lost;
    this.#lost = undefined;
    if (lost) throw lost;
    return super.sealed();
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
    const table = this.#table;
    for (const { length, keys, vals, weights } of this.unsent(commit).reverse()) {
      for (let row = length - 1; row >= 0; row--) {
        const entry = table.entries.locate(keys[row] as K, tableHash(keys[row]));
        table.write(entry, weights[row] > 0 ? undefined : vals![row] as V);
      }
    }
    this.#sendAll({ pushPair() {} });
    super.discard(commit);
  }

  override release(): void {
    super.release();
    this.#direct.clear();
    this.#table.dispose();
    this.#table = new KeyedTable();
  }

  override get state(): unknown {
    return this.#table.state;
  }

  override get rows(): number {
    return this.#table.rows;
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
    const { chunk } = thresholds;
    if (changed <= chunk || this.scheduler.writeAhead) return this.#sendAll(this.updates.at(time));
    // Many are left for runs, which can pause.
    const changes = table.close();
    this.flush();
    this.queue.push(() => {
      const isLeft = table.send(changes, chunk, this.#direct.at(time));
      this.#direct.flush();
      return isLeft && AGAIN;
    });
  }

  // This is outside any run, so nothing else would fail the dataflow for a page that cannot be read.
  #sendAll(out: Out<K, V, T>): void {
    try {
      this.#table.send(this.#table.close(), Infinity, out);
    } catch (error) {
      graphOf(this.dataflow).fail(this.#lost = blame(this.node, error));
    }
  }
}
