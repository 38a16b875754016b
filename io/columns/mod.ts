/**
 * Updates as typed columns, in the bytes of Differential Dataflow's `columnar` module.
 *
 * @module
 */
export { type Bounds } from "./bounds.ts";
export {
  type ColumnLimits,
  decodeRecorded,
  decodeTrie,
  encodeRecorded,
  encodeTrie,
  type RecordedUpdates,
  writeTrie,
} from "./bytes.ts";
export {
  type ByteLists,
  type ListColumn,
  type MappedColumn,
  type TupleColumn,
} from "./compound.ts";
export { fromTries, toTries, trieToUpdates, updatesToTrie } from "./flows.ts";
export { type NumberColumn } from "./scalars.ts";
export { type SliceReader } from "./slices.ts";
export { ColumnTrie, type TrieLayout, type TrieRow } from "./trie.ts";
export * as columns from "./types.ts";
export type { ColumnType, ColumnView } from "./view.ts";
