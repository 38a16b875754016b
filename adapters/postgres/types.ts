/** The local definition of a server's table. */

import { isCollation } from "../../data/values/collation.ts";
import { quote } from "../../sql/statements/create.ts";
import { enumOf, isPlainKind, type SqlType } from "../../sql/types/type.ts";
import type { Catalogue, ServerTable } from "./catalogue.ts";
import { isShort, localName } from "./options.ts";

export interface ServerColumn {
  readonly name: string;
  readonly type: number;
  readonly modifier: number;
  readonly dimensions: number;
  readonly isGenerated: boolean;
  /** That of its collation, as libc or ICU spells it. */
  readonly locale: string | null;
}

export interface ServerType {
  readonly name: string;
  readonly schema: string;
  /** What a domain is based on, with its modifier and dimensions; or 0. */
  readonly base: number;
  readonly modifier: number;
  readonly dimensions: number;
  /** What an array holds, or 0. */
  readonly element: number;
  readonly labels: readonly string[] | null;
}

/** By code point, as `C` is, but with the cases of all letters. It is as if there were none. */
const UNICODE = "pg_c_utf8";

/** The `CREATE TABLE` for a database whose collation is `usual`, and the enums that it needs. */
export function definitionOf(
  { name, columns, key }: ServerTable,
  { types }: Catalogue,
  usual: string | undefined,
): { sql: string; enums: SqlType[] } {
  const enums: SqlType[] = [];
  // Nothing, for a type that must arrive as text.
  const spell = (oid: number, modifier: number, dimensions: number): string | undefined => {
    const type = types[oid];
    if (type.base !== 0) return spell(type.base, type.modifier, type.dimensions);
    if (type.element !== 0) {
      const element = dimensions > 1 ? undefined : spell(type.element, modifier, 0);
      return element === undefined || element.endsWith("]") ? undefined : `${element}[]`;
    }
    if (type.labels !== null) {
      const name = localName({ schema: type.schema, table: type.name });
      if (!isShort(name)) return undefined;
      enums.push(enumOf(name, type.labels));
      return quote(name);
    }
    if (type.schema !== "pg_catalog" || !isPlainKind(type.name)) return undefined;
    return `pg_catalog.${type.name}${modifiersOf(type.name, modifier)}`;
  };
  const elements = columns.map(({ name, type, modifier, dimensions, locale }) => {
    const spelt = spell(type, modifier, dimensions) ?? "pg_catalog.text",
      collation = collationOf(locale);
    const isText = /^pg_catalog\.(text|varchar|bpchar)\b/.test(spelt);
    const differs = isText && collation !== (usual ?? UNICODE);
    return `${quote(name)} ${spelt}${differs ? ` COLLATE ${quote(collation)}` : ""}`;
  });
  if (key) elements.push(`PRIMARY KEY (${key.map(quote).join(", ")})`);
  return { sql: `CREATE TABLE ${quote(name)} (${elements.join(", ")})`, enums };
}

// The server has rounded times already, so their precisions make no difference to a copy.
function modifiersOf(kind: string, modifier: number): string {
  const size = modifier - 4;
  if (size < 0) return "";
  if (kind === "varchar" || kind === "bpchar") return `(${size})`;
  // A scale has eleven bits and a sign.
  return kind === "numeric" && (size & 0x400) === 0 ? `(${size >> 16}, ${size & 0x7ff})` : "";
}

/** The collation for a locale such as `C.UTF-8`, `sv_SE.utf8` or `de-u-co-phonebk`. */
function collationOf(locale: string | null): string {
  if (locale === null || locale === "C" || locale === "POSIX") return "C";
  const name = `${locale.replace(/[.@].*/, "").replaceAll("_", "-") || "und"}-x-icu`;
  return isCollation(name) ? name : UNICODE;
}
