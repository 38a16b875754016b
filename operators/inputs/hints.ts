import { Collection } from "../collection.ts";

/** Has a call of any of `Collection`'s methods on an input say where to call it instead. */
export function redirectQueries(input: object, members: string): void {
  for (const name of Object.getOwnPropertyNames(Collection.prototype)) {
    const { value } = Object.getOwnPropertyDescriptor(Collection.prototype, name)!;
    if (name in input || typeof value !== "function") continue;
    const refuse = () => {
      throw new TypeError(`Cannot call ${name} on an input: call it on its ${members}`);
    };
    Object.defineProperty(input, name, { value: refuse, writable: true, configurable: true });
  }
}
