import type { Data, Frozen } from "../../data/values/mod.ts";
import { type Algebra, integers } from "../../data/weights/algebra.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import type { Batch } from "../../trace/batch.ts";
import type { Layout } from "../../trace/layout.ts";
import type { TraceReader } from "../../trace/reader.ts";
import { EnteredAtView } from "../../trace/trace_view.ts";
import { enterArrangement, flatten, type RowWriter } from "./arrange.ts";
import type { Collection } from "../collection.ts";
import type { Arrangement } from "../plan/flow.ts";
import { Import, type ImportOptions } from "./import.ts";
import { joinTraces, type MatchWriter, writeBoth, writeLeft, writeMapped } from "./join.ts";
import { ownProduct, requireLater, requireSameWeights } from "../linear/linear.ts";
import { byChanges, reduceTraces, toWanted } from "./reduce.ts";
import { type Imported, SharedArrangement } from "./shared.ts";
import type { ArrangeOptions } from "./trace_writer.ts";
import type { Values } from "../types.ts";
import { FlowNode, IndexNode, type WeightedSpec } from "../plan/flow_node.ts";
import { implicit } from "../plan/node.ts";
import type { Reduction } from "./key_reducer.ts";
import { pure, pureMany } from "../errors/callbacks.ts";
import { ErrorSite } from "../errors/site.ts";
import { requireOptions } from "../../data/options.ts";

/** Settings of a reduction. */
export interface ReduceOptions<K, O, T, X> extends Omit<ArrangeOptions<K, O, T, X>, "layout"> {
  /** How output weights add up; by default safe `integers`. */
  readonly weights?: Algebra<X>;
  /** Set if the callback may give negative weights, which is otherwise a mistake. */
  readonly signed?: boolean;
}

/** Makes the collection of a node, since this module cannot import the class that imports it. */
export type CollectionMaker = <D, T, W>(node: FlowNode<D, T, W>) => Collection<D, T, W>;

/** A collection indexed by key. Any number of operators, scopes and dataflows can share it. */
export class Arranged<K, V, T = number, W = number> implements Arrangement<K, V, T, W> {
  /** The scope that it lies in. */
  readonly scope: Scope<T>;
  /** How weights add up. */
  readonly weights: Algebra<W>;
  readonly #node: IndexNode<K, V, T, W>;
  readonly #make: CollectionMaker;

