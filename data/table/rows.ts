import { thresholds } from "../thresholds.ts";
import { newColumn, resized } from "./arrays.ts";
import { held } from "../size.ts";

// Through a constant of this module, V8 compiles the sizes in as if they were literals.
const sizes = thresholds;

/** Whether a packed block can hold a value. */
export function fits(value: unknown): boolean {
  return typeof value === "number" && (value | 0) === value;
}

/**
 * Numbered rows of a few cells each, side by side in blocks: no row needs an object, and growing
 * never makes a long pause. Cell `c` of a row is `cellsOf(row)[placeOf(row) + c]`.
 */
export class RowStore {
  /** How many rows it has. */
  size = 0;
  /** How many cells each has. */
  readonly width: number;
  readonly #blocks: unknown[][];
  readonly #packs: boolean;
  readonly #origin: number;
  #capacity = 2;

  /**
   * Starts empty. With `packs`, many rows of small integers go off the heap at half the size, and the
   * caller must `unpack` a row before it gives it any other value. Its first `origin` cells have
   * negative numbers.
   */
  constructor(width: number, packs = false, origin = 0) {
    this.#origin = origin;
    this.#packs = packs;
    this.width = width;
    this.#blocks = [newColumn(2 * width)];
  }

  /** What it holds. */
  get [held](): unknown[] {
    return [this.#blocks];
  }

  /** The array that holds a row, until the next `append` or `truncate`. */
  cellsOf(row: number): unknown[] {
    return this.#blocks[row >> sizes.blockBits];
  }

  /** Where a row's cell 0 is in its array. */
  placeOf(row: number): number {
    return (row & (1 << sizes.blockBits) - 1) * this.width + this.#origin;
  }

  /** Makes a row able to hold any value. */
  unpack(row: number): void {
    const cells = this.cellsOf(row);
    if (Array.isArray(cells)) return;
    const { length } = cells;
    this.#blocks[row >> sizes.blockBits] = resized(cells, length, length);
  }

  /** Makes a row able to hold the `count` values that start at `from`. */
  fit(row: number, values: readonly unknown[], from: number, count: number): void {
    if (Array.isArray(this.cellsOf(row))) return;
    for (let i = 0; i < count; i++) if (!fits(values[from + i])) return this.unpack(row);
  }

  /** Adds a row, whose cells the caller must set, and returns its number. */
  append(): number {
    if (this.size === this.#capacity) {
      this.#reserve(this.size + Math.min(3 * this.size, 1 << sizes.blockBits));
    }
    return this.size++;
  }

  /** Drops the rows from `size` on. The caller clears any cells that refer to objects. */
  truncate(size: number): void {
    this.size = size;
    // Some room stays, so that a size that hovers allocates nothing.
    const bits = sizes.blockBits, block = 1 << bits;
    const wanted = Math.min(8 * size + 32, (size >> bits) + 2 << bits);
    if (this.#capacity > wanted) {
      this.#reserve(wanted > block ? wanted & -block : wanted >> 1);
    }
  }

  #reserve(rows: number): void {
    const blocks = this.#blocks,
      { width } = this,
      full = 1 << sizes.blockBits,
      first = Math.min(rows, full);
    const count = Math.max(rows >> sizes.blockBits, 1);
    while (blocks.length > count) blocks.pop();
    if (blocks[0].length !== first * width) {
      blocks[0] = resized(blocks[0], this.size * width, first * width);
    }
    while (blocks.length < count) {
      const last = blocks[blocks.length - 1];
      const packs = this.#packs && blocks.length >= sizes.plainBlocks &&
        (!Array.isArray(last) || last.every(fits));
      const block: ArrayLike<unknown> = packs
        ? new Int32Array(full * width)
        : newColumn(full * width);
      blocks.push(block as unknown[]);
    }
    this.#capacity = first * count;
  }
}
