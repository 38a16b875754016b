import { show } from "./values/mod.ts";

/** Throws unless `options` is absent, or an object with no field but those that are `known`. */
export function requireOptions(action: string, options: unknown, known: readonly string[]): void {
  if (options === undefined) return;
  const expected = `the options are ${known.join(", ")}`;
  if (typeof options !== "object" || options === null) {
    throw new TypeError(`Cannot ${action}: ${show(options)} is not an object (${expected})`);
  }
  const stray = Object.keys(options).find((name) => !known.includes(name));
  if (stray === undefined) return;
  throw new TypeError(`Cannot ${action}: ${show(stray)} is not an option (${expected})`);
}
