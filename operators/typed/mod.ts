/**
 * Typed rows: collections whose records are a fixed number of cells, held a column for each field.
 *
 * @module
 */
export type { RowBatch } from "../../data/columns/tuples.ts";
export { countOf, type FieldAggregate, maxOf, minOf, sumOf } from "./group_by.ts";
export { RowInput } from "./input.ts";
export type { JoinOptions } from "./join.ts";
export { type RankOptions, Rows, RowVariable, type SharedRows } from "./rows.ts";
export type { StageLogic, StageResult } from "./stages.ts";
export type { SortField as FieldOrder } from "../aggregates/order.ts";
