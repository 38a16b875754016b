import { Bag, Place } from "./bag.ts";
import { ASCENDING } from "./order.ts";

/** A group's values in order. They are the bag's sort keys. */
export class Values extends Bag<null> {
  /** How many have a positive weight. */
  distinct = 0;
}

const place = /* @__PURE__ */ new Place<null>(0);

/** The values with `weight` more copies of `value`, or `undefined` if none are left. */
export function addValue(
  values: Values = new Values(),
  value: unknown,
  weight: number,
): Values | undefined {
  values.add(ASCENDING, value, null, weight, place);
  values.distinct += Number(place.before + weight > 0) - Number(place.before > 0);
  return values.isEmpty ? undefined : values;
}
