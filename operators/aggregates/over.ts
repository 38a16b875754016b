import { AHEAD, KEY, KeyTable, VALUE } from "../../data/table/key_table.ts";
import { integers } from "../../data/weights/algebra.ts";
import { UNLIMITED } from "../../trace/layout.ts";
import type { Updates } from "../../trace/updates.ts";
import { reduce } from "../arranged/reduce.ts";
import { ErrorSite } from "../errors/site.ts";
import type { Flow } from "../plan/flow.ts";
import type { FlowNode } from "../plan/flow_node.ts";
import { keyedNode } from "../plan/keyed.ts";
import { Producer } from "../running/in_order.ts";
import { Figures, type Steps } from "./figures.ts";
import type { RowSorting } from "./order.ts";
import type { Partition, Row } from "./partition.ts";
import type { WindowFunction } from "./window_functions.ts";
import { keyed } from "../linear/stages.ts";
import { byKey } from "../linear/exchange.ts";

type Pair<K> = readonly [K, Row];

class Over<K, T> extends Producer<Pair<K>, T, number, Pair<K>> {
  readonly #figures: Figures;
  readonly #errors = new ErrorSite(this, this.name, integers);
  #partitions = new KeyTable<K, Partition>();
  #rows = 0;
  // The rest of a time that has paused.
  #steps: Steps | undefined = undefined;

  constructor({ stream }: Flow<Pair<K>, T, number>, figures: Figures, name: string) {
    super(stream.scope, name);
    this.order.read(stream, byKey);
    this.#figures = figures;
  }

  protected absorb({ length, keys, vals, weights }: Updates<Pair<K>, T, number>): void {
    const partitions = this.#partitions, figures = this.#figures;
    for (let start = 0; start < length; start += AHEAD) {
      const count = Math.min(AHEAD, length - start);
      partitions.locateAll(keys, start, count);
      for (let i = 0; i < count; i++) {
        const entry = partitions.found[i];
        let partition = partitions.read(entry, VALUE) as Partition | undefined;
        if (!partition) partitions.write(entry, VALUE, partition = figures.newPartition());
        figures.note(partition, vals![start + i] as Row, weights[start + i]);
        partitions.mark(entry);
      }
    }
  }

  protected finish(): boolean {
    const { done = false } = (this.#steps ??= this.#updateMarked()).next();
    if (done) this.#steps = undefined;
    return done;
  }

  *#updateMarked(): Steps {
    const partitions = this.#partitions, figures = this.#figures, { gone, dirty } = figures;
    for (let entry; (entry = partitions.nextMarked()) >= 0;) {
      const partition = partitions.read(entry, VALUE) as Partition, { slots } = partition;
      const key = partitions.read(entry, KEY), before = slots.size;
      this.#checkDebts(partition, false);
      yield* figures.update(partition, this.budget);
      this.#checkDebts(partition, true);
      this.#rows += slots.size - before;
      if (slots.isEmpty && partition.pending === undefined) partitions.removeAt(entry);
      while (gone.length + dirty.length > 0) {
        if (gone.length > 0) this.out.pushPair(key, gone.pop(), -1);
        else this.out.pushPair(key, figures.nextDirty(), 1);
        if (this.budget.spend(1)) yield;
      }
    }
  }

  #checkDebts({ debts }: Partition, areNew: boolean): void {
    for (const [row, total] of debts ?? []) {
      this.#errors.checkTotal(row, this.order.time, areNew ? 0 : total, areNew ? total : 0);
    }
  }

  override release(): void {
    this.#partitions = new KeyTable();
    this.#steps = undefined;
    this.#rows = 0;
  }

  override get state(): unknown {
    return this.#partitions;
  }

  override get rows(): number {
    return this.#rows;
  }
}

/**
 * Appends to the row of each `[key, row]` the figure of each function, among the rows of that key.
 * A row of weight n takes n places, and one of negative weight none. Where it cannot keep running
 * state it is a reduction, which rereads a key that changes.
 */
export function over<K, T>(
  rows: FlowNode<Pair<K>, T, number>,
  sorting: RowSorting,
  functions: readonly WindowFunction[],
  name = "window",
): FlowNode<Pair<K>, T, number> {
  const figures = new Figures(sorting, functions), weights = integers;
  const all = (_: K, rows: readonly (readonly [Row, number])[]) => {
    const partition = figures.newPartition();
    for (const [row, weight] of rows) figures.note(partition, row, weight);
    figures.update(partition, UNLIMITED).next();
    return Array.from({ length: figures.dirty.length }, () => [figures.nextDirty(), 1] as const);
  };
  return keyedNode({ name, scope: rows.scope, weights, inputs: [rows] }, {
    running: () => new Over(keyed(rows.flow, name), figures, name).flow(weights),
    arranged: () => reduce(rows.index<K, Row>("key").lowered, all, weights, name),
  });
}
