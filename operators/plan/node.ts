/**
 * The plan: a logical graph, which queries add to and which is lowered to operators once the whole
 * of it is known. Only then can an operator tell whether another wants the same index.
 *
 * Invariant: a node is lowered once, after its inputs, and otherwise in the order written. So only
 * feedback points backwards in the schedule. Asking for a node's result early lowers just what that
 * needs, on what is known by then; this can change cost, never an answer.
 *
 * @module
 */

import { type Dataflow, graphOf } from "../../timely/graph/dataflow.ts";
import type { GraphNode, Scope } from "../../timely/graph/scope.ts";
import { upstream } from "../../data/walk.ts";

/** What the plan knows of a node before it is lowered. */
export interface NodeSpec<T> {
  /** What the user called. */
  readonly name: string;
  /** Where its result lies. */
  readonly scope: Scope<T>;
  /** The nodes that it reads. */
  readonly inputs: readonly AnyNode[];
  /** Set if it is lowered only when another node asks for it. */
  readonly lazy?: boolean;
  /** Set if the user did not write it, so that it is shown as a part of the node that reads it. */
  readonly implicit?: boolean;
  /** Set if its totals may be negative. Those of all that is made from it then may too. */
  readonly signed?: boolean;
  /** The operator or stage that it stands for, if that was built outside the plan. */
  readonly source?: GraphNode;
}

/** A node, whatever its result and times. */
export type AnyNode = PlanNode<unknown, unknown>;

/** The nodes of one dataflow. */
export class Plan {
  /** Its nodes, by id. */
  readonly nodes: AnyNode[] = [];
  /** The node that is being lowered. */
  current: AnyNode | undefined = undefined;
  #next = 0;

  /** The plan of `dataflow`. */
  static of(dataflow: Dataflow): Plan {
    return (graphOf(dataflow).plan ??= new Plan()) as Plan;
  }

  /** Lowers every node so far that is not lazy, unless it is in the middle of lowering one. */
  lower(): void {
    while (this.current === undefined && this.#next < this.nodes.length) {
      const node = this.nodes[this.#next++];
      if (!node.lazy) node.lower();
    }
  }
}

/** The node that an operator or stage was lowered from, if any. */
export function originOf(part: GraphNode): AnyNode | undefined {
  return part.origin as AnyNode | undefined;
}

/** One step of a query, which lowers to an `R`. {@linkcode NodeSpec} describes its first fields. */
export class PlanNode<R, T> {
  readonly name: string;
  readonly scope: Scope<T>;
  readonly source: GraphNode | undefined;
  lazy: boolean;
  implicit: boolean;
  /** Its place in the plan, the same on every worker and in every run. */
  readonly id: number;
  /** The nodes that it reads; a loop's variable gets its definition later. */
  readonly inputs: AnyNode[] = [];
  /** The nodes that read it. */
  readonly consumers: AnyNode[] = [];
  /** How many operators and stages its dataflow had when it was written. */
  readonly position: number;
  /** Describes the part of a SQL query that it computes. */
  detail: (() => string) | undefined = undefined;
  readonly #plan: Plan;
  #signed: boolean | undefined;
  #lower: (() => R) | undefined;
  #result: R | undefined = undefined;

  /** Adds a node to a dataflow that is being built. */
  constructor(spec: NodeSpec<T>, lower: () => R) {
    const { name, scope, inputs, lazy, implicit, signed } = spec, { dataflow } = this.scope = scope;
    graphOf(dataflow).requireBuilding(`add operator "${name}"`);
    this.name = name;
    this.id = (this.#plan = Plan.of(dataflow)).nodes.push(this) - 1;
    this.position = graphOf(dataflow).nodes.length;
    this.lazy = lazy ?? false;
    this.implicit = implicit ?? false;
    this.source = spec.source;
    this.#signed = signed || undefined;
    this.#lower = lower;
    for (const input of inputs) this.read(input);
  }

  /** Whether it has been lowered. */
  get isLowered(): boolean {
    return this.#lower === undefined;
  }

  /** What it lowers to. */
  get lowered(): R {
    this.lower();
    return this.#result!;
  }

  /** Whether a total below zero is meant. Ask once the dataflow is built, when loops are closed. */
  get signed(): boolean {
    return this.#signed ??= [...upstream<AnyNode>(this)].some((node) => node.#signed);
  }

  /** Adds an input. */
  read(input: AnyNode): void {
    this.inputs.push(input);
    input.consumers.push(this);
  }

  /** Lowers it, after what it needs, unless that is done. */
  lower(): void {
    if (this.isLowered) return;
    // A node that is being lowered comes after all that it needs, but for the lazy ones.
    if (this.#plan.current === undefined && this.inputs.some(isWaiting)) {
      // Not by recursion, which a long chain would overflow.
      const needed = [...upstream<AnyNode>(this, isWaiting)].filter((node) =>
        !node.lazy && isWaiting(node)
      );
      for (const node of needed.sort((a, b) => a.id - b.id)) node.#run();
    }
    this.#run();
  }

  #run(): void {
    if (this.#lower === undefined) return;
    const plan = this.#plan, outer = plan.current;
    plan.current = this;
    try {
      this.#result = this.#lower();
      this.#lower = undefined;
    } finally {
      plan.current = outer;
    }
  }
}

function isWaiting(node: AnyNode): boolean {
  return !node.isLowered;
}

/** Marks a node as one that the user did not write. */
export function implicit<N extends AnyNode>(node: N): N {
  node.implicit = true;
  return node;
}
