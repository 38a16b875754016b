/**
 * What applications need to keep a screen or a response current: tables with primary keys,
 * aggregates, order, and a look inside. The operators themselves are methods of `Collection`.
 *
 * @module
 */

export {
  type Aggregate,
  aggregate,
  avg,
  count,
  countDistinct,
  type FieldOf,
  type Fold,
  fold,
  max,
  type Maybe,
  median,
  min,
  type OrNull,
  sum,
  type SumOf,
} from "./aggregates/aggregates.ts";
export { explain, type ExplainOptions } from "./plan/explain.ts";
export {
  type DataflowDescription,
  describeDataflow,
  type HolderDescription,
  type NodeDescription,
  type OperatorDescription,
  type ScopeDescription,
} from "./plan/description.ts";
export type { Aggregates, Figures } from "./aggregates/group_by.ts";
export type { Joined, JoinKind } from "./plan/joins.ts";
export { KeyedInput, type KeyedInputOptions } from "./inputs/keyed_input.ts";
export type { Nested, NestOptions } from "./aggregates/nest.ts";
export type { Direction, OrderOptions, SortKey } from "./aggregates/order.ts";
export { type ListEdit, OrderedView, type OrderedViewOptions } from "./views/ordered_view.ts";
export type { Key, Matchable, MayEqual, Selected, Selector } from "./linear/selector.ts";
export type { KeyEvent } from "./views/feeds.ts";
export type { TopKOptions } from "./aggregates/top_k.ts";
export type { WindowBounds } from "./aggregates/window.ts";
export type { ChangeListener, Changes } from "./views/view.ts";
export type { BaseView, StatusListener, ViewStatus } from "./views/status.ts";
