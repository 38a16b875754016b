/**
 * The sizes, in rows, at which the engine takes another path to the same answer. Only tests change
 * them, so that a few rows reach the code that otherwise needs millions.
 *
 * @module
 */

/** Each may be lowered, but not raised, while no dataflow exists. */
export const thresholds = {
  /** The most that a builder puts in one message, and the usual size of a page. */
  chunk: 4096,
  /** Shorter columns stay plain, since a typed array costs far more to allocate. */
  typed: 128,
  /** Up to this many are sorted in one go, and more are first dealt into buckets. */
  sortAtOnce: 8192,
  /** A block of stored rows has two to this odd power, which is too many for the collector to copy. */
  blockBits: 13,
  /** The first blocks are never packed, so that code which meets no large table sees one kind of array. */
  plainBlocks: 2,
  /** The entries from which a hash index is split into segments. */
  split: 40_000,
  /** The stored rows from which a search is likely to miss the cache. */
  far: 8192,
  /** The longest list of a join that is kept as a chain. */
  chain: 24,
  /** The most changes to a longer one that wait to be added up. */
  log: 1024,
  /** The free rows of a pool that are never worth tidying. */
  slack: 256,
  /** A backlog of this many is regrouped, if it and its table are eight times as large. */
  regroup: 1 << 15,
  /** Waiting rows beyond which they are added up, so that any number of updates take bounded memory. */
  waiting: 1 << 20,
  /** Adding up is repaid if a sample has more twins than this. */
  twins: 2,
  /** Shorter messages go to other workers without being added up. */
  summed: 512,
  /** The pairs of one key up to which a join of arrangements takes it in one go. */
  light: 1024,
  /** The rows on each side beyond which it replays a key's histories, and does not multiply them out. */
  replay: 16,
  /** The pairs that a join writes in one run, so that what follows can consume them. */
  burst: 1 << 18,
  /** The buckets that one bucket of a large group on an arrangement gathers its values from. */
  buckets: 32,
  /** The most entries in a node of a sorted bag. */
  node: 32,
  /** The most values of a `min` or `max` that wait unsorted. This bounds the cost of one change. */
  unsorted: 512,
  /** Fewer are evaluated a row at a time, since they do not repay the setting up of loops. */
  loops: 32,
  /** SQL's planner goes by keys and guesses alone, unless a query has a table of this many. */
  planned: 2000,
  /** It takes groups of this many to cost less than their rows do. */
  grouped: 8,
  /** It makes only the groups that a join wants, if that is at most one in this many. */
  thinned: 4,
};
