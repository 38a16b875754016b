import { copy } from "./copy.ts";
import { ARRAY, kindOf, looksPlain, MAX_DEPTH } from "./kind.ts";

/**
 * A callback's result, unless it is not data. That must throw while its row is known, and not in
 * whatever later hashes it. `a` and `b` are the callback's arguments, which need no second look.
 * It leaves out symbol keys, which would cost more to look for than the rest.
 */
export function asData<R>(result: R, a?: unknown, b?: unknown): R {
  if (isScalar(result)) return result;
  const isFlatPair = Array.isArray(result) && result.length === 2 && result.constructor === Array &&
    isScalar(result[0]) &&
    (isScalar(result[1]) || result[1] === a);
  if (!isFlatPair && !isPlain(result, a, b, 0)) copy(result);
  return result;
}

function isScalar(x: unknown): boolean {
  return typeof x === "number" || typeof x === "string";
}

// Settles the common kinds with no allocation. A copy checks the others, and explains.
function isPlain(x: unknown, a: unknown, b: unknown, depth: number): boolean {
  if (typeof x !== "object") return typeof x !== "function" && typeof x !== "symbol";
  if (x === null || x === a || x === b) return true;
  if (depth++ === MAX_DEPTH) return false;
  if (Array.isArray(x)) {
    for (let i = 0; i < x.length; i++) {
      if (!isScalar(x[i]) && !isPlain(x[i], a, b, depth)) return false;
    }
    return x.constructor === Array;
  }
  if (!looksPlain(x)) return kindOf(x) < ARRAY;
  let hasFields = false;
  for (const name in x) {
    if (!Object.prototype.hasOwnProperty.call(x, name)) return false;
    if (!isScalar(x[name]) && !isPlain(x[name], a, b, depth)) return false;
    hasFields = true;
  }
  return hasFields;
}
