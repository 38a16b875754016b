/** Intervals keep months, days and microseconds apart, since none is a fixed number of the next. */

import { DAY, HOUR, MINUTE, SECOND } from "./calendar.ts";
import { formatTime } from "./datetime_text.ts";
import { invalidInput, notSupported, outOfRange, quoted, SqlError } from "./error.ts";
import { roundToEven } from "./floats.ts";
import { addWholes, multiplyWholes, negate, type Whole, whole } from "./integers.ts";
import type { SqlType } from "./type.ts";

/** The cell of an interval. */
export type Interval = readonly [months: number, days: number, micros: Whole];

/** The cell with those parts, if there is room for them. */
export function intervalOf(months: number, days: number, micros: Whole): Interval {
  const fits = typeof micros === "number" || BigInt.asIntN(64, micros) === micros;
  if (!fits || (months | 0) !== months || (days | 0) !== days) {
    throw outOfRange("interval", "22008");
  }
  return [months | 0, days | 0, typeof micros === "number" ? micros + 0 : micros];
}

/** The length by which intervals are compared: in microseconds, with thirty days to a month. */
export function spanOf([months, days, micros]: Interval): Whole {
  return addWholes(multiplyWholes(30 * months + days, DAY), micros);
}

/** The sum, part by part. */
export function addIntervals(a: Interval, b: Interval): Interval {
  return intervalOf(a[0] + b[0], a[1] + b[1], addWholes(a[2], b[2]));
}

/** The opposite. */
export function negateInterval([months, days, micros]: Interval): Interval {
  return intervalOf(-months, -days, negate(micros));
}

/** Applies a multiplication or division to each part. Fractions spill into the smaller parts. */
export function scaleInterval(value: Interval, scale: (part: number) => number): Interval {
  if (Math.abs(scale(1)) === Infinity && spanOf(value) !== 0) {
    throw notSupported("an infinite interval");
  }
  const tidy = (x: number) => roundToEven(x * 1e6) / 1e6;
  const [months, days, micros] = value.map((part) => scale(Number(part)));
  const spilt = tidy(months % 1 * 30);
  const seconds = tidy((days % 1 + spilt - Math.trunc(spilt)) * 86400);
  const extra = Math.trunc(seconds / 86400);
  const total = roundToEven(micros + (seconds - extra * 86400) * SECOND);
  if (!Number.isFinite(total)) throw outOfRange("interval", "22008");
  const allDays = Math.trunc(days) + Math.trunc(spilt) + extra;
  return intervalOf(Math.trunc(months), allDays, whole(BigInt(total)));
}

// deno-fmt-ignore
const SPELLINGS = {
  microsecond: "us usec usecs usecond useconds microseconds",
  millisecond: "ms msec msecs msecond mseconds milliseconds",
  second: "s sec secs seconds", minute: "m min mins minutes", hour: "h hr hrs hours",
  day: "d days", week: "w weeks", month: "mon mons months", quarter: "qtr", year: "y yr yrs years",
  decade: "dec decs decades", century: "c cent centuries", millennium: "mil mils millennia",
};

/** A unit of time. */
export type Unit = keyof typeof SPELLINGS;

const UNITS = /* @__PURE__ */ new Map(
  Object.entries(SPELLINGS).flatMap(([unit, others]) =>
    [unit, ...others.split(" ")].map((word) => [word, unit as Unit])
  ),
);

/** The unit that a word in lower case spells, if any. */
export function unitOf(word: string): Unit | undefined {
  return UNITS.get(word);
}

// deno-fmt-ignore
/** The microseconds in each unit that is shorter than a day. */
export const MICROS_IN: Partial<Record<Unit, number>> = {
  microsecond: 1, millisecond: 1000, second: SECOND, minute: MINUTE, hour: HOUR,
};
// deno-fmt-ignore
/** The months in each unit that is longer than a week. */
export const MONTHS_IN: Partial<Record<Unit, number>> = {
  month: 1, quarter: 3, year: 12, decade: 120, century: 1200, millennium: 12000,
};

/** An amount of a unit, as its signed digits. */
type Term = readonly [amount: string, unit: Unit];

const AMOUNT = String.raw`[-+]?(?:\d+(?:\.\d*)?|\.\d+)`;
const ISO_UNITS = ["year", "month", "week", "day", "hour", "minute", "second"] as const;
const ISO = /* @__PURE__ */ new RegExp(
  "^P(?=.)(?:(#)Y)?(?:(#)M)?(?:(#)W)?(?:(#)D)?(?:T(?:(#)H)?(?:(#)M)?(?:(#)S)?)?$".replaceAll(
    "#",
    AMOUNT,
  ),
);
const TOKEN = /[-+]?\s*(?:\d+:\d+(?::\d+)?(?:\.\d*)?|\d+-\d+|\d+(?:\.\d*)?|\.\d+)|[a-z]+|[^\s@,]/g;

