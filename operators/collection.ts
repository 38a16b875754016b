import { type Data, type Frozen, show } from "../data/values/mod.ts";
import { type Algebra, integers } from "../data/weights/algebra.ts";
import { type Probe, probe } from "../timely/operators/probe.ts";
import type { LoopTime, Scope } from "../timely/graph/scope.ts";
import type { Stream } from "../timely/graph/stream.ts";
import type { TraceReader } from "../trace/reader.ts";
import type { Updates } from "../trace/updates.ts";
import { arrangeByKey, arrangeBySelf, keysOf, pairsOf } from "./arranged/arrange.ts";
import {
  Arranged,
  type CollectionMaker,
  importWith,
  outputWeights,
  type ReduceOptions,
} from "./arranged/arranged.ts";
import { type Arrangement, type Flow, LazyFlow, requireWeights } from "./plan/flow.ts";
import { type Keying, reduceInForm } from "./plan/forms.ts";
import type { ImportOptions } from "./arranged/import.ts";
import {
  antijoin,
  innerJoin,
  type Joined,
  type JoinKind,
  outerJoin,
  whereExists,
} from "./plan/joins.ts";
import * as linear from "./linear/linear.ts";
import { keyBy } from "./linear/keying.ts";
import { type Aggregates, type Figures, groupBy } from "./aggregates/group_by.ts";
import { nest, type Nested, type NestOptions } from "./aggregates/nest.ts";
import { OrderedView, type OrderedViewOptions } from "./views/ordered_view.ts";
import type { Selected, Selector } from "./linear/selector.ts";
import { topK, type TopKOptions } from "./aggregates/top_k.ts";
import { toWanted } from "./arranged/reduce.ts";
import type { Imported } from "./arranged/shared.ts";
import { count, threshold } from "./running/threshold.ts";
import { writeLeft, writeMapped } from "./arranged/join.ts";
import type { ArrangeOptions } from "./arranged/trace_writer.ts";
import type { KeyOf, Like, Narrowed, ValueOf, Values } from "./types.ts";
import { nextRound, Recursion } from "./loops/recursion.ts";
import { View } from "./views/view.ts";

/** Any collection whose records are pairs with keys like those of `D`. */
export type PairLike<D> = readonly [Like<KeyOf<D>>, unknown];

/**
 * A multiset of records of type `D` that changes over time. Its methods add operators to the
 * dataflow being built. Callbacks must be pure: they run again when a record is removed.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Input, Worker } from "@tideline/dataflow";
 *
 * using worker = new Worker();
 * const { numbers, odd } = worker.dataflow((scope) => {
 *   const numbers = new Input<number>(scope);
 *   const odd = numbers.collection.iterate((n) => n.map((x) => x % 2 === 0 ? x / 2 : x));
 *   return { numbers, odd: odd.view() };
 * });
 * numbers.insert(12);
 * worker.commit();
 * assert.deepEqual([...odd.entries()], [[3, 1]]);
 * ```
 */
export class Collection<D, T = number, W = number> implements Flow<D, T, W> {
  /** The scope that it lies in. */
  readonly scope: Scope<T>;
  /** How weights add up. */
  readonly weights: Algebra<W>;
  /** Whether updates that cancel cannot come round a loop to here without being added up. */
  readonly settled: boolean;
  readonly #flow: Flow<D, T, W>;
  // Its indexes, made on first use, and the collection outside whose indexes it shares.
  #byKey: Arranged<unknown, unknown, T, W> | undefined = undefined;
  #bySelf: Arranged<D, undefined, T, W> | undefined = undefined;
  #index: (() => unknown) | undefined = undefined;
  #claims: Record<Keying, number> | undefined = undefined;
  #keyed: Map<unknown, unknown> | undefined = undefined;
  #outer: Collection<D, unknown, W> | undefined = undefined;

