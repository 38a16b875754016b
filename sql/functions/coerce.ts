/** Literals, parameters, and bringing expressions to a type. */

import { constant, type Expr, type Inference } from "../expressions/expr.ts";
import { fold } from "../expressions/fold.ts";
import { decimalCell, parseDecimal } from "../types/decimal.ts";
import { located, SqlError } from "../types/error.ts";
import { readInteger, whole } from "../types/integers.ts";
import { withCollation } from "../types/names.ts";
import { parser } from "../types/text.ts";
import {
  arrayOf,
  BIGINT,
  BOOLEAN,
  INTEGER,
  isInteger,
  isText,
  NUMERIC,
  sameKind,
  sameType,
  type SqlType,
  TEXT,
  typeName,
  unconstrained,
  UNKNOWN,
} from "../types/type.ts";
import { canCoerce, type Context, conversion } from "./casts.ts";

/** The most decimal places that a type keeps as its own. With more, each value has its scale. */
export const MAX_STATIC_SCALE = 60;

const MAX_PARAMETERS = 65535;

/** `TRUE`, `FALSE`, `NULL` or a quoted literal. The last two take the type that their use asks for. */
export function literal(value: string | boolean | null, location?: number): Expr {
  return {
    kind: "constant",
    value,
    type: typeof value === "boolean" ? BOOLEAN : UNKNOWN,
    location,
  };
}

/** A number as it is written: an `integer` or `bigint` if it can be, and else a `numeric`. */
export function numberLiteral(written: string | number, location?: number): Expr {
  const text = String(written), integer = readInteger(text);
  if (integer === undefined || BigInt.asIntN(64, integer) !== integer) {
    return { ...located(location, () => decimalLiteral(text)), location };
  }
  return {
    ...constant(whole(integer), BigInt.asIntN(32, integer) === integer ? INTEGER : BIGINT),
    location,
  };
}

function decimalLiteral(text: string): Expr {
  const value = parseDecimal(text);
  const fixed = typeof value !== "number" && value.scale <= MAX_STATIC_SCALE;
  const type: SqlType = fixed ? { kind: "numeric", scale: value.scale } : NUMERIC;
  return constant(decimalCell(value, type), type);
}

/** The parameters of a statement. The first use of each that asks for a type decides it. */
export class Parameters implements Inference {
  readonly #types: (SqlType | undefined)[] = [];

