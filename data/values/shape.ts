/**
 * Remembers the key lists of plain objects, so that no comparison sorts keys and no hash rereads
 * a field name.
 *
 * Shapes form a trie: the path from the root spells an object's keys in their own order. Each
 * node remembers the child last taken, so a run of like rows costs one pointer comparison a key.
 * The trie is only a cache. It is dropped whole when it grows too large, so equal key lists may
 * have different shapes; the same shape always means the same keys in the same order.
 *
 * @module
 */
import { requirePlain } from "./kind.ts";
import { hashString } from "./mix.ts";
import { compareStrings } from "./text.ts";

const MAX_SHAPES = 16_384;

/** A list of field names. */
export class Shape {
  /** The last name in the list. */
  readonly name: string;
  readonly nameHash: number;
  /** The last `FieldOrders` to have found that it keeps this order. */
  keptBy: object | null = null;
  readonly #parent: Shape | null;
  #recent: Shape | null = null;
  #children: Map<string, Shape> | null = null;
  #sorted: string[] | null = null;

  constructor(parent: Shape | null, name: string) {
    this.#parent = parent;
    this.name = name;
    this.nameHash = hashString(name);
  }

  /** This list followed by one more name. */
  with(name: string): Shape {
    const recent = this.#recent;
    return recent !== null && recent.name === name ? recent : this.#find(name);
  }

  /** The names in code point order. */
  get sorted(): readonly string[] {
    return this.#sorted ??= this.names().sort(compareStrings);
  }

  /** A new array of the names in their own order. */
  names(): string[] {
    const names = [];
    for (let parent = this.#parent, name = this.name; parent; parent = parent.#parent) {
      names.push(name);
      name = parent.name;
    }
    return names.reverse();
  }

  #find(name: string): Shape {
    let child = this.#children?.get(name);
    if (child === undefined) {
      child = new Shape(this, name);
      // An only child needs no map.
      const recent = this.#recent;
      if (recent) (this.#children ??= new Map([[recent.name, recent]])).set(name, child);
      if (++cache.size > MAX_SHAPES) {
        cache.root = new Shape(null, "");
        cache.size = 0;
      }
    }
    return this.#recent = child;
  }
}

const cache = { root: new Shape(null, ""), size: 0 };

/** The shape of `{}`. */
export function emptyShape(): Shape {
  return cache.root;
}

/** The shape of an object that is plain, or looks it. */
export function shapeOf(x: object): Shape {
  let shape = cache.root;
  // V8 removes this form of the check inside for-in, and keeps Object.hasOwn as a call.
  for (const name in x) {
    if (Object.prototype.hasOwnProperty.call(x, name)) shape = shape.with(name);
    else requirePlain(x);
  }
  if (shape === cache.root) requirePlain(x);
  return shape;
}
