/**
 * Objects are equal whatever the order of their fields, but a callback can see that order, and
 * would then map a removal to something other than its insertion. So inputs give equal rows one.
 *
 * Invariant: the order for a set of names never changes. It is the first that was met or, once the
 * memory for those is used up, the sorted one.
 *
 * @module
 */
import type { Fields } from "./kind.ts";
import type { Shape } from "./shape.ts";

// The characters of names that are remembered.
const MEMORY = 1 << 18;

/** One order for each set of field names. */
export class FieldOrders {
  readonly #first = new Map<string, readonly string[]>();
  readonly #byShape = new WeakMap<Shape, readonly string[] | null>();
  #used = 0;

  /** `fields`, whose names are `shape`, or else a new object with the same fields in their order. */
  arrange(fields: Fields, shape: Shape): Fields {
    if (shape.keptBy === this) return fields;
    let order = this.#byShape.get(shape);
    if (order === undefined) this.#byShape.set(shape, order = this.#otherOrder(shape));
    if (order !== null) return Object.fromEntries(order.map((name) => [name, fields[name]]));
    shape.keptBy = this;
    return fields;
  }

  #otherOrder(shape: Shape): readonly string[] | null {
    const names = shape.names(), key = JSON.stringify(shape.sorted);
    if (!this.#first.has(key) && this.#used + key.length <= MEMORY) {
      this.#used += key.length;
      this.#first.set(key, names);
    }
    const order = this.#first.get(key) ?? shape.sorted;
    return order.every((name, i) => name === names[i]) ? null : order;
  }
}
