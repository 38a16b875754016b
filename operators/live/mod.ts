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
  type Fold,
  fold,
  max,
  type Maybe,
  median,
  min,
  sum,
  type SumOf,
} from "./aggregates.ts";
export { explain, type ExplainOptions } from "./explain.ts";
export {
  type DataflowDescription,
  describeDataflow,
  type HolderDescription,
  type NodeDescription,
  type OperatorDescription,
  type ScopeDescription,
} from "./graph.ts";
export type { Aggregates, Figures } from "./group_by.ts";
export type { Joined, JoinKind } from "../joins/choose.ts";
export { KeyedInput, type KeyedInputOptions } from "./keyed_input.ts";
export type { Nested, NestOptions } from "./nest.ts";
export type { Direction, OrderOptions, SortKey } from "./order.ts";
export { type ListEdit, OrderedView, type OrderedViewOptions } from "./ordered_view.ts";
export type { Selected, Selector } from "./selector.ts";
export type { KeyEvent } from "./taps.ts";
export type { TopKOptions } from "./top_k.ts";
export type { WindowBounds } from "./window.ts";
export type { InputControl, InputHandle } from "../input_handle.ts";
export type { ChangeListener, Changes } from "../view.ts";
