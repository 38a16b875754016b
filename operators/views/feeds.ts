/**
 * The ways in which a view's changes reach a listener or reader. Each feed does its work change by
 * change, so that a large commit can pause anywhere.
 *
 * @module
 */

import { young } from "../../data/table/arrays.ts";
import { copy, equals } from "../../data/values/mod.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import { KeyTable, tableHash, VALUE } from "../../data/table/key_table.ts";
import { isPair } from "../../trace/updates.ts";
import type { Listeners, Subscription } from "./listeners.ts";
import { handOut, notPair, unlistable } from "./sorted_copy.ts";

/** Follows the net changes of each complete time. */
export interface Feed<D, W> {
  /** A record's total has changed by `change`, to `after` or, if that is `undefined`, to zero. */
  changed(record: D, change: W, after: W | undefined): void;
  /** All the changes of a time have been given. */
  finished?(): void;
  /** The view has been disposed of. A reader may outlive it, and must not keep its rows alive. */
  clear?(): void;
}

/** What has happened to the value of a key. */
export type KeyEvent<K, V> =
  | { readonly type: "insert"; readonly key: K; readonly value: V }
  | { readonly type: "update"; readonly key: K; readonly value: V; readonly previous: V }
  | { readonly type: "delete"; readonly key: K; readonly previous: V };

/** Posts each time's `[record, weight]` changes. */
export class ChangeFeed<D, W> implements Feed<D, W> {
  #changes: [D, W][] | undefined = undefined;

  constructor(readonly listeners: Listeners, readonly to: Subscription<[D, W][]>) {}

  changed(record: D, change: W): void {
    const entry = young(handOut(record), copy(change));
    if (this.#changes === undefined) this.#changes = young(entry);
    else this.#changes.push(entry);
  }

  finished(): void {
    if (this.#changes !== undefined) this.listeners.post(this.to, this.#changes);
    this.#changes = undefined;
  }
}

const BY_KEY = "give events by key";

function listed(record: unknown, weight: number): number {
  return unlistable(BY_KEY, record, weight) ? 0 : weight;
}

/** Posts each time's events by key. A value that comes and one that goes make one update. */
export class KeyFeed<D> implements Feed<D, number> {
  #events: KeyEvent<unknown, unknown>[] = [];
  // For each key, where its inserts or its deletes that have no partner yet are in `#events`. The
  // latest such event is kept apart with its key, since its partner mostly comes next.
  #unpaired = new KeyTable<unknown, number[]>();
  #latest = -1;
  #latestKey: unknown = undefined;
  #fault: Error | undefined = undefined;

  constructor(
    readonly listeners: Listeners,
    readonly to: Subscription<KeyEvent<unknown, unknown>[]>,
    readonly report: (error: Error) => void,
  ) {}

  changed(record: D, change: number, after = 0): void {
    if (!isPair(record)) return void (this.#fault ??= notPair(BY_KEY, record));
    this.#fault ??= unlistable(BY_KEY, record, after);
    const copies = listed(record, after) - listed(record, after - change), events = this.#events;
    for (let left = Math.abs(copies); left > 0; left--) {
      const key = handOut(record[0]), value = handOut(record[1]);
      const at = this.#takePartner(record[0], copies > 0 ? "delete" : "insert");
      const partner = at < 0 ? undefined : events[at];
      if (partner?.type === "delete") {
        events[at] = { type: "update", key, value, previous: partner.previous };
      } else if (partner?.type === "insert") {
        events[at] = { type: "update", key, value: partner.value, previous: value };
      } else {
        this.#latest = events.length;
        this.#latestKey = record[0];
        events.push(
          copies > 0 ? { type: "insert", key, value } : { type: "delete", key, previous: value },
        );
      }
    }
  }

  finished(): void {
    if (this.#fault) this.report(this.#fault);
    this.#fault = undefined;
    this.#latest = -1;
    this.#latestKey = undefined;
    if (this.#unpaired.size > 0) this.#unpaired = new KeyTable();
    if (this.#events.length === 0) return;
    this.listeners.post(this.to, this.#events);
    this.#events = [];
  }

  // Where an unpaired event of `key` and `type` is, or -1. It leaves no event kept apart.
  #takePartner(key: unknown, type: "insert" | "delete"): number {
    const events = this.#events, table = this.#unpaired, latest = this.#latest;
    this.#latest = -1;
    if (latest >= 0) {
      if (events[latest].type === type && equals(this.#latestKey, key)) return latest;
      const entry = table.locate(this.#latestKey, tableHash(this.#latestKey));
      const others = table.read(entry, VALUE) as number[] | undefined;
      if (!others?.push(latest)) table.write(entry, VALUE, [latest]);
    }
    const unpaired = table.size > 0 ? table.get(key) : undefined;
    return unpaired?.length && events[unpaired[0]].type === type ? unpaired.pop()! : -1;
  }
}

/**
 * Adds up changes until they are taken, so it holds no more than two states of the view. Those of one
 * time are net already, so they are only listed, and a reader that keeps up never needs the table.
 */
export class MergingFeed<D, W> implements Feed<D, W> {
  // Records and their changes, alternating.
  #listed: unknown[] = [];
  #net: KeyTable<D, W> | undefined = undefined;
  #behind = false;

  constructor(readonly weights: Algebra<W>) {}

  changed(record: D, change: W): void {
    const listed = this.#listed;
    if (!this.#behind) return void listed.push(record, change);
    this.#merge(record, change);
    // The list goes into the table faster than the table can grow, and with no long pause.
    this.#mergeListed(2);
  }

  finished(): void {
    this.#behind ||= this.#listed.length > 0;
  }

  /** The net changes since the last call. */
  take(): [D, W][] {
    const changes: [D, W][] = [], listed = this.#listed;
    const give = (record: D, weight: W) => changes.push(young(handOut(record), copy(weight)));
    if (this.#net === undefined) {
      for (let i = 0; i < listed.length; i += 2) give(listed[i] as D, listed[i + 1] as W);
    } else {
      this.#mergeListed(Infinity);
      this.#net.forEach(give);
    }
    this.clear();
    return changes;
  }

  clear(): void {
    this.#listed = [];
    this.#net = undefined;
    this.#behind = false;
  }

  #mergeListed(count: number): void {
    for (const listed = this.#listed; count > 0 && listed.length > 0; count--) {
      const change = listed.pop() as W;
      this.#merge(listed.pop() as D, change);
    }
  }

  #merge(record: D, change: W): void {
    const net = this.#net ??= new KeyTable(), at = net.locate(record, tableHash(record));
    const before = net.read(at, VALUE) as W | undefined;
    const sum = before === undefined ? change : this.weights.plus(before, change);
    if (this.weights.isZero(sum)) net.removeAt(at);
    else net.write(at, VALUE, sum);
  }
}
