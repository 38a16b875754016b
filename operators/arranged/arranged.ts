import type { Data, Frozen } from "../../data/values/mod.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import { refinementOf, requireScope, type Scope } from "../../timely/graph/scope.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import type { Batch } from "../../trace/batch.ts";
import type { Layout } from "../../trace/layout.ts";
import type { TraceReader } from "../../trace/reader.ts";
import { enterAt } from "./enter_at.ts";
import { flatten, type RowWriter } from "./arrange.ts";
import type { Collection } from "../collection.ts";
import type { Arrangement, Flow } from "../plan/flow.ts";
import { Import, type ImportOptions } from "./import.ts";
import { joinTraces, type MatchWriter, writeBoth, writeLeft, writeMapped } from "./join.ts";
import { ownProduct, requireLater, requireSameWeights } from "../linear/linear.ts";
import { reduceTraces } from "./reduce.ts";
import { type Imported, SharedArrangement } from "./shared.ts";
import type { ReduceCoreLogic, ReduceLogic } from "../types.ts";
import { fallible, FlowNode, IndexNode, type WeightedSpec } from "../plan/flow_node.ts";
import { implicit } from "../plan/node.ts";
import { asData } from "../../data/values/check.ts";
import { pure, pureMany } from "../errors/callbacks.ts";
import type { Raise } from "../errors/site.ts";
import { type ReduceOptions, type Reducer, reducer } from "./reduction.ts";
import { graphOf } from "../../timely/graph/dataflow.ts";

/** Makes the collection of a node, since this module cannot import the class that imports it. */
type CollectionMaker = <D, T, W>(flow: Flow<D, T, W>) => Collection<D, T, W>;

/** The front of a node of the plan. */
export let arrangedOf: <K, V, T, W>(
  node: IndexNode<K, V, T, W>,
  make: CollectionMaker,
) => Arranged<K, V, T, W>;

/** A collection indexed by key. Any number of operators, scopes and dataflows can share it. */
export class Arranged<K, V, T = number, W = number> implements Arrangement<K, V, T, W> {
  /** The scope that it lies in. */
  readonly scope: Scope<T>;
  /** How weights add up. */
  readonly weights: Algebra<W>;
  readonly #node: IndexNode<K, V, T, W>;
  readonly #make: CollectionMaker;

  static {
    arrangedOf = (node, make) => new Arranged(node, make);
  }

