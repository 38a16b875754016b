/**
 * Seeing what a worker does: the log of its arrangements, its operators as a live collection, and
 * a page that shows them.
 *
 * @module
 */
export { type ArrangeEvent, arrangeLog, logTrace, type TraceChange } from "./arrangements.ts";
export {
  Monitor,
  type MonitorOptions,
  type MonitorRow,
  type OperatorStatistics,
  type Watchable,
} from "./monitor.ts";
export {
  type DiagnosticsFrame,
  type DiagnosticsOptions,
  type DiagnosticsServer,
  serveDiagnostics,
} from "./server.ts";
