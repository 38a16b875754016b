import { natural } from "../../lattice/natural.ts";
import { product } from "../../lattice/product.ts";
import { type Algebra, integers } from "../../data/weights/algebra.ts";
import type { LoopTime, Scope } from "../../timely/graph/scope.ts";
import { Collection, nodeOf } from "../collection.ts";
import type { Like } from "../types.ts";
import { type LoopStep, nextRound, Recursion } from "./recursion.ts";
import { requireOptions } from "../../data/options.ts";

/** Settings of a {@linkcode Variable}. */
export interface VariableOptions<D, T, W> {
  /** Its name in errors and diagnostics. */
  readonly name?: string;
  /** What it holds at first; by default nothing. With a source, weights need negation. */
  readonly source?: Collection<D, T, W>;
  /** How its weights add up; by default as the source's do, or safe `integers`. */
  readonly weights?: Algebra<W>;
  /** How time advances round the loop; by default one round of `scope.iterative()`. */
  readonly step?: LoopStep<T>;
}

/**
 * A collection that is used before it is defined: at each round it holds what its definition held
 * one round earlier. Several variables in one loop may refer to each other.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Input, Worker } from "@tideline/dataflow";
 * import { Variable } from "@tideline/dataflow/operators";
 *
 * using worker = new Worker();
 * const { start, view } = worker.dataflow((scope) => {
 *   const start = new Input<number>(scope), loop = scope.iterative();
 *   const even = new Variable<number>(loop), odd = new Variable<number>(loop);
 *   even.set(odd.collection.map((n) => n + 1).concat(start.collection.enter(loop)));
 *   const odds = odd.set(even.collection.map((n) => n + 1).filter((n) => n < 5));
 *   return { start, view: odds.leave(scope).view() };
 * });
 * start.insert(0);
 * worker.commit();
 * assert.deepEqual([...view.entries()].sort(), [[1, 1], [3, 1]]);
 * ```
 */
export class Variable<D, T = LoopTime<number>, W = number> {
  /** Its contents, round by round. */
  readonly collection: Collection<D, T, W>;
  readonly #recursion: Recursion<D, T, W>;

  /** Opens a loop in `scope`. It must be `set` before the dataflow is built. */
  constructor(scope: Scope<T>, options: VariableOptions<D, T, W> = {}) {
    requireOptions("add a variable", options, ["name", "source", "weights", "step"]);
    const { name = "variable", source, step = defaultStep(scope, name) } = options;
    const weights = options.weights ?? source?.weights ??
      integers as Algebra<unknown> as Algebra<W>;
    const start = source && nodeOf(source, name, scope);
    this.#recursion = new Recursion(scope, step, weights, start, name);
    this.collection = new Collection(this.#recursion.node);
  }

  /** A variable that starts as `source`, in its scope. */
  static from<D, T, W>(
    source: Collection<D, T, W>,
    options: Pick<VariableOptions<D, T, W>, "name" | "step"> = {},
  ): Variable<D, T, W> {
    return new Variable(source.scope, { ...options, source });
  }

  /** Defines it, once, and returns `result`. */
  set<E extends Like<D>>(result: Collection<E, T, W>): Collection<E, T, W> {
    this.#recursion.set(nodeOf(result as unknown as Collection<D, T, W>, "set"));
    return result;
  }
}

function defaultStep<T>(scope: Scope<T>, name: string): LoopStep<T> {
  if (scope.parent && scope.lattice.name === product(scope.parent.lattice, natural).name) {
    return nextRound(scope as unknown as Scope<LoopTime<unknown>>) as unknown as LoopStep<T>;
  }
  throw new TypeError(
    `Cannot add "${name}": ${scope.description} counts no rounds (use scope.iterative(), or give a step)`,
  );
}
