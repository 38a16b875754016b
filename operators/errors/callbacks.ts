import { KeyTable } from "../../data/table/key_table.ts";
import { ARRAY, kindOf, looksPlain, MAX_DEPTH } from "../../data/values/kind.ts";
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

/**
 * A callback's result, unless it is not data. That must throw while its row is known, and not in
 * whatever later hashes it. `a` and `b` are the callback's arguments, which need no second look.
 */
export function asData<R>(result: R, a?: unknown, b?: unknown): R {
  if (!isPlain(result, a, b, 0)) copy(result);
  return result;
}

// Settles the common kinds with no allocation. A copy checks the others, and explains.
function isPlain(x: unknown, a: unknown, b: unknown, depth: number): boolean {
  if (typeof x !== "object") return typeof x !== "function" && typeof x !== "symbol";
  return x === null || x === a || x === b || (depth < MAX_DEPTH && holdsPlain(x, a, b, depth + 1));
}

function holdsPlain(x: object, a: unknown, b: unknown, depth: number): boolean {
  if (Array.isArray(x)) {
    for (let i = 0; i < x.length; i++) if (!isPlain(x[i], a, b, depth)) return false;
    return x.constructor === Array;
  }
  if (!looksPlain(x)) return kindOf(x) < ARRAY;
  let fields = 0;
  for (const name in x) {
    if (!Object.prototype.hasOwnProperty.call(x, name) || !isPlain(x[name], a, b, depth)) {
      return false;
    }
    fields++;
  }
  return fields > 0;
}

function requireSync(name: string, callback: unknown): void {
  if (!/^\[object Async/.test(Object.prototype.toString.call(callback))) return;
  throw new TypeError(
    `Cannot add operator "${name}": its callback is async (await the value first, and store it in the row)`,
  );
}
