import { show } from "./values/mod.ts";

/** Throws unless `options` is absent, or an object with no field but those that are `known`. */
export function requireOptions(action: string, options: unknown, known: readonly string[]): void {
  if (options === undefined) return;
  const isObject = typeof options === "object" && options !== null;
  const stray = isObject ? Object.keys(options).find((name) => !known.includes(name)) : options;
  if (stray === undefined) return;
  const cause = `${show(stray)} is not an ${isObject ? "option" : "object"}`;
  throw new TypeError(`Cannot ${action}: ${cause} (the options are ${known.join(", ")})`);
}
