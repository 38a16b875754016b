import type { Frozen } from "../../data/values/mod.ts";
import { type Algebra, integers } from "../../data/weights/algebra.ts";
import { type GraphNode, refinementOf, type Scope } from "../../timely/graph/scope.ts";
import { arrange, enterArrangement, pairsOf } from "../arranged/arrange.ts";
import { keyBy } from "../linear/keying.ts";
import { concat, enter, leave, requireSameWeights } from "../linear/linear.ts";
import { pick } from "../linear/selector.ts";
import type { Arrangement, Flow, Keying } from "./flow.ts";
import { implicit, type NodeSpec, PlanNode } from "./node.ts";
import type { ArrangeOptions } from "../arranged/trace_writer.ts";
import { requireOptions } from "../../data/options.ts";
import { ErrorSite, type Raise } from "../errors/site.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import type { Updates } from "../../trace/updates.ts";

/** A {@linkcode NodeSpec}, and how the node's weights add up. */
export interface WeightedSpec<T, W> extends NodeSpec<T> {
  /** How weights add up. Any but the default make it signed. */
  readonly weights: Algebra<W>;
}

/** Updates or, from an operator that has built one anyway, the index of their pairs by key. */
export type Lowered<D, T, W> = Flow<D, T, W> | Arrangement<unknown, unknown, T, W>;

abstract class WeightedNode<R, T, W> extends PlanNode<R, T> {
  /** How weights add up. */
  readonly weights: Algebra<W>;

  /** Adds a node to a dataflow that is being built. */
  constructor(spec: WeightedSpec<T, W>, lower: () => R) {
    super(spec.weights as unknown === integers ? spec : { ...spec, signed: true }, lower);
    this.weights = spec.weights;
  }
}

/** A node that lowers to an arrangement. */
export class IndexNode<K, V, T, W> extends WeightedNode<Arrangement<K, V, T, W>, T, W> {
  /** The node of an arrangement that exists already. */
  static of<K, V, T, W>(index: Arrangement<K, V, T, W>, signed = true): IndexNode<K, V, T, W> {
    const { stream: { scope, node }, weights } = index, { name } = node;
    return new IndexNode({ name, scope, inputs: [], weights, signed, source: node }, () => index);
  }

  /** The same index in a nested scope. */
  enter<U>(inner: Scope<U>, implicit = false): IndexNode<K, V, U, W> {
    refinementOf(inner, this.scope, "enter");
    const spec = { name: "enter", scope: inner, inputs: [this], weights: this.weights };
    const lower = () => enterArrangement(this.lowered, inner);
    return new IndexNode({ ...spec, lazy: true, implicit }, lower);
  }
}

/** What `make` gives: a node whose callback's failures go to `raise`. */
export function fallible<D, T, W>(
  make: (raise: Raise<T, W>) => FlowNode<D, T, W>,
): FlowNode<D, T, W> {
  const result = make((...failure) => site.raise(...failure));
  const site = new ErrorSite(result, result.name, result.weights);
  return result;
}

