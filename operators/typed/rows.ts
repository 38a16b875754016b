import { integers } from "../../data/weights/algebra.ts";
import { type LoopTime, requireScope, type Scope } from "../../timely/graph/scope.ts";
import { type SortField, sortingBy } from "../aggregates/order.ts";
import { ranked } from "../aggregates/top_k.ts";
import { edges, Window, type WindowBounds } from "../aggregates/window.ts";
import type { SharedArrangement } from "../arranged/shared.ts";
import { Collection, nodeOf } from "../collection.ts";
import { Input } from "../inputs/input.ts";
import { valuesOf } from "../linear/keying.ts";
import { concat, negate } from "../linear/linear.ts";
import { nextRound, Recursion } from "../loops/recursion.ts";
import type { FlowNode, WeightedSpec } from "../plan/flow_node.ts";
import { implicit } from "../plan/node.ts";
import { distinct, threshold } from "../plan/reductions.ts";
import { View } from "../views/view.ts";
import { type FieldAggregate, groupBy } from "./group_by.ts";
import { join, type JoinOptions, type JoinSide, type Keyed } from "./join.ts";
import * as stages from "./stages.ts";
import { reshape } from "../linear/stages.ts";

type Row = readonly unknown[];
type Node<T> = FlowNode<unknown, T, number>;

/** Which rows of each key to keep. */
export interface RankOptions extends WindowBounds {
  /** The key's fields. */
  readonly key: readonly number[];
  /** The order. Rows that tie go by the whole row. */
  readonly order: readonly SortField[];
}

/** A handle that lets later dataflows use indexed rows. */
export interface SharedRows<T = number> extends Disposable {
  /** The rows, with their index, in a dataflow that is being built. */
  import(scope: Scope<T>): Rows<T>;
  /** Gives up the handle. */
  dispose(): void;
}

// A step that the user did not write, and that is left out if nothing reads it.
const PART = { lazy: true, implicit: true };

/** A multiset of rows of `width` cells that changes over time. */
export class Rows<T = number> {
  /** The scope that it lies in. */
  readonly scope: Scope<T>;
  readonly #index: Keyed<T> | undefined;
  // The rows that it was entered from. Keyed there, they are indexed without the loop's times.
  #outer: Rows<unknown> | undefined = undefined;

  /** Wraps a node whose messages hold whole rows. */
  constructor(readonly node: Node<T>, readonly width: number, index?: Keyed<T>) {
    this.scope = node.scope;
    this.#index = index;
  }

  /** The rows that are the arrays of a collection. */
  static of<R extends Row, T>(rows: Collection<R, T>, width: number): Rows<T> {
    return new Rows(nodeOf(rows), width);
  }

  /** Rows that never change. */
  static constant<T>(scope: Scope<T>, width: number, rows: readonly Row[]): Rows<T> {
    if (scope.parent) return Rows.constant(scope.parent, width, rows).enter(scope);
    const input = new Input<Row, T>(scope, { name: "constant" });
    if (scope.worker.index === 0) { for (const row of rows) input.insert(row); }
    input.close();
    return Rows.of(input.collection, width);
  }

  /** Its rows, as arrays of cells. */
  boxed(): Collection<unknown[], T> {
    const box = (flow: stages.RowFlow<T>) => reshape(flow, "box", (rows) => rows.boxed());
    return new Collection(this.node.derive("box", box, PART) as FlowNode<unknown[], T, number>);
  }

  /** Its node, for running totals: these keep boxed rows apart from others, so none is boxed. */
  inFields(): FlowNode<unknown[], T, number> {
    const { node } = this, unbox = (flow: stages.RowFlow<T>) => stages.unboxed(flow, this.width);
    return (this.scope.lattice.total ? node.derive("unbox", unbox, PART) : node) as FlowNode<
      unknown[],
      T,
      number
    >;
  }

  /** Its contents as of the last complete time, and their changes. */
  view(): View<unknown[]> {
    return new View(this.inFields() as FlowNode<unknown[], unknown, number>);
  }

  /** Some of its fields, in any order. */
  project(fields: readonly number[]): Rows<T> {
    const node = this.node.derive(
      "project",
      (flow) => stages.project(flow, this.width, fields),
      PART,
    );
    const index = this.#index;
    return new Rows(
      node,
      fields.length,
      index && { ...index, places: fields.map((f) => index.places[f]) },
    );
  }

  /** The rows of `width` fields that `logic` makes of each batch. */
  stage(name: string, width: number, logic: stages.StageLogic): Rows<T> {
    return this.#derive(name, width, (flow) => stages.transform(flow, name, this.width, logic));
  }

