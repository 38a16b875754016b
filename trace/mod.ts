/**
 * The storage behind arrangements: immutable sorted batches, the traces that hold them, and the
 * readers that share a trace. Most programs need only `sorted` and `scan` from here.
 *
 * @module
 */

export { Batch } from "./batch.ts";
export { Batcher } from "./batcher.ts";
export { consolidate, consolidateUpdates } from "./consolidate.ts";
export { Cursor } from "./cursor.ts";
export { type Format, type Fuel, hashed, type Layout } from "./layout.ts";
export { Merger } from "./merger.ts";
export { Page } from "./page.ts";
export { keepBatches } from "./paging/pager.ts";
export type { PageStore, SpillStats, StoredPage } from "./paging/store.ts";
export type { TraceListener, TraceReader } from "./reader.ts";
export { scan, type ScanOptions } from "./scan.ts";
export { sorted } from "./sorted.ts";
export { type Holds, Spine, type Storage } from "./spine.ts";
export { Trace } from "./trace.ts";
export { Updates, type UpdatesBuilder } from "./updates.ts";
