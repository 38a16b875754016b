/** The arithmetic of dates, times and intervals, and the functions that make them. The zone is UTC. */

import type { Expr } from "../expressions/expr.ts";
import {
  checkDate,
  civilOf,
  DAY,
  dayOf,
  daysInMonth,
  daysOf,
  HOUR,
  isCivil,
  isInfinite,
  MINUTE,
  modulo,
  SECOND,
  timeOf,
  timestampOf,
} from "../types/calendar.ts";
import { divisionByZero, notSupported, outOfRange } from "../types/error.ts";
import { roundToEven } from "../types/floats.ts";
import {
  addWholes,
  multiplyWholes,
  negate,
  restOf,
  subtractWholes,
  timesIn,
  type Whole,
  whole,
} from "../types/integers.ts";
import {
  addIntervals,
  type Interval,
  intervalOf,
  negateInterval,
  scaleInterval,
  spanOf,
} from "../types/interval.ts";
import { TIMESTAMPTZ } from "../types/type.ts";
import { offsetOfLocal, requireZone } from "../types/zones.ts";
import { coerce } from "./coerce.ts";
import {
  applying,
  badArgument,
  generic,
  type Overload,
  PARTIAL,
  partial,
  remembering,
  total,
} from "./overload.ts";

const CLOCK: Expr = { kind: "clock", type: TIMESTAMPTZ };
// Days from 1970 within which every date is valid.
const SAFE_DAYS = 2440588;

/** The timestamp that is an interval later. Months go first, and stop at a short month's end. */
export function addInterval(cell: Whole, [months, days, micros]: Interval): Whole {
  if (isInfinite(cell)) return cell;
  let day = dayOf(cell);
  if (months !== 0) {
    const civil = civilOf(day), count = 12 * civil.year + civil.month - 1 + months;
    const year = Math.floor(count / 12), month = modulo(count, 12) + 1;
    day = daysOf(year, month, Math.min(civil.day, daysInMonth(year, month)));
  }
  return timestampOf(day + days, addWholes(timeOf(cell), micros));
}

/** A count as so many of `size` and a rest, both with its sign. */
function split(count: Whole, size: number): [number, number] {
  return [timesIn(count, size), restOf(count, size)];
}

function requireFinite(a: Whole, b: Whole): void {
  if (!isInfinite(a) && !isInfinite(b)) return;
  throw a === b ? outOfRange("interval", "22008") : notSupported("an infinite interval");
}

function difference(a: Whole, b: Whole): Interval {
  requireFinite(a, b);
  return intervalOf(0, ...split(subtractWholes(a, b), DAY));
}

function age(later: Whole, earlier: Whole): Interval {
  requireFinite(later, earlier);
  if (later < earlier) return negateInterval(age(earlier, later));
  const a = civilOf(dayOf(later)),
    b = civilOf(dayOf(earlier)),
    micros = timeOf(later) - timeOf(earlier);
  const days = a.day - b.day - Number(micros < 0),
    months = 12 * (a.year - b.year) + a.month - b.month;
  return [
    months - Number(days < 0),
    days < 0 ? days + daysInMonth(b.year, b.month) : days,
    modulo(micros, DAY),
  ];
}

function justifyHours([months, days, micros]: Interval): Interval {
  return intervalOf(months, ...split(spanOf([0, days, micros]), DAY));
}

function justifyDays([months, days, micros]: Interval): Interval {
  return intervalOf(...split(30 * months + days, 30), micros);
}

function badField(what: string, ...values: number[]): Error {
  return badArgument(
    `make the ${what} ${values.join(what === "date" ? "-" : ":")}`,
    "a field is out of range",
    "22008",
  );
}

function makeDate(year: number, month: number, day: number): number {
  const counted = year < 0 ? year + 1 : year;
  if (year === 0 || !isCivil(counted, month, day)) throw badField("date", year, month, day);
  return checkDate(daysOf(counted, month, day));
}

