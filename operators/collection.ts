import { type Data, type Frozen, show } from "../data/values/mod.ts";
import type { Algebra } from "../data/weights/algebra.ts";
import { Probe } from "../timely/operators/probe.ts";
import { type LoopTime, refinementOf, requireScope, type Scope } from "../timely/graph/scope.ts";
import type { Stream } from "../timely/graph/stream.ts";
import type { TraceReader } from "../trace/reader.ts";
import type { Updates } from "../trace/updates.ts";
import { type Arranged, arrangedOf, importWith } from "./arranged/arranged.ts";
import type { Arrangement, Flow, Keying } from "./plan/flow.ts";
import { FlowNode, IndexNode, type WeightedSpec } from "./plan/flow_node.ts";
import { PlanNode } from "./plan/node.ts";
import type { ImportOptions } from "./arranged/import.ts";
import * as joins from "./plan/joins.ts";
import { delay } from "./linear/delay.ts";
import { inspect, inspectBatch } from "./linear/inspect.ts";
import * as linear from "./linear/linear.ts";
import { type Aggregates, type Figures, groupBy } from "./aggregates/group_by.ts";
import { during, type DuringOptions } from "./aggregates/during.ts";
import { nest, type Nested, type NestOptions } from "./aggregates/nest.ts";
import { OrderedView, type OrderedViewOptions } from "./views/ordered_view.ts";
import type { Matching, RowKey, Selected } from "./linear/selector.ts";
import { topK, type TopKOptions } from "./aggregates/top_k.ts";
import type { Imported } from "./arranged/shared.ts";
import * as reductions from "./plan/reductions.ts";
import { writeLeft } from "./arranged/join.ts";
import type { ArrangeOptions } from "./arranged/trace_writer.ts";
import type { KeyOf, Like, Narrowed, PairLike, Sync, ValueOf, Widened } from "./types.ts";
import type { ReduceCoreLogic, ReduceLogic } from "./types.ts";
import { iterate } from "./loops/recursion.ts";
import { View } from "./views/view.ts";
import { type ReduceOptions, reducer } from "./arranged/reduction.ts";
import type { Multiplication } from "../data/weights/compound.ts";

