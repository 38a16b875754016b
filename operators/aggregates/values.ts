import { Bag, Place } from "./bag.ts";
import { ASCENDING } from "./order.ts";

/** A group's values in order. They are the bag's sort keys. */
export class Values extends Bag<null> {
  // How many have a positive weight, once that has been asked. Until then insertions are lazy.
  #distinct: number | undefined = undefined;

  /** How many have a positive weight. */
  get distinct(): number {
    if (this.#distinct !== undefined) return this.#distinct;
    let count = 0;
    this.range(0, Infinity, () => void count++);
    return this.#distinct = count;
  }

  /** Adds to a value's weight. */
  change(value: unknown, weight: number): void {
    const counts = this.#distinct !== undefined, place = counts ? exact : lazy;
    this.add(ASCENDING, value, null, weight, place);
    if (counts) this.#distinct! += Number(place.before + weight > 0) - Number(place.before > 0);
  }
}

const exact = /* @__PURE__ */ new Place<null>(0), lazy = /* @__PURE__ */ new Place<null>(0, true);

/** The values with `weight` more copies of `value`, or `undefined` if none are left. */
export function addValue(
  values: Values = new Values(),
  value: unknown,
  weight: number,
): Values | undefined {
  values.change(value, weight);
  return values.isEmpty ? undefined : values;
}
