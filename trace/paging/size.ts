/** Estimates of memory, for an engine with 8-byte pointers. Shared values count once for each use. */
import { type Column, ONES } from "../../data/columns/column.ts";
import type { Page } from "../page.ts";

const WORD = 8;
const HEADER = 3 * WORD;
// How many values of a column are measured.
const SAMPLE = 32;

/** About how many bytes a page keeps alive. */
export function sizeOfPage(page: Page<unknown, unknown, unknown>): number {
  const { keyCount, length } = page;
  return 16 * WORD + sizeOfColumn(page.prefixes, keyCount) + sizeOfColumn(page.keys, keyCount) +
    sizeOfColumn(page.offsets, keyCount) + sizeOfColumn(page.vals, length) +
    sizeOfColumn(page.timeOf, length) + sizeOfColumn(page.weights, length);
}

function sizeOfColumn(column: Column | null, length: number): number {
  if (column === null || column === ONES) return 0;
  if (ArrayBuffer.isView(column)) return sizeOf(column);
  const count = Math.min(length, SAMPLE);
  let sum = 0;
  for (let i = 0; i < count; i++) sum += sizeOf(column[Math.floor(i * length / count)]);
  return 2 * HEADER + WORD * length + Math.ceil(sum * length / count);
}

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
