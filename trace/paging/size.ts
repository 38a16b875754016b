import type { Column } from "../../data/columns/column.ts";
import type { Page } from "../page.ts";
import { HEADER, sizeOf, WORD } from "../../data/size.ts";

// How many values of a column are measured.
const SAMPLE = 32;

/** About how many bytes a page keeps alive, given those that it has in the buffer of its cells. */
export function sizeOfPage(page: Page<unknown, unknown, unknown>, bytes: number): number {
  const { keyCount, length } = page;
  return 48 * WORD + bytes + sizeOfColumn(page.keys, keyCount) +
    sizeOfColumn(page.vals, length) + sizeOfColumn(page.weights, length);
}

function sizeOfColumn(column: Column | null, length: number): number {
  if (!Array.isArray(column)) return ArrayBuffer.isView(column) ? sizeOf(column) : 0;
  const count = Math.min(length, SAMPLE);
  let sum = 0;
  for (let i = 0; i < count; i++) sum += sizeOf(column[Math.floor(i * length / count)]);
  return 2 * HEADER + WORD * length + Math.ceil(sum * length / count);
}
