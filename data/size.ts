/** Estimates of memory, for an engine with 8-byte pointers. Shared values count once for each use. */

import { kindOf, OTHER } from "./values/kind.ts";

/** The size of a pointer, and of what precedes an object's fields. */
export const WORD = 8, HEADER: number = 3 * WORD;

/** The key of a getter for what a container holds in private fields. */
export const held: unique symbol = /* @__PURE__ */ Symbol("held");

// A long array is measured in runs of this many cells, so that each cell of a row has its share.
const RUN = 6;

/** What a value takes beyond the word that refers to it. */
export function sizeOf(value: unknown): number {
  if (typeof value === "number") return (value | 0) === value ? 0 : 2 * WORD;
  if (typeof value === "string") return HEADER + value.length;
  if (typeof value === "bigint") return HEADER;
  if (typeof value !== "object" || value === null) return 0;
  if (ArrayBuffer.isView(value)) return 8 * HEADER + value.byteLength;
  const listed = Array.isArray(value) || value instanceof Set || value instanceof Map;
  let size = listed ? 2 * HEADER : HEADER;
  for (const part of listed ? value : Object.values(value)) size += WORD + sizeOf(part);
  return size;
}

/** The same for an operator's tables and trees, from about `samples` of their cells. */
export function sizeOfState(
  state: unknown,
  samples = 2048,
  seen: Set<unknown> = new Set(),
): number {
  if (
    !Array.isArray(state) &&
    (typeof state !== "object" || ArrayBuffer.isView(state) || kindOf(state) !== OTHER)
  ) {
    return sizeOf(state);
  }
  if (seen.has(state)) return 0;
  seen.add(state);
  const parts: unknown[] = Array.isArray(state)
    ? state
    : held in state!
    ? state[held] as unknown[]
    : Object.values(state!);
  const { length } = parts, runs = Math.max(1, Math.floor(samples / RUN));
  const count = Array.isArray(state) ? Math.min(length, runs * RUN) : length;
  const each = Array.isArray(state) ? samples / count : samples;
  let sum = 0;
  for (let i = 0; i < count; i++) {
    const start = Math.floor((length - RUN) * (Math.floor(i / RUN) + 0.5) / runs);
    sum += sizeOfState(parts[count === length ? i : start + i % RUN], each, seen);
  }
  return 2 * HEADER + WORD * length + Math.round(count && sum * length / count);
}