function makeTime(hour: number, minute: number, second: number): number {
  const micros = hour * HOUR + minute * MINUTE + roundToEven(second * SECOND);
  if (hour >= 0 && minute >= 0 && minute < 60 && second >= 0 && second <= 60 && micros <= DAY) {
    return micros;
  }
  throw badField("time", hour, minute, second);
}

function makeTimestamp(...[year, month, day, hour, minute, second]: number[]): Whole {
  return timestampOf(makeDate(year, month, day), makeTime(hour, minute, second));
}

function microsOf(seconds: number): Whole {
  if (!Number.isFinite(seconds * SECOND)) throw outOfRange("timestamp", "22008");
  return whole(BigInt(roundToEven(seconds * SECOND)));
}

const zoneOf = /* @__PURE__ */ remembering(requireZone);

/** What the clocks of a zone show at an instant. */
export function toLocal(zone: string, instant: Whole): Whole {
  return isInfinite(instant) ? instant : timestampOf(0, addWholes(instant, zoneOf(zone)(instant)));
}

/** The instant at which the clocks of a zone show `local`. */
export function fromLocal(zone: string, local: Whole): Whole {
  return isInfinite(local)
    ? local
    : timestampOf(0, subtractWholes(local, offsetOfLocal(zoneOf(zone), local)));
}

function bin([months, days, micros]: Interval, cell: Whole, origin: Whole): Whole {
  if (isInfinite(cell)) return cell;
  if (isInfinite(origin)) throw badArgument("find a bin", "its origin is infinite", "22008");
  if (months !== 0) throw notSupported("a bin of months or years");
  const stride = BigInt(spanOf([0, days, micros]));
  if (stride <= 0n) {
    throw badArgument("find a bin", "its width must be above zero", "22008");
  }
  const rest = (BigInt(cell) - BigInt(origin)) % stride;
  return timestampOf(0, whole(BigInt(cell) - rest - (rest < 0n ? stride : 0n)));
}

/** Whether two periods overlap. An end that is NULL may be anywhere after the other. */
function overlaps(...ends: (Whole | null)[]): boolean | null {
  const period = (a: Whole | null, b: Whole | null) =>
    a === null || (b !== null && a > b) ? [b, a] : [a, b];
  const [start1, end1] = period(ends[0], ends[1]), [start2, end2] = period(ends[2], ends[3]);
  if (start1 === null || start2 === null) return null;
  if (start1 === start2) return end1 === null || end2 === null ? null : true;
  const [start, end, otherEnd] = start1 > start2 ? [start1, end2, end1] : [start2, end1, end2];
  return end === null ? null : start < end || (otherEnd === null ? null : false);
}

function commutative(
  left: string,
  right: string,
  result: string,
  symbol: string,
  code: (a: never, b: never) => Whole | Interval,
): Overload[] {
  return [
    partial(`${symbol}(${left}, ${right}): ${result}`, code),
    partial(`${symbol}(${right}, ${left}): ${result}`, (b: never, a: never) => code(a, b)),
  ];
}

function shifts(
  kind: string,
  result: string,
  add: (cell: never, interval: Interval) => Whole,
): Overload[] {
  return [
    ...commutative(kind, "interval", result, "+", add),
    partial(
      `-(${kind}, interval): ${result}`,
      (cell: never, interval: Interval) => add(cell, negateInterval(interval)),
    ),
  ];
}

function startOf(days: number, micros = 0): Whole {
  return isInfinite(days) ? days : timestampOf(days, micros);
}

function timestampFunctions(kind: string): Overload[] {
  return [
    ...shifts(kind, kind, addInterval),
    partial(`-(${kind}, ${kind}): interval`, difference),
    partial(`age(${kind}, ${kind}): interval`, age),
    generic(
      `age(${kind}): interval`,
      ([cell], type) =>
        applying(
          "age",
          [CLOCK, cell],
          type,
          (now: Whole, then: Whole) => age(startOf(dayOf(now)), then),
          PARTIAL,
        ),
    ),
    partial(`date_bin(interval, ${kind}, ${kind}): ${kind}`, bin),
  ];
}

