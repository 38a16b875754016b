/** Dates, times and timestamps as text: ISO 8601 out, and that or PostgreSQL's usual forms in. */

import {
  checkDate,
  civilOf,
  DAY,
  dayOf,
  daysOf,
  HOUR,
  isCivil,
  isInfinite,
  MINUTE,
  MONTHS,
  SECOND,
  timeOf,
  timestampOf,
  WEEKDAYS,
} from "./calendar.ts";
import { invalidInput, quoted, SqlError } from "./error.ts";
import { roundToEven } from "./floats.ts";
import { restOf, timesIn, type Whole } from "./integers.ts";
import { type Kind, typeName } from "./type.ts";
import { findZone, offsetOfLocal, requireZone, type Zone } from "./zones.ts";

/** What some text says of a moment. */
interface Moment {
  days?: number;
  micros?: number;
  zone?: Zone;
}

const TIME = /(?:^|[\st])(\d\d?):(\d\d?)(?::(\d\d?)(\.\d*)?)?(?:\s*([ap])m\b)?/;
const OFFSET = /^\s*(?:gmt(?=[-+]0+\b))?([-+])(\d\d?)(?::?(\d\d))?(?::(\d\d))?(?!\S)/;
const LONGEST = 150;

function fieldOverflow(text: string, kind: Kind, code = "22008"): SqlError {
  const cause = "date/time field value out of range";
  return new SqlError(code, `Cannot read ${quoted(text)} as ${typeName({ kind })}: ${cause}`);
}

function readMoment(text: string, kind: Kind): Moment {
  const invalid = () => invalidInput(text, typeName({ kind }), "22007");
  let rest = text.trim().toLowerCase();
  if (rest.length > LONGEST) throw invalid();
  if (rest === "epoch" && kind !== "time") return { days: 0 };
  const relative = /^(now|today|tomorrow|yesterday)\b/.exec(rest);
  if (relative !== null) {
    throw new SqlError(
      "0A000",
      `Cannot read "${relative[1]}" as a constant: it depends on the clock`,
      {
        hint: "Use now() or current_date",
      },
    );
  }
  const moment: Moment = {}, time = TIME.exec(rest);
  if (time !== null) {
    const [hour, minute, second, fraction] = [1, 2, 3, 4].map((i) => Number(time[i]) || 0);
    const hours = time[5] ? hour % 12 + (time[5] === "p" ? 12 : 0) : hour;
    moment.micros = hours * HOUR + minute * MINUTE + second * SECOND +
      roundToEven(fraction * SECOND);
    if (minute > 59 || second > 60 || moment.micros > DAY || (time[5] && hour > 12)) {
      throw fieldOverflow(text, kind);
    }
    const after = rest.slice(time.index + time[0].length), offset = OFFSET.exec(after);
    if (offset !== null) {
      const [h, m, s] = [2, 3, 4].map((i) => Number(offset[i] ?? 0));
      if (h > 15 || m > 59 || s > 59) throw fieldOverflow(text, kind, "22009");
      moment.zone = () => (offset[1] === "-" ? -1 : 1) * (h * HOUR + m * MINUTE + s * SECOND);
    }
    rest = `${rest.slice(0, time.index)} ${after.slice(offset?.[0].length)}`;
  }
  const parts: string[] = [];
  let bc = false;
  for (const word of rest.split(/[\s,]+/)) {
    const zone = /^[a-z]+\/[a-z]/.test(word) ? requireZone(word) : findZone(word);
    if (zone !== undefined && moment.zone === undefined) moment.zone = zone;
    else if (word === "bc" || word === "ad") bc = word === "bc";
    else if (word !== "" && indexOfName(WEEKDAYS, word) < 0) parts.push(...word.split(/[-/.]/));
  }
  if (parts.length > 0) {
    const civil = readCivil(parts, bc);
    if (civil === undefined) throw invalid();
    const [written, month, day] = civil, year = bc ? 1 - written : written;
    if (written === 0 || written > 1e7 || !isCivil(year, month, day)) {
      throw fieldOverflow(text, kind);
    }
    moment.days = daysOf(year, month, day);
  }
  if ((kind === "time" ? moment.micros : moment.days) === undefined) throw invalid();
  return moment;
}

/** The place in `names` of an English name, whole or as three letters. */
export function indexOfName(names: readonly string[], word: string): number {
  const wanted = word === "sept" ? "sep" : word;
  return names.findIndex((name) =>
    name.slice(0, wanted.length === 3 ? 3 : 9).toLowerCase() === wanted
  );
}