let unwrap: <D, T, W>(collection: Collection<D, T, W>) => FlowNode<D, T, W>;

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
  readonly #node: FlowNode<D, T, W>;

  static {
    unwrap = (collection) => collection.#node;
  }

  /** Wraps the flow of an operator of your own. */
  constructor(flow: Flow<D, T, W>) {
    ({ scope: this.scope, weights: this.weights } = this.#node = FlowNode.of(flow));
  }

  /** Wraps an arrangement. */
  static arranged<K, V, T, W>(arrangement: Arrangement<K, V, T, W>): Arranged<K, V, T, W> {
    return arrangedOf(IndexNode.of(arrangement), wrap);
  }

  /** Brings the trace of `reader`, which stays the caller's, into a dataflow that is being built. */
  static import<K, V, T, W>(
    scope: Scope<T>,
    reader: TraceReader<K, V, T, W>,
    options?: ImportOptions<T>,
  ): Imported<K, V, T, W> {
    return importWith(wrap, scope, reader, options);
  }

  /** Its updates. */
  get stream(): Stream<Updates<D, T, W>, T> {
    return this.#node.flow.stream;
  }

  /** Whether updates that cancel cannot come round a loop to here without being added up. */
  get settled(): boolean {
    return this.#node.flow.settled ?? false;
  }

  /** Calls `operator` with this collection and `args`, so that functions chain like methods. */
  pipe<A extends unknown[], R>(operator: (collection: this, ...args: A) => R, ...args: A): R {
    return operator(this, ...args);
  }

  /** Replaces each record with `logic(record)`. */
  map<E extends Data>(logic: (record: Frozen<D>) => E): Collection<E, T, W> {
    return this.#derive("map", (flow) => linear.map(flow, logic));
  }

  /** Keeps the records that pass a type guard, with their narrower type. */
  filter<E extends Frozen<D>>(
    test: (record: Frozen<D>) => record is E,
  ): Collection<Narrowed<D, E>, T, W>;
  /** Keeps the records that pass `test`. */
  filter<R>(test: (record: Frozen<D>) => R & NoInfer<Sync<R>>): Collection<D, T, W>;
  filter(test: (record: Frozen<D>) => unknown): unknown {
    return this.#derive("filter", (flow) => linear.filter(flow, test));
  }

  /** Replaces each record with all of `logic(record)`. */
  flatMap<E extends Data>(logic: (record: Frozen<D>) => Iterable<E>): Collection<E, T, W> {
    return this.#derive("flatMap", (flow) => linear.flatMap(flow, logic));
  }

  /** Replaces each record with the `[record, weight]` entries of `logic`, times its own weight. */
  explode<E extends Data, X = W, Y = W>(
    logic: (record: Frozen<D>) => Iterable<readonly [E, NoInfer<X>]>,
    product: Multiplication<X, W, Y> = this.#product("explode"),
  ): Collection<E, T, Y> {
    const spec = { weights: product.weights, signed: true };
    return this.#derive("explode", (flow) => linear.explode(flow, logic, product), spec);
  }

  /** Like `explode`, with `[record, time, weight]` entries: each time is joined with the record's. */
  joinFunction<E extends Data, X = W, Y = W>(
    logic: (record: Frozen<D>) => Iterable<readonly [E, T, NoInfer<X>]>,
    product: Multiplication<X, W, Y> = this.#product("joinFunction"),
  ): Collection<E, T, Y> {
    const spec = { weights: product.weights, signed: true };
    return this.#derive("joinFunction", (flow) => linear.joinFunction(flow, logic, product), spec);
  }

  /** Moves each update to `later(time)`, which must be monotone and never go back. */
  delay(later: (time: T) => T): Collection<D, T, W> {
    return this.#derive("delay", (flow) => delay(flow, later));
  }

  /** Calls `observe` with each update once its time is complete, but for those that cancel. */
  inspect(observe: (record: Frozen<D>, time: T, weight: W) => void): Collection<D, T, W> {
    return this.#derive("inspect", (flow) => inspect(flow, observe));
  }

  /** Calls `observe` with each message as it passes, before any adding up, and its time. */
  inspectBatch(observe: (updates: Updates<Frozen<D>, T, W>, time: T) => void): Collection<D, T, W> {
    return this.#derive("inspect", (flow) => inspectBatch(flow, observe));
  }

  /** Tells which of its times are complete. With `handle`, it adds this collection to that probe. */
  probe(handle: Probe<T> = new Probe()): Probe<T> {
    const spec = { name: "probe", scope: this.scope, inputs: [this.#node] };
    new PlanNode(spec, () => handle.attach(this.stream));
    return handle;
  }

  /** Adds the weights of other collections to its own. */
  concat<E extends Like<D>>(...others: Collection<E, T, W>[]): Collection<D, T, W> {
    return wrap(this.#node.concat(others.map((other) => this.#peer(other, "concat"))));
  }

  /** Negates every weight. */
  negate(): Collection<D, T, W> {
    return this.#derive("negate", linear.negate, { signed: true });
  }

  /** The same collection, with at most one update for each record and time, once that is complete. */
  consolidate(): Collection<D, T, W> {
    return wrap(reductions.consolidate(this.#node));
  }

  /** Each record whose total is not zero, once. */
  distinct(): Collection<D, T, number> {
    return wrap(reductions.distinct(this.#node));
  }

  /** Gives each record whose total is not zero the weight `logic(record, total)`. */
  threshold<X = number>(
    logic: (record: Frozen<D>, total: W) => X,
    options: Omit<ReduceOptions<D, never, T, X>, "storage"> = {},
  ): Collection<D, T, Widened<X>> {
    return wrap(reductions.weighTotals(this.#node, logic, options));
  }

  /** `[record, total]` for each record whose total is not zero. */
  count(): Collection<[D, W], T, number> {
    return wrap(reductions.count(this.#node));
  }

  /** `[key, [a, b]]` for each `[key, a]` here and `[key, b]` in `other`. */
  join<E extends PairLike<D>>(
    other: Collection<E, T, W>,
  ): Collection<[KeyOf<D>, [ValueOf<D>, ValueOf<E>]], T, W> {
    return wrap(joins.outerJoin(this.#match("join", other), "inner"));
  }

  /** `logic(key, a, b)` for each `[key, a]` here and `[key, b]` in `other`. */
  joinMap<E extends PairLike<D>, R extends Data>(
    other: Collection<E, T, W>,
    logic: (key: Frozen<KeyOf<D>>, a: Frozen<ValueOf<D>>, b: Frozen<ValueOf<E>>) => R,
  ): Collection<R, T, W> {
    return wrap(joins.joinMap(this.#match("joinMap", other), logic));
  }

  /** Like `join`, and `[key, [a, null]]` for each `[key, a]` that has no match. */
  leftJoin<E extends PairLike<D>>(
    other: Collection<E, T, W>,
  ): Collection<[KeyOf<D>, joins.Joined<ValueOf<D>, ValueOf<E>, "left">], T, W> {
    return wrap(joins.outerJoin(this.#match("leftJoin", other), "left"));
  }

  /** Like `join`, and `[key, [null, b]]` for each `[key, b]` in `other` that has no match. */
  rightJoin<E extends PairLike<D>>(
    other: Collection<E, T, W>,
  ): Collection<[KeyOf<D>, joins.Joined<ValueOf<D>, ValueOf<E>, "right">], T, W> {
    return wrap(joins.outerJoin(this.#match("rightJoin", other), "right"));
  }

  /** Like `join`, with the records of both sides that have no match. */
  fullJoin<E extends PairLike<D>>(
    other: Collection<E, T, W>,
  ): Collection<[KeyOf<D>, joins.Joined<ValueOf<D>, ValueOf<E>, "full">], T, W> {
    return wrap(joins.outerJoin(this.#match("fullJoin", other), "full"));
  }

  /** `[key, row]` for each row. The same field or function gives the same collection and index. */
  keyBy<const S extends RowKey<D>>(key: S): Collection<[Selected<D, S>, D], T, W> {
    const node = this.#node.keyBy(key) as FlowNode<[Selected<D, S>, D], T, W>;
    node.implicit = false;
    return node.shared(Collection, () => wrap(node));
  }

  /** `[key, [a, b]]` for each row here and row of `other` whose keys are equal. Null matches nothing. */
  joinOn<
    E,
    const S extends RowKey<D>,
    J extends joins.JoinKind = "inner",
    const O extends RowKey<E> = RowKey<E>,
  >(
    other: Collection<E, T, W>,
    key: S,
    otherKey: O & Matching<D, S, E, O>,
    kind: J = "inner" as J,
  ): Collection<[Selected<D, S>, joins.Joined<D, E, J>], T, W> {
    return wrap(joins.outerJoin(this.#matchOn("joinOn", other, key, otherKey), kind));
  }

  /** Its rows, at their own weights, whose key some row of `other` has. */
  whereExists<E, const S extends RowKey<D> = RowKey<D>, const O extends RowKey<E> = RowKey<E>>(
    other: Collection<E, T, W>,
    key: S,
    otherKey: O & Matching<D, S, E, O>,
  ): Collection<D, T, W> {
    const match = this.#matchOn("whereExists", other, key, otherKey);
    return wrap(joins.whereExists(match, { present: true }));
  }

  /** Its rows, at their own weights, whose key no row of `other` has. */
  whereNotExists<E, const S extends RowKey<D> = RowKey<D>, const O extends RowKey<E> = RowKey<E>>(
    other: Collection<E, T, W>,
    key: S,
    otherKey: O & Matching<D, S, E, O>,
  ): Collection<D, T, W> {
    const match = this.#matchOn("whereNotExists", other, key, otherKey);
    return wrap(joins.whereExists(match, { present: false }));
  }

  /** Each record that is here or in `other`, once. */
  union<E extends Like<D>>(other: Collection<E, T, W>): Collection<D, T, number> {
    return wrap(reductions.compareSets("union", this.#node, this.#peer(other, "union")));
  }

  /** Each record that is both here and in `other`, once. */
  intersection<E extends Like<D>>(other: Collection<E, T, W>): Collection<D, T, number> {
    return wrap(
      reductions.compareSets("intersection", this.#node, this.#peer(other, "intersection")),
    );
  }

  /** Each record that is here and not in `other`, once. */
  difference<E extends Like<D>>(other: Collection<E, T, W>): Collection<D, T, number> {
    return wrap(reductions.compareSets("difference", this.#node, this.#peer(other, "difference")));
  }

  /** `[key, figures]` for each group of rows with one key; see `count`, `sum` and their kin. */
  groupBy<const S extends RowKey<D>, A extends Aggregates<Frozen<D>>>(
    key: S,
    aggregates: A,
  ): Collection<[Selected<D, S>, Figures<A>], T, number> {
    return wrap(groupBy(this.#node.counted("groupBy"), key, aggregates));
  }

  /** Keeps `limit` of each key's `[key, value]` records, in the order of their values. */
  topK(options: TopKOptions<Frozen<ValueOf<D>>>): Collection<D, T, number> {
    const rows = this.#node.counted<[unknown, Frozen<ValueOf<D>>]>("topK");
    return wrap(topK(rows, options) as FlowNode<D, T, number>);
  }

  /** Its rows, each while `from <= now < until`, where `now` is the latest that `clock` has had. */
  during<N extends number | Date>(
    clock: Collection<N, T, number>,
    options: DuringOptions<Frozen<D>>,
  ): Collection<D, T, number> {
    const kept = during(this.#node.counted("during"), this.#peer(clock, "during"), options);
    return wrap(kept as FlowNode<unknown, T, number> as FlowNode<D, T, number>);
  }

  /** Its rows, each with an array of its `children`, in order, in a new field. */
  nest<
    C,
    F extends string,
    const S extends RowKey<D> = RowKey<D>,
    const O extends RowKey<C> = RowKey<C>,
  >(
    children: Collection<C, T, W>,
    options: Omit<NestOptions<Frozen<D>, Frozen<C>, F>, "on"> & {
      readonly on: readonly [parent: S, child: O] & Matching<D, S, C, O>;
    },
  ): Collection<Nested<D, C, F>, T, number> {
    this.#peer(children, "nest");
    return wrap(nest(this.#node.counted("nest"), children.#node.counted("nest"), options));
  }

  /** Its `[key, value]` records, each multiplied by the weight of its key in `keys`. */
  semijoin<K extends Like<KeyOf<D>>>(keys: Collection<K, T, W>): Collection<D, T, W> {
    return wrap(joins.innerJoin(this.#match("semijoin", keys, "self"), writeLeft));
  }

  /** Its `[key, value]` records, at their own weights, while their key's total in `keys` is zero. */
  antijoin<K extends Like<KeyOf<D>>, X>(keys: Collection<K, T, X>): Collection<D, T, W> {
    return wrap(joins.antijoin(this.#match("antijoin", keys, "self")));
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
    logic: ReduceLogic<KeyOf<D>, ValueOf<D>, W, O, NoInfer<X>>,
    options: ReduceOptions<KeyOf<D>, NoInfer<O>, T, X> = {},
  ): Collection<[KeyOf<D>, O], T, X> {
    return wrap(reductions.reduce(this.#node, reducer(this.scope, "reduce", logic, options)));
  }

  /** Like `reduce`, but `logic` sees the present output and returns the change to make to it. */
  reduceCore<O extends Data, X = number>(
    logic: ReduceCoreLogic<KeyOf<D>, ValueOf<D>, W, O, NoInfer<X>>,
    options: ReduceOptions<KeyOf<D>, NoInfer<O>, T, X> = {},
  ): Collection<[KeyOf<D>, O], T, X> {
    return wrap(reductions.reduce(this.#node, reducer(this.scope, "reduceCore", logic, options)));
  }

  /** Applies `body` again and again, starting from this collection, until nothing changes. */
  iterate<E extends Like<D>>(
    body: (
      variable: Collection<D, LoopTime<T>, W>,
      loop: Scope<LoopTime<T>>,
    ) => Collection<E, LoopTime<T>, W>,
    options: { readonly name?: string } = {},
  ): Collection<D, T, W> {
    return wrap(iterate(this.#node, options, (variable, loop) => {
      const result: unknown = body(wrap(variable), loop);
      return result instanceof Collection ? result.#node : result;
    }));
  }

  /** The same collection in a scope nested in its own. The two share their indexes. */
  enter<U>(inner: Scope<U>): Collection<D, U, W> {
    return wrap(this.#node.enter(inner));
  }

  /** The same collection in a loop, where each record appears at round `roundOf(record)`. */
  enterAt(
    loop: Scope<LoopTime<T>>,
    roundOf: (record: Frozen<D>) => number,
  ): Collection<D, LoopTime<T>, W> {
    refinementOf(loop, this.scope, "enter");
    return this.#derive("enterAt", (flow) => linear.enterAt(flow, loop, roundOf), { scope: loop });
  }

  /** The same collection in `outer`, the scope around its own, summed over all rounds. */
  leave<S>(outer: Scope<S>): Collection<D, S, W> {
    return wrap(this.#node.leave(outer));
  }

  /** Its `[key, value]` records, indexed by key. With no options, every use shares one index. */
  arrangeByKey(
    options?: ArrangeOptions<KeyOf<D>, ValueOf<D>, T, W>,
  ): Arranged<KeyOf<D>, ValueOf<D>, T, W> {
    return this.#arrange("key", options);
  }

  /** Its records, indexed by themselves. With no options, every use shares one index. */
  arrangeBySelf(options?: ArrangeOptions<D, undefined, T, W>): Arranged<D, undefined, T, W> {
    return this.#arrange("self", options);
  }

  /** Its contents as of the last complete time, and their changes. */
  view(): View<D, W> {
    return new View(this.#node as FlowNode<D, unknown, W>);
  }

  /** A window on its records in order, which can move, and which tells of changes by position. */
  orderedView(options: OrderedViewOptions<Frozen<D>>): OrderedView<Frozen<D>> {
    return new OrderedView(this.#node.counted<Frozen<D>>("orderedView"), options);
  }

  // Callbacks are given records as read-only, which changes nothing but their type.
  #derive<E, X = W, U = T>(
    name: string,
    lower: (flow: Flow<Frozen<D>, T, W>) => Flow<E | Frozen<E>, U, X>,
    spec?: Partial<WeightedSpec<U, X>>,
  ): Collection<E, U, X> {
    const node = this.#node as FlowNode<unknown, T, W> as FlowNode<Frozen<D>, T, W>;
    return wrap(node.derive(name, lower, spec) as FlowNode<E, U, X>);
  }

  // The node of another input of the operator `name`.
  #peer<E, X>(other: Collection<E, T, X>, name: string): FlowNode<unknown, T, X> {
    return nodeOf(other, name, this.scope);
  }

  #match<E, X>(name: string, other: Collection<E, T, X>, keying?: Keying): joins.Match<T, W, X> {
    return { name, left: this.#node, right: this.#peer(other, name), keying };
  }

  #matchOn<E>(name: string, other: Collection<E, T, W>, key: unknown, otherKey: unknown) {
    const right = this.#peer(other, name).keyBy(otherKey);
    return { name, left: this.#node.keyBy(key), right, strict: true };
  }

  #product<X, Y>(name: string): Multiplication<X, W, Y> {
    return linear.ownProduct<unknown>(this.weights, name) as Multiplication<X, W, Y>;
  }

  #arrange<K, V>(keying: Keying, options?: ArrangeOptions<K, V, T, W>): Arranged<K, V, T, W> {
    const index = options ? this.#node.arrange(keying, options) : this.#node.index<K, V>(keying);
    index.lazy = index.implicit = false;
    return this.#node.shared(index, () => arrangedOf(index, wrap));
  }
}

function wrap<D, T, W>(node: Flow<D, T, W>): Collection<D, T, W> {
  return new Collection(node);
}

/** The plan's node for an input of the operator `name`, which must lie in `scope` if that is given. */
export function nodeOf<D, T, W>(
  collection: Collection<D, T, W>,
  name = "operator",
  scope?: Scope<T>,
): FlowNode<D, T, W> {
  if (!(collection instanceof Collection)) {
    const cause = `it was given ${show(collection)}, which is not a collection`;
    throw new TypeError(`Cannot connect "${name}": ${cause}${cureFor(Object(collection))}`);
  }
  if (scope) requireScope(scope, collection.scope, name);
  return unwrap(collection);
}

function cureFor(given: object): string {
  if ("collection" in given) {
    return ` (pass its \`collection\`${"rows" in given ? " or its `rows`" : ""})`;
  }
  return "asCollection" in given ? " (call `asCollection()`)" : "";
}
