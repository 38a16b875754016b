/**
 * Everything that leaves a worker: bytes, captures, journals, stores and links. Loading this module opens
 * no file or socket, and works in Deno, Bun, Node and browsers.
 *
 * @module
 */
export * from "./capture/mod.ts";
export * from "./cluster/mod.ts";
export { ByteWriter, DecodeError, decodeValue, encodeValue } from "./codec/mod.ts";
export * from "./columns/mod.ts";
export * from "./diagnostics/mod.ts";
export * from "./journal/mod.ts";
export * from "./spill/mod.ts";
export * from "./store/mod.ts";