/** A node whose result is a collection of `D`. All its consumers share its indexes. */
export class FlowNode<D, T, W> extends WeightedNode<Lowered<D, T, W>, T, W>
  implements Flow<D, T, W> {
  #flow: Flow<D, T, W> | undefined = undefined;
  // The node in the scope around its own that it was entered from.
  #outer: FlowNode<D, unknown, W> | undefined = undefined;
  #shared: Map<unknown, unknown> | undefined = undefined;

  /** The node of a flow that exists already, unless it is a node itself. */
  static of<D, T, W>(flow: Flow<D, T, W>): FlowNode<D, T, W> {
    if (flow instanceof FlowNode) return flow;
    const { stream: { scope, node }, weights, signed = true } = flow, { name } = node;
    return new FlowNode({ name, scope, inputs: [], weights, signed, source: node }, () => flow);
  }

  /** Its updates. */
  get flow(): Flow<D, T, W> {
    const { lowered } = this;
    return this.#flow ??= "layout" in lowered ? pairsOf(lowered) as Flow<D, T, W> : lowered;
  }

  get stream(): Stream<Updates<D, T, W>, T> {
    return this.flow.stream;
  }

  /** The operator or stage that gives its updates. */
  get node(): GraphNode {
    return this.stream.node;
  }

  /** A node that reads this one alone; by default in its scope, and with its weights. */
  derive<E, X = W, U = T>(
    name: string,
    lower: (flow: Flow<D, T, W>) => Lowered<E, U, X>,
    spec: Partial<WeightedSpec<U, X>> = {},
  ): FlowNode<E, U, X> {
    const { scope, weights } = this as FlowNode<D, unknown, unknown> as FlowNode<D, U, X>;
    return new FlowNode({ name, scope, inputs: [this], weights, ...spec }, () => lower(this.flow));
  }

  /** Its sum with `others`, whose records are of its type. */
  concat(others: readonly FlowNode<unknown, T, W>[]): FlowNode<D, T, W> {
    const flows = () => others.map(({ flow }) => flow as Flow<D, T, W>);
    return this.derive("concat", (flow) => concat(flow, flows()), { inputs: [this, ...others] });
  }

  /** Itself, for the operator `name`, which counts rows and reads them as `E`. */
  counted<E = Frozen<D>>(name: string): FlowNode<E, T, number> {
    requireSameWeights<unknown>(name, integers, this.weights);
    return this as FlowNode<unknown, T, unknown> as FlowNode<E, T, number>;
  }

  /** The same rows in a nested scope. */
  enter<U>(inner: Scope<U>): FlowNode<D, U, W> {
    refinementOf(inner, this.scope, "enter");
    const node = this.derive("enter", (flow) => enter(flow, inner), { scope: inner, lazy: true });
    node.#outer = this as FlowNode<D, unknown, W>;
    return node;
  }

  /** The same rows in `outer`, the scope around its own. */
  leave<S>(outer: Scope<S>): FlowNode<D, S, W> {
    refinementOf(this.scope, outer, "leave");
    return this.derive("leave", (flow) => leave(flow, outer), { scope: outer });
  }

  /** The node that `make` gave when `key` was first asked for. */
  shared<N>(key: unknown, make: () => N): N {
    const nodes = this.#shared ??= new Map();
    let node = nodes.get(key);
    if (node === undefined) nodes.set(key, node = make());
    return node;
  }

  /** `[key, row]` for each row: one node for each selector. */
  keyBy(selector: unknown): FlowNode<[unknown, D], T, W> {
    const isList = Array.isArray(selector) && selector.every(isName);
    const key = isName(selector) ? `.${selector}` : isList ? JSON.stringify(selector) : selector;
    return this.shared(key, () => {
      const keyOf = pick<D>(this.scope.dataflow, "keyBy", selector);
      return implicit(
        this.#outer?.keyBy(selector).enter(this.scope) ??
          this.derive("keyBy", (flow) => keyBy(flow, keyOf), { lazy: true }),
      );
    });
  }

  /** A new index of its rows. */
  arrange<K, V>(keying: Keying, options?: ArrangeOptions<K, V, T, W>): IndexNode<K, V, T, W> {
    requireOptions('add operator "arrange"', options, ["name", "layout", "storage"]);
    const { scope, weights } = this, own = { ...options }, { name = "arrange" } = own;
    const spec = { name, scope, inputs: [this], weights, lazy: true, implicit: true };
    return new IndexNode(spec, () => {
      const { lowered } = this, isReady = keying === "key" && !options && "layout" in lowered;
      return isReady ? lowered as Arrangement<K, V, T, W> : arrange(this.flow, keying, own);
    });
  }

  /** The one index of that keying that its consumers share. It is built only if one needs it. */
  index<K = unknown, V = unknown>(keying: Keying): IndexNode<K, V, T, W> {
    const make = () =>
      this.#outer?.index<K, V>(keying).enter(this.scope, true) ?? this.arrange<K, V>(keying);
    return this.shared(keying, make);
  }

  /** Whether that index exists anyway, or more than `readers` operators or the user want it. */
  isIndexed(keying: Keying, readers: number): boolean {
    if (this.#outer || (keying === "key" && this.isLowered && "layout" in this.lowered)) {
      return true;
    }
    const index = this.#shared?.get(keying) as IndexNode<unknown, unknown, T, W> | undefined;
    return index !== undefined &&
      (index.isLowered || !index.lazy || index.consumers.length > readers);
  }
}

function isName(selector: unknown): boolean {
  return typeof selector === "string" || typeof selector === "number";
}
