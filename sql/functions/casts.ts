/** Which types convert to which, how readily, and by what code. */

import type { Routine } from "../expressions/expr.ts";
import { checkDate, DAY, dayOf, isInfinite, timeOf, timestampOf } from "../types/calendar.ts";
import {
  decimalCell,
  decimalOf,
  parseDecimal,
  round,
  scaledText,
  tenTo,
} from "../types/decimal.ts";
import { outOfRange, SqlError } from "../types/error.ts";
import { checkFloat, roundToEven } from "../types/floats.ts";
import { checkInteger, limitOf, SAFE, type Whole, whole } from "../types/integers.ts";
import type { Interval } from "../types/interval.ts";
import { jsonbOf, jsonKind } from "../types/json.ts";
import { fitInterval, fitMicros, fitText, unpadded } from "../types/modifiers.ts";
import { formatter, parser } from "../types/text.ts";
import {
  type Cell,
  isFloat,
  isInteger,
  isText,
  NUMERIC,
  sameKind,
  sameType,
  type SqlType,
  typeName,
} from "../types/type.ts";

/** Where a cast may be made: anywhere, on the way into a column, or only when it is written. */
export type Context = "implicit" | "assignment" | "explicit";

const CONTEXTS: readonly Context[] = ["implicit", "assignment", "explicit"];
// Along each of these a cast is implicit, and back it is by assignment.
const NUMBERS = ["int2", "int4", "int8", "numeric", "float4", "float8"];
const CHAINS = [NUMBERS, ["date", "timestamp", "timestamptz"], ["time", "interval"]];

/** Whether a value of type `from` may be cast to `to` there. */
export function canCoerce(from: SqlType, to: SqlType, context: Context): boolean {
  const needed = contextOf(from, to);
  return needed !== undefined && CONTEXTS.indexOf(needed) <= CONTEXTS.indexOf(context);
}

function contextOf(from: SqlType, to: SqlType): Context | undefined {
  if (from.fields && to.fields) {
    const fits = from.fields.length === to.fields.length &&
      from.fields.every((field, i) => canCoerce(field.type, to.fields![i].type, "implicit"));
    return fits ? "implicit" : undefined;
  }
  if (from.kind === "unknown" || sameKind(from, to)) return "implicit";
  if (from.element && to.element) return contextOf(from.element, to.element);
  if (isText(to)) return isText(from) ? "implicit" : "assignment";
  if (isText(from)) return "explicit";
  const chain = CHAINS.find((kinds) => kinds.includes(from.kind) && kinds.includes(to.kind));
  if (chain) return chain.indexOf(from.kind) < chain.indexOf(to.kind) ? "implicit" : "assignment";
  const pair = `${from.kind} ${to.kind}`;
  if (/^(jsonb? jsonb?|timestamp(tz)? time)$/.test(pair)) return "assignment";
  return /^(bool int4|int4 bool|jsonb (bool|int\d|float\d|numeric))$/.test(pair)
    ? "explicit"
    : undefined;
}

const RELABEL: Routine = { apply: (cell) => cell, strict: true, partial: false, relabels: true };

function step<X extends Cell>(apply: (cell: X) => Cell, partial: boolean): Routine {
  return { apply: apply as Routine["apply"], strict: true, partial };
}

/** The code of a cast that `canCoerce` allows. An explicit one cuts text that is too long. */
export function conversion(from: SqlType, to: SqlType, context: Context): Routine {
  if (sameType(from, to)) return RELABEL;
  if (isText(to)) return toText(from, to, context === "explicit");
  if (isText(from)) {
    const parse = parser(to), format = formatter(from);
    return step((cell) => parse(format(cell)), true);
  }
  if (to.element || to.fields) {
    const parts = to.element
      ? [conversion(from.element!, to.element, context)]
      : to.fields!.map((field, i) => conversion(from.fields![i].type, field.type, context));
    if (parts.every((part) => part.relabels)) return RELABEL;
    const each = (cell: Cell, i: number) =>
      cell === null ? null : parts[i % parts.length].apply(cell);
    return step((cells: Cell[]) => cells.map(each), parts.some((part) => part.partial));
  }
  if (to.kind === "json") return RELABEL;
  if (to.kind === "jsonb") return step(jsonbOf, true);
  if (from.kind === "jsonb") return fromJsonb(to);
  if (to.kind === "bool") return step((cell) => cell !== 0, false);
  if (from.kind === "bool") return step(Number, false);
  if (isInteger(to)) return toInteger(from, to);
  if (isFloat(to)) return toFloat(from, to);
  return to.kind === "numeric" ? toNumeric(from, to) : betweenTimes(from, to);
}

function toText(from: SqlType, to: SqlType, cut: boolean): Routine {
  const roomy = (from.length ?? Infinity) <= (to.length ?? Infinity);
  const padded = (type: SqlType) => type.kind === "bpchar" && type.length === undefined;
  let format = from.kind === "bool" ? String : formatter(from);
  if (from.kind === "bpchar" && !padded(to)) {
    if (roomy && !padded(from)) return RELABEL;
    format = (cell) => unpadded(cell as string);
  } else if (
    isText(from) && from.kind !== "bpchar" && roomy && (to.kind !== "bpchar" || padded(to))
  ) {
    return RELABEL;
  }
  return step((cell) => fitText(format(cell), to, cut), !cut && !roomy);
}

