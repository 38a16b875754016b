/** Types by the names and modifiers that PostgreSQL's parser gives. */

import { isCollation, localeOf } from "../../data/values/collation.ts";
import { located, notSupported, SqlError } from "./error.ts";
import { suggest } from "./suggest.ts";
import { arrayOf, isPlainKind, isText, type Kind, type SqlType, typeName } from "./type.ts";

const SPELLINGS = "boolean smallint integer bigint real numeric decimal text varchar char uuid " +
  "bytea date time timestamp timestamptz interval json jsonb";
const ABSENT = "bit varbit timetz money xml inet cidr macaddr macaddr8 point line lseg box path " +
  "polygon circle tsvector tsquery jsonpath oid name char regclass regtype record int4range " +
  "int8range numrange tsrange tstzrange daterange pg_lsn";

// The bit of each field in the first modifier of an interval, smallest field first.
const FIELDS = { second: 12, minute: 11, hour: 10, day: 3, month: 1, year: 2 } as const;

/** The built-in type of that name. `otherNames` are those of the user's, to suggest. */
export function typeByName(
  name: string,
  modifiers: readonly number[] = [],
  location?: number,
  otherNames: Iterable<string> = [],
): SqlType {
  if (isPlainKind(name)) {
    return modifiers.length === 0
      ? { kind: name }
      : located(location, () => modified(name, modifiers));
  }
  if (ABSENT.split(" ").includes(name)) throw notSupported(`the type ${name}`, location);
  throw new SqlError("42704", `Cannot find the type "${name}": it does not exist`, {
    location,
    hint: suggest(name, [...SPELLINGS.split(" "), ...otherNames]),
  });
}

function modified(kind: Kind, modifiers: readonly number[]): SqlType {
  const [first, second] = modifiers;
  const refuse = (cause: string, code = "22023") =>
    new SqlError(code, `Cannot use the type ${kind}(${modifiers}): ${cause}`);
  if (modifiers.length > (kind === "numeric" || kind === "interval" ? 2 : 1)) {
    throw refuse("it has too many modifiers");
  }
  switch (kind) {
    case "varchar":
    case "bpchar":
      if (first < 1 || first > 10485760) throw refuse("its length must be from 1 to 10485760");
      return { kind, length: first };
    case "numeric":
      if (first < 1 || first > 1000) throw refuse("its precision must be from 1 to 1000");
      if (second > 1000) throw refuse("its scale must be at most 1000");
      if (second < 0) throw notSupported("a negative scale");
      return { kind, precision: first, scale: second ?? 0 };
    case "time":
    case "timestamp":
    case "timestamptz":
      if (first < 0) throw refuse("its precision must not be negative");
      return { kind, precision: Math.min(first, 6) };
    case "interval": {
      // It would change what `1:30` means.
      if (first === (1 << FIELDS.minute | 1 << FIELDS.second)) {
        throw notSupported("MINUTE TO SECOND");
      }
      const unit = (Object.keys(FIELDS) as (keyof typeof FIELDS)[]).find((f) =>
        first >> FIELDS[f] & 1
      );
      return second === undefined ? { kind, unit } : { kind, unit, precision: Math.min(second, 6) };
    }
    default:
      throw refuse("it takes no modifiers", "42601");
  }
}

/** The type of a column that is declared with a collation. */
export function withCollation(type: SqlType, collation: string, location?: number): SqlType {
  if (type.element) return arrayOf(withCollation(type.element, collation, location));
  if (!isText(type) && type.kind !== "unknown") {
    throw new SqlError("42804", `Cannot collate ${typeName(type)}: it is not text`, { location });
  }
  checkCollation(collation, location);
  const { derivation: _, ...rest } = type;
  return { ...rest, collation };
}

/** Throws unless `name` is a collation: one by code point, or one such as `sv-x-icu`. */
export function checkCollation(name: string, location?: number): void {
  if (localeOf(name) !== name && isCollation(name)) return;
  throw new SqlError("42704", `Cannot use the collation "${name}": it does not exist`, {
    location,
    hint: 'Use "C", or an ICU name such as "en-x-icu"',
  });
}