  /** The type of each. One that nothing has decided is `text`. */
  get types(): SqlType[] {
    return Array.from(this.#types, (type) => type ?? TEXT);
  }

  /** `$number`. */
  reference(number: number, location?: number): Expr {
    if (number < 1 || number > MAX_PARAMETERS) {
      throw new SqlError("42P02", `Cannot use $${number}: there is no such parameter`, {
        location,
      });
    }
    const index = number - 1, type = this.#types[index] ??= undefined;
    return { kind: "parameter", index, type: type ?? UNKNOWN, inference: this, location };
  }

  infer(index: number, type: SqlType): Expr {
    return {
      kind: "parameter",
      index,
      type: this.#types[index] ??= unconstrained(collated(type, undefined)),
    };
  }
}

/** The type with the collation of `source`, or with none. Only text, and arrays of it, have one. */
export function collated(type: SqlType, source: SqlType | undefined): SqlType {
  if (type.element) return arrayOf(collated(type.element, source));
  const { collation, derivation } = source?.element ?? source ?? UNKNOWN;
  if (!isText(type) || (type.collation === collation && type.derivation === derivation)) {
    return type;
  }
  const { collation: _collation, derivation: _derivation, ...rest } = type;
  return collation === undefined ? rest : { ...rest, collation, derivation };
}

/**
 * The type among those of `exprs` whose collation prevails: a `COLLATE` clause's, else a column's,
 * else the database's. Columns may disagree unless it is `needed`.
 */
export function prevailing(exprs: readonly Expr[], needed = false): SqlType | undefined {
  const strength = ({ derivation }: SqlType) => derivation === "default" ? 0 : derivation ? 2 : 1;
  const [best, ...others] = exprs.map(({ type }) => type.element ?? type)
    .filter((type) => type.collation !== undefined).sort((a, b) => strength(b) - strength(a));
  const rival = others.find((t) =>
    strength(t) === strength(best) && t.collation !== best.collation
  );
  if (rival === undefined || !(needed || best.derivation === "explicit")) return best;
  throw new SqlError(
    best.derivation === "explicit" ? "42P21" : "42P22",
    `Cannot choose between the collations "${best.collation}" and "${rival.collation}"`,
    { hint: "Give one COLLATE clause" },
  );
}

function retyped(expr: Expr, type: SqlType): Expr {
  if (expr.kind === "constant" || expr.type.kind === "unknown") return { ...expr, type };
  return {
    kind: "call",
    name: "cast",
    args: [expr],
    type,
    routine: conversion(type, type, "implicit"),
  };
}

/** `expr COLLATE name`. */
export function collate(expr: Expr, name: string, location?: number): Expr {
  const type = withCollation(expr.type, name, location);
  const explicit: SqlType = { ...type.element ?? type, derivation: "explicit" };
  return retyped(expr, type.element ? arrayOf(explicit) : explicit);
}

/** Gives the database's collation to text that has no other. */
export function withDefaultCollation(expr: Expr, collation: string): Expr {
  const inner = expr.type.element ?? expr.type;
  if (inner.collation !== undefined || !(isText(inner) || inner.kind === "unknown")) return expr;
  const marked: SqlType = { ...inner, collation, derivation: "default" };
  return retyped(expr, expr.type.element ? arrayOf(marked) : marked);
}

/** The expression as exactly that type. It keeps its collation unless the type has one. */
export function coerce(expr: Expr, target: SqlType, context: Context, location?: number): Expr {
  const from = expr.type, own = (target.element ?? target).collation !== undefined;
  const type = own ? target : collated(target, from);
  if (from.kind === "unknown") {
    const known = target.kind === "unknown"
      ? expr
      : located(expr.location ?? location, () => decide(expr, type));
    return known === expr ? expr : fold(coerce(known, type, context, location));
  }
  if (
    sameType(from, type) && (from.element ?? from).collation === (type.element ?? type).collation
  ) return expr;
  if (canCoerce(from, type, context)) {
    return {
      kind: "call",
      name: "cast",
      args: [expr],
      type,
      routine: conversion(from, type, context),
      location,
    };
  }
  const [found, wanted] = [from, type].map((t) => typeName(unconstrained(t)));
  if (context === "explicit") {
    throw new SqlError("42846", `Cannot cast ${found} to ${wanted}: there is no such cast`, {
      location,
    });
  }
  throw new SqlError("42804", `Cannot use ${found} as ${wanted}: the types do not match`, {
    location: expr.location ?? location,
    hint: canCoerce(from, type, "explicit") ? `Cast it with ::${wanted}` : undefined,
  });
}

/** Gives an expression of unknown type the kind of `type`, though perhaps not its modifiers. */
function decide(expr: Expr, type: SqlType): Expr {
  if (expr.kind === "parameter") return expr.inference!.infer(expr.index, type);
  if (expr.kind !== "constant") return { ...expr, type: collated(TEXT, expr.type) };
  if (expr.value === null) return constant(null, type);
  if (type.kind === "numeric") return decimalLiteral(expr.value as string);
  // The unit of an interval says what a bare number counts.
  const loose = type.kind === "interval" ? type : unconstrained(type);
  return constant(parser(loose)(expr.value as string), loose);
}

/** The expression as the kind of `type`, in whichever of its forms is nearest to what it has. */
export function coerceKind(expr: Expr, type: SqlType): Expr {
  const from = expr.type;
  if (from.kind === "unknown") {
    const known = located(expr.location, () => decide(expr, collated(type, from)));
    return sameKind(known.type, type) && from.collation === undefined
      ? known
      : coerce(known, collated(type, from), "implicit");
  }
  if (sameKind(from, type)) return expr;
  return coerce(
    expr,
    type.kind === "numeric" && isInteger(from) ? { kind: "numeric", scale: 0 } : type,
    "implicit",
  );
}

/** The expression, as text if nothing has decided its type. */
export function settled(expr: Expr): Expr {
  return expr.type.kind === "unknown" ? coerce(expr, TEXT, "implicit") : expr;
}

/** The expression as the boolean that `construct`, such as `WHERE`, needs. */
export function condition(expr: Expr, construct: string, location?: number): Expr {
  if (canCoerce(expr.type, BOOLEAN, "implicit")) return coerce(expr, BOOLEAN, "implicit", location);
  throw new SqlError(
    "42804",
    `Cannot use ${typeName(expr.type)} in ${construct}: it must be boolean`,
    {
      location: expr.location ?? location,
    },
  );
}

/** The family of types within which PostgreSQL looks for a common one. */
export function categoryOf(kind: string): string {
  if (/^(int\d|float\d|numeric)$/.test(kind)) return "number";
  if (/^(text|varchar|bpchar)$/.test(kind)) return "text";
  if (/^(uuid|bytea|jsonb?)$/.test(kind)) return "other";
  return /^(date|time)/.test(kind) ? "moment" : kind;
}

/** Whether it is the kind that its category leans to when there is a choice. */
export function isPreferred(kind: string): boolean {
  return ["float8", "text", "timestamptz", "interval", "bool"].includes(kind);
}

/** The type that all of `exprs` can be, as the branches of `construct` must. */
export function commonType(exprs: readonly Expr[], construct: string, location?: number): SqlType {
  const known = exprs.filter((expr) => expr.type.kind !== "unknown");
  let best = known[0]?.type ?? TEXT;
  const mismatch = (expr: Expr, code: string) =>
    new SqlError(
      code,
      `Cannot match the types ${typeName(best)} and ${typeName(expr.type)} in ${construct}`,
      {
        location: expr.location ?? location,
      },
    );
  for (const expr of known) {
    const { type } = expr;
    if (categoryOf(type.kind) !== categoryOf(best.kind)) throw mismatch(expr, "42804");
    if (
      !isPreferred(best.kind) && canCoerce(best, type, "implicit") &&
      !canCoerce(type, best, "implicit")
    ) best = type;
  }
  const stray = known.find((expr) => !canCoerce(expr.type, best, "implicit"));
  if (stray !== undefined) throw mismatch(stray, "42846");
  const types = exprs.filter((e) =>
    e.type.kind !== "unknown" || e.kind !== "constant" || e.value !== null
  ).map((e) => e.type);
  return collated(covering(best, types), located(location, () => prevailing(exprs)));
}

/** The type of the kind of `best` with the modifiers, if any, that hold the values of all `types`. */
function covering(best: SqlType, types: readonly SqlType[]): SqlType {
  if (types.every((type) => sameType(type, best))) return best;
  if (best.element) {
    return arrayOf(covering(best.element, types.map((type) => type.element ?? type)));
  }
  if (best.fields) {
    const fields = best.fields.map(({ name, type }, i) => ({
      name,
      type: covering(type, types.map((other) => other.fields?.[i].type ?? other)),
    }));
    return { kind: "record", fields };
  }
  const { kind, scale } = best;
  const shared = scale !== undefined &&
    types.every((type) => (isInteger(type) ? 0 : type.scale) === scale);
  return shared ? { kind, scale } : unconstrained(best);
}

/** The expressions, each as their common type. */
export function unify(exprs: readonly Expr[], construct: string, location?: number): Expr[] {
  const type = commonType(exprs, construct, location);
  return exprs.map((expr) => coerce(expr, type, "implicit", location));
}
