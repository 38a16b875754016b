/** Time zones, for the few places that name one. Their rules are those of the runtime's `Intl`. */

import { DAY, dayOf, HOUR, MINUTE, SECOND, timeOf } from "./calendar.ts";
import { quoted, SqlError } from "./error.ts";
import { addWholes, type Whole } from "./integers.ts";

/** The microseconds by which a zone's clocks are ahead of UTC at a timestamp. */
export type Zone = (instant: Whole) => number;

// deno-fmt-ignore
const ABBREVIATIONS: Readonly<Record<string, number>> = {
  z: 0, utc: 0, gmt: 0, zulu: 0, wet: 0, bst: 1, cet: 1, met: 1, cest: 2, eet: 2, eest: 3, jst: 9,
  est: -5, edt: -4, cst: -6, cdt: -5, mst: -7, mdt: -6, pst: -8, pdt: -7, hst: -10,
};

// Making a formatter is slow, and there are only a few hundred names.
const named = /* @__PURE__ */ new Map<string, Zone>();

/** The zone with an abbreviation such as `UTC` or a name such as `Europe/Oslo`, if there is one. */
export function findZone(name: string): Zone | undefined {
  const key = name.toLowerCase();
  if (Object.hasOwn(ABBREVIATIONS, key)) return () => ABBREVIATIONS[key] * HOUR;
  // ICU has abbreviations and offsets of its own, which mean other things to PostgreSQL.
  if (!named.has(key) && /^[a-z]+\//.test(key)) {
    try {
      named.set(
        key,
        zoneOf(new Intl.DateTimeFormat("en", { timeZone: key, timeZoneName: "longOffset" })),
      );
    } catch {
      return undefined;
    }
  }
  return named.get(key);
}

function zoneOf(format: Intl.DateTimeFormat): Zone {
  const offsetAt = (day: number, seconds: number) => {
    const text = format.format(Math.min((86400 * day + seconds) * 1000, 8.64e15));
    const [, sign, h = 0, m = 0, s = 0] = /GMT(?:(.)(\d+):(\d+)(?::(\d+))?)?/.exec(text)!;
    const size = Number(h) * HOUR + Number(m) * MINUTE + Number(s) * SECOND;
    return sign === "+" ? size : 0 - size;
  };
  // Asking is slow too. This has the offset of each day that ends as it began, and `NaN` for others.
  const days = new Map<number, number>();
  return (instant) => {
    const day = dayOf(instant);
    let offset = days.get(day);
    if (offset === undefined) {
      if (days.size > 10_000) days.clear();
      const first = offsetAt(day, 0);
      days.set(day, offset = first === offsetAt(day + 1, 0) ? first : NaN);
    }
    return offset === offset ? offset : offsetAt(day, Math.floor(timeOf(instant) / SECOND));
  };
}

/** The zone that `AT TIME ZONE` means. As in POSIX, `UTC+2` and `+2` are west of Greenwich. */
export function requireZone(name: string): Zone {
  const posix = /^(?:[a-z]{3,})?([-+]?)(\d\d?)(?::([0-5]\d))?$/i.exec(name);
  if (posix !== null) {
    const size = Number(posix[2]) * HOUR + Number(posix[3] ?? 0) * MINUTE;
    return () => posix[1] === "-" ? size : 0 - size;
  }
  const zone = findZone(name);
  if (zone !== undefined) return zone;
  throw new SqlError("22023", `Cannot use the time zone ${quoted(name)}: it is not recognized`, {
    hint: 'Use a name such as "Europe/Oslo"',
  });
}

/** The offset at which a zone's clocks show `local`. Near a change, it gives the later instant. */
export function offsetOfLocal(zone: Zone, local: Whole): number {
  const before = zone(addWholes(local, -DAY)), after = zone(addWholes(local, DAY));
  return before === after || zone(addWholes(local, -after)) === after ? after : before;
}
