/**
 * Several workers: a group on one thread, and what any group needs.
 *
 * @module
 */
export { Barrier } from "./barrier.ts";
export { Sequencer } from "./sequencer.ts";
export { Group, type GroupOptions } from "./group.ts";
export type { DataflowPeers } from "../progress/peers.ts";
export type { PeerRouter } from "./peer_router.ts";
export {
  type DataflowLetter,
  type Letter,
  PeerError,
  type Transport,
  type WorkerLetter,
} from "./transport.ts";
