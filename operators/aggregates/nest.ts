import { kindOf, OBJECT } from "../../data/values/kind.ts";
import { show } from "../../data/values/mod.ts";
import { integers } from "../../data/weights/algebra.ts";
import { isPair } from "../../trace/updates.ts";
import { arrangeByKey } from "../arranged/arrange.ts";
import type { Arranged } from "../arranged/arranged.ts";
import type { Collection } from "../collection.ts";
import type { Arrangement, Flow } from "../plan/flow.ts";
import { map } from "../linear/linear.ts";
import { reduce } from "../arranged/reduce.ts";
import { timesListed } from "../views/sorted_copy.ts";
import { type OrderOptions, sorting } from "./order.ts";
import { requireOptions, type Selector } from "../linear/selector.ts";
import { topK, windowOf } from "./top_k.ts";
import { Window, type WindowBounds } from "./window.ts";

/** How children of type `C` go into parents of type `P`. By default they sort by the whole row. */
export interface NestOptions<P, C, F extends string>
  extends Partial<OrderOptions<C>>, WindowBounds {
  /** The field that holds a parent's children. */
  readonly as: F;
  /** The parent's key, and the child's key that refers to it. */
  readonly on: readonly [parent: Selector<P>, child: Selector<C>];
}

/** A parent with its children in the field `F`. */
export type Nested<P, C, F extends string> = Omit<P, F> & { [N in F]: C[] };

// For each key of `children`, one array of those that are kept, in order.
function childLists<C, T>(
  children: Collection<[unknown, C], T>,
  options: Partial<OrderOptions<C>> & WindowBounds,
): Arrangement<unknown, C[], T, number> {
  const { by = (child: C) => child ?? null, limit = Infinity, offset } = options;
  const order = { ...options, by, limit }, index = () => children.arrangeByKey().arrangement;
  const kept = limit === Infinity && offset === undefined
    ? index()
    : arrangeByKey<unknown, C, T, number>(topK(children, order, index, "nest") as never);
  const all = new Window(sorting(children.scope.dataflow, "nest", order), 0, Infinity);
  return reduce(
    kept,
    (_key, values) => {
      const list = windowOf(all, values).flatMap(([child, n]) =>
        Array<C>(timesListed("nest children", child, n)).fill(child)
      );
      return [[list, 1]];
    },
    integers,
    { name: "nest" },
  );
}

function withChildren(parent: unknown, field: string, children: unknown): object {
  if (kindOf(parent) === OBJECT) return { ...parent as object, [field]: children ?? [] };
  throw new TypeError(`The parent ${show(parent)} is not a plain object, so it takes no children`);
}

/** Each parent with its children. `wrap` is `Collection.arranged`, whose module imports this one. */
export function nest<P, C, T>(
  parents: Collection<P, T>,
  children: Collection<C, T>,
  options: NestOptions<P, C, string>,
  wrap: (lists: Arrangement<unknown, C[], T, number>) => Arranged<unknown, C[], T>,
): Flow<object, T, number> {
  requireOptions("nest", options);
  const { as, on } = options;
  if (typeof as !== "string" || !isPair(on)) {
    throw new TypeError(
      `Cannot add operator "nest": it needs a field name as "as" and two keys as "on", not ${
        show(as)
      } and ${show(on)}`,
    );
  }
  const lists = wrap(childLists<C, T>(children.keyBy(on[1] as never) as never, options))
    .asCollection();
  const keyed = parents.keyBy(on[0] as never) as unknown as Collection<[unknown, unknown], T>;
  return map(keyed.leftJoin(lists), ([, [parent, list]]) => withChildren(parent, as, list), "nest");
}
