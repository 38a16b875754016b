/** `to_char`, `to_date` and `to_timestamp`, with the usual template patterns. Others are refused. */

import {
  checkDate,
  type Civil,
  civilOf,
  dayOf,
  daysOf,
  HOUR,
  isCivil,
  isInfinite,
  isoWeekOf,
  MINUTE,
  MONTHS,
  SECOND,
  timeOf,
  timestampOf,
  weekdayOf,
  WEEKDAYS,
} from "../types/calendar.ts";
import { indexOfName, padded } from "../types/datetime_text.ts";
import { decimalOf, decimalText, round } from "../types/decimal.ts";
import { invalidInput, notSupported, quoted } from "../types/error.ts";
import type { Whole } from "../types/integers.ts";
import type { Interval } from "../types/interval.ts";
import { type Cell, NUMERIC } from "../types/type.ts";
import { coerce } from "./coerce.ts";
import {
  applying,
  badArgument,
  generic,
  type Overload,
  PARTIAL,
  partial,
  remembering,
} from "./overload.ts";

interface Moment extends Civil {
  readonly days: number;
  readonly micros: number;
}

const ofEra = (year: number) => year > 0 ? year : 1 - year;
const hourOf = (m: Moment) => Math.floor(m.micros / HOUR);

/** The width and value of each pattern that is a number. */
const NUMBERS: Readonly<Record<string, readonly [number, (m: Moment) => number]>> = {
  YYYY: [4, (m) => ofEra(m.year)],
  YY: [2, (m) => ofEra(m.year) % 100],
  IYYY: [4, (m) => ofEra(isoWeekOf(m.days).year)],
  Q: [1, (m) => Math.ceil(m.month / 3)],
  MM: [2, (m) => m.month],
  IW: [2, (m) => isoWeekOf(m.days).week],
  WW: [2, (m) => Math.ceil((m.days - daysOf(m.year, 1, 0)) / 7)],
  W: [1, (m) => Math.ceil(m.day / 7)],
  DDD: [3, (m) => m.days - daysOf(m.year, 1, 0)],
  DD: [2, (m) => m.day],
  D: [1, (m) => weekdayOf(m.days) + 1],
  ID: [1, (m) => weekdayOf(m.days) || 7],
  HH24: [2, hourOf],
  HH12: [2, (m) => hourOf(m) % 12 || 12],
  HH: [2, (m) => hourOf(m) % 12 || 12],
  MI: [2, (m) => Math.floor(m.micros / MINUTE) % 60],
  SS: [2, (m) => Math.floor(m.micros / SECOND) % 60],
  MS: [3, (m) => Math.floor(m.micros / 1000) % 1000],
  US: [6, (m) => m.micros % SECOND],
};

/** The same for those that are words, which take the pattern's case. */
const WORDS: Readonly<Record<string, readonly [number, (m: Moment) => string]>> = {
  MONTH: [9, (m) => MONTHS[m.month - 1]],
  MON: [3, (m) => MONTHS[m.month - 1].slice(0, 3)],
  DAY: [9, (m) => WEEKDAYS[weekdayOf(m.days)]],
  DY: [3, (m) => WEEKDAYS[weekdayOf(m.days)].slice(0, 3)],
  AM: [2, (m) => hourOf(m) % 24 < 12 ? "AM" : "PM"],
  PM: [2, (m) => hourOf(m) % 24 < 12 ? "AM" : "PM"],
  BC: [2, (m) => m.year > 0 ? "AD" : "BC"],
  AD: [2, (m) => m.year > 0 ? "AD" : "BC"],
};

/** Text to copy, or a pattern with its modifiers. */
type Piece = string | {
  readonly written: string;
  readonly key: string;
  readonly trim: boolean;
  readonly ordinal?: string;
};

const PATTERNS =
  "Y,YYY|YYYY|YYY|YY|Y|IYYY|IYY|IY|IDDD|IW|ID|I|Q|MM|MI|MS|MONTH|MON|WW|W|DDD|DD|DAY|DY|D|HH24|HH12|HH|" +
  String.raw`SSSS|SS|US|AM|PM|BC|AD|[AP]\.M\.|A\.D\.|B\.C\.|TZH|TZM|TZ|OF|CC|J|RM|FX|FF\d`;
