import { requireOptions } from "../../data/options.ts";
import { canonicalCopy } from "../../data/values/copy.ts";
import type { FieldOrders } from "../../data/values/field_orders.ts";
import type { Frozen } from "../../data/values/mod.ts";
import { type Algebra, integers } from "../../data/weights/algebra.ts";
import type { Capability } from "../../timely/builders/capability.ts";
import { UnorderedInput } from "../../timely/inputs/records.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import { type Updates, UpdatesBuilder } from "../../trace/updates.ts";
import { Collection } from "../collection.ts";
import { INPUT_OPTIONS, type InputOptions } from "./input.ts";
import { fieldOrdersOf } from "./source.ts";
import { Resource } from "../../data/resource.ts";

/**
 * Feeds changes to a collection at any times that the caller holds capabilities for, which is how
 * partially ordered times get in. Commits do not advance it.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Worker } from "@tideline/dataflow";
 * import { natural, product } from "@tideline/dataflow/lattice";
 * import { UnorderedCollectionInput } from "@tideline/dataflow/operators";
 *
 * using worker = new Worker();
 * const changes: unknown[] = [];
 * const tags = worker.dataflow((scope) => {
 *   const tags = new UnorderedCollectionInput<string, readonly [number, number]>(scope);
 *   tags.collection.distinct().inspect((_tag, time, weight) => changes.push([time, weight]));
 *   return tags;
 * }, { lattice: product(natural, natural) });
 * for (const capability of [tags.capability.delayed([0, 1]), tags.capability.delayed([1, 0])]) {
 *   tags.update(capability, "red", 1);
 *   capability.release();
 * }
 * tags.capability.release();
 * while (worker.step());
 * assert.deepEqual(changes.sort(), [[[0, 1], 1], [[1, 0], 1], [[1, 1], -1]]);
 * ```
 */
export class UnorderedCollectionInput<D, T = number, W = number> extends Resource {
  /** The records that have been put in. */
  readonly collection: Collection<D, T, W>;
  /** The first capability, at the minimum time. Releasing it and all made from it ends the input. */
  readonly capability: Capability<T>;
  readonly #input: UnorderedInput<readonly (readonly [D, W])[], T>;
  readonly #weights: Algebra<W>;
  readonly #orders: FieldOrders;

  /** Adds an input to a dataflow that is being built. */
  constructor(scope: Scope<T>, options: InputOptions<W> = {}) {
    super();
    requireOptions("add an unordered input", options, INPUT_OPTIONS);
    const { name, weights, signed = false } = options;
    this.#weights = weights ?? integers as Algebra<unknown> as Algebra<W>;
    this.#input = new UnorderedInput(scope, { name });
    this.#orders = fieldOrdersOf(scope);
    this.capability = this.#input.capability;
    const stream = this.#input.stream.stage<Updates<D, T, W>>(
      "updates",
      (changes, time, output) => {
        const out = new UpdatesBuilder<D, T, W>(scope.lattice, (rows) => output.emit(time, rows));
        out.at(time).expect(changes.length);
        for (const [record, weight] of changes) out.push(record, weight);
        out.flush();
      },
    );
    this.collection = new Collection({ stream, weights: this.#weights, signed });
  }

  /** Adds `weight` to a record's total from the capability's time on. */
  update(capability: Capability<T>, record: D | Frozen<D>, weight: W): void {
    this.#weights.validate?.(weight);
    this.#input.give(capability, [canonicalCopy(record as D, this.#orders), weight] as const);
  }

  /** Unless all capabilities were released: drops unsent changes and stays incomplete for good. */
  dispose(): void {
    this.#input.dispose();
  }
}
