import { type Column, newColumn } from "../../data/columns/column.ts";
import type { UpdatesBuilder } from "../../trace/updates.ts";
import type { MatchWriter } from "../arranged/join.ts";

type Out<T> = UpdatesBuilder<unknown, T, number>;
type Cells = readonly unknown[];

/** Writes the record of a match whose key, left value and right value are each adjacent cells. */
export interface CellWriter<T> {
  /** Each part is given as an array, and the place where it starts. */
  write(
    out: Out<T>,
    key: Cells,
    k: number,
    left: Cells,
    l: number,
    right: Cells,
    r: number,
    weight: number,
  ): void;
}

/** How many cells the key and the two values of a join have. Plain data has one of each. */
export type Widths = readonly [key: number, left: number, right: number];

/** What a running join writes. */
export interface JoinOutputs<T> {
  /** For each left and right row with one key. Without it, no right row is kept. */
  readonly pair?: CellWriter<T>;
  /** For each left row, while its key's total on the right is zero or, with `present`, is not. */
  readonly lone?: CellWriter<T>;
  /** See `lone`. */
  readonly present?: boolean;
  /** The cells of its rows. */
  readonly widths: Widths;
}

/** Writes plain data. */
export class BoxWriter<T> implements CellWriter<T> {
  /** Hands each match to `logic`. */
  constructor(readonly logic: MatchWriter<unknown, unknown, unknown, unknown, T, number>) {}

  /** See {@linkcode CellWriter}. */
  write(out: Out<T>, key: Cells, k: number, a: Cells, l: number, b: Cells, r: number, w: number) {
    this.logic(out, key[k], a[l], b[r], w, out.time);
  }
}

/** The part of a match that a field comes from. */
export const FROM_KEY = 0, FROM_LEFT = 1, FROM_RIGHT = 2, FROM_NULL = 3;

/** Writes typed rows. */
export class FieldWriter<T> implements CellWriter<T> {
  readonly #parts: number[];
  readonly #cells: number[];

  /** Takes, for each field of the result, a part of the match and a cell of that. */
  constructor(fields: readonly (readonly [part: number, cell: number])[]) {
    this.#parts = fields.map(([part]) => part);
    this.#cells = fields.map(([, cell]) => cell);
  }

  /** See {@linkcode CellWriter}. */
  write(out: Out<T>, key: Cells, k: number, a: Cells, l: number, b: Cells, r: number, w: number) {
    const parts = this.#parts, cells = this.#cells;
    const columns: readonly Column[] = out.pushFields(parts.length, w), row = out.length - 1;
    for (let field = 0; field < parts.length; field++) {
      const part = parts[field], cell = cells[field];
      if (part === FROM_LEFT) columns[field][row] = a[l + cell];
      else if (part === FROM_RIGHT) columns[field][row] = b[r + cell];
      else columns[field][row] = part === FROM_KEY ? key[k + cell] : null;
    }
  }
}

/** The same writer for arrangements, which box a part of several cells and leave one of one bare. */
export function boxedWriter<T>(
  writer: CellWriter<T>,
  widths: Widths,
): MatchWriter<unknown, unknown, unknown, unknown, T, number> {
  const [key, left, right] = widths.map(cellsOf);
  return (out, k, a, b, weight) => writer.write(out, key(k), 0, left(a), 0, right(b), 0, weight);
}

function cellsOf(width: number): (part: unknown) => Cells {
  const box = newColumn(1);
  return (part) => width === 1 ? (box[0] = part, box) : part as Cells;
}