/** The functions and operators that make dates, times and intervals. */
export function dateFunctions(): Overload[] {
  const later = (days: number, count: number) =>
    isInfinite(days) ? days : isInfinite(count) ? count : checkDate(days + count);
  return [
    generic(
      "now current_timestamp transaction_timestamp statement_timestamp(): timestamptz",
      () => CLOCK,
    ),
    ...["current_date(): date", "localtimestamp(): timestamp", "localtime(): time"].map((
      signature,
    ) => generic(signature, (_, type) => coerce(CLOCK, type, "explicit"))),
    ...["date, int4", "int4, date"].map((pair) =>
      partial(`+(${pair}): date`, later, { arithmetic: { step: "+", limit: SAFE_DAYS } })
    ),
    partial("-(date, int4): date", (days: number, count: number) => later(days, -count), {
      arithmetic: { step: "-", limit: SAFE_DAYS },
    }),
    partial("-(date, date): int4", (a: number, b: number) => {
      if (Number.isFinite(a - b)) return a - b;
      throw badArgument("subtract dates", "one is infinite", "22008");
    }, { arithmetic: { step: "-", limit: SAFE_DAYS } }),
    ...shifts(
      "date",
      "timestamp",
      (days: number, interval) => addInterval(startOf(days), interval),
    ),
    ...commutative("date", "time", "timestamp", "+", startOf),
    ...shifts("time", "time", (micros: number, interval) => timeOf(addWholes(micros, interval[2]))),
    total("-(time, time): interval", (a: number, b: number) => [0, 0, a - b]),
    ...timestampFunctions("timestamp"),
    ...timestampFunctions("timestamptz"),
    partial("+(interval, interval): interval", addIntervals),
    partial(
      "-(interval, interval): interval",
      (a: Interval, b: Interval) =>
        intervalOf(a[0] - b[0], a[1] - b[1], addWholes(a[2], negate(b[2]))),
    ),
    partial("-(interval): interval", negateInterval),
    ...commutative(
      "interval",
      "float8",
      "interval",
      "*",
      (value: Interval, factor: number) => scaleInterval(value, (part) => part * factor),
    ),
    partial("/(interval, float8): interval", (value: Interval, divisor: number) => {
      if (divisor === 0) throw divisionByZero();
      return scaleInterval(value, (part) => part / divisor);
    }),
    partial("justify_hours(interval): interval", justifyHours),
    partial("justify_days(interval): interval", justifyDays),
    partial("justify_interval(interval): interval", (value: Interval) => {
      const [days, micros] = split(spanOf(value), DAY);
      return justifyDays([0, days, micros]);
    }),
    ...["date", "timestamp", "timestamptz"].map((kind) =>
      total(`isfinite(${kind}): bool`, (cell: Whole) => !isInfinite(cell))
    ),
    ...["time", "timestamp", "timestamptz"].map((kind) =>
      total(`overlaps(${kind}, ${kind}, ${kind}, ${kind}): bool`, overlaps, { strict: false })
    ),
    partial("timezone(text, timestamptz): timestamp", toLocal),
    partial("timezone(text, timestamp): timestamptz", fromLocal),
    partial("make_date(int4, int4, int4): date", makeDate),
    partial("make_time(int4, int4, float8): time", makeTime),
    ...["timestamp", "timestamptz"].map((kind) =>
      partial(`make_${kind}(int4, int4, int4, int4, int4, float8): ${kind}`, makeTimestamp)
    ),
    partial(
      "make_interval(int4?, int4?, int4?, int4?, int4?, int4?, float8?): interval",
      (years = 0, months = 0, weeks = 0, days = 0, hours = 0, mins = 0, secs = 0) =>
        intervalOf(
          12 * years + months,
          7 * weeks + days,
          addWholes(multiplyWholes(60 * hours + mins, MINUTE), microsOf(secs)),
        ),
    ),
    partial("to_timestamp(float8): timestamptz", (seconds: number) => {
      // PostgreSQL rounds after moving to its own epoch.
      const epoch = daysOf(2000, 1, 1);
      return isInfinite(seconds) ? seconds : timestampOf(epoch, microsOf(seconds - epoch * 86400));
    }),
  ];
}
