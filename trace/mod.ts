/**
 * The storage behind arrangements: immutable sorted batches, the traces that hold them, and the
 * readers that share a trace. Most programs need only `sorted` and `scan` from here.
 *
 * @module
 */

export { Batch, KeyWalk } from "./batch.ts";
export { Batcher } from "./batcher.ts";
export type { Column } from "../data/columns/column.ts";
export { consolidate, consolidateUpdates } from "./consolidate.ts";
export { Cursor } from "./cursor.ts";
export { KeyTable } from "../data/table/key_table.ts";
export { type Format, type Fuel, hashed, type Layout } from "./layout.ts";
export { Merger } from "./merger.ts";
export { Page, type PageRef } from "./page.ts";
export type { TraceListener, TraceReader } from "./reader.ts";
export { scan, type ScanOptions } from "./scan.ts";
export { type OrderedLayout, sorted } from "./sorted.ts";
export { type Holds, Spine, type SpineEvent, type Storage } from "./spine.ts";
export { Trace } from "./trace.ts";
export { EnteredAtView, EnteredView, FrontierView, TraceView } from "./trace_view.ts";
export { Updates, UpdatesBuilder } from "./updates.ts";
export * from "./paging/mod.ts";