/** The year, month and day. Where their order is in doubt, the month is first. */
function readCivil(parts: string[], bc: boolean): number[] | undefined {
  if (parts.length === 1) parts = /^(\d\d|\d{4,})(\d\d)(\d\d)$/.exec(parts[0])?.slice(1) ?? [];
  else if (parts.length === 3) {
    const named = parts.findIndex((part) => indexOfName(MONTHS, part) >= 0);
    if (named >= 0) {
      const [a, b] = parts.toSpliced(named, 1), month = `${indexOfName(MONTHS, parts[named]) + 1}`;
      parts = a.length > 2 ? [a, month, b] : [b, month, a];
    } else if (parts[0].length <= 2) parts = [parts[2], parts[0], parts[1]];
  }
  if (parts.length !== 3 || !parts.every((part) => /^\d+$/.test(part))) return undefined;
  const [year, month, day] = parts.map(Number);
  return [parts[0].length > 2 || bc ? year : year + (year < 70 ? 2000 : 1900), month, day];
}

function readInfinity(text: string): number | undefined {
  const match = /^\s*([-+]?)infinity\s*$/i.exec(text);
  return match === null ? undefined : match[1] === "-" ? -Infinity : Infinity;
}

/** The number that two characters spell, or one far below zero if they are not digits. */
function twoDigits(text: string, at: number): number {
  const tens = text.charCodeAt(at) - 48, ones = text.charCodeAt(at + 1) - 48;
  return (tens | ones | 9 - tens | 9 - ones) < 0 ? -1e4 : 10 * tens + ones;
}

// The usual years, and the day on which each of their months starts.
const FIRST_YEAR = 1900, YEARS = 256;
let monthStarts: Int32Array | undefined;

/** The day of text that starts `YYYY-MM-DD`, or `NaN`. Loads spend their time here. */
export function isoDay(text: string): number {
  if (text.charCodeAt(4) !== 45 || text.charCodeAt(7) !== 45) return NaN;
  const year = 100 * twoDigits(text, 0) + twoDigits(text, 2);
  const month = twoDigits(text, 5), day = twoDigits(text, 8);
  if (year >= FIRST_YEAR && year < FIRST_YEAR + YEARS && month >= 1 && month <= 12 && day >= 1) {
    const starts = monthStarts ??= startsOfMonths(), at = 12 * (year - FIRST_YEAR) + month;
    if (starts[at - 1] + day <= starts[at]) return starts[at - 1] + day - 1;
  }
  return year > 0 && isCivil(year, month, day) ? daysOf(year, month, day) : NaN;
}

function startsOfMonths(): Int32Array {
  return new Int32Array(12 * YEARS + 1).map((_, i) =>
    daysOf(FIRST_YEAR + Math.floor(i / 12), i % 12 + 1, 1)
  );
}

/** The cell of a `date`. */
export function parseDate(text: string): number {
  const days = text.length === 10 ? isoDay(text) : NaN;
  return days === days ? days : readInfinity(text) ?? checkDate(readMoment(text, "date").days!);
}

/** The cell of a `time`. */
export function parseTime(text: string): number {
  return readMoment(text, "time").micros!;
}

const ISO_UTC = /^.{10}[T ](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?(?:Z|\+00)?$/;

/** The cell of a `timestamptz`, or of a `timestamp`, which ignores any zone. */
export function parseTimestamp(text: string, kind: Kind): Whole {
  const iso = ISO_UTC.exec(text), day = iso === null ? NaN : isoDay(text);
  if (day === day) {
    const seconds = twoDigits(text, 11) * 3600 + twoDigits(text, 14) * 60 + twoDigits(text, 17);
    return timestampOf(day, seconds * SECOND + Math.round(Number(iso![1] ?? 0) * SECOND));
  }
  const infinity = readInfinity(text);
  if (infinity !== undefined) return infinity;
  const { days, micros = 0, zone } = readMoment(text, kind), local = timestampOf(days!, micros);
  if (zone === undefined || kind === "timestamp") return local;
  return timestampOf(days!, micros - offsetOfLocal(zone, local));
}

/** Digits, with zeros before them up to `width`. */
export function padded(value: Whole, width = 2): string {
  return String(value).padStart(width, "0");
}

/** `HH:MM:SS`, and any fraction of a second. The hours may be many. */
export function formatTime(micros: Whole): string {
  const hours = timesIn(micros, HOUR), rest = restOf(micros, HOUR), fraction = rest % SECOND;
  const seconds = padded(Math.floor(rest / SECOND) % 60);
  const tail = fraction === 0 ? "" : `.${padded(fraction, 6).replace(/0+$/, "")}`;
  return `${padded(hours)}:${padded(Math.floor(rest / MINUTE))}:${seconds}${tail}`;
}

/** A date, with `time` between it and any `BC`. */
export function formatDate(days: number, time = ""): string {
  if (isInfinite(days)) return days > 0 ? "infinity" : "-infinity";
  const { year, month, day } = civilOf(days);
  const date = `${padded(year > 0 ? year : 1 - year, 4)}-${padded(month)}-${padded(day)}`;
  return year > 0 ? date + time : `${date}${time} BC`;
}

/** A timestamp, with `separator` before its time and `zone` after. */
export function formatTimestamp(cell: Whole, zone: string, separator = " "): string {
  if (isInfinite(cell)) return formatDate(cell as number);
  return formatDate(dayOf(cell), separator + formatTime(timeOf(cell)) + zone);
}
