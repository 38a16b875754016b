import type { Data, Frozen } from "../../data/values/mod.ts";
import { type Algebra, integers } from "../../data/weights/algebra.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import type { Batch } from "../../trace/batch.ts";
import type { Layout } from "../../trace/layout.ts";
import type { TraceReader } from "../../trace/reader.ts";
import { EnteredAtView } from "../../trace/trace_view.ts";
import { enterArrangement, flatten } from "./arrange.ts";
import type { Collection } from "../collection.ts";
import type { Arrangement, Flow } from "../plan/flow.ts";
import { Import, type ImportOptions } from "./import.ts";
import { joinTraces, type MatchWriter, writeBoth, writeLeft, writeMapped } from "./join.ts";
import { guardMany, ownProduct, requireLater, requireSameWeights } from "../linear/linear.ts";
import { reduce, reduceCore } from "./reduce.ts";
import { type Imported, SharedArrangement } from "./shared.ts";
import type { ArrangeOptions } from "./trace_writer.ts";
import type { Values } from "../types.ts";

/** Settings of a reduction. */
export interface ReduceOptions<K, O, T, X> extends Omit<ArrangeOptions<K, O, T, X>, "layout"> {
  /** How output weights add up; by default safe `integers`. */
  readonly weights?: Algebra<X>;
}

/** Makes collections, since this module cannot import the class that imports it. */
export interface CollectionMaker {
  /** A collection of a flow. */
  of<D, T, W>(flow: Flow<D, T, W>): Collection<D, T, W>;
  /** The pairs of an arrangement, which later operators on its key reuse. */
  ofPairs<K, V, T, W>(arranged: Arranged<K, V, T, W>): Collection<[K, V], T, W>;
}

/** A collection indexed by key. Any number of operators, scopes and dataflows can share it. */
export class Arranged<K, V, T = number, W = number> implements Arrangement<K, V, T, W> {
  /** The non-empty batches, in order. */
  readonly stream: Stream<Batch<K, V, T, W>, T>;
  /** How weights add up. */
  readonly weights: Algebra<W>;
  /** The order of keys. */
  readonly layout: Layout;
  /** The bare arrangement, for operators of its own dataflow. */
  readonly arrangement: Arrangement<K, V, T, W>;
  readonly #make: CollectionMaker;

  /** Made by `arrangeByKey` and its kin; `Collection.arranged` wraps any arrangement. */
  constructor(arrangement: Arrangement<K, V, T, W>, make: CollectionMaker) {
    ({ stream: this.stream, weights: this.weights, layout: this.layout } = arrangement);
    this.arrangement = arrangement;
    this.#make = make;
  }

  /** The scope that it lies in. */
  get scope(): Scope<T> {
    return this.stream.scope;
  }

  /** A reader of the trace, which holds all history until it is advanced. Call it while building. */
  reader(): TraceReader<K, V, T, W> {
    this.scope.dataflow.watched = true;
    return this.arrangement.reader();
  }

  /** A handle through which later dataflows import it. Call it while building. */
  share(): SharedArrangement<K, V, T, W> {
    const make = this.#make;
    const shared = new SharedArrangement(this.reader(), (...args) => importWith(make, ...args));
    this.scope.dataflow.own(shared);
    return shared;
  }

  /** Calls `operator` with this arrangement and `args`, so that functions chain like methods. */
  pipe<A extends unknown[], R>(operator: (arranged: this, ...args: A) => R, ...args: A): R {
    return operator(this, ...args);
  }

