/**
 * Every keyed operator has two forms, and this is the one place that chooses.
 *
 * Running state keeps only present rows, in a table of its own, and is the quicker. It needs totally
 * ordered times, and can be neither shared nor paged out. The other form reads and builds
 * arrangements. A table of latest values is read and written in place, so it has the same front in
 * both forms.
 *
 * @module
 */

import type { Scope } from "../../timely/graph/scope.ts";
import type { Flow, Keying } from "./flow.ts";
import { FlowNode, type Lowered, type WeightedSpec } from "./flow_node.ts";
import type { AnyNode } from "./node.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";
import { Pager } from "../../trace/paging/pager.ts";
import { KeyedTable } from "../inputs/keyed_table.ts";
import { PagedTable } from "../inputs/paged_table.ts";

interface Indexable {
  index(keying: Keying): AnyNode;
  isIndexed(keying: Keying, readers: number): boolean;
}

/** The two ways to lower a keyed operator. */
export interface Forms<D, T, W> {
  /**
   * The inputs whose running state would be a copy of their index. If such an index is there to
   * share, it is used.
   */
  readonly copies?: readonly (readonly [input: Indexable, keying: Keying])[];
  /** Set if the arranged form gives the index of its result, which others may want. */
  readonly indexesResult?: boolean;
  /** Lowers it to running state, if it has such a form. */
  readonly running: (() => Flow<D, T, W>) | undefined;
  /** Lowers it to operators on arrangements. */
  readonly arranged: () => Lowered<D, T, W>;
}

/** Whether operators in a scope can keep running state. */
export function canRun<T>({ lattice, worker }: Scope<T>): boolean {
  return lattice.total === true && !schedulerOf(worker).store;
}

/** A table for a keyed input or an upsert in a scope. */
export function keyedTable<K, V, T>({ worker }: Scope<T>): KeyedTable<K, V> {
  const { store } = schedulerOf(worker);
  return store instanceof Pager ? new PagedTable(store) : new KeyedTable();
}

/** Adds a keyed operator to the plan. Its inputs are those of `spec` and of `copies`. */
export function keyedNode<D, T, W>(
  spec: WeightedSpec<T, W>,
  { copies = [], indexesResult, running, arranged }: Forms<D, T, W>,
): FlowNode<D, T, W> {
  const inputs = [...copies.map(([input, keying]) => input.index(keying)), ...spec.inputs];
  const node: FlowNode<D, T, W> = new FlowNode({ ...spec, inputs }, () => {
    const shares = copies.some(([input, keying]) => input.isIndexed(keying, 1)) ||
      (indexesResult && node.isIndexed("key", 1));
    return running && canRun(spec.scope) && !shares ? running() : arranged();
  });
  return node;
}
