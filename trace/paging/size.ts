import type { Column } from "../../data/columns/column.ts";
import type { Page } from "../page.ts";
import { HEADER, sizeOf, WORD } from "../../data/size.ts";

// How many values of a column are measured.
const SAMPLE = 32;

/** About how many bytes a page keeps alive. */
export function sizeOfPage(page: Page<unknown, unknown, unknown>): number {
  const { keyCount, length } = page;
  return 24 * WORD + sizeOf(page.cells) + sizeOfColumn(page.keys, keyCount) +
    sizeOfColumn(page.vals, length) + sizeOfColumn(page.weights, length);
}

function sizeOfColumn(column: Column | null, length: number): number {
  if (column === null) return 0;
  if (ArrayBuffer.isView(column)) return sizeOf(column);
  const count = Math.min(length, SAMPLE);
  let sum = 0;
  for (let i = 0; i < count; i++) sum += sizeOf(column[Math.floor(i * length / count)]);
  return 2 * HEADER + WORD * length + Math.ceil(sum * length / count);
}
