/**
 * A live query or view as server-sent events, and the same view at the other end.
 *
 * @module
 */
export { type FollowedView, followLive, type FollowOptions } from "./follow.ts";
export { liveResponse, type LiveResponseOptions } from "./response.ts";
