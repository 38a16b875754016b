/**
 * Orders of text in a language. A collation is named by a locale, such as `"sv"`, or as PostgreSQL
 * names it, such as `"sv-x-icu"`.
 *
 * @module
 */

import { compare } from "./compare.ts";
import { compareStrings } from "./text.ts";

const BY_CODE_POINT = ["C", "POSIX", "default", "ucs_basic", "pg_c_utf8", "pg_unicode_fast"];

/** The locale of a collation, or nothing for one that sorts by code point. */
export function localeOf(collation: string | undefined): string | undefined {
  if (collation === undefined || BY_CODE_POINT.includes(collation)) return undefined;
  // `Intl` takes "und" for the host's own locale. English has the root order everywhere.
  return collation === "unicode" ? "en" : collation.replace(/-x-icu$/, "").replace(/^und\b/, "en");
}

/** Whether this runtime has that collation. `Intl` would put the host's own in its place. */
export function isCollation(name: string): boolean {
  try {
    const locale = localeOf(name);
    return locale === undefined || Intl.Collator.supportedLocalesOf(locale).length > 0;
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
    const collate = new Intl.Collator(locale).compare;
    orders.set(locale, (a, b) => a === b ? 0 : collate(a, b) || compareStrings(a, b));
  }
  return orders.get(locale)!;
}

/** The order of data, except that strings, also inside arrays, go by `collation`. */
export function dataOrder(collation: string): (a: unknown, b: unknown) => number {
  const byText = textOrder(collation);
  return function order(a, b): number {
    if (typeof a === "string" && typeof b === "string") return byText(a, b);
    if (!Array.isArray(a) || !Array.isArray(b)) return compare(a, b);
    for (let i = 0; i < a.length && i < b.length; i++) {
      const side = order(a[i], b[i]);
      if (side !== 0) return side;
    }
    return a.length - b.length;
  };
}
