/** What aggregates and window functions take and give. Lowering keeps their state. */

import type { Expr } from "../expressions/expr.ts";
import { notSupported } from "../types/error.ts";
import { requireOrder } from "../types/order.ts";
import { arrayOf, DOUBLE, type SqlType, TEXT } from "../types/type.ts";
import { coerce } from "./coerce.ts";
import { toJson } from "./json_building.ts";
import { generic, type Overload } from "./overload.ts";

/** A call whose arguments have the types that it takes. */
export interface Resolved {
  readonly name: string;
  readonly args: readonly Expr[];
  readonly type: SqlType;
}

const ALIASES: Readonly<Record<string, string>> = {
  every: "bool_and",
  stddev: "stddev_samp",
  variance: "var_samp",
};

function declare(
  signature: string,
  adjust?: (args: Expr[], type: SqlType) => Partial<Resolved>,
): Overload<Resolved> {
  return generic(
    signature,
    (args, type, name) => ({ name: ALIASES[name] ?? name, args, type, ...adjust?.(args, type) }),
  );
}

function likeArgument([{ type }]: Expr[]): Partial<Resolved> {
  requireOrder(type);
  return { type };
}

/** The aggregates. */
export function aggregates(): Overload<Resolved>[] {
  const spreads = "stddev stddev_samp stddev_pop variance var_samp var_pop";
  const ordered = "int2 int4 int8 float4 float8 numeric text bpchar bytea date time timestamp " +
    "timestamptz interval anyenum anyarray record";
  return [
    declare("count(any?): int8"),
    declare("sum(int2): int8"),
    declare("sum(int4): int8"),
    declare("sum(int8): numeric", () => ({ type: { kind: "numeric", scale: 0 } })),
    declare(
      "sum(numeric): numeric",
      ([{ type: { scale } }]) => ({ type: { kind: "numeric", scale } }),
    ),
    declare("sum(float4): float4"),
    declare(`sum avg ${spreads}(float8): float8`),
    declare(`avg ${spreads}(float4): float8`, ([x]) => ({ args: [coerce(x, DOUBLE, "implicit")] })),
    declare("sum avg(interval): interval"),
    ...["int2", "int4", "int8", "numeric"].map((kind) =>
      declare(`avg ${spreads}(${kind}): numeric`)
    ),
    ...["int2", "int4", "int8"].map((kind) => declare(`bit_and bit_or bit_xor(${kind}): ${kind}`)),
    ...ordered.split(" ").map((kind) => declare(`min max(${kind}): ${kind}`, likeArgument)),
    declare("bool_and bool_or every(bool): bool"),
    declare("any_value(anyelement): anyelement"),
    declare("string_agg(text, text): text"),
    declare("array_agg(any): text", ([{ type }]) => {
      if (type.element) throw notSupported("an array of several dimensions");
      return { type: arrayOf(type) };
    }),
    ...["json", "jsonb"].flatMap((kind) => [
      declare(`${kind}_agg(any): ${kind}`, ([x], type) => ({ args: [toJson(x, type)] })),
      declare(`${kind}_object_agg(any, any): ${kind}`, ([key, x], type) => ({
        args: [coerce(key, TEXT, "explicit"), toJson(x, type)],
      })),
    ]),
  ];
}

/** The functions that only a window has. */
export function windowFunctions(): Overload<Resolved>[] {
  return [
    declare("row_number rank dense_rank(): int8"),
    declare("percent_rank cume_dist(): float8"),
    declare("ntile(int4): int4"),
    declare("lag lead(anycompatible, int4?, anycompatible?): anycompatible"),
    declare("first_value last_value(anyelement): anyelement"),
    declare("nth_value(anyelement, int4): anyelement"),
  ];
}
