/** Compares a date with a constant timestamp as with a day, so that no row's date is converted. */

import { constant, type Expr, rewrite, withoutRelabels } from "../expressions/expr.ts";
import { operator } from "../functions/mod.ts";
import { dayOf, isInfinite, timeOf } from "../types/calendar.ts";
import type { Whole } from "../types/integers.ts";

export function compareDates(expr: Expr): Expr {
  return rewrite(expr, (part) => {
    if (part.kind !== "call" || !part.routine.comparison) return undefined;
    const at = part.args.findIndex((arg) => arg.kind === "constant"), bound = part.args[at];
    if (bound?.kind !== "constant" || !bound.type.kind.startsWith("timestamp")) return undefined;
    const cast = withoutRelabels(part.args[1 - at]), instant = bound.value as Whole | null;
    if (cast.kind !== "call" || cast.name !== "cast" || instant === null) return undefined;
    const [date] = cast.args, { name } = part;
    if (date.type.kind !== "date" || isInfinite(instant)) return undefined;
    const isMidnight = timeOf(instant) === 0;
    if (!isMidnight && (name === "=" || name === "<>")) return undefined;
    // The days before noon on the 5th are those before the 6th, and those after it, after the 5th.
    const roundsUp = !isMidnight && (name === "<" || name === ">=") === (at === 1);
    const day = constant(dayOf(instant) + Number(roundsUp), date.type);
    return operator(name, at === 1 ? [date, day] : [day, date]);
  });
}
