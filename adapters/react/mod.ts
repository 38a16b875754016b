/**
 * React hooks for live queries and views. They load the application's own copy of React.
 *
 * @module
 */
export type { ReadableView, ViewState } from "../../operators/views/readable.ts";
export { useLiveQuery, useView } from "./hooks.ts";
export type { ViewMaker } from "./store.ts";
