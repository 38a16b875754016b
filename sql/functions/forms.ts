/** The expressions that have syntax of their own: logic, `CASE`, arrays and rows. */

import { constant, type Expr, FALSE, invoke, TRUE } from "../expressions/expr.ts";
import { fold } from "../expressions/fold.ts";
import { located, notSupported, SqlError } from "../types/error.ts";
import { comparator, requireOrder } from "../types/order.ts";
import { suggest } from "../types/suggest.ts";
import {
  arrayOf,
  BOOLEAN,
  type Cell,
  INTEGER,
  isInteger,
  type SqlType,
  TEXT,
  typeName,
} from "../types/type.ts";
import { coerce, condition, literal, unify } from "./coerce.ts";
import { jsonStep } from "./json.ts";
import { applying, LAX } from "./overload.ts";

function connective(kind: "and" | "or", given: readonly Expr[], none: Expr): Expr {
  const args = given.flatMap((arg) =>
    arg.kind === kind ? arg.args : condition(arg, kind.toUpperCase())
  );
  return args.length > 1 ? { kind, args, type: BOOLEAN } : args[0] ?? none;
}

/** `a AND b AND ...`. */
export function and(args: readonly Expr[]): Expr {
  return connective("and", args, TRUE);
}

/** `a OR b OR ...`. */
export function or(args: readonly Expr[]): Expr {
  return connective("or", args, FALSE);
}

/** `NOT expr`. */
export function not(expr: Expr): Expr {
  return invoke("not", [condition(expr, "NOT")], BOOLEAN, (cell) => !cell);
}

/** `expr IS NULL` or `IS NOT NULL`. For a record, each asks it of all the fields. */
export function isNull(expr: Expr, negated = false): Expr {
  const test = negated ? (cell: Cell) => cell !== null : (cell: Cell) => cell === null;
  const deep = (cell: Cell) => cell === null ? !negated : (cell as Cell[]).every(test);
  return invoke(
    negated ? "is not null" : "is null",
    [expr],
    BOOLEAN,
    expr.type.fields ? deep : test,
    LAX,
  );
}

/** `expr IS TRUE`, `IS FALSE` or, for `null`, `IS UNKNOWN`. */
export function booleanTest(expr: Expr, value: boolean | null, negated = false): Expr {
  const name = `is ${negated ? "not " : ""}${value ?? "unknown"}`;
  return invoke(
    name,
    [condition(expr, name.toUpperCase())],
    BOOLEAN,
    (cell) => (cell === value) !== negated,
    LAX,
  );
}

/** `CASE WHEN ... THEN ... ELSE ... END`. */
export function caseWhen(
  branches: readonly (readonly [Expr, Expr])[],
  otherwise?: Expr,
  location?: number,
): Expr {
  const conditions = branches.map(([when]) => condition(when, "CASE/WHEN", location));
  // PostgreSQL looks at the type of the last result first.
  const [last, ...results] = unify(
    [otherwise ?? literal(null), ...branches.map((b) => b[1])],
    "CASE",
    location,
  );
  return {
    kind: "case",
    args: [...conditions.flatMap((when, i) => [when, results[i]]), last],
    type: last.type,
  };
}

/** `COALESCE(...)`. */
export function coalesce(given: readonly Expr[], location?: number): Expr {
  const args = unify(given, "COALESCE", location);
  return { kind: "coalesce", args, type: args[0].type };
}

/** `GREATEST(...)` or `LEAST(...)`, which pass over NULLs. */
export function extreme(
  name: "greatest" | "least",
  given: readonly Expr[],
  location?: number,
): Expr {
  const args = unify(given, name.toUpperCase(), location), { type } = args[0];
  requireOrder(type, location);
  const order = comparator(type), sign = name === "greatest" ? 1 : -1;
  const better = (a: Cell, b: Cell) => a === null || (b !== null && sign * order(b, a) > 0) ? b : a;
  return invoke(name, args, type, (...cells) => cells.reduce(better), LAX);
}

