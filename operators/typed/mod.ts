/**
 * Typed rows: collections whose records are a fixed number of cells, held a column for each field.
 *
 * @module
 */
export type { RowBatch } from "../../data/columns/tuples.ts";
export { countOf, type FieldAggregate, maxOf, minOf, sumOf } from "./aggregates.ts";
export { RowInput } from "./input.ts";
export {
  type FieldOrder,
  type JoinOptions,
  type RankOptions,
  Rows,
  RowVariable,
  type SharedRows,
  type StageLogic,
  type StageResult,
} from "./rows.ts";
