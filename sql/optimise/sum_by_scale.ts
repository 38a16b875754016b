/**
 * Sums a `CASE` of decimals one scale at a time. In `CASE WHEN … THEN price ELSE 0 END` the results
 * differ in scale, so each would be made text and read again. The values of one scale are integers,
 * and adding their sums gives the largest scale present, as the sum of all would have.
 */

import { type Call, constant, type Expr, invoke } from "../expressions/expr.ts";
import { fold } from "../expressions/fold.ts";
import { coerce, operator } from "../functions/mod.ts";
import { map } from "../plan/build.ts";
import { isFragile } from "../plan/conditions.ts";
import { attribute, type Computation, type Definition, type Relation } from "../plan/relation.ts";
import { placesOf } from "../types/decimal.ts";
import { type Cell, isInteger, NUMERIC } from "../types/type.ts";

export function sumByScale(rel: Relation): Relation {
  if (rel.kind !== "aggregate") return rel;
  const results: Definition[] = [];
  const calls = rel.calls.flatMap((call) => {
    const sums = byScale(call);
    if (!sums) return call;
    const [a, b] = sums.map(({ column }) => coerce(column, NUMERIC, "implicit"));
    results.push({ column: call.column, expr: b ? sumOf(a, b) : a });
    return sums;
  });
  return results.length > 0 ? map({ ...rel, calls }, results) : rel;
}

// As the aggregate does, it passes over a NULL.
function sumOf(a: Expr, b: Expr): Expr {
  const { apply } = (operator("+", [a, b]) as Call).routine;
  const add = (x: Cell, y: Cell) => x === null || y === null ? x ?? y : apply(x, y);
  return invoke("sum", [a, b], NUMERIC, add, { strict: false });
}

function byScale(call: Computation): Computation[] | undefined {
  const { name, args: [arg], distinct } = call;
  if (name !== "sum" || distinct || arg.kind !== "case") return undefined;
  if (arg.type.kind !== "numeric" || arg.type.scale !== undefined) return undefined;
  const isResult = (i: number) => i % 2 === 1 || i === arg.args.length - 1;
  // The conditions are tested once for each scale.
  if (arg.args.some((part, i) => !isResult(i) && isFragile(part))) return undefined;
  const parts = arg.args.map((part, i) => isResult(i) ? withScale(part) : part);
  const present = parts.filter((part, i) => isResult(i) && !isNullConstant(part));
  const scales = [...new Set(present.map(({ type }) => type.scale))];
  if (scales.length === 0 || scales.length > 2 || scales.includes(undefined)) return undefined;
  return scales.map((scale) => {
    const type = { ...NUMERIC, scale };
    const args = parts.map((part, i) =>
      !isResult(i) || part.type.scale === scale ? part : constant(null, type)
    );
    return { ...call, column: attribute(type, name), args: [{ ...arg, args, type }] };
  });
}

function isNullConstant(expr: Expr): boolean {
  return expr.kind === "constant" && expr.value === null;
}

// The same value in a type that has its scale, if that is known.
function withScale(expr: Expr): Expr {
  if (expr.kind === "constant" && /^-?[\d.]{1,20}$/.test(String(expr.value))) {
    return fold(coerce(expr, { ...NUMERIC, scale: placesOf(expr.value as string) }, "implicit"));
  }
  if (expr.kind !== "call" || expr.name !== "cast") return expr;
  const [inner] = expr.args;
  if (isInteger(inner.type)) return coerce(inner, { ...NUMERIC, scale: 0 }, "implicit");
  return inner.type.kind === "numeric" ? inner : expr;
}
