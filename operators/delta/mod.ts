/**
 * Delta queries and worst-case optimal joins: joins of many relations that keep no intermediate
 * results, only the indexes of the relations themselves.
 *
 * @module
 */

export { CollectionIndex, extend, type PrefixExtender } from "./extend.ts";
export { atTimes, halfJoin, type Timed, withTimes } from "./half_join.ts";
export { type Counted, lookupMap, propose, proposeDistinct, validate } from "./lookup.ts";
export { alt, type AltNeu, altNeuScope, differentiate, integrate, neu } from "./moments.ts";
export type { LookupOptions } from "./requests.ts";
