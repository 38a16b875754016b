import { kindOf, OBJECT } from "../../data/values/kind.ts";
import { show } from "../../data/values/mod.ts";
import { isPair } from "../../trace/updates.ts";
import { map } from "../linear/linear.ts";
import { timesListed } from "../views/sorted_copy.ts";
import { ORDER_OPTIONS, type OrderOptions, sorting } from "./order.ts";
import { type Key, requireObject } from "../linear/selector.ts";
import { topK, windowOf } from "./top_k.ts";
import { Window, type WindowBounds } from "./window.ts";
import type { FlowNode } from "../plan/flow_node.ts";
import { outerJoin } from "../plan/joins.ts";
import { implicit } from "../plan/node.ts";
import { reduce } from "../plan/reductions.ts";
import { reducer } from "../arranged/reduction.ts";
import { integers } from "../../data/weights/algebra.ts";

/** How children of type `C` go into parents of type `P`. By default they sort by the whole row. */
export interface NestOptions<P, C, F extends string>
  extends Partial<OrderOptions<C>>, WindowBounds {
  /** The field that holds a parent's children. */
  readonly as: F;
  /** The parent's key, and the child's key that refers to it. */
  readonly on: readonly [parent: Key<P>, child: Key<C>];
}

/** @internal A parent with its children in the field `F`. */
export type Nested<P, C, F extends string> = Omit<P, F> & { [N in F]: C[] };

// For each key of `children`, one array of those that are kept, in order.
function childLists<C, T>(
  children: FlowNode<[unknown, C], T, number>,
  options: Partial<OrderOptions<C>> & WindowBounds,
): FlowNode<[unknown, C[]], T, number> {
  const { by = (child: C) => child ?? null, limit = Infinity, offset, ...direction } = options;
  const order = { by, limit, offset, ...direction }, { scope } = children, name = "nest";
  const keepsAll = limit === Infinity && offset === undefined;
  const kept = keepsAll ? children : implicit(topK(children, order, name));
  const all = new Window(sorting(scope.dataflow, name, order), 0, Infinity);
  const listed = ([child, n]: [C, number]) =>
    Array<C>(timesListed("nest children", child, n)).fill(child);
  const list = (
    _key: unknown,
    values: [C, number][],
  ) => [[windowOf(all, values).flatMap(listed), 1] as const];
  return implicit(reduce(kept, reducer(scope, "reduce", list, { name, weights: integers })));
}

function withChildren(parent: unknown, field: string, children: unknown): object {
  if (kindOf(parent) === OBJECT) return { ...parent as object, [field]: children ?? [] };
  throw new TypeError(`The parent ${show(parent)} is not a plain object, so it takes no children`);
}

/** Each parent with its children. */
export function nest<P, C, R, T>(
  parents: FlowNode<P, T, number>,
  children: FlowNode<C, T, number>,
  options: NestOptions<P, C, string>,
): FlowNode<R, T, number> {
  requireObject("nest", options, "options", ["as", "on", ...ORDER_OPTIONS]);
  const { as, on, ...order } = options;
  if (typeof as !== "string" || !isPair(on)) {
    throw new TypeError(
      `Cannot add operator "nest": it needs a field name as "as" and two keys as "on", not ${
        show(as)
      } and ${show(on)}`,
    );
  }
  if (order.collation !== undefined && order.by === undefined) {
    throw new TypeError('Cannot add operator "nest": a collation needs "by", to say what it sorts');
  }
  const lists = childLists(children.keyBy(on[1]), order);
  type Joined = [key: unknown, [parent: unknown, list: unknown]];
  const match = { name: "nest", left: parents.keyBy(on[0]), right: lists, strict: true };
  const joined = outerJoin<Joined, T, number>(match, "left");
  const filled = ([, [parent, list]]: Joined) => withChildren(parent, as, list) as R;
  return implicit(joined).derive("nest", (flow) => map(flow, filled, "nest"));
}