  /** The same arrangement in a nested scope, with no copy. */
  enter<U>(inner: Scope<U>): Arranged<K, V, U, W> {
    return new Arranged(enterArrangement(this.arrangement, inner), this.#make);
  }

  /**
   * The same arrangement in a nested scope, each update at `timeOf(key, value, time)`: an inner time
   * of `time` or a later one. If it is later, `prior` must undo the delay, to hold compaction back.
   */
  enterAt<U>(
    inner: Scope<U>,
    timeOf: (key: Frozen<K>, value: Frozen<V>, time: T) => NoInfer<U> & Data,
    prior?: (time: U) => T,
  ): Arranged<K, V, U, W> {
    const refinement = inner.refinementOf(this.scope, "enter");
    const place = inner.dataflow.guard("enterAt", timeOf as (key: K, value: V, time: T) => U);
    const view = new EnteredAtView<K, V, T, U, W>(refinement, (key, value, time) => {
      const result = place(key, value, time);
      requireLater(inner.lattice, refinement.toInner(time), result);
      return result;
    }, prior);
    return new Arranged(enterArrangement(this.arrangement, inner, view), this.#make);
  }

  /** Its `[key, value]` records. */
  asCollection(): Collection<[K, V], T, W> {
    return this.#make.ofPairs(this);
  }

  /** The records that `logic` gives for each key and value. */
  flatMap<E extends Data>(
    logic: (key: Frozen<K>, value: Frozen<V>) => Iterable<E>,
  ): Collection<E, T, W> {
    const apply = guardMany(this.scope, "flatMap", logic as (key: K, value: V) => Iterable<E>);
    return this.#make.of(flatten<K, V, E, T, W>(this, (out, key, value, weight) => {
      for (const record of apply(key, value)) out.push(record, weight);
    }, "flatMap"));
  }

  /** `[key, [a, b]]` for each pair of values with one key. */
  join<B>(other: Arranged<K, B, T, W>): Collection<[K, [V, B]], T, W> {
    return this.#join(other, "join", writeBoth);
  }

  /** `logic(key, a, b)` for each pair of values with one key. */
  joinMap<B, E extends Data>(
    other: Arranged<K, B, T, W>,
    logic: (key: Frozen<K>, a: Frozen<V>, b: Frozen<B>) => E,
  ): Collection<E, T, W> {
    return this.#join(other, "joinMap", writeMapped(this.scope, logic as (k: K, a: V, b: B) => E));
  }

  /** All of `logic(key, a, b)` for each pair of values with one key. */
  joinCore<B, E extends Data>(
    other: Arranged<K, B, T, W>,
    logic: (key: Frozen<K>, a: Frozen<V>, b: Frozen<B>) => Iterable<E>,
  ): Collection<E, T, W> {
    const apply = guardMany(this.scope, "joinCore", logic as (key: K, a: V, b: B) => Iterable<E>);
    return this.#join<B, E>(other, "joinCore", (out, key, a, b, weight) => {
      for (const record of apply(key, a, b)) out.push(record, weight);
    });
  }

  /** Its records, each multiplied by the weight of its key in `keys`. */
  semijoin<B>(keys: Arranged<K, B, T, W>): Collection<[K, V], T, W> {
    return this.#join(keys, "semijoin", writeLeft);
  }

  /** For each key with any input, the `[output, weight]` entries that `logic` gives. */
  reduce<O extends Data, X = number>(
    logic: (key: Frozen<K>, values: Values<V, W>) => Iterable<readonly [O, X]>,
    options: ReduceOptions<K, O, T, X> = {},
  ): Arranged<K, O, T, X> {
    const result = reduce<K, V, O, T, W, X>(
      this.arrangement,
      logic as never,
      outputWeights(options),
      options,
    );
    return new Arranged(result, this.#make);
  }

  /** Like `reduce`, but `logic` sees the present output and returns the change: no negation needed. */
  reduceCore<O extends Data, X = number>(
    logic: (
      key: Frozen<K>,
      values: Values<V, W>,
      output: Values<O, X>,
    ) => Iterable<readonly [O, X]>,
    options: ReduceOptions<K, O, T, X> = {},
  ): Arranged<K, O, T, X> {
    const result = reduceCore<K, V, O, T, W, X>(
      this.arrangement,
      logic as never,
      outputWeights(options),
      options,
    );
    return new Arranged(result, this.#make);
  }

  #join<B, E>(other: Arranged<K, B, T, W>, name: string, write: MatchWriter<K, V, B, E, T, W>) {
    requireSameWeights(name, this.weights, other.weights);
    const product = ownProduct(this.weights, name);
    return this.#make.of(joinTraces(this.arrangement, other.arrangement, product, write, name));
  }
}

/** Imports a trace, and wraps it with the help of `make`. */
export function importWith<K, V, T, W>(
  make: CollectionMaker,
  scope: Scope<T>,
  reader: TraceReader<K, V, T, W>,
  options?: ImportOptions<T>,
): Imported<K, V, T, W> {
  const operator = new Import(scope, reader, options);
  return Object.assign(new Arranged(operator.arrangement, make), { close: () => operator.close() });
}

/** The weights that the settings of a reduction ask for. */
export function outputWeights<X>({ weights }: { readonly weights?: Algebra<X> }): Algebra<X> {
  return weights ?? integers as Algebra<unknown> as Algebra<X>;
}
