/**
 * One program on several threads and processes.
 *
 * @module
 */
export { writeLetter } from "../threads/letters.ts";
export type { ThreadOptions } from "../threads/pool.ts";
export { clusterAddresses } from "./addresses.ts";
export { execute, type ExecuteOptions, type Program } from "./execute.ts";
export { optionsFromArguments } from "./flags.ts";
export type { TlsOptions } from "./listener.ts";
export type { ClusterOptions } from "./mesh.ts";
