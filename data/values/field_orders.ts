/**
 * Objects are equal whatever the order of their fields, but a callback can see that order, and
 * would then map a removal to something other than its insertion. So inputs give equal rows one.
 *
 * Invariant: the order for a set of names never changes. It is the first that was met or, once the
 * memory for those is used up, the sorted one.
 *
 * @module
 */
import { canonicalCopy } from "./copy.ts";
import { spread } from "./fields.ts";
import { type Fields, looksPlain, MAX_DEPTH } from "./kind.ts";
import { emptyShape, type Shape } from "./shape.ts";

// The characters of names that are remembered.
const MEMORY = 1 << 18;

/** One order for each set of field names. */
export class FieldOrders {
  // Made on first use, since most operators never meet an object.
  #first: Map<string, readonly string[]> | undefined = undefined;
  #byShape: WeakMap<Shape, readonly string[] | null> | undefined = undefined;
  #used = 0;

  /** `fields`, whose names are `shape`, or else a new object with the same fields in their order. */
  arrange(fields: Fields, shape: Shape): Fields {
    if (shape.keptBy === this) return fields;
    let order = (this.#byShape ??= new WeakMap()).get(shape);
    if (order === undefined) this.#byShape.set(shape, order = this.#otherOrder(shape));
    if (order !== null) {
      return Object.fromEntries(order.map((name: string) => [name, fields[name]]));
    }
    shape.keptBy = this;
    return fields;
  }

  /** `x` with its plain objects, maps and sets in order. It may be `x` itself. */
  align(x: unknown, depth = 0): unknown {
    if (typeof x !== "object" || depth === MAX_DEPTH) return x;
    if (Array.isArray(x)) return this.#alignItems(x, depth + 1);
    if (looksPlain(x)) return this.#alignFields(x, depth + 1);
    return x instanceof Map || x instanceof Set ? canonicalCopy(x, this) : x;
  }

  #alignItems(items: unknown[], depth: number): unknown[] {
    let result = items;
    for (let i = 0; i < items.length; i++) {
      if (typeof items[i] !== "object") continue;
      const item = this.align(items[i], depth);
      if (item !== items[i]) (result = result === items ? [...items] : result)[i] = item;
    }
    return result;
  }

  #alignFields(fields: Fields, depth: number): Fields {
    let result = fields, shape = emptyShape();
    for (const name in fields) {
      if (!Object.prototype.hasOwnProperty.call(fields, name)) return fields;
      shape = shape.with(name);
      if (typeof fields[name] !== "object") continue;
      const field = this.align(fields[name], depth);
      if (field !== fields[name]) {
        (result = result === fields ? spread(fields) : result)[name] = field;
      }
    }
    result = this.arrange(result, shape);
    return result === fields ? fields : Object.freeze(result);
  }

  #otherOrder(shape: Shape): readonly string[] | null {
    const names = shape.names(), key = JSON.stringify(shape.sorted);
    this.#first ??= new Map();
    if (!this.#first.has(key) && this.#used + key.length <= MEMORY) {
      this.#used += key.length;
      this.#first.set(key, names);
    }
    const order = this.#first.get(key) ?? shape.sorted;
    return order.every((name, i) => name === names[i]) ? null : order;
  }
}