const PIECE = /* @__PURE__ */ new RegExp(
  String
    .raw`"((?:[^"\\]|\\.)*)"?|\\(")|(FM|fm|TM|tm)?(Month|Mon|Day|Dy|${PATTERNS}|${PATTERNS.toLowerCase()})(TH|th)?|.`,
  "gs",
);

function piecesOf(template: string): Piece[] {
  return Array.from(template.matchAll(PIECE), ([all, literal, quote, prefix, written, ordinal]) => {
    if (written === undefined) return literal?.replace(/\\(.)/gs, "$1") ?? quote ?? all;
    return { written, key: written.toUpperCase(), trim: prefix !== undefined, ordinal };
  });
}

function unsupportedPattern(pattern: string): Error {
  return notSupported(`the template pattern ${quoted(pattern)} there`);
}

function writePiece(piece: Piece, moment: Moment, zoned: boolean): string {
  if (typeof piece === "string") return piece;
  const { written, key, trim, ordinal } = piece;
  const cased = (word: string, like: string) =>
    like === like.toUpperCase()
      ? word.toUpperCase()
      : like === like.toLowerCase()
      ? word.toLowerCase()
      : word;
  if (key in WORDS) return cased(WORDS[key][1](moment), written).padEnd(trim ? 0 : WORDS[key][0]);
  if (key === "TZ") return zoned ? cased("UTC", written) : "";
  if (key === "OF" || key === "TZH" || key === "TZM") {
    return key === "TZM" ? "00" : trim && key === "OF" ? "+0" : "+00";
  }
  if (!(key in NUMBERS)) throw unsupportedPattern(written);
  const value = NUMBERS[key][1](moment),
    digits = padded(value, trim && key !== "MS" && key !== "US" ? 0 : NUMBERS[key][0]);
  if (ordinal === undefined) return digits;
  return digits +
    cased(
      Math.floor(value / 10) % 10 === 1 ? "th" : ["th", "st", "nd", "rd"][value % 10] ?? "th",
      ordinal,
    );
}

/** An interval has no calendar, so it takes only the patterns that are its own fields. */
function writeInterval([months, days, micros]: Interval, pieces: readonly Piece[]): string {
  if (months < 0 || days < 0 || micros < 0) throw notSupported("to_char of a negative interval");
  const odd = pieces.find((piece) =>
    typeof piece !== "string" && !/^(MM|DD|HH\d*|MI|SS|MS|US|AM|PM)$/.test(piece.key)
  );
  if (typeof odd === "object") throw unsupportedPattern(odd.written);
  const moment = {
    year: Math.floor(months / 12),
    month: months % 12,
    day: days,
    days: NaN,
    micros: Number(micros),
  };
  return pieces.map((piece) => writePiece(piece, moment, false)).join("");
}

function readMoment(text: string, template: string): Whole {
  const pieces = piecesOf(template), found: Record<string, number> = {};
  let rest = text;
  const take = (pattern: RegExp) => {
    const match = pattern.exec(rest);
    if (match === null) throw invalidInput(text, quoted(template), "22007");
    rest = rest.slice(match[0].length);
    return match[0].trim();
  };
  for (const [i, piece] of pieces.entries()) {
    if (rest === "") break;
    if (typeof piece === "string") {
      if (/^[^a-z\d]$/i.test(piece)) take(piece === " " ? /^[^a-z\d]?/i : /^\s*[^a-z\d]?/i);
      else rest = rest.slice(piece.length);
      continue;
    }
    const { key } = piece, next = pieces[i + 1];
    if (/^(MONTH|MON|DAY|DY)$/.test(key)) {
      const word = take(key === "MON" || key === "DY" ? /^\s*[a-z]{3}/i : /^\s*[a-z]+/i)
        .toLowerCase();
      const index = indexOfName(key[0] === "M" ? MONTHS : WEEKDAYS, word);
      if (index < 0) throw invalidInput(text, quoted(template), "22007");
      if (key[0] === "M") found.MM = index + 1;
    } else if (key === "AM" || key === "PM") found.PM = Number(/p/i.test(take(/^\s*[ap]m/i)));
    else if (/^(YYYY|YY|MM|DD|HH\d*|MI|SS|MS|US)$/.test(key)) {
      const [width] = NUMBERS[key],
        packed = typeof next === "object" && next.key in NUMBERS && !piece.trim;
      const digits = take(packed ? new RegExp(`^\\s*\\d{1,${width}}`) : /^\s*\d+/);
      found[key === "HH12" ? "HH" : key] = Number(
        key === "MS" || key === "US" ? digits.padEnd(width, "0") : digits,
      );
      if (piece.ordinal) rest = rest.slice(2);
    } else throw unsupportedPattern(piece.written);
  }
  const {
    YY,
    YYYY = YY === undefined ? 0 : YY + (YY < 70 ? 2000 : YY < 100 ? 1900 : 0),
    HH,
    HH24 = 0,
    PM,
  } = found;
  const { MM, DD, MI = 0, SS = 0, MS = 0, US = 0 } = found, written = HH ?? HH24;
  const twelve = HH !== undefined || PM !== undefined,
    hour = twelve ? written % 12 + 12 * (PM ?? 0) : written;
  if (twelve && (written < 1 || written > 12)) throw invalidInput(text, quoted(template), "22007");
  if (
    !isCivil(YYYY, MM || 1, DD || 1) || hour > 23 || MI > 59 || SS > 59 || MS * 1000 + US >= SECOND
  ) {
    throw badArgument(`read ${quoted(text)}`, "date/time field value out of range", "22008");
  }
  return timestampOf(
    daysOf(YYYY, MM || 1, DD || 1),
    hour * HOUR + MI * MINUTE + SS * SECOND + MS * 1000 + US,
  );
}

