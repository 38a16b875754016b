import { requireOptions } from "../../data/options.ts";
import { canonicalCopy } from "../../data/values/copy.ts";
import type { FieldOrders } from "../../data/values/field_orders.ts";
import { copy, type Frozen } from "../../data/values/mod.ts";
import { type Algebra, integers } from "../../data/weights/algebra.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import { TimedInput } from "../../timely/inputs/clock.ts";
import { isPair, type UpdatesBuilder } from "../../trace/updates.ts";
import { Collection } from "../collection.ts";
import { requireWeights } from "../plan/flow.ts";
import { fieldOrdersOf, UpdatesSource } from "./source.ts";
import { redirectQueries } from "./hints.ts";

/** Settings of an {@linkcode Input}. */
export interface InputOptions<W> {
  /** Its name in errors and diagnostics. */
  readonly name?: string;
  /** How its weights add up; by default safe `integers`. */
  readonly weights?: Algebra<W>;
  /** Set if totals may go below zero. By default that is an error, until the record is inserted again. */
  readonly signed?: boolean;
}

/** The fields of `InputOptions`. */
export const INPUT_OPTIONS = ["name", "weights", "signed"];

/**
 * Feeds changes to a dataflow. Records are copied as they come in, and the next step sends them.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Input, Worker } from "@tideline/dataflow";
 *
 * using worker = new Worker();
 * const { tags, view } = worker.dataflow((scope) => {
 *   const tags = new Input<string>(scope, { name: "tags" });
 *   return { tags, view: tags.collection.view() };
 * });
 * tags.update("red", 3);
 * tags.remove("red");
 * worker.commit();
 * assert.deepEqual([...view.entries()], [["red", 2]]);
 * ```
 */
export class Input<D, T = number, W = number> extends TimedInput<T> {
  /** The records that have been put in. */
  readonly collection: Collection<D, T, W>;
  readonly #source: UpdatesSource<D, T, W>;
  readonly #weights: Algebra<W>;
  readonly #orders: FieldOrders;

  static {
    redirectQueries(this.prototype, "`collection`");
  }

  /** Adds an input to a dataflow that is being built. */
  constructor(scope: Scope<T>, options: InputOptions<W> = {}) {
    requireOptions("add an input", options, INPUT_OPTIONS);
    const { name, weights, signed = false } = options;
    const source = new UpdatesSource<D, T, W>(scope, name);
    super(source.clock);
    this.#source = source;
    this.#orders = fieldOrdersOf(scope);
    this.#weights = weights ?? integers as Algebra<unknown> as Algebra<W>;
    const { stream } = source.output;
    this.collection = new Collection({
      stream,
      weights: this.#weights,
      settled: true,
      canonical: true,
      signed,
    });
  }

  /** Adds one copy of a record. */
  insert(record: D | Frozen<D>): void {
    const one = this.#weights.one ?? requireWeights(this.#weights, "insert", "one").one;
    this.#write(this.#source.builder(), record as D, one);
  }

  /** Takes one copy of a record away. Only a `signed` input may go below zero. */
  remove(record: D | Frozen<D>): void {
    const weights = this.#weights;
    if (!weights.negate || weights.one === undefined) {
      requireWeights(weights, "remove", "one", "negate");
    }
    this.#write(this.#source.builder(), record as D, weights.negate!(weights.one!));
  }

  /** Adds `weight` to a record's total. */
  update(record: D | Frozen<D>, weight: W): void {
    this.#weights.validate?.(weight);
    this.#write(this.#source.builder(), record as D, copy(weight));
  }

  /** Adds `weight` to a record's total from `time` on, which must not be in the past. */
  updateAt(record: D | Frozen<D>, time: T, weight: W): void {
    this.#weights.validate?.(weight);
    this.#write(this.#source.builderAt(time), record as D, copy(weight));
  }

  #write(out: UpdatesBuilder<D, T, W>, record: D, weight: W): void {
    // A flat pair goes straight into two columns; a copy reports any fault with its whole path.
    if (isPair(record) && isFlat(record[0]) && isFlat(record[1])) {
      out.pushPair(record[0], record[1], weight);
    } else out.push(canonicalCopy(record, this.#orders), weight);
  }
}

function isFlat(value: unknown): boolean {
  return typeof value === "number" || typeof value === "string";
}
