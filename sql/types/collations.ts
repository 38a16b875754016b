import { compareStrings } from "../../data/values/text.ts";
import { SqlError } from "./error.ts";

const BY_CODE_POINT = ["C", "POSIX", "default", "ucs_basic", "pg_c_utf8", "pg_unicode_fast"];

/** The locale of an ICU collation, or nothing for one that sorts by code point. */
export function localeOf(collation: string | undefined): string | undefined {
  if (collation === undefined || BY_CODE_POINT.includes(collation)) return undefined;
  // `Intl` takes "und" for the host's own locale. English has the root order everywhere.
  return collation === "unicode" ? "en" : collation.replace(/-x-icu$/, "").replace(/^und\b/, "en");
}

/** Throws unless `name` is a collation: one by code point, or one such as `sv-x-icu`. */
export function checkCollation(name: string, location?: number): void {
  const locale = localeOf(name);
  if (locale === undefined || (locale !== name && isKnown(locale))) return;
  throw new SqlError("42704", `Cannot use the collation "${name}": it does not exist`, {
    location,
    hint: 'Use "C", or an ICU name such as "en-x-icu"',
  });
}

function isKnown(locale: string): boolean {
  try {
    return Intl.Collator.supportedLocalesOf(locale).length > 0;
  } catch {
    return false;
  }
}

const orders = /* @__PURE__ */ new Map<string, (a: string, b: string) => number>();

/** Orders text. Only the same text is equal, so where a locale sees no difference, code points do. */
export function textOrder(collation: string | undefined): (a: string, b: string) => number {
  const locale = localeOf(collation);
  if (locale === undefined) return compareStrings;
  if (!orders.has(locale)) {
    const { compare } = new Intl.Collator(locale);
    orders.set(locale, (a, b) => a === b ? 0 : compare(a, b) || compareStrings(a, b));
  }
  return orders.get(locale)!;
}