/** Writes numbers by a template such as `FM$999,990.00`. */
function numberWriter(template: string): (text: string) => string {
  const parts = /^(FM)?([$€£]?)([90][90,G]*)(?:[.D]([90]+))?(%?)$/i.exec(template);
  if (parts === null) throw unsupportedPattern(template);
  const [, trim, prefix, integer, fraction = "", suffix] = parts,
    places = integer.replace(/[,G]/gi, "");
  const least = places.includes("0")
    ? places.length - places.indexOf("0")
    : Number(fraction === "");
  return (text) => {
    const value = decimalOf(text, undefined);
    if (typeof value === "number") throw notSupported(`to_char of ${text}`);
    const [, sign, before, after] = /^(-?)0?(\d*)\.?(\d*)$/.exec(
      decimalText(round(value, fraction.length)),
    )!;
    const fits = before.length <= places.length;
    const bare = trim && before === "" && !/[1-9]/.test(after) && !fraction.includes("0");
    const digits = fits
      ? [...before.padStart(bare ? least || 1 : least, "0")]
      : [..."#".repeat(places.length)];
    let whole = "";
    for (let i = integer.length - 1; digits.length > 0; i--) {
      whole = (/\d/.test(integer[i]) ? digits.pop() : ",") + whole;
    }
    const kept = fraction.lastIndexOf("0") + 1;
    const decimals = !fits
      ? "#".repeat(fraction.length)
      : trim
      ? after.slice(0, kept) + after.slice(kept).replace(/0+$/, "")
      : after;
    return prefix + (trim ? sign + whole : (sign + whole).padStart(integer.length + 1)) +
      (fraction && `.${decimals}`) + suffix;
  };
}

/** The functions that take a template. */
export function formatFunctions(): Overload[] {
  return [
    ...["timestamp", "timestamptz"].map((kind) =>
      generic(`to_char(${kind}, text): text`, (args, type, name) => {
        const parse = remembering(piecesOf);
        return applying(name, args, type, (cell: Whole, template: string) => {
          if (isInfinite(cell) || template === "") return null;
          const days = dayOf(cell), moment = { ...civilOf(days), days, micros: timeOf(cell) };
          return parse(template).map((piece) => writePiece(piece, moment, kind === "timestamptz"))
            .join("");
        }, PARTIAL);
      })
    ),
    ...["int4", "int8", "numeric", "float8"].map((kind) =>
      generic(`to_char(${kind}, text): text`, ([value, template], type, name) => {
        const writer = remembering(numberWriter),
          args = [coerce(value, NUMERIC, "explicit"), template];
        return applying(
          name,
          args,
          type,
          (text: string, pattern: string): Cell => writer(pattern)(text),
          PARTIAL,
        );
      })
    ),
    partial(
      "to_char(interval, text): text",
      (value: Interval, template: string) =>
        template === "" ? null : writeInterval(value, piecesOf(template)),
    ),
    partial("to_timestamp(text, text): timestamptz", readMoment),
    partial(
      "to_date(text, text): date",
      (text: string, template: string) => checkDate(dayOf(readMoment(text, template))),
    ),
  ];
}