  /** Matches its rows with those of `right` that have an equal key. */
  join(right: Rows<T>, options: JoinOptions): Rows<T> {
    requireScope(this.scope, right.scope, "join");
    return new Rows(join(this.#side(), right.#side(), options), options.output.length);
  }

  /** For each group of rows with one key: the key's fields, and then a figure for each aggregate. */
  groupBy(key: readonly number[], aggregates: readonly FieldAggregate[]): Rows<T> {
    return new Rows(
      groupBy(this.node, this.width, key, aggregates),
      key.length + aggregates.length,
    );
  }

  /** Keeps a range of each key's rows, in order. */
  topK(options: RankOptions): Rows<T> {
    const { key, order } = options, name = "topK";
    const window = new Window(sortingBy(order), ...edges(`add operator "${name}"`, options));
    const keyed = this.node.derive(name, (flow) => stages.boxedBy(flow, this.width, key), PART);
    const kept = ranked(keyed as FlowNode<[unknown, Row], T, number>, window, name);
    return new Rows(implicit(kept).derive(name, (flow) => valuesOf(flow, name)), this.width);
  }

  /** Each row whose total is not zero, once. */
  distinct(): Rows<T> {
    return this.#onTotals(distinct);
  }

  /** Gives each row whose total is not zero the weight `logic(total)`. */
  threshold(logic: (total: number) => number): Rows<T> {
    const spec = { name: "threshold", weights: integers };
    return this.#onTotals((rows) => threshold(rows, (_, total) => logic(total), spec));
  }

  /** Adds the weights of other rows to its own. */
  concat(...others: Rows<T>[]): Rows<T> {
    const nodes = others.map(({ node }) => node), inputs = [this.node, ...nodes];
    const lower = (flow: stages.RowFlow<T>) => concat(flow, nodes.map(({ flow }) => flow));
    return this.#derive("concat", this.width, lower, { inputs });
  }

  /** Negates every weight. */
  negate(): Rows<T> {
    return this.#derive("negate", this.width, negate, { signed: true });
  }

  /** The same rows in a scope nested in their own. */
  enter<U>(inner: Scope<U>): Rows<U> {
    const index = this.#index && { ...this.#index, node: this.#index.node.enter(inner) };
    const entered = new Rows(this.node.enter(inner), this.width, index);
    entered.#outer = this as unknown as Rows<unknown>;
    return entered;
  }

  /** The same rows in `outer`, the scope around their own. */
  leave<S>(outer: Scope<S>): Rows<S> {
    return new Rows(this.node.leave(outer), this.width);
  }

  /** The same rows, with an index that joins on `key` use. */
  arrange(key: readonly number[]): Rows<T> {
    const index = this.#keyBy(key, this.#fields(), []);
    index.node.index("key").lazy = false;
    return new Rows(this.node, this.width, index);
  }

  /** A handle through which later dataflows import the result of `arrange`. */
  share(): SharedRows<T> {
    if (this.#index === undefined) throw new TypeError("Cannot share rows: they are not arranged");
    const { node, cells, places } = this.#index;
    const pairs = new Collection(node as FlowNode<[unknown, unknown], T, number>);
    return sharedRows(pairs.arrangeByKey().share(), cells, places);
  }

  #derive(
    name: string,
    width: number,
    lower: (flow: stages.RowFlow<T>) => stages.RowFlow<T>,
    spec?: Partial<WeightedSpec<T, number>>,
  ): Rows<T> {
    return new Rows(this.node.derive(name, lower, spec), width);
  }

  // Rows of one field go as bare cells, which no operator need box.
  #onTotals(operator: (rows: Node<T>) => Node<T>): Rows<T> {
    if (this.width !== 1) return new Rows(operator(this.inFields()), this.width);
    const cells = operator(this.node.derive("cells", stages.toCells, PART));
    return new Rows(cells.derive("rows", stages.fromCells, PART), 1);
  }

  #fields(): number[] {
    return Array.from({ length: this.width }, (_, field) => field);
  }

  #side(): JoinSide<T> {
    return { width: this.width, index: this.#index, keyBy: (...args) => this.#keyBy(...args) };
  }

  #keyBy(key: readonly number[], wanted: readonly number[], required: readonly number[]): Keyed<T> {
    if (this.#outer !== undefined) {
      const keyed = this.#outer.#keyBy(key, wanted, required);
      return { ...keyed, node: implicit(keyed.node.enter(this.scope)) };
    }
    const value = [...new Set(wanted)].filter((field) => !key.includes(field));
    const places: stages.Place[] = [];
    [key, value].forEach((fields, part) => fields.forEach((f, cell) => places[f] = [part, cell]));
    const lower = (flow: stages.RowFlow<T>) => stages.keyBy(flow, this.width, key, value, required);
    return {
      node: this.node.derive("keyBy", lower, PART),
      cells: [key.length, value.length],
      places,
    };
  }
}

// Apart from the class, so that the handle does not keep the plan that it came from.
function sharedRows<T>(
  shared: SharedArrangement<unknown, unknown, T>,
  cells: Keyed<T>["cells"],
  places: Keyed<T>["places"],
): SharedRows<T> {
  const dispose = () => shared.dispose();
  return {
    import(scope) {
      const node: Node<T> = nodeOf(shared.import(scope).asCollection());
      const whole = node.derive("unkey", (flow) => stages.unkey(flow, cells, places), PART);
      return new Rows(whole, places.length, { node, cells, places });
    },
    dispose,
    [Symbol.dispose]: dispose,
  };
}

/** Rows that are used before they are defined: each round has their definition's of the one before. */
export class RowVariable<T> {
  /** Its contents, round by round. */
  readonly rows: Rows<LoopTime<T>>;
  readonly #recursion: Recursion<unknown, LoopTime<T>, number>;

  /** Opens a loop. It must be `set` before the dataflow is built. */
  constructor(loop: Scope<LoopTime<T>>, width: number, name?: string) {
    this.#recursion = new Recursion(loop, nextRound(loop), integers, undefined, name);
    this.rows = new Rows(this.#recursion.node, width);
  }

  /** Defines it, once. */
  set(result: Rows<LoopTime<T>>): void {
    this.#recursion.set(result.node);
  }
}
