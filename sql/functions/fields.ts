/** Taking dates, times and intervals apart: `extract`, `date_part` and `date_trunc`. */

import type { Expr } from "../expressions/expr.ts";
import {
  civilOf,
  DAY,
  dayOf,
  daysOf,
  HOUR,
  isInfinite,
  isoWeekOf,
  MINUTE,
  mondayOf,
  timeOf,
  timestampOf,
  weekdayOf,
} from "../types/calendar.ts";
import { scaledText } from "../types/decimal.ts";
import { notSupported, quoted, type SqlError } from "../types/error.ts";
import {
  addWholes,
  multiplyWholes,
  restOf,
  subtractWholes,
  timesIn,
  type Whole,
} from "../types/integers.ts";
import { type Interval, MICROS_IN, MONTHS_IN, type Unit, unitOf } from "../types/interval.ts";
import { type Cell, DOUBLE, type Kind, NUMERIC, type SqlType, typeName } from "../types/type.ts";
import { coerce } from "./coerce.ts";
import { fromLocal, toLocal } from "./dates.ts";
import {
  applying,
  badArgument,
  generic,
  type Overload,
  PARTIAL,
  partial,
  remembering,
} from "./overload.ts";

/** A field of the cells of one kind, which `read` gives times `10^scale`. */
interface Field {
  readonly scale: number;
  read(cell: never): Whole | null;
}

type Readers<X> = Readonly<Record<string, (value: X) => Whole>>;

/** There is no year 0, nor century: 1 BC is -1. */
function era(year: number, size: number): number {
  return year > 0 ? Math.ceil(year / size) : -Math.ceil((1 - year) / size);
}

const OF_DAY: Readers<number> = {
  day: (days) => civilOf(days).day,
  month: (days) => civilOf(days).month,
  quarter: (days) => Math.ceil(civilOf(days).month / 3),
  year: (days) => era(civilOf(days).year, 1),
  decade: (days) => Math.floor(civilOf(days).year / 10),
  century: (days) => era(civilOf(days).year, 100),
  millennium: (days) => era(civilOf(days).year, 1000),
  week: (days) => isoWeekOf(days).week,
  isoyear: (days) => era(isoWeekOf(days).year, 1),
  dow: weekdayOf,
  isodow: (days) => weekdayOf(days) || 7,
  doy: (days) => days - daysOf(civilOf(days).year, 1, 0),
};

const OF_TIME: Readers<Whole> = {
  hour: (micros) => timesIn(micros, HOUR),
  minute: (micros) => timesIn(restOf(micros, HOUR), MINUTE),
  second: (micros) => restOf(micros, MINUTE),
  millisecond: (micros) => restOf(micros, MINUTE),
  microsecond: (micros) => restOf(micros, MINUTE),
};

const OF_INTERVAL: Readers<Interval> = {
  day: ([, days]) => days,
  week: ([, days]) => timesIn(days, 7),
  month: ([months]) => restOf(months, 12),
  quarter: ([months]) => timesIn(restOf(months, 12), 3) + (months < 0 ? -1 : 1),
  year: ([months]) => timesIn(months, 12),
  decade: ([months]) => timesIn(months, 120),
  century: ([months]) => timesIn(months, 1200),
  millennium: ([months]) => timesIn(months, 12000),
  // A year is 365.25 days.
  epoch: ([months, days, micros]) =>
    addWholes(
      multiplyWholes(1461 * timesIn(months, 12) + 120 * restOf(months, 12) + 4 * days, DAY / 4),
      micros,
    ),
};

const SCALES: Readonly<Record<string, number>> = { second: 6, millisecond: 3, epoch: 6 };
/** The fields that are infinite for an infinite moment. The others are NULL. */
const RISING = ["year", "decade", "century", "millennium", "isoyear", "epoch"];

function badUnit(name: string, kind: Kind, known: boolean): SqlError {
  if (known) return notSupported(`the unit ${quoted(name)} with ${typeName({ kind })}`);
  return badArgument(`use the unit ${quoted(name)}`, "it is not recognized");
}

