/** Makes objects whose field names are known only at run time, about as quickly as a literal would. */

import type { Fields } from "./kind.ts";

/** Whether frozen results of a spread share a hidden class. In V8 before Node 22 each gets its own. */
export const SPREADS_WELL: boolean = "groupBy" in Object;

/** `{ ...fields }`, in a form that may be frozen. */
export function spread(fields: Fields): Fields {
  return SPREADS_WELL ? { ...fields } : { __proto__: Object.prototype, ...fields };
}

/** Makes objects that all have the same fields, in the same order. */
export class Template {
  /** Its distinct names. Taken from an object, they are interned, which spares each store a lookup. */
  readonly names: readonly string[];
  // A copy of it has its final shape at once, and takes "__proto__" as an ordinary name.
  readonly #blank: Fields;

  constructor(names: readonly string[]) {
    this.#blank = Object.fromEntries(names.map((name) => [name, null]));
    this.names = Object.keys(this.#blank);
  }

  /** A new object, whose fields are null. */
  blank(): Fields {
    return spread(this.#blank);
  }

  /** Sets the field at `place` among its names. */
  set(fields: Fields, place: number, value: unknown): void {
    const name = this.names[place];
    // V8 makes a store fast while it has seen one name only, so the first few have their own.
    if (place === 0) fields[name] = value;
    else if (place === 1) fields[name] = value;
    else if (place === 2) fields[name] = value;
    else if (place === 3) fields[name] = value;
    else fields[name] = value;
  }
}
