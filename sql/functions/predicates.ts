/** The tests that are made from an operator: `IN`, `ANY`, `ALL`, `IS DISTINCT FROM` and `NULLIF`. */

import { compileRow } from "../expressions/evaluate.ts";
import {
  type Call,
  column,
  contains,
  type Expr,
  invoke,
  withoutRelabels,
} from "../expressions/expr.ts";
import { SqlError } from "../types/error.ts";
import {
  arrayOf,
  BOOLEAN,
  type Cell,
  type SqlType,
  TEXT,
  typeName,
  UNKNOWN,
} from "../types/type.ts";
import { operator, rowPairs } from "./calls.ts";
import { canCoerce } from "./casts.ts";
import { coerce, coerceKind, commonType, literal } from "./coerce.ts";
import { and, array, caseWhen, or } from "./forms.ts";
import { applying } from "./overload.ts";

/** `a IS DISTINCT FROM b`, or `IS NOT`. */
export function isDistinct(a: Expr, b: Expr, negated = false, location?: number): Expr {
  const pairs = rowPairs(a, b, location);
  if (pairs) {
    return (negated ? and : or)(pairs.map(([x, y]) => isDistinct(x, y, negated, location)));
  }
  const { args, routine: { apply } } = operator("=", [a, b], location) as Call;
  const test = (x: Cell, y: Cell) => (x === null || y === null ? x === y : apply(x, y)) === negated;
  return invoke(`is ${negated ? "not " : ""}distinct from`, args, BOOLEAN, test, { strict: false });
}

/** `NULLIF(a, b)`. Its type is the one that `=` takes `a` as. */
export function nullIf(a: Expr, b: Expr, location?: number): Expr {
  const equal = operator("=", [a, b], location) as Call, taken = equal.args?.[0].type ?? a.type;
  // PostgreSQL compares these across types, with no cast.
  const across = /^(int\d int\d|(date|timestamp) timestamp(tz)?|bpchar text)$/.test(
    `${a.type.kind} ${taken.kind}`,
  ) && b.type.kind !== "text";
  const kind = a.type.kind !== "text" && b.type.kind === "bpchar" ? "bpchar" : taken.kind;
  const value = across
    ? a
    : coerceKind(a, kind === "numeric" || kind === "bpchar" ? { kind } : taken);
  return caseWhen([[equal, literal(null)]], value, location);
}

/** `expr IN (items)`. Items that are the same for every row become one set. */
export function inList(expr: Expr, items: readonly Expr[], location?: number): Expr {
  const isFixed = (item: Expr) =>
    !contains(item, (e) => e.kind === "column" || e.kind === "placeholder");
  const fixed = items.filter(isFixed),
    type = fixed.length > 1 ? listType([expr, ...fixed]) : undefined;
  const equals = (item: Expr) => operator("=", [expr, item], location);
  if (type === undefined) return or(items.map(equals));
  const set = array(fixed.map((item) => coerce(item, type, "implicit", location)), location);
  return or([
    quantified("=", "any", expr, set, location),
    ...items.filter((item) => !isFixed(item)).map(equals),
  ]);
}

function listType(exprs: readonly Expr[]): SqlType | undefined {
  const known = exprs.map((expr) => expr.type).filter((type) => type.kind !== "unknown");
  if (known.some((type) => type.element || type.fields)) return undefined;
  const widest = known.reduce((a, b) => canCoerce(a, b, "implicit") ? b : a, known[0] ?? TEXT);
  return known.every((type) => canCoerce(type, widest, "implicit"))
    ? commonType(exprs, "IN")
    : undefined;
}

/** `expr symbol ANY (list)` or `ALL`, where the list is an array. */
export function quantified(
  symbol: string,
  quantifier: "any" | "all",
  expr: Expr,
  list: Expr,
  location?: number,
): Expr {
  let { element } = list.type;
  if (element === undefined && list.type.kind !== "unknown") {
    throw new SqlError(
      "42809",
      `Cannot use ${typeName(list.type)} in ${quantifier.toUpperCase()}: it is not an array`,
      { location },
    );
  }
  // The operator is resolved for one item. If its type is unknown, this learns what it is taken as.
  const inference = { infer: (_: number, type: SqlType) => column(0, element = type) };
  const item: Expr = element
    ? column(0, element)
    : { kind: "parameter", index: 0, type: UNKNOWN, inference };
  const one = operator(symbol, [expr, item], location);
  if (one.kind !== "call" || one.type.kind !== "bool") {
    throw new SqlError(
      "42809",
      `Cannot use ${symbol} with ${quantifier.toUpperCase()}: it gives no boolean`,
      { location },
    );
  }
  let items = coerce(list, arrayOf(element!), "implicit", location);
  if (withoutRelabels(one.args[1]).kind !== "column") {
    const convert = compileRow(one.args[1], { parameters: [] }),
      each = (cells: Cell[]) => cells.map((cell) => convert([cell]));
    items = applying(`each for ${symbol}`, [items], arrayOf(one.args[1].type), each, {
      partial: one.args[1].kind === "call" && one.args[1].routine.partial,
    });
  }
  const { apply, comparison, partial } = one.routine, decisive = quantifier === "any";
  const search = (value: Cell, cells: Cell[] | null) => {
    if (cells === null) return null;
    let result: Cell = !decisive;
    for (const cell of cells) {
      const holds = value === null || cell === null ? null : apply(value, cell);
      if (holds === decisive) return holds;
      if (holds === null) result = null;
    }
    return result;
  };
  const name = symbol === "=" && decisive ? "in" : `${symbol} ${quantifier}`;
  const code = comparison === (decisive ? "=" : "<>") ? hashed(search, decisive) : search;
  const isAmong = decisive && comparison === "=";
  return applying(name, [one.args[0], items], BOOLEAN, code, { strict: false, partial, isAmong });
}

type Search = (value: Cell, cells: Cell[] | null) => Cell;

/** Looks in a set once the same list has come twice running, as a constant one does. */
function hashed(search: Search, ifFound: boolean): Search {
  let last: Cell[] | undefined, set: Set<Cell> | undefined, ifAbsent: Cell;
  return (value, cells) => {
    if (value === null || cells === null) return search(value, cells);
    if (cells !== last) {
      last = cells;
      set = undefined;
      return search(value, cells);
    }
    if (set === undefined) ifAbsent = (set = new Set(cells)).has(null) ? null : !ifFound;
    return set.has(value) ? ifFound : ifAbsent;
  };
}