function fromJsonb(to: SqlType): Routine {
  const wanted = to.kind === "bool" ? "boolean" : "number";
  const convert = to.kind === "bool"
    ? (text: Cell) => text === "true"
    : conversion(NUMERIC, to, "explicit").apply;
  return step((text: string) => {
    if (text === "null") return null;
    if (jsonKind(text) === wanted) return convert(text);
    throw new SqlError("22023", `Cannot cast a jsonb ${jsonKind(text)} to ${typeName(to)}`);
  }, true);
}

function toInteger(from: SqlType, { kind }: SqlType): Routine {
  if (isInteger(from)) {
    if (NUMBERS.indexOf(from.kind) < NUMBERS.indexOf(kind)) return RELABEL;
    const arithmetic = { step: "+", operand: 0, limit: limitOf(kind) } as const;
    return { ...step((cell: Whole) => checkInteger(cell, kind), true), arithmetic };
  }
  if (isFloat(from)) {
    return step((cell: number) => {
      if (!Number.isFinite(cell)) throw outOfRange(typeName({ kind }));
      return checkInteger(whole(BigInt(roundToEven(cell))), kind);
    }, true);
  }
  return step((cell) => {
    const value = decimalOf(cell, from.scale);
    if (typeof value !== "number") return checkInteger(whole(round(value, 0).units), kind);
    throw new SqlError("0A000", `Cannot convert ${value} to ${typeName({ kind })}`);
  }, true);
}

function toFloat(from: SqlType, { kind }: SqlType): Routine {
  if (kind === "float8" && ["int2", "int4", "float4"].includes(from.kind)) return RELABEL;
  if (isFloat(from)) {
    return step((x: number) => checkFloat(x, kind, Number.isFinite(x), x !== 0), true);
  }
  const scale = isInteger(from) ? 0 : from.scale, parse = parser({ kind });
  if (scale === undefined) return step(parse, true);
  const general = (cell: Whole) => parse(scaledText(cell, scale));
  if (kind === "float4" || scale > 22) return step(general, !isInteger(from));
  // Both are exact as floats, so their quotient is rounded just once.
  const operand = Number(tenTo(scale));
  const apply = (cell: Whole) => typeof cell === "number" ? cell / operand : general(cell);
  return { ...step(apply, false), arithmetic: { step: "/", operand, limit: SAFE } };
}

function toNumeric(from: SqlType, to: SqlType): Routine {
  if (isFloat(from)) {
    const digits = from.kind === "float4" ? 6 : 15;
    return step(
      (x: number) => decimalCell(parseDecimal(significant(x, digits)), to),
      to.scale !== undefined,
    );
  }
  const scale = isInteger(from) ? 0 : from.scale;
  if (to.scale === undefined) {
    return scale === undefined ? RELABEL : step((x: Whole) => scaledText(x, scale), false);
  }
  const general = (cell: Cell) => decimalCell(decimalOf(cell, scale), to);
  if (scale === undefined) return step(general, true);
  const added = to.scale - scale, room = to.precision ?? Infinity;
  // Rounding may carry into one more digit.
  const partial = (from.precision ?? Infinity) + added + Number(added < 0) > room;
  if (added === 0 && !partial) return RELABEL;
  if (Math.abs(added) > 15) return step(general, partial);
  const operand = 10 ** Math.abs(added), limit = room > 15 ? SAFE : 10 ** room - 1;
  const rescale = added >= 0 ? (x: number) => x * operand : (x: number) => {
    const rest = x % operand;
    return (x - rest) / operand + (2 * Math.abs(rest) >= operand ? Math.sign(rest) : 0) + 0;
  };
  const routine = step((cell) => {
    const units = typeof cell === "number" ? rescale(cell) : NaN;
    return Math.abs(units) <= limit ? units : general(cell);
  }, partial);
  return added < 0 ? routine : { ...routine, arithmetic: { step: "*", operand, limit } };
}

/** A float to that many digits, as C writes it: ties go to even, where JavaScript's go up. */
function significant(value: number, digits: number): string {
  const short = String(value);
  if (!Number.isFinite(value) || (short.length <= digits && !short.includes("e"))) return short;
  let text = value.toExponential(digits - 1);
  if (/[02468]5e/.test(value.toExponential(digits))) {
    const exact = value.toExponential(digits + 25), end = digits + (value < 0 ? 2 : 1);
    if (/^50*e/.test(exact.slice(end))) {
      text = exact.slice(0, end) + exact.slice(exact.indexOf("e"));
    }
  }
  return text.replace(/\.?0*e/, "e");
}

function betweenTimes(from: SqlType, to: SqlType): Routine {
  if (to.kind === "interval") {
    return step(
      (cell) => fitInterval(from.kind === "time" ? [0, 0, cell as number] : cell as Interval, to),
      false,
    );
  }
  if (from.kind === "interval") {
    return step((cell: Interval) => fitMicros(timeOf(cell[2]), to), false);
  }
  if (from.kind === "date") {
    // Only dates beyond the year 294276 fail, which is no reason to hold back a comparison.
    const routine = step((days: number) => isInfinite(days) ? days : timestampOf(days, 0), false);
    return { ...routine, arithmetic: { step: "*", operand: DAY, limit: SAFE } };
  }
  if (to.kind === "date") {
    return step((cell: Whole) => isInfinite(cell) ? cell : checkDate(dayOf(cell)), false);
  }
  if (to.kind === "time" && from.kind !== "time") {
    return step((cell: Whole) => isInfinite(cell) ? null : fitMicros(timeOf(cell), to), false);
  }
  return (from.precision ?? 6) <= (to.precision ?? 6)
    ? RELABEL
    : step((cell: Whole) => fitMicros(cell, to), false);
}
