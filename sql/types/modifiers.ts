/** Fitting values to the length or precision of a type. */

import { isInfinite } from "./calendar.ts";
import { quoted, SqlError } from "./error.ts";
import { restOf, roundedQuotient, subtractWholes, type Whole, whole } from "./integers.ts";
import { type Interval, intervalOf, MICROS_IN } from "./interval.ts";
import { type SqlType, typeName } from "./type.ts";

const SURROGATE = /[\ud800-\udfff]/;

/** Text as something to count and slice by character, which JavaScript's strings are not always. */
export function characters(text: string): string | string[] {
  return SURROGATE.test(text) ? Array.from(text) : text;
}

/** The characters from `start` up to `end`, counted as `slice` counts. */
export function sliceText(text: string, start: number, end?: number): string {
  const part = characters(text).slice(start, end);
  return typeof part === "string" ? part : part.join("");
}

/** Text without the spaces at its end. */
export function unpadded(text: string): string {
  let end = text.length;
  while (end > 0 && text.charCodeAt(end - 1) === 32) end--;
  return end === text.length ? text : text.slice(0, end);
}

/** Text with spaces after it, up to `length` characters. */
export function withPadding(text: string, length: number): string {
  return text + " ".repeat(length - characters(text).length);
}

/** The cell for text in `type`. Too much of it is an error, unless the rest is spaces or `cut`. */
export function fitText(text: string, type: SqlType, cut: boolean): string {
  const { length } = type;
  if (length === undefined) return text;
  if (text.length > length) {
    if (!cut && characters(unpadded(text)).length > length) {
      throw new SqlError(
        "22001",
        `Cannot fit ${quoted(text)} in ${typeName(type)}: value too long`,
      );
    }
    text = sliceText(text, 0, length);
  }
  return type.kind === "bpchar" ? unpadded(text) : text;
}

// Halves round away from this moment, which is where PostgreSQL counts from.
const YEAR_2000 = 946684800000000n;

/** The cell of a time or timestamp, or the microseconds of an interval, at the type's precision. */
export function fitMicros(micros: Whole, { kind, precision = 6 }: SqlType): Whole {
  if (precision === 6 || isInfinite(micros)) return micros;
  const step = 10 ** (6 - precision);
  if (typeof micros === "number" && micros % step === 0) return micros;
  const origin = kind === "time" || kind === "interval" ? 0n : YEAR_2000;
  return whole(roundedQuotient(BigInt(micros) - origin, BigInt(step)) * BigInt(step) + origin);
}

/** The interval without what is smaller than the type's unit. */
export function fitInterval([months, days, micros]: Interval, type: SqlType): Interval {
  const { unit = "second" } = type;
  if (unit === "second") return intervalOf(months, days, fitMicros(micros, type));
  if (unit === "year" || unit === "month") {
    return [unit === "year" ? months - months % 12 : months, 0, 0];
  }
  if (unit === "day") return [months, days, 0];
  return [months, days, subtractWholes(micros, restOf(micros, MICROS_IN[unit]!))];
}
