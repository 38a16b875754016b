import type { FieldOrders } from "../../data/values/field_orders.ts";
import { AHEAD, KEY, KeyTable, VALUE } from "../../data/table/key_table.ts";
import { newColumn } from "../../data/table/arrays.ts";
import { thresholds } from "../../data/thresholds.ts";
import { integers } from "../../data/weights/algebra.ts";
import type { Updates } from "../../trace/updates.ts";
import type { Flow } from "../plan/flow.ts";
import { Producer } from "../running/in_order.ts";
import { arrange } from "../arranged/arrange.ts";
import { reduce } from "../arranged/reduce.ts";
import { Bag } from "./bag.ts";
import { thinned } from "./buckets.ts";
import { pileLength } from "./pile.ts";
import { ORDER_OPTIONS, type OrderOptions, sorting } from "./order.ts";
import { requireObject } from "../linear/selector.ts";
import { edges, Ranking, Window, type WindowBounds } from "./window.ts";
import type { FlowNode } from "../plan/flow_node.ts";
import { keyedNode } from "../plan/keyed.ts";
import { ErrorSite } from "../errors/site.ts";
import { alike, ordersFor } from "../linear/alike.ts";
import { keyed } from "../linear/stages.ts";
import { byKey } from "../linear/exchange.ts";

/** Which of each key's values to keep. */
export interface TopKOptions<V> extends OrderOptions<V>, WindowBounds {
  /** How many to keep. */
  readonly limit: number;
}

// Stands for the sort key of a row that has none.
const FAILED = Symbol("failed");

class Group<V> extends Ranking<V> {
  // A group that is new at the open time notes no changes: its whole window is the change.
  isNew = true;
}

class TopK<K, V, T> extends Producer<[K, V], T, number, [K, V]> {
  readonly #window: Window<V>;
  readonly #errors = new ErrorSite(this, this.name, integers);
  #groups = new KeyTable<K, Group<V>>();
  #rows = 0;
  // The group and sort key of each row that is being absorbed.
  readonly #found: Group<V>[] = newColumn(0);
  readonly #sortKeys: unknown[] = newColumn(0);
  readonly #orders: FieldOrders | undefined;
  // The entry being written, if any, its key, and how many of its rows have been.
  #entry = -1;
  #key: K | undefined = undefined;
  #written = 0;
  readonly #write = (_sortKey: unknown, value: V, weight: number): boolean => {
    this.out.pushPair(this.#key, value, weight);
    this.#written += weight;
    return this.budget.spend(1);
  };

  constructor(flow: Flow<[K, V], T, number>, window: Window<V>, name: string) {
    super(flow.stream.scope, name);
    this.order.read(flow.stream, byKey);
    this.#orders = ordersFor(flow);
    this.#window = window;
  }

  protected absorb(updates: Updates<[K, V], T, number>): void {
    const { length, keys, vals, weights } = alike(updates, this.#orders);
    const groups = this.#groups, found = this.#found, sortKeys = this.#sortKeys;
    for (let start = 0; start < length; start += AHEAD) {
      const count = Math.min(AHEAD, length - start);
      groups.locateAll(keys, start, count);
      for (let i = 0, row = start; i < count; i++, row++) {
        const entry = groups.found[i];
        if (groups.read(entry, VALUE) === undefined) groups.write(entry, VALUE, new Group());
        found[i] = groups.read(entry, VALUE) as Group<V>;
        try {
          sortKeys[i] = this.#window.keyOf(vals![row] as V);
        } catch (cause) {
          sortKeys[i] = FAILED;
          this.#errors.raise([keys[row], vals![row]], this.order.time, weights[row], cause);
        }
      }
      if (count > 4 && this.#rows > thresholds.far && !found[0].isNew) {
        Bag.touchAll(this.#window.order, found, sortKeys, count);
      }
      for (let i = 0, row = start; i < count; i++, row++) {
        const group = found[i], sortKey = sortKeys[i];
        if (sortKey !== FAILED) {
          this.#rank(group, keys[row], vals![row] as V, weights[row], sortKey);
        }
        if (group.isNew || group.changes !== undefined || group.isEmpty) {
          groups.mark(groups.found[i]);
        }
        found[i] = sortKeys[i] = undefined!;
      }
    }
  }

  #rank(group: Group<V>, key: unknown, value: V, weight: number, sortKey: unknown): void {
    const before = this.#window.add(group, value, weight, !group.isNew, sortKey),
      after = before + weight;
    this.#rows += Math.max(after, 0) - Math.max(before, 0);
    if (before < 0 || after < 0) {
      this.#errors.checkTotal([key, value], this.order.time, before, after);
    }
  }

  protected finish(): boolean {
    const groups = this.#groups, { from, to } = this.#window;
    while (this.#entry >= 0 || (this.#entry = groups.nextMarked()) >= 0) {
      const group = groups.read(this.#entry, VALUE) as Group<V>;
      this.#key = groups.read(this.#entry, KEY) as K;
      const paused = group.isNew
        ? group.range(from + this.#written, to, this.#write)
        : group.changes?.drain(this.#write);
      if (paused) return false;
      // A new group has had a pile or two sorted.
      const work = group.isNew ? Math.min(group.size, pileLength()) : 0;
      group.changes = undefined;
      group.isNew = false;
      if (group.isEmpty) groups.removeAt(this.#entry);
      this.#entry = -1;
      this.#written = 0;
      if (this.budget.spend(1 + work)) return false;
    }
    return true;
  }

  override release(): void {
    this.#groups = new KeyTable();
    this.#rows = 0;
  }

  override get state(): unknown {
    return this.#groups;
  }

  override get rows(): number {
    return this.#rows;
  }
}

/** The `[value, weight]` entries of `values` that lie in the window, in its order. */
export function windowOf<V>(
  window: Window<V>,
  values: readonly (readonly [V, number])[],
): [V, number][] {
  const ranking = new Ranking<V>(), kept: [V, number][] = [];
  for (const [value, weight] of values) window.add(ranking, value, weight, false);
  ranking.range(window.from, window.to, (_key, value, weight) => void kept.push([value, weight]));
  return kept;
}

/**
 * Keeps a range of each key's values, in order. A value of weight n takes n places, and one of
 * negative weight none.
 */
export function topK<K, V, T>(
  rows: FlowNode<[K, V], T, number>,
  options: TopKOptions<V>,
  name = "topK",
): FlowNode<[K, V], T, number> {
  requireObject(name, options, "options", ORDER_OPTIONS);
  const bounds = edges(`add operator "${name}"`, options);
  return ranked(rows, new Window(sorting(rows.scope.dataflow, name, options), ...bounds), name);
}

/** Keeps those of each key's values that lie in `window`. */
export function ranked<K, V, T>(
  rows: FlowNode<[K, V], T, number>,
  window: Window<V>,
  name: string,
): FlowNode<[K, V], T, number> {
  const { scope } = rows, weights = integers;
  const kept = (_key: K, values: [V, number][]) => windowOf(window, values);
  const index = () => {
    // A loop's groups are mostly small, and each level would add to its rounds' work.
    if (!scope.lattice.total || window.to === Infinity) return rows.index<K, V>("key").lowered;
    const start = new Window(window, 0, window.to);
    return arrange<K, V, T, number>(
      thinned(rows.flow, name, (values) => windowOf(start, values)),
      "key",
    );
  };
  return keyedNode({ name, scope, weights, inputs: [rows] }, {
    running: () => new TopK(keyed(rows.flow, name), window, name).flow(weights),
    arranged: () => reduce(index(), kept, weights, name),
  });
}
