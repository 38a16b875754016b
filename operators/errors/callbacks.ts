import { KeyTable } from "../../data/table/key_table.ts";
import { copy, equals, show } from "../../data/values/mod.ts";
import { DataflowError } from "../../timely/errors.ts";
import { type Dataflow, graphOf } from "../../timely/graph/dataflow.ts";

// How many results of one callback the checking mode remembers.
const REMEMBERED = 1 << 16;

/**
 * A callback of the operator `name`, which must be pure and so not `async`. In checking mode, one
 * that changes its arguments, or answers equal ones in two ways, fails the dataflow.
 */
export function pure<A extends unknown[], R>(
  dataflow: Dataflow,
  name: string,
  callback: (...args: A) => R,
  returnsData = true,
): (...args: A) => R {
  const graph = graphOf(dataflow), guarded = graph.guard(name, callback, returnsData);
  requireSync(name, callback);
  if (!graph.checker) return guarded;
  let answers = new KeyTable<A, [unknown]>();
  return (...args) => {
    const result = guarded(...args), answer = returnsData ? copy(result) : Boolean(result);
    const earlier = answers.get(args);
    if (answers.size === REMEMBERED) answers = new KeyTable();
    if (earlier === undefined) answers.set(copy(args), [answer]);
    else if (!equals(earlier[0], answer)) {
      const cause = `The callback is not pure: for ${show(args)} it gave ${
        show(earlier[0])
      } and then ${show(answer)}`;
      throw new DataflowError(name, graph.root.description, new TypeError(cause));
    }
    return result;
  };
}

/** The same for a callback that returns many results, which the checking mode must see as an array. */
export function pureMany<A extends unknown[], R>(
  dataflow: Dataflow,
  name: string,
  logic: (...args: A) => Iterable<R>,
): (...args: A) => Iterable<R> {
  requireSync(name, logic);
  const checked = graphOf(dataflow).checker && typeof logic === "function";
  return pure(dataflow, name, checked ? (...args: A) => [...logic(...args)] : logic);
}

function requireSync(name: string, callback: unknown): void {
  if (!/^\[object Async/.test(Object.prototype.toString.call(callback))) return;
  throw new TypeError(
    `Cannot add operator "${name}": its callback is async (await the value first, and store it in the row)`,
  );
}
