/** What binding calls to make typed expressions. Each checks its arguments, and throws a `SqlError`. */

export type { Resolved } from "./aggregates.ts";
export {
  call,
  expander,
  type FunctionKind,
  functionKind,
  inOrder,
  operator,
  resolveAggregate,
  resolveSet,
  resolveWindow,
} from "./calls.ts";
export { canCoerce, type Context } from "./casts.ts";
export {
  coerce,
  collate,
  commonType,
  condition,
  literal,
  numberLiteral,
  Parameters,
  settled,
  unify,
  withDefaultCollation,
} from "./coerce.ts";
export { equalityKeys, keyOf } from "./comparison.ts";
export {
  and,
  array,
  booleanTest,
  caseWhen,
  coalesce,
  extreme,
  failure,
  field,
  isNull,
  not,
  or,
  record,
  slice,
  subscript,
} from "./forms.ts";
export { inList, isDistinct, nullIf, quantified } from "./predicates.ts";
export type { ResolvedSet } from "./sets.ts";
