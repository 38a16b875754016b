import { copy, equals, show } from "../../data/values/mod.ts";
import { DataflowError } from "../errors.ts";

// How many unfreezable results are watched.
const WATCHED = 256;

/** Checking mode: catches callbacks that change their arguments or what they have returned. */
export class Checker {
  #watched: { name: string; value: unknown; original: unknown }[] = [];

  /** Serves the dataflow that `where` describes. What it finds is never the fault of a row. */
  constructor(readonly where: string) {}

  /** Wraps a callback of the operator `name` that takes data and, if `returnsData`, returns it. */
  wrap<A extends unknown[], R>(
    name: string,
    callback: (...args: A) => R,
    returnsData: boolean,
  ): (...args: A) => R {
    return (...args) => {
      const before = copy(args);
      const result = callback(...args);
      if (!equals(before, args)) {
        const cause = `The callback changed its arguments from ${show(before)} to ${show(args)}`;
        throw new DataflowError(name, this.where, new TypeError(cause));
      }
      if (returnsData) this.keep(name, result);
      return result;
    };
  }

  /** Freezes a value that a callback of `name` handed over, or watches it if that cannot be done. */
  keep(name: string, value: unknown): void {
    const original = copy(value);
    if (freeze(value)) return;
    if (this.#watched.push({ name, value, original }) > WATCHED) {
      this.verify();
      this.#watched.splice(0, WATCHED / 2);
    }
  }

  /** Throws if a watched value has changed. */
  verify(): void {
    for (const { name, value, original } of this.#watched) {
      if (equals(value, original)) continue;
      const cause = `A value that a callback of "${name}" returned was changed from ${
        show(original)
      } to ${show(value)}`;
      throw new DataflowError(name, this.where, new TypeError(cause));
    }
  }
}

// Returns whether the whole value is now immutable.
function freeze(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return true;
  if (!Array.isArray(value) && Object.getPrototypeOf(value) !== Object.prototype) return false;
  return Object.values(Object.freeze(value)).map(freeze).every(Boolean);
}