/** An expression that fails for any row that reaches it. */
export function failure(code: string, message: string, type: SqlType): Expr {
  const apply = () => {
    throw new SqlError(code, message);
  };
  return invoke("error", [constant(message, TEXT)], type, apply, { partial: true });
}

/** `ARRAY[...]`. Directly inside a cast to an array `type`, each item is cast to its element. */
export function array(items: readonly Expr[], location?: number, type?: SqlType): Expr {
  const wanted = type?.element;
  if (items.some((item) => item.type.element)) {
    throw notSupported("an array of several dimensions", location);
  }
  if (items.length === 0 && wanted === undefined) {
    throw new SqlError("42P18", "Cannot determine the type of an empty array", {
      location,
      hint: "Cast it, as in ARRAY[]::int[]",
    });
  }
  const args = wanted
    ? items.map((item) => coerce(item, wanted, "explicit", location))
    : unify(items, "ARRAY", location);
  const result = arrayOf(args[0]?.type ?? wanted), folded = args.map((arg) => fold(arg));
  // A list of constants may be longer than any call can take.
  if (folded.every((arg) => arg.kind === "constant")) {
    return { ...constant(folded.map((arg) => arg.value), result), location };
  }
  return invoke("array", args, result, (...cells) => cells, LAX);
}

function elementOf({ type }: Expr, location: number | undefined): SqlType {
  if (type.element) return type.element;
  throw new SqlError("42804", `Cannot subscript ${typeName(type)}: it is not an array`, {
    location,
  });
}

/** `expr[index]`, of an array or a `jsonb`. */
export function subscript(expr: Expr, index: Expr, location?: number): Expr {
  if (expr.type.kind === "jsonb") {
    const key = coerce(index, TEXT, isInteger(index.type) ? "assignment" : "implicit", location);
    return applying("subscript", [expr, key], expr.type, jsonStep);
  }
  const type = elementOf(expr, location),
    args = [expr, coerce(index, INTEGER, "assignment", location)];
  return applying("subscript", args, type, (items: Cell[], at: number) => items[at - 1] ?? null);
}

/** `expr[from:to]`. */
export function slice(expr: Expr, from?: Expr, to?: Expr, location?: number): Expr {
  const type = arrayOf(elementOf(expr, location));
  const bounds = [from ?? constant(1, INTEGER), to ?? constant(0x7fffffff, INTEGER)];
  const args = [expr, ...bounds.map((bound) => coerce(bound, INTEGER, "assignment", location))];
  const apply = (items: Cell[], a: number, b: number) =>
    items.slice(Math.max(a - 1, 0), Math.max(b, 0));
  return applying("slice", args, type, apply);
}

/** `ROW(...)`, or a whole row. An unknown field is text, unless a comparison of rows decides. */
export function record(given: readonly { readonly name: string; readonly expr: Expr }[]): Expr {
  const fields = given.map(({ name, expr }) => ({
    name,
    type: expr.type.kind === "unknown" ? TEXT : expr.type,
  }));
  return invoke(
    "row",
    given.map(({ expr }) => expr),
    { kind: "record", fields },
    (...cells) => cells,
    LAX,
  );
}

/** `(expr).name`. */
export function field(expr: Expr, name: string, location?: number): Expr {
  const { fields } = expr.type, at = fields?.findIndex((f) => f.name === name) ?? -1;
  return located(location, () => {
    if (fields === undefined) {
      throw new SqlError(
        "42809",
        `Cannot take the field "${name}" of ${typeName(expr.type)}: it is not a record`,
      );
    }
    if (at < 0) {
      throw new SqlError("42703", `Cannot find the field "${name}" in the record`, {
        hint: suggest(name, fields.map((f) => f.name)),
      });
    }
    return applying(
      "field",
      [expr, constant(at, INTEGER)],
      fields[at].type,
      (cells: Cell[]) => cells[at],
    );
  });
}