  static readonly #maker: CollectionMaker = {
    of: (flow) => new Collection(flow),
    ofPairs(arranged) {
      const pairs = lazily(arranged.scope, arranged.weights, true, () => pairsOf(arranged));
      pairs.#byKey = arranged as never;
      return pairs;
    },
  };

  /** Wraps a flow. With its `scope` given, the flow's stream is not asked for until it is read. */
  constructor(flow: Flow<D, T, W>, scope: Scope<T> = flow.stream.scope) {
    this.#flow = flow;
    this.scope = scope;
    this.weights = flow.weights;
    this.settled = flow.settled ?? false;
  }

  /** Wraps an arrangement. */
  static arranged<K, V, T, W>(arrangement: Arrangement<K, V, T, W>): Arranged<K, V, T, W> {
    return new Arranged(arrangement, Collection.#maker);
  }

  /** Brings the trace of `reader`, which stays the caller's, into a dataflow that is being built. */
  static import<K, V, T, W>(
    scope: Scope<T>,
    reader: TraceReader<K, V, T, W>,
    options?: ImportOptions<T>,
  ): Imported<K, V, T, W> {
    return importWith(Collection.#maker, scope, reader, options);
  }

  /** Its updates. */
  get stream(): Stream<Updates<D, T, W>, T> {
    return this.#flow.stream;
  }

  /** Calls `operator` with this collection and `args`, so that functions chain like methods. */
  pipe<A extends unknown[], R>(operator: (collection: this, ...args: A) => R, ...args: A): R {
    return operator(this, ...args);
  }

  /** Replaces each record with `logic(record)`. */
  map<E extends Data>(logic: (record: Frozen<D>) => E): Collection<E, T, W> {
    return new Collection(linear.map(this, logic as (record: D) => E));
  }

  /** Keeps the records that pass a type guard, with their narrower type. */
  filter<E extends Frozen<D>>(
    test: (record: Frozen<D>) => record is E,
  ): Collection<Narrowed<D, E>, T, W>;
  /** Keeps the records that pass `test`. */
  filter(test: (record: Frozen<D>) => unknown): Collection<D, T, W>;
  filter(test: (record: Frozen<D>) => unknown): unknown {
    return new Collection(linear.filter(this, test as (record: D) => unknown));
  }

  /** Replaces each record with all of `logic(record)`. */
  flatMap<E extends Data>(logic: (record: Frozen<D>) => Iterable<E>): Collection<E, T, W> {
    return new Collection(linear.flatMap(this, logic as (record: D) => Iterable<E>));
  }

  /** Replaces each record with the `[record, weight]` entries of `logic`, times its own weight. */
  explode<E extends Data, X = W, Y = W>(
    logic: (record: Frozen<D>) => Iterable<readonly [E, NoInfer<X>]>,
    product: linear.WeightProduct<X, W, Y> = linear.ownProduct(this.weights, "explode") as never,
  ): Collection<E, T, Y> {
    return new Collection(linear.explode<D, E, T, W, X, Y>(this, logic as never, product));
  }

  /** Like `explode`, with `[record, time, weight]` entries: each time is joined with the record's. */
  joinFunction<E extends Data, X = W, Y = W>(
    logic: (record: Frozen<D>) => Iterable<readonly [E, T, NoInfer<X>]>,
    product: linear.WeightProduct<X, W, Y> = linear.ownProduct(
      this.weights,
      "joinFunction",
    ) as never,
  ): Collection<E, T, Y> {
    return new Collection(linear.joinFunction<D, E, T, W, X, Y>(this, logic as never, product));
  }

  /** Moves each update to `later(time)`, which must be monotone and never go back. */
  delay(later: (time: T) => T): Collection<D, T, W> {
    return new Collection(linear.delay(this, later));
  }

  /** Calls `observe` with each update as it passes, before any adding up. */
  inspect(observe: (record: Frozen<D>, time: T, weight: W) => void): Collection<D, T, W> {
    const each = this.scope.dataflow.guard("inspect", observe, false);
    return this.inspectBatch((updates) => {
      for (const [record, time, weight] of updates) each(record, time, weight);
    });
  }

  /** Calls `observe` with each message of updates, and its time. */
  inspectBatch(observe: (updates: Updates<Frozen<D>, T, W>, time: T) => void): Collection<D, T, W> {
    return new Collection(linear.inspect(this, observe as never));
  }

  /** Tells which of its times are complete. With `handle`, it adds this collection to that probe. */
  probe(handle?: Probe<T>): Probe<T> {
    return probe(this.stream, handle);
  }

  /** Adds the weights of other collections to its own. */
  concat<E extends Like<D>>(...others: Collection<E, T, W>[]): Collection<D, T, W> {
    return new Collection(linear.concat(this, others as unknown as Flow<D, T, W>[]));
  }

  /** Negates every weight. */
  negate(): Collection<D, T, W> {
    return new Collection(linear.negate(this));
  }

  /** The same collection, with at most one update for each record and time, once that is complete. */
  consolidate(): Collection<D, T, W> {
    return new Collection(keysOf(this.arrangeBySelf()));
  }

  /** Each record whose total is not zero, once. */
  distinct(): Collection<D, T, number> {
    return this.threshold(() => 1, { name: "distinct" });
  }

  /** Gives each record whose total is not zero the weight `logic(record, total)`. */
  threshold<X = number>(
    logic: (record: Frozen<D>, total: W) => X,
    { name, weights }: { readonly name?: string; readonly weights?: Algebra<X> } = {},
  ): Collection<D, T, Widened<X>> {
    const algebra = weights ?? integers as Algebra<unknown> as Algebra<X>;
    const weigh = logic as (record: D, total: W) => X;
    return new Collection(threshold(this, weigh, algebra, name, () => this.#indexed())) as never;
  }

  /** `[record, total]` for each record whose total is not zero. */
  count(): Collection<[D, W], T, number> {
    return new Collection(count(this, () => this.#indexed()));
  }

  /** `[key, [a, b]]` for each `[key, a]` here and `[key, b]` in `other`. */
  join<E extends PairLike<D>>(
    other: Collection<E, T, W>,
  ): Collection<[KeyOf<D>, [ValueOf<D>, ValueOf<E>]], T, W> {
    return new Collection(outerJoin(this, other, "inner"));
  }

  /** `logic(key, a, b)` for each `[key, a]` here and `[key, b]` in `other`. */
  joinMap<E extends PairLike<D>, R extends Data>(
    other: Collection<E, T, W>,
    logic: (key: Frozen<KeyOf<D>>, a: Frozen<ValueOf<D>>, b: Frozen<ValueOf<E>>) => R,
  ): Collection<R, T, W> {
    const write = writeMapped(this.scope, logic) as never;
    return new Collection(innerJoin("joinMap", this as never, other as never, "key", write));
  }

  /** Like `join`, and `[key, [a, null]]` for each `[key, a]` that has no match. */
  leftJoin<E extends PairLike<D>>(
    other: Collection<E, T, W>,
  ): Collection<[KeyOf<D>, Joined<ValueOf<D>, ValueOf<E>, "left">], T, W> {
    return new Collection(outerJoin(this, other, "left"));
  }

  /** Like `join`, and `[key, [null, b]]` for each `[key, b]` in `other` that has no match. */
  rightJoin<E extends PairLike<D>>(
    other: Collection<E, T, W>,
  ): Collection<[KeyOf<D>, Joined<ValueOf<D>, ValueOf<E>, "right">], T, W> {
    return new Collection(outerJoin(this, other, "right"));
  }

  /** Like `join`, with the records of both sides that have no match. */
  fullJoin<E extends PairLike<D>>(
    other: Collection<E, T, W>,
  ): Collection<[KeyOf<D>, Joined<ValueOf<D>, ValueOf<E>, "full">], T, W> {
    return new Collection(outerJoin(this, other, "full"));
  }

  /** `[key, row]` for each row. The same field or function gives the same collection and index. */
  keyBy<S extends Selector<Frozen<D>>>(key: S): Collection<[Selected<D, S>, D], T, W> {
    const keyed = this.#keyed ??= new Map();
    if (!keyed.has(key)) {
      keyed.set(key, this.#outer?.keyBy(key).enter(this.scope) ?? new Collection(keyBy(this, key)));
    }
    return keyed.get(key);
  }

  /** `[key, [a, b]]` for each row here and row of `other` whose keys are equal, or both null. */
  joinOn<E, S extends Selector<Frozen<D>>, J extends JoinKind = "inner">(
    other: Collection<E, T, W>,
    key: S,
    otherKey: Selector<Frozen<E>>,
    kind: J = "inner" as J,
  ): Collection<[Selected<D, S>, Joined<D, E, J>], T, W> {
    return new Collection(outerJoin(this.keyBy(key), other.keyBy(otherKey), kind));
  }

  /** Its rows, at their own weights, whose key some row of `other` has. */
  whereExists<E>(
    other: Collection<E, T, W>,
    key: Selector<Frozen<D>>,
    otherKey: Selector<Frozen<E>>,
  ): Collection<D, T, W> {
    return new Collection(whereExists(this.keyBy(key), other.keyBy(otherKey), true));
  }

  /** Its rows, at their own weights, whose key no row of `other` has. */
  whereNotExists<E>(
    other: Collection<E, T, W>,
    key: Selector<Frozen<D>>,
    otherKey: Selector<Frozen<E>>,
  ): Collection<D, T, W> {
    return new Collection(whereExists(this.keyBy(key), other.keyBy(otherKey), false));
  }

  /** Each record that is here or in `other`, once. */
  union<E extends Like<D>>(other: Collection<E, T, W>): Collection<D, T, number> {
    return this.distinct().concat(other.distinct()).threshold(() => 1, { name: "union" });
  }

  /** Each record that is both here and in `other`, once. */
  intersection<E extends Like<D>>(other: Collection<E, T, W>): Collection<D, T, number> {
    const both = this.distinct().concat(other.distinct());
    return both.threshold((_, n) => Number(n === 2), { name: "intersection" });
  }

  /** Each record that is here and not in `other`, once. */
  difference<E extends Like<D>>(other: Collection<E, T, W>): Collection<D, T, number> {
    const rest = this.distinct().concat(other.distinct().negate());
    return rest.threshold((_, n) => Number(n === 1), { name: "difference" });
  }

  /** `[key, figures]` for each group of rows with one key; see `count`, `sum` and their kin. */
  groupBy<S extends Selector<Frozen<D>>, A extends Aggregates<Frozen<D>>>(
    key: S,
    aggregates: A,
  ): Collection<[Selected<D, S>, Figures<A>], T, number> {
    return new Collection(groupBy(this as never, key, aggregates));
  }

  /** Keeps `limit` of each key's `[key, value]` records, in the order of their values. */
  topK(options: TopKOptions<Frozen<ValueOf<D>>>): Collection<D, T, number> {
    const index = () => this.arrangeByKey().arrangement as never;
    return new Collection(topK(this as never, options, index)) as never;
  }

  /** Its rows, each with an array of its `children`, in order, in a new field. */
  nest<C, F extends string>(
    children: Collection<C, T, W>,
    options: NestOptions<Frozen<D>, Frozen<C>, F>,
  ): Collection<Nested<D, C, F>, T, number> {
    return new Collection(
      nest(this as never, children as never, options, Collection.arranged),
    ) as never;
  }

  /** Its `[key, value]` records, each multiplied by the weight of its key in `keys`. */
  semijoin<K extends Like<KeyOf<D>>>(keys: Collection<K, T, W>): Collection<D, T, W> {
    return new Collection(innerJoin("semijoin", this as never, keys as never, "self", writeLeft));
  }

  /** Its `[key, value]` records, at their own weights, while their key's total in `keys` is zero. */
  antijoin<K extends Like<KeyOf<D>>, X>(keys: Collection<K, T, X>): Collection<D, T, W> {
    return new Collection(antijoin(this, keys));
  }

  /** Itself minus its `semijoin` with `keys`: a key of weight 2 makes its records negative. */
  antijoinWeighted<K extends Like<KeyOf<D>>>(keys: Collection<K, T, W>): Collection<D, T, W> {
    return this.concat(this.semijoin(keys).negate());
  }

  /**
   * `[key, output]` for each `[output, weight]` that `logic` gives. It gets a key's `[value, weight]`
   * entries in ascending order; there is at least one, and no weight is zero.
   */
  reduce<O extends Data, X = number>(
    logic: (
      key: Frozen<KeyOf<D>>,
      values: Values<ValueOf<D>, W>,
    ) => Iterable<readonly [O, NoInfer<X>]>,
    options: ReduceOptions<KeyOf<D>, NoInfer<O>, T, X> = {},
  ): Collection<[KeyOf<D>, O], T, X> {
    const name = options.name ?? "reduce";
    const reduction = toWanted(this.scope, name, logic as never, outputWeights(options));
    const { flow, index } = reduceInForm(this, reduction as never, { ...options, name });
    if (flow === undefined) return Collection.arranged(index()).asCollection() as never;
    const result = new Collection(flow);
    result.#index = index;
    return result as never;
  }

  /** Like `reduce`, but `logic` sees the present output and returns the change to make to it. */
  reduceCore<O extends Data, X = number>(
    logic: (
      key: Frozen<KeyOf<D>>,
      values: Values<ValueOf<D>, W>,
      output: Values<O, NoInfer<X>>,
    ) => Iterable<readonly [O, NoInfer<X>]>,
    options?: ReduceOptions<KeyOf<D>, NoInfer<O>, T, X>,
  ): Collection<[KeyOf<D>, O], T, X> {
    return this.arrangeByKey().reduceCore<O, X>(logic, options).asCollection();
  }

  /** Applies `body` again and again, starting from this collection, until nothing changes. */
  iterate<E extends Like<D>>(
    body: (
      variable: Collection<D, LoopTime<T>, W>,
      loop: Scope<LoopTime<T>>,
    ) => Collection<E, LoopTime<T>, W>,
    { name = "iterate" }: { readonly name?: string } = {},
  ): Collection<D, T, W> {
    requireWeights(this.weights, name, "negate");
    const loop = this.scope.iterative(name);
    const variable = new Recursion(loop, nextRound(loop), this.weights, this.enter(loop), name);
    const result = body(new Collection(variable.flow), loop) as unknown as Collection<
      D,
      LoopTime<T>,
      W
    >;
    if (!(result instanceof Collection)) {
      throw new TypeError(
        `Cannot add operator "${name}": its body returned ${show(result)}, not a collection`,
      );
    }
    variable.set(result);
    return result.leave(this.scope);
  }

  /** The same collection in a scope nested in its own. The two share their indexes. */
  enter<U>(inner: Scope<U>): Collection<D, U, W> {
    inner.refinementOf(this.scope, "enter");
    const entered = lazily(inner, this.weights, this.settled, () => linear.enter(this, inner));
    entered.#outer = this as unknown as Collection<D, unknown, W>;
    return entered;
  }

  /** The same collection in a loop, where each record appears at round `roundOf(record)`. */
  enterAt(
    loop: Scope<LoopTime<T>>,
    roundOf: (record: Frozen<D>) => number,
  ): Collection<D, LoopTime<T>, W> {
    return new Collection(linear.enterAt(this, loop, roundOf as (record: D) => number));
  }

  /** The same collection in `outer`, the scope around its own, summed over all rounds. */
  leave<S>(outer: Scope<S>): Collection<D, S, W> {
    return new Collection(linear.leave(this, outer));
  }

  /** Its `[key, value]` records, indexed by key. With no options, every use shares one index. */
  arrangeByKey(
    options?: ArrangeOptions<KeyOf<D>, ValueOf<D>, T, W>,
  ): Arranged<KeyOf<D>, ValueOf<D>, T, W> {
    const pairs = this as unknown as Flow<readonly [KeyOf<D>, ValueOf<D>], T, W>;
    if (options) return Collection.arranged(arrangeByKey(pairs, options));
    if (this.#index) this.#byKey ??= Collection.arranged(this.#index() as never);
    this.#byKey ??=
      (this.#outer?.arrangeByKey().enter(this.scope) ?? this.arrangeByKey({})) as never;
    return this.#byKey as never;
  }

  /** Its records, indexed by themselves. With no options, every use shares one index. */
  arrangeBySelf(options?: ArrangeOptions<D, undefined, T, W>): Arranged<D, undefined, T, W> {
    if (options) return Collection.arranged(arrangeBySelf(this, options));
    return this.#bySelf ??= this.#outer?.arrangeBySelf().enter(this.scope) ??
      this.arrangeBySelf({});
  }

  /** Its contents as of the last complete time, and their changes. */
  view(): View<D, W> {
    return new View(this as unknown as Flow<D, never, W>);
  }

  /** A window on its records in order, which can move, and which tells of changes by position. */
  orderedView(options: OrderedViewOptions<Frozen<D>>): OrderedView<Frozen<D>> {
    return new OrderedView(this as never, options);
  }

  /**
   * Notes that an operator needs its records indexed. The result tells whether nothing else does.
   *
   * @internal
   */
  claim(keying: Keying): () => boolean {
    const claims = this.#claims ??= { key: 0, self: 0 };
    claims[keying]++;
    return () =>
      claims[keying] === 1 && !this.#outer && !(keying === "key" ? this.#byKey : this.#bySelf);
  }

  #indexed(): Arrangement<D, undefined, T, W> {
    return this.arrangeBySelf().arrangement;
  }
}

/** `number` for any number literal, and likewise for `bigint`. */
export type Widened<X> = X extends number ? number : X extends bigint ? bigint : X;

/** A collection whose stream is only built if something reads it, and not just its indexes. */
export function lazily<D, T, W>(
  scope: Scope<T>,
  weights: Algebra<W>,
  settled: boolean,
  build: () => Flow<D, T, W>,
): Collection<D, T, W> {
  return new Collection(new LazyFlow(weights, settled, build), scope);
}