  private constructor(node: IndexNode<K, V, T, W>, make: CollectionMaker) {
    ({ scope: this.scope, weights: this.weights } = this.#node = node);
    this.#make = make;
  }

  /** The bare arrangement, for operators of its own dataflow. */
  get arrangement(): Arrangement<K, V, T, W> {
    return this.#node.lowered;
  }

  /** The non-empty batches, in order. */
  get stream(): Stream<Batch<K, V, T, W>, T> {
    return this.arrangement.stream;
  }

  /** Whether its totals may be below zero. Ask once its dataflow is built. */
  get signed(): boolean {
    return this.#node.signed;
  }

  /** The order of keys. */
  get layout(): Layout {
    return this.arrangement.layout;
  }

  /** A reader of the trace, which holds all history until it is advanced. Call it while building. */
  reader(): TraceReader<K, V, T, W> {
    graphOf(this.scope.dataflow).watched = true;
    return this.arrangement.reader();
  }

  /** A handle through which later dataflows import it. Call it while building. */
  share(): SharedArrangement<K, V, T, W> {
    const make = this.#make, node = this.#node;
    const shared = new SharedArrangement(
      this.reader(),
      (scope, reader, options) => importWith(make, scope, reader, options, node.signed),
    );
    this.scope.dataflow.own(shared);
    return shared;
  }

  /** Calls `operator` with this arrangement and `args`, so that functions chain like methods. */
  pipe<A extends unknown[], R>(operator: (arranged: this, ...args: A) => R, ...args: A): R {
    return operator(this, ...args);
  }

  /** The same arrangement in a nested scope, with no copy. */
  enter<U>(inner: Scope<U>): Arranged<K, V, U, W> {
    return new Arranged(this.#node.enter(inner), this.#make);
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
    const refinement = refinementOf(inner, this.scope, "enter");
    const place = pure(inner.dataflow, "enterAt", timeOf as (key: K, value: V, time: T) => U);
    const placed = (key: K, value: V, time: T) => {
      const result = place(key, value, time);
      requireLater(inner.lattice, refinement.toInner(time), result);
      return result;
    };
    const spec = { ...this.#spec("enterAt"), scope: inner };
    const lower = () => enterAt(this.arrangement, inner, placed, prior);
    return new Arranged(new IndexNode(spec, lower), this.#make);
  }

  /** Its `[key, value]` records. */
  asCollection(): Collection<[K, V], T, W> {
    return this.#make(
      implicit(new FlowNode<[K, V], T, W>(this.#spec("asCollection"), () => this.arrangement)),
    );
  }

  /** The records that `logic` gives for each key and value. */
  flatMap<E extends Data>(
    logic: (key: Frozen<K>, value: Frozen<V>) => Iterable<E>,
  ): Collection<E, T, W> {
    const name = "flatMap";
    const apply = pureMany(this.scope.dataflow, name, logic as (key: K, value: V) => Iterable<E>);
    return this.#make(fallible((raise) => {
      const write: RowWriter<K, V, E, T, W> = (out, key, value, weight, time) => {
        try {
          for (const record of apply(key, value)) out.push(asData(record, key, value), weight);
        } catch (cause) {
          raise([key, value], time, weight, cause);
        }
      };
      return new FlowNode(this.#spec(name), () => flatten(this.arrangement, write, name));
    }));
  }

  /** `[key, [a, b]]` for each pair of values with one key. */
  join<B>(other: Arranged<K, B, T, W>): Collection<[K, [V, B]], T, W> {
    return this.#join(other, "join", () => writeBoth);
  }

  /** `logic(key, a, b)` for each pair of values with one key. */
  joinMap<B, E extends Data>(
    other: Arranged<K, B, T, W>,
    logic: (key: Frozen<K>, a: Frozen<V>, b: Frozen<B>) => E,
  ): Collection<E, T, W> {
    const apply = pure(this.scope.dataflow, "joinMap", logic as (k: K, a: V, b: B) => E);
    return this.#join(other, "joinMap", (raise) => writeMapped(raise, apply));
  }

  /** All of `logic(key, a, b)` for each pair of values with one key. */
  joinCore<B, E extends Data>(
    other: Arranged<K, B, T, W>,
    logic: (key: Frozen<K>, a: Frozen<V>, b: Frozen<B>) => Iterable<E>,
  ): Collection<E, T, W> {
    const each = logic as (key: K, a: V, b: B) => Iterable<E>;
    const apply = pureMany(this.scope.dataflow, "joinCore", each);
    return this.#join<B, E>(other, "joinCore", (raise) => (out, key, a, b, weight, time) => {
      try {
        for (const record of apply(key, a, b)) out.push(asData(record, a, b), weight);
      } catch (cause) {
        raise([key, [a, b]], time, weight, cause);
      }
    });
  }

  /** Its records, each multiplied by the weight of its key in `keys`. */
  semijoin<B>(keys: Arranged<K, B, T, W>): Collection<[K, V], T, W> {
    return this.#join(keys, "semijoin", () => writeLeft);
  }

  /** For each key with any input, the `[output, weight]` entries that `logic` gives. */
  reduce<O extends Data, X = number>(
    logic: ReduceLogic<K, V, W, O, X>,
    options: ReduceOptions<K, O, T, X> = {},
  ): Arranged<K, O, T, X> {
    return this.#reduce(reducer(this.scope, "reduce", logic, options));
  }

  /** Like `reduce`, but `logic` sees the present output and returns the change: no negation needed. */
  reduceCore<O extends Data, X = number>(
    logic: ReduceCoreLogic<K, V, W, O, X>,
    options: ReduceOptions<K, O, T, X> = {},
  ): Arranged<K, O, T, X> {
    return this.#reduce(reducer(this.scope, "reduceCore", logic, options));
  }

  #spec(name: string): WeightedSpec<T, W> {
    return { name, scope: this.scope, weights: this.weights, inputs: [this.#node] };
  }

  #reduce<O, X>(reducer: Reducer<K, V, O, T, W, X>): Arranged<K, O, T, X> {
    const { name, weights, signed, reduction } = reducer;
    const lower = () => reduceTraces(this.arrangement, reduction, reducer);
    return new Arranged(new IndexNode({ ...this.#spec(name), weights, signed }, lower), this.#make);
  }

  #join<B, E>(
    other: Arranged<K, B, T, W>,
    name: string,
    writer: (raise: Raise<T, W>) => MatchWriter<K, V, B, E, T, W>,
  ): Collection<E, T, W> {
    if (!(other instanceof Arranged)) {
      throw new TypeError(
        `Cannot connect "${name}": an arrangement joins only another (call arrangeByKey or arrangeBySelf on it)`,
      );
    }
    requireScope(this.scope, other.scope, name);
    requireSameWeights(name, this.weights, other.weights);
    const product = ownProduct(this.weights, name);
    const spec = { ...this.#spec(name), inputs: [this.#node, other.#node] };
    const lower = (raise: Raise<T, W>) =>
      joinTraces(this.arrangement, other.arrangement, product, writer(raise), name);
    return this.#make(fallible((raise) => new FlowNode(spec, () => lower(raise))));
  }
}

/** Imports a trace, and wraps it with the help of `make`. */
export function importWith<K, V, T, W>(
  make: CollectionMaker,
  scope: Scope<T>,
  reader: TraceReader<K, V, T, W>,
  options?: ImportOptions<T>,
  signed = true,
): Imported<K, V, T, W> {
  const operator = new Import(scope, reader, options);
  return Object.assign(arrangedOf(IndexNode.of(operator.arrangement, signed), make), {
    close: () => operator.close(),
  });
}
