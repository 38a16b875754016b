import { Bag, Place } from "./bag.ts";
import { ASCENDING } from "./order.ts";

/** A group's values in order. They are the bag's sort keys. */
export type Values = Bag<null>;

/** The same, counted. */
export class DistinctValues extends Bag<null> {
  /** How many have a positive weight. */
  distinct = 0;
}

const exact = /* @__PURE__ */ new Place<null>(0), lazy = /* @__PURE__ */ new Place<null>(0, true);

/** The values with `weight` more copies of `value`, or `undefined` if none are left. */
export function addValue(
  values: Values = new Bag(),
  value: unknown,
  weight: number,
): Values | undefined {
  values.add(ASCENDING, value, null, weight, lazy);
  return values.isEmpty ? undefined : values;
}

/** The same for values that are counted, so that each must be looked for. */
export function addDistinct(
  values: DistinctValues = new DistinctValues(),
  value: unknown,
  weight: number,
): DistinctValues | undefined {
  values.add(ASCENDING, value, null, weight, exact);
  values.distinct += Number(exact.before + weight > 0) - Number(exact.before > 0);
  return values.isEmpty ? undefined : values;
}
