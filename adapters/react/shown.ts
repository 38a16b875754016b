/** What one component shows as its views come and go. */

import { isSameList, reuser, type ViewState } from "../../operators/views/readable.ts";
import { isSameState, type Reading } from "./store.ts";

export interface Shown<R> extends Reading<R> {
  /** For rows of the present view, the equal objects that the component had before it. */
  readonly aliases: WeakMap<object, R> | undefined;
}

/** What to show for `reading` after `last`. Rows that are equal stay the same objects. */
export function follow<R>(last: Shown<R> | undefined, reading: Reading<R>): Shown<R> {
  const { state, origin } = reading;
  if (last === undefined) return { state, origin, aliases: undefined };
  const before = last.state.rows;
  if (state.status === "pending" && state.rows.length === 0) {
    return { ...last, state: kept(last.state, { ...state, rows: before }) };
  }
  const aliases = origin === last.origin ? last.aliases : aliasesOf(state.rows, before);
  const rows = aliases
    ? Object.freeze(state.rows.map((row) => aliases.get(row as object) ?? row))
    : state.rows;
  const next = { ...state, rows: isSameList(before, rows) ? before : rows };
  return { state: kept(last.state, next), origin, aliases };
}

function aliasesOf<R>(rows: readonly R[], before: readonly R[]): Shown<R>["aliases"] {
  const reuse = reuser(before);
  let aliases: Shown<R>["aliases"];
  for (const row of before.length > 0 ? rows : []) {
    if (typeof row !== "object" || row === null) continue;
    const known = reuse(row);
    if (known !== row) (aliases ??= new WeakMap()).set(row, known);
  }
  return aliases;
}

function kept<R>(last: ViewState<R>, next: ViewState<R>): ViewState<R> {
  return isSameState(last, next) ? last : next;
}
