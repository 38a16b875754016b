/**
 * Everything that leaves a worker: bytes, captures, journals, stores and links. Loading this module opens
 * no file or socket, and works in Deno, Bun, Node and browsers.
 *
 * @module
 */

export { decodeCapture, encodeCapture } from "./capture/binary.ts";
export { capture, type CaptureOptions } from "./capture/capture.ts";
export {
  captureEvents,
  type EventReplay,
  extract,
  replayEvents,
  type StreamEvent,
} from "./capture/events.ts";
export type { Replaying } from "./capture/inlet.ts";
export type { CaptureMessage, Domains, Statement } from "./capture/message.ts";
export type { BacklogOptions, Capture } from "./capture/outlet.ts";
export { type Replay, replay, type ReplayOptions } from "./capture/replay.ts";
export {
  decodeJsonCapture,
  decodeTimelyEvents,
  encodeJsonCapture,
  encodeTimelyEvents,
} from "./interop/rust.ts";
export { Reassembler, Reassembler as Sequencer } from "./capture/reassembler.ts";
export * as serde from "./interop/serde.ts";
export type { Schema } from "./interop/serde.ts";

export { writeLetter } from "./threads/letters.ts";
export type { ThreadOptions } from "./threads/pool.ts";
export { clusterAddresses } from "./cluster/addresses.ts";
export { execute, type ExecuteOptions, type Program } from "./cluster/execute.ts";
export { optionsFromArguments } from "./cluster/flags.ts";
export type { TlsOptions } from "./cluster/listener.ts";
export type { ClusterOptions } from "./cluster/mesh.ts";
export { DecodeError } from "./codec/reader.ts";
export { decodeValue, encodeValue } from "./codec/value.ts";
export { ByteWriter } from "./codec/writer.ts";

export type { Bounds } from "./columns/bounds.ts";
export {
  type ColumnLimits,
  decodeRecorded,
  decodeTrie,
  encodeRecorded,
  encodeTrie,
  type RecordedUpdates,
  writeTrie,
} from "./columns/bytes.ts";
export type { ByteLists, ListColumn, MappedColumn, TupleColumn } from "./columns/compound.ts";
export { fromTries, toTries, trieToUpdates, updatesToTrie } from "./columns/flows.ts";
export type { NumberColumn } from "./columns/scalars.ts";
export { ColumnTrie, type TrieLayout, type TrieRow } from "./columns/trie.ts";
export * as columns from "./columns/types.ts";
export type { ColumnType, ColumnView } from "./columns/view.ts";

export {
  type ArrangeEvent,
  arrangeLog,
  logTrace,
  type TraceChange,
} from "./diagnostics/arrangements.ts";
export {
  Monitor,
  type MonitorOptions,
  type MonitorRow,
  type OperatorStatistics,
  type Watchable,
} from "./diagnostics/monitor.ts";
export {
  type DiagnosticsFrame,
  type DiagnosticsOptions,
  type DiagnosticsServer,
  serveDiagnostics,
} from "./diagnostics/server.ts";

export { Journal } from "./journal/journal.ts";
export { type JournalStream, readJournal, type ReadJournalOptions } from "./journal/read.ts";

export { type DiskSpillOptions, type PageCodec, spillToDisk } from "./spill/file_store.ts";

export { persist, type Persistable, type Persistence } from "./store/persist.ts";
