/** The proleptic Gregorian calendar, in UTC. The year 0 is 1 BC. */

import { outOfRange } from "./error.ts";
import { addWholes, multiplyWholes, restOf, type Whole } from "./integers.ts";

// Lengths of time, in microseconds.
export const SECOND = 1e6;
export const MINUTE = 6e7;
export const HOUR = 36e8;
export const DAY = 864e8;

// PostgreSQL's range: from 4714-11-24 BC, to 5874897 for dates and 294276 for timestamps.
const FIRST_DAY = -2440588;
const LAST_DATE = 2145042905;
const LAST_TIMESTAMP_DAY = 106762939;

export const MONTHS: readonly string[] = /* @__PURE__ */
  "January February March April May June July August September October November December".split(
    " ",
  );
export const WEEKDAYS: readonly string[] = /* @__PURE__ */
  "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");

/** A day by its year, its month from 1 and its day from 1. */
export interface Civil {
  readonly year: number;
  readonly month: number;
  readonly day: number;
}

/** Days since 1970. Years are counted from March, which puts the leap day last. */
export function daysOf(year: number, month: number, day: number): number {
  const y = month <= 2 ? year - 1 : year, m = month <= 2 ? month + 9 : month - 3;
  const centuries = Math.floor(y / 100),
    leaps = Math.floor(y / 4) - centuries + Math.floor(centuries / 4);
  return 365 * y + leaps + ((153 * m + 2) / 5 | 0) + day - 719469;
}

/** The reverse of `daysOf`. */
export function civilOf(days: number): Civil {
  const era = Math.floor((days + 719468) / 146097), n = (days + 719468 - era * 146097) | 0;
  const y = ((n - (n / 1460 | 0) + (n / 36524 | 0) - (n / 146096 | 0)) / 365) | 0;
  const ofYear = n - (365 * y + (y >> 2) - (y / 100 | 0)), m = (5 * ofYear + 2) / 153 | 0;
  const month = m < 10 ? m + 3 : m - 9;
  const day = ofYear - ((153 * m + 2) / 5 | 0) + 1;
  return { year: era * 400 + y + (month <= 2 ? 1 : 0), month, day };
}

/** How many days a month has. */
export function daysInMonth(year: number, month: number): number {
  if (month !== 2) return 30 + ((month + (month >> 3)) & 1);
  return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 29 : 28;
}

/** Whether there is such a day. */
export function isCivil(year: number, month: number, day: number): boolean {
  return month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth(year, month);
}

/** The day of the week, from 0 for Sunday. */
export function weekdayOf(days: number): number {
  return modulo(days + 4, 7);
}

/** The Monday on or before a day. */
export function mondayOf(days: number): number {
  return days - modulo(days + 3, 7);
}

/** The ISO 8601 year and week of a day: those of the Thursday of its week. */
export function isoWeekOf(days: number): { year: number; week: number } {
  const thursday = mondayOf(days) + 3, { year } = civilOf(thursday);
  return { year, week: Math.floor((thursday - daysOf(year, 1, 1)) / 7) + 1 };
}

/** The remainder that is never negative. */
export function modulo(a: number, b: number): number {
  const rest = a % b;
  return rest < 0 ? rest + b : rest + 0;
}

/** Whether the cell of a date or timestamp is `infinity` or `-infinity`. */
export function isInfinite(cell: Whole): boolean {
  return cell === Infinity || cell === -Infinity;
}

/** The day, if a `date` has room for it. */
export function checkDate(days: number): number {
  if (!(days >= FIRST_DAY && days <= LAST_DATE)) throw outOfRange("date", "22008");
  return days;
}

/** The timestamp that is `micros` after the start of a day. */
export function timestampOf(days: number, micros: Whole): Whole {
  const cell = addWholes(multiplyWholes(days, DAY), micros);
  if (
    typeof cell === "bigint" && !(dayOf(cell) >= FIRST_DAY && dayOf(cell) <= LAST_TIMESTAMP_DAY)
  ) {
    throw outOfRange("timestamp", "22008");
  }
  return cell;
}

/** The day of a finite timestamp. */
export function dayOf(cell: Whole): number {
  if (typeof cell === "number") return Math.round((cell - timeOf(cell)) / DAY) + 0;
  return Number((cell - BigInt(timeOf(cell))) / BigInt(DAY));
}

/** The microseconds since midnight of a finite timestamp. */
export function timeOf(cell: Whole): number {
  return modulo(typeof cell === "number" ? cell : restOf(cell, DAY), DAY);
}
