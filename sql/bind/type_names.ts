/** The type that a cast or a column definition names. */

import { bodyOf, names, only, type TypeName } from "../parse/tree.ts";
import type { Catalogue } from "../plan/catalogue.ts";
import { SqlError } from "../types/error.ts";
import { typeByName } from "../types/names.ts";
import { arrayOf, type SqlType } from "../types/type.ts";

export function bindType(node: TypeName, catalogue: Catalogue): SqlType {
  const { location } = node;
  only(node, ["names", "typmods", "typemod", "arrayBounds"]);
  const { schema, name } = qualifiedName(node.names, location);
  const modifiers = (node.typmods ?? []).map((modifier) => {
    const number = bodyOf(modifier, "A_Const")?.ival;
    if (number) return number.ival ?? 0;
    throw new SqlError("22P02", `Cannot use the type ${name}: its modifiers must be integers`, {
      location,
    });
  });
  const own = schema === "pg_catalog" || modifiers.length > 0 ? undefined : catalogue.type?.(name);
  const type = own ?? typeByName(name, modifiers, location);
  return node.arrayBounds ? arrayOf(type) : type;
}

/** The name of a type, function, operator or collation, which may say one of the two schemas. */
export function qualifiedName(
  list: TypeName["names"],
  location?: number,
): { schema?: string; name: string } {
  const parts = names(list);
  const name = parts.pop()!, schema = parts.join(".") || undefined;
  if (schema === undefined || schema === "pg_catalog" || schema === "public") {
    return { schema, name };
  }
  throw new SqlError("3F000", `Cannot find the schema "${schema}": it does not exist`, {
    location,
  });
}