  /** Made by `arrangeByKey` and its kin; `Collection.arranged` wraps any arrangement. */
  constructor(node: IndexNode<K, V, T, W>, make: CollectionMaker) {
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
    this.scope.dataflow.watched = true;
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
    const refinement = inner.refinementOf(this.scope, "enter");
    const place = pure(inner.dataflow, "enterAt", timeOf as (key: K, value: V, time: T) => U);
    const view = new EnteredAtView<K, V, T, U, W>(refinement, (key, value, time) => {
      const result = place(key, value, time);
      requireLater(inner.lattice, refinement.toInner(time), result);
      return result;
    }, prior);
    const spec = { ...this.#spec("enterAt"), scope: inner };
    const lower = () => enterArrangement(this.arrangement, inner, view);
    return new Arranged(new IndexNode(spec, lower), this.#make);
  }

  /** Its `[key, value]` records. */
  asCollection(): Collection<[K, V], T, W> {
    return this.#make(implicit(new FlowNode(this.#spec("asCollection"), () => this.arrangement)));
  }

  /** The records that `logic` gives for each key and value. */
  flatMap<E extends Data>(
    logic: (key: Frozen<K>, value: Frozen<V>) => Iterable<E>,
  ): Collection<E, T, W> {
    const name = "flatMap", { scope, weights } = this;
    const apply = pureMany(scope.dataflow, name, logic as (key: K, value: V) => Iterable<E>);
    return this.#make(ErrorSite.for(scope, name, weights, (site) => {
      const write: RowWriter<K, V, E, T, W> = (out, key, value, weight, time) => {
        try {
          for (const record of apply(key, value)) out.push(record, weight);
        } catch (cause) {
          site.raise([key, value], time, weight, cause);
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
    return this.#join(other, "joinMap", (site) => writeMapped(site, apply));
  }

  /** All of `logic(key, a, b)` for each pair of values with one key. */
  joinCore<B, E extends Data>(
    other: Arranged<K, B, T, W>,
    logic: (key: Frozen<K>, a: Frozen<V>, b: Frozen<B>) => Iterable<E>,
  ): Collection<E, T, W> {
    const apply = pureMany(
      this.scope.dataflow,
      "joinCore",
      logic as (key: K, a: V, b: B) => Iterable<E>,
    );
    return this.#join<B, E>(other, "joinCore", (site) => (out, key, a, b, weight, time) => {
      try {
        for (const record of apply(key, a, b)) out.push(record, weight);
      } catch (cause) {
        site.raise([key, [a, b]], time, weight, cause);
      }
    });
  }

  /** Its records, each multiplied by the weight of its key in `keys`. */
  semijoin<B>(keys: Arranged<K, B, T, W>): Collection<[K, V], T, W> {
    return this.#join(keys, "semijoin", () => writeLeft);
  }

  /** For each key with any input, the `[output, weight]` entries that `logic` gives. */
  reduce<O extends Data, X = number>(
    logic: (key: Frozen<K>, values: Values<V, W>) => Iterable<readonly [O, X]>,
    options: ReduceOptions<K, O, T, X> = {},
  ): Arranged<K, O, T, X> {
    const { name, weights } = settingsOf("reduce", options);
    return this.#reduce(toWanted(this.scope, name, logic as Reducer<O, X>, weights), {
      ...options,
      name,
    });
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
    const { name, weights } = settingsOf("reduceCore", options);
    return this.#reduce(byChanges(this.scope, name, logic as Reducer<O, X>, weights), {
      ...options,
      name,
    });
  }

  #spec(name: string): WeightedSpec<T, W> {
    return { name, scope: this.scope, weights: this.weights, inputs: [this.#node] };
  }

  #reduce<O, X>(
    reduction: Reduction<K, V, O, W, X>,
    options: ReduceOptions<K, O, T, X> & { name: string },
  ): Arranged<K, O, T, X> {
    const spec = {
      ...this.#spec(options.name),
      weights: reduction.weights,
      signed: options.signed,
    };
    const lower = () => reduceTraces(this.arrangement, reduction, options);
    return new Arranged(new IndexNode(spec, lower), this.#make);
  }

  #join<B, E>(
    other: Arranged<K, B, T, W>,
    name: string,
    writer: (site: ErrorSite<T, W>) => MatchWriter<K, V, B, E, T, W>,
  ) {
    this.scope.require(other.scope, name);
    requireSameWeights(name, this.weights, other.weights);
    const product = ownProduct(this.weights, name);
    const spec = { ...this.#spec(name), inputs: [this.#node, other.#node] };
    return this.#make(
      ErrorSite.for(
        this.scope,
        name,
        this.weights,
        (site) =>
          new FlowNode(
            spec,
            () => joinTraces(this.arrangement, other.arrangement, product, writer(site), name),
          ),
      ),
    );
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
  return Object.assign(new Arranged(IndexNode.of(operator.arrangement, signed), make), {
    close: () => operator.close(),
  });
}

/** A reduction's callback, without the types that keep its arguments read-only. */
export type Reducer<O, X> = (key: unknown, ...lists: unknown[]) => Iterable<readonly [O, X]>;

/** The settings of a reduction called `name` by default, checked and with defaults filled in. */
export function settingsOf<S, X>(
  name: string,
  options: S & { readonly name?: string; readonly weights?: Algebra<X> },
): S & { name: string; weights: Algebra<X> } {
  const known = ["name", "weights", "signed", ...name === "threshold" ? [] : ["storage"]];
  requireOptions(`add operator "${name}"`, options, known);
  const weights = options.weights ?? integers as Algebra<unknown> as Algebra<X>;
  return { ...options, name: options.name ?? name, weights };
}
