/**
 * What counts as data, and the one equality, order and hash that every operator uses.
 *
 * @module
 */
export { type DataInstance, registerClass, toData } from "./classes.ts";
export { compare, equals } from "./compare.ts";
export { copy } from "./copy.ts";
export { hash } from "./hash.ts";
export { MAX_DEPTH } from "./kind.ts";
export { show } from "./show.ts";
export type { Data, Frozen } from "./types.ts";