function overflow(text: string): SqlError {
  return new SqlError("22015", `Cannot read ${quoted(text)} as interval: a field is out of range`);
}

/** The terms of text such as `1 day 02:30 ago`. A last number with no unit is of `unit`. */
function readTerms(text: string, unit: Unit): Term[] | undefined {
  const iso = ISO.exec(text);
  if (iso !== null) return ISO_UNITS.map((name, i) => [iso[i + 1] ?? "0", name]);
  const tokens = text.toLowerCase().match(TOKEN) ?? [], terms: Term[] = [];
  for (let i = 0; i < tokens.length; i++) {
    const token = tokens[i].replace(/\s/g, ""), next = tokens[i + 1];
    if (token === "ago" && next === undefined && i > 0) {
      return terms.map(([n, name]) => [n[0] === "-" ? n.slice(1) : `-${n.replace("+", "")}`, name]);
    }
    if (!/\d/.test(token)) return undefined;
    const sign = token[0] === "-" ? "-" : "", parts = token.replace(/^[-+]/, "").split(/[-:]/);
    let units: (Unit | undefined)[];
    if (token.includes(":")) {
      if (parts.length === 2) parts.splice(token.includes(".") ? 0 : 2, 0, "0");
      if (Number(parts[1]) > 59 || Number(parts[2]) >= 61) throw overflow(text);
      units = ["hour", "minute", "second"];
    } else if (parts.length === 2) {
      if (Number(parts[1]) > 11) throw overflow(text);
      units = ["year", "month"];
    } else if (next === undefined) units = [unit];
    else units = [next.includes(":") ? "day" : unitOf(tokens[++i])];
    for (const [at, name] of units.entries()) {
      if (name === undefined || name === "quarter" || terms.some((term) => term[1] === name)) {
        return undefined;
      }
      terms.push([sign + parts[at], name]);
    }
  }
  return terms.length > 0 ? terms : undefined;
}

/** The cell of an interval, before the modifiers of `type` cut it short. */
export function parseInterval(text: string, type: SqlType): Interval {
  if (/^\s*[-+]?infinity\s*$/i.test(text)) throw notSupported("an infinite interval");
  const terms = text.length > 256 ? undefined : readTerms(text, type.unit ?? "second");
  if (terms === undefined) throw invalidInput(text, "interval", "22007");
  let months = 0, days = 0, micros = 0n;
  const addDays = (amount: number) => {
    days += Math.trunc(amount);
    micros += BigInt(roundToEven(amount % 1 * DAY));
  };
  for (const [amount, unit] of terms) {
    const [, sign, integer, rest] = /^([-+]?)(\d*)(.*)$/.exec(amount)!;
    const count = BigInt(`${sign}0${integer}`), fraction = Number(`${sign}0${rest}`);
    const small = MICROS_IN[unit], large = MONTHS_IN[unit], week = unit === "week" ? 7 : 1;
    if (small !== undefined) {
      micros += count * BigInt(small) + BigInt(roundToEven(fraction * small));
    } else if (large === undefined) {
      days += Number(count) * week;
      addDays(fraction * week);
    } else {
      months += Number(count) * large + (large > 1 ? roundToEven(fraction * large) : 0);
      if (large === 1) addDays(fraction * 30);
    }
  }
  if ((days | 0) !== days || BigInt.asIntN(64, micros) !== micros) throw overflow(text);
  return intervalOf(months, days, whole(micros));
}

/** An interval as PostgreSQL writes it, such as `1 year 2 mons -3 days +04:05:06`. */
export function formatInterval([months, days, micros]: Interval): string {
  const words: string[] = [];
  let afterNegative = false;
  const counts = [[Math.trunc(months / 12), "year"], [months % 12, "mon"], [days, "day"]] as const;
  for (const [count, unit] of counts) {
    if (count === 0) continue;
    words.push(`${afterNegative && count > 0 ? "+" : ""}${count} ${unit}${count === 1 ? "" : "s"}`);
    afterNegative = count < 0;
  }
  if (micros < 0) words.push(`-${formatTime(negate(micros))}`);
  else if (micros > 0 || words.length === 0) {
    words.push((afterNegative ? "+" : "") + formatTime(micros));
  }
  return words.join(" ");
}
