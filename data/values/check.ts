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
  if (!isFlatPair && !isData(result, a, b, 0)) copy(result);
  return result;
}

function isScalar(x: unknown): boolean {
  return typeof x === "number" || typeof x === "string";
}

// Many results may carry one large part of a row, so parts with more items than this are remembered.
const LARGE = 256;
let checked: WeakSet<object> | undefined, items = 0;

// Whether `x` is data. If not, a copy explains why.
function isData(x: unknown, a: unknown, b: unknown, depth: number): boolean {
  if (typeof x !== "object") return typeof x !== "function" && typeof x !== "symbol";
  if (x === null || x === a || x === b || checked?.has(x)) return true;
  const before = items;
  if (depth === MAX_DEPTH || !holdsData(x, a, b, depth + 1)) return false;
  if ((items - before | 0) > LARGE) (checked ??= new WeakSet()).add(x);
  return true;
}

// Settles the common kinds with no allocation.
function holdsData(x: object, a: unknown, b: unknown, depth: number): boolean {
  if (Array.isArray(x)) {
    for (let i = 0; i < x.length; i++) {
      if (!isScalar(x[i]) && !isData(x[i], a, b, depth)) return false;
    }
    items = items + x.length | 0;
    return x.constructor === Array || canCopy(x);
  }
  if (!looksPlain(x)) return kindOf(x) < ARRAY || canCopy(x);
  let count = 0;
  for (const name in x) {
    if (!Object.prototype.hasOwnProperty.call(x, name)) return canCopy(x);
    if (!isScalar(x[name]) && !isData(x[name], a, b, depth)) return false;
    count++;
  }
  items = items + count | 0;
  return count > 0 || canCopy(x);
}

function canCopy(x: object): boolean {
  try {
    copy(x);
  } catch {
    return false;
  }
  if (x instanceof Map || x instanceof Set) items = items + x.size | 0;
  return true;
}
