// JavaScriptCore freezes an array by turning it into a hash table. That takes fifty times as long as
// copying it, and makes each later read several times slower. Only its errors have a `line`.
const MOST_FROZEN = "line" in /* @__PURE__ */ new Error() ? 1000 : Infinity;

const CHANGERS = "copyWithin fill pop push reverse shift sort splice unshift";

let refusals: PropertyDescriptorMap | undefined;

function refusal(method: string): [string, PropertyDescriptor] {
  const value = () => {
    throw new TypeError(`Cannot call ${method} on a snapshot: it is read-only (copy it first)`);
  };
  return [method, { value }];
}

/**
 * Makes a new list of rows fit to be shared by readers. It is frozen unless it is longer than `most`,
 * and then its methods refuse to change it.
 */
export function readOnly<R>(rows: R[], most: number = MOST_FROZEN): readonly R[] {
  if (rows.length <= most) return Object.freeze(rows);
  refusals ??= Object.fromEntries(CHANGERS.split(" ").map(refusal));
  return Object.defineProperties(rows, refusals);
}