function fieldOf(written: string, kind: Kind): Field {
  const word = written.toLowerCase(), name = unitOf(word) ?? word;
  const [ofDay, ofTime, ofInterval] = [
    pick(OF_DAY, name),
    pick(OF_TIME, name),
    pick(OF_INTERVAL, name),
  ];
  const scale = kind === "date" ? 0 : pick(SCALES, name) ?? 0, epoch = name === "epoch";
  let read: Field["read"] | undefined;
  if (kind === "interval") read = ofInterval ?? (ofTime && ((cell: Interval) => ofTime(cell[2])));
  else if (kind === "time") read = epoch ? Number : ofTime;
  else if (kind === "date") read = epoch ? (days: number) => days * 86400 : ofDay;
  else if (ofDay) read = (cell: Whole) => ofDay(dayOf(cell));
  else if (ofTime) read = (cell: Whole) => ofTime(timeOf(cell));
  else if (epoch) read = (cell: Whole) => cell;
  else if (kind === "timestamptz" && /^timezone(_hour|_minute)?$/.test(name)) read = () => 0;
  if (read === undefined) {
    throw badUnit(written, kind, Boolean(ofDay ?? ofTime) || /^(timezone|julian)/.test(name));
  }
  const finite = read, rising = RISING.includes(name);
  return { scale, read: (cell) => !isInfinite(cell) ? finite(cell) : rising ? cell : null };
}

function pick<V>(table: Readonly<Record<string, V>>, name: string): V | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}

/** With a constant field, the scale is known and the result is an integer. */
function extract(args: Expr[], kind: Kind): Expr {
  const [name] = args, find = remembering((word: string) => fieldOf(word, kind));
  if (name.kind === "constant" && name.value !== null) {
    const { scale, read } = find(name.value as string);
    return applying(
      "extract",
      args,
      { kind: "numeric", scale },
      (_: Cell, cell: never) => read(cell),
    );
  }
  return applying("extract", args, NUMERIC, (word: string, cell: never) => {
    const { scale, read } = find(word), units = read(cell);
    return units === null ? null : scaledText(units, scale);
  }, PARTIAL);
}

function requireUnit(word: string): Unit {
  const unit = unitOf(word.toLowerCase());
  if (unit === undefined) throw badUnit(word, "timestamp", /^timezone/i.test(word));
  return unit;
}

function truncate(unit: Unit, cell: Whole): Whole {
  if (isInfinite(cell)) return cell;
  const days = dayOf(cell), micros = MICROS_IN[unit], months = MONTHS_IN[unit];
  if (micros !== undefined) return subtractWholes(cell, timeOf(cell) % micros);
  if (months === undefined) return timestampOf(unit === "week" ? mondayOf(days) : days, 0);
  const { year, month } = civilOf(days);
  if (months <= 12) return timestampOf(daysOf(year, month - (month - 1) % months, 1), 0);
  // Decades start with a year that ends in 0, and centuries with one that ends in 1.
  const years = months / 12, first = unit === "decade" ? 0 : 1;
  return timestampOf(daysOf(Math.floor((year - first) / years) * years + first, 1, 1), 0);
}

function truncateInterval(unit: Unit, [months, days, micros]: Interval): Interval {
  if (unit === "week") throw badUnit(unit, "interval", true);
  const large = MONTHS_IN[unit], small = MICROS_IN[unit];
  if (large !== undefined) return [months - months % large, 0, 0];
  return [months, days, small === undefined ? 0 : subtractWholes(micros, restOf(micros, small))];
}

function truncation(kind: Kind, code: (unit: Unit, cell: never) => Cell): Overload {
  return generic(`date_trunc(text, ${kind}): ${kind}`, (args, { kind }: SqlType, name) => {
    const find = remembering(requireUnit), [word] = args;
    const safe = word.kind === "constant" && kind !== "interval" &&
      unitOf(String(word.value)) !== undefined;
    return applying(name, args, { kind }, (unit: string, cell: never) => code(find(unit), cell), {
      partial: !safe,
    });
  });
}

/** The functions that take a unit of time by name. */
export function fieldFunctions(): Overload[] {
  return [
    ...(["date", "time", "timestamp", "timestamptz", "interval"] as const).flatMap((kind) => [
      generic(`extract(text, ${kind}): numeric`, (args) => extract(args, kind)),
      generic(`date_part(text, ${kind}): float8`, ([name, value]) => {
        const taken = kind === "date" ? "timestamp" : kind;
        return coerce(
          extract([name, coerce(value, { kind: taken }, "implicit")], taken),
          DOUBLE,
          "implicit",
        );
      }),
    ]),
    truncation("timestamp", truncate),
    truncation("timestamptz", truncate),
    truncation("interval", truncateInterval),
    partial(
      "date_trunc(text, timestamptz, text): timestamptz",
      (word: string, cell: Whole, zone: string) => {
        const unit = requireUnit(word), local = toLocal(zone, cell), start = truncate(unit, local);
        // Within a day the offset is kept, so an hour that comes twice is two hours.
        return MICROS_IN[unit] && !isInfinite(cell)
          ? subtractWholes(cell, subtractWholes(local, start))
          : fromLocal(zone, start);
      },
    ),
  ];
}
