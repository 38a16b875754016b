/**
 * Moves changing collections and streams between dataflows and programs, over Web Streams.
 *
 * @module
 */
export { decodeCapture, encodeCapture } from "./binary.ts";
export { capture, type CaptureOptions } from "./capture.ts";
export {
  captureEvents,
  type EventReplay,
  extract,
  replayEvents,
  type StreamEvent,
} from "./events.ts";
export type { Replaying } from "./inlet.ts";
export type { CaptureMessage, Domains, Statement } from "./message.ts";
export type { BacklogOptions, Capture } from "./outlet.ts";
export { type Replay, replay, type ReplayOptions } from "./replay.ts";
export {
  decodeJsonCapture,
  decodeTimelyEvents,
  encodeJsonCapture,
  encodeTimelyEvents,
} from "../interop/rust.ts";
export { Reassembler, Reassembler as Sequencer } from "./reassembler.ts";
export * as serde from "../interop/serde.ts";
export type { Schema } from "../interop/serde.ts";
