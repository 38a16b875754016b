/**
 * Typed scalar expressions. A tree is never changed, and a call already holds the code that it runs,
 * chosen for the types of its arguments. So a subtree may be replaced by any of the same type.
 *
 * @module
 */

import { BOOLEAN, type Cell, type SqlType, typeKey } from "../types/type.ts";

/** The code of a function, operator or cast. */
export interface Routine {
  /** The result for one row. It throws a `SqlError` if there is none. */
  apply(...args: Cell[]): Cell;
  /** A NULL argument gives NULL, and never reaches `apply`. */
  readonly strict: boolean;
  /** It throws for some arguments. */
  readonly partial: boolean;
  /** It may give another result for the same arguments. */
  readonly volatile?: boolean;
  /** What a printed plan has in place of the call. */
  readonly shown?: string;
  /** It gives its argument's cell as it is, and changes only the type. */
  readonly relabels?: boolean;
  /** What it does to cells that are ordinary numbers, for the loops that work on floats alone. */
  readonly arithmetic?: Arithmetic;
  /** It compares cells as JavaScript does, if they are ordinary numbers or tested for equality. */
  readonly comparison?: Comparison;
  /** It is true just if its first argument is not NULL and is in a `Set` of its second's items. */
  readonly isAmong?: boolean;
}

/** A step on floats. Its result is right if it is at most `limit` in size. */
export interface Arithmetic {
  /** `quotient` rounds towards zero. With `operand`, that is the right argument. */
  readonly step: "+" | "-" | "*" | "/" | "quotient" | "%";
  readonly operand?: number;
  readonly limit: number;
}

/** An operator that compares. */
export type Comparison = "=" | "<>" | "<" | "<=" | ">" | ">=";

/** What settles the type of a parameter. */
export interface Inference {
  /** The parameter, now that its use asks for `type`. An earlier use may have decided otherwise. */
  infer(index: number, type: SqlType): Expr;
}

/** What an expression does. */
export type Form =
  | { readonly kind: "column"; readonly index: number }
  /** While its type is unknown, `value` is text or NULL. */
  | { readonly kind: "constant"; readonly value: Cell }
  /** `$1` has the index 0. */
  | { readonly kind: "parameter"; readonly index: number; readonly inference?: Inference }
  /** `now()`, which all other readings of the clock are made from. */
  | { readonly kind: "clock" }
  /** A function, an operator by its symbol, or `cast`, `not`, `is null`, `in` and the like. */
  | {
    readonly kind: "call";
    readonly name: string;
    readonly args: readonly Expr[];
    readonly routine: Routine;
  }
  /**
   * These evaluate an argument only for rows that those before it leave undecided. Those of a
   * `case` are each condition and its result, and last the result for all other rows.
   */
  | { readonly kind: "and" | "or" | "coalesce" | "case"; readonly args: readonly Expr[] }
  /** Something that planning replaces, such as a subquery. Those with one `id` are the same. */
  | {
    readonly kind: "placeholder";
    readonly id: number;
    readonly args: readonly Expr[];
    readonly data?: unknown;
  };

/** An expression. `location` is its offset in the statement's text, if it has been kept. */
export type Expr = Form & { readonly type: SqlType; readonly location?: number };

/** A call of a function, operator or cast. */
export type Call = Extract<Expr, { kind: "call" }>;

/** The column of the input with that number. */
export function column(index: number, type: SqlType): Expr {
  return { kind: "column", index, type };
}

/** A cell of that type. */
export function constant(value: Cell, type: SqlType): Expr {
  return { kind: "constant", value, type };
}

export const TRUE: Expr = { kind: "constant", value: true, type: BOOLEAN };
export const FALSE: Expr = { kind: "constant", value: false, type: BOOLEAN };

/** A call of `apply`, which unless `traits` say otherwise is strict and never throws. */
export function invoke(
  name: string,
  args: readonly Expr[],
  type: SqlType,
  apply: Routine["apply"],
  traits?: Partial<Routine>,
): Expr {
  return {
    kind: "call",
    name,
    args,
    type,
    routine: { apply, strict: true, partial: false, ...traits },
  };
}

/** The expressions directly inside this one. */
export function children(expr: Expr): readonly Expr[] {
  return "args" in expr ? expr.args : [];
}

/** The expression with each child replaced, or itself if none changes. */
export function mapChildren(expr: Expr, replace: (child: Expr) => Expr): Expr {
  if (!("args" in expr)) return expr;
  const args = expr.args.map((child) => replace(child));
  return args.every((arg, i) => arg === expr.args[i]) ? expr : { ...expr, args };
}

/** Replaces, from the top down, each part for which `replace` gives something. */
export function rewrite(expr: Expr, replace: (part: Expr) => Expr | undefined): Expr {
  return replace(expr) ?? mapChildren(expr, (child) => rewrite(child, replace));
}

/** Whether `test` holds for the expression or for any part of it. */
export function contains(expr: Expr, test: (part: Expr) => boolean): boolean {
  return test(expr) || children(expr).some((child) => contains(child, test));
}

/** The numbers of the columns that it reads, added to `found`. */
export function columnsOf(expr: Expr, found: Set<number> = new Set()): Set<number> {
  if (expr.kind === "column") found.add(expr.index);
  for (const child of children(expr)) columnsOf(child, found);
  return found;
}

/** The expression beneath any casts that leave its cells as they are. */
export function withoutRelabels(expr: Expr): Expr {
  return expr.kind === "call" && expr.routine.relabels ? withoutRelabels(expr.args[0]) : expr;
}

/** Whether evaluating it may throw for some row. */
export function canFail(expr: Expr): boolean {
  return contains(expr, (e) => e.kind === "call" ? e.routine.partial : e.kind === "placeholder");
}

/** The first call in it that may give another result each time, such as `random()`. */
export function volatileCall(expr: Expr): Call | undefined {
  let found: Call | undefined;
  contains(expr, (e) => e.kind === "call" && e.routine.volatile === true && Boolean(found = e));
  return found;
}

/** Whether it depends on `now()`. */
export function readsClock(expr: Expr): boolean {
  return contains(expr, (part) => part.kind === "clock");
}

/** Whether it is sure to be NULL when the columns that `isNull` picks are. */
export function propagatesNull(expr: Expr, isNull: (column: number) => boolean): boolean {
  const test = (arg: Expr) => propagatesNull(arg, isNull);
  switch (expr.kind) {
    case "column":
      return isNull(expr.index);
    case "constant":
      return expr.value === null;
    case "call":
      return expr.routine.strict && expr.args.some(test);
    case "and":
    case "or":
    case "coalesce":
      return expr.args.every(test);
    default:
      return false;
  }
}

/** Whether a condition is sure not to be true when the columns that `isNull` picks are NULL. */
export function rejectsNull(expr: Expr, isNull: (column: number) => boolean): boolean {
  if (expr.kind === "and") return expr.args.some((arg) => rejectsNull(arg, isNull));
  if (expr.kind === "or") return expr.args.every((arg) => rejectsNull(arg, isNull));
  const tested = expr.kind === "call" && expr.name === "is not null" ? expr.args[0] : expr;
  return propagatesNull(tested, isNull);
}

/** Text that is the same for two expressions only if they are the same. */
export function exprKey(expr: Expr): string {
  const type = () => typeKey(expr.type) + ((expr.type.element ?? expr.type).collation ?? "");
  switch (expr.kind) {
    case "column":
      return `#${expr.index}`;
    case "parameter":
      return `$${expr.index}`;
    case "constant":
      return `${cellKey(expr.value)}:${type()}`;
    default: {
      const name = expr.kind === "call" ? expr.name : expr.kind === "placeholder" ? expr.id : "";
      // Of two casts to `varchar(n)`, one may cut text short where the other fails.
      const fails = expr.kind === "call" && name === "cast" && expr.routine.partial ? "!" : "";
      return `${expr.kind} ${name}${fails}(${children(expr).map(exprKey)}):${type()}`;
    }
  }
}

function cellKey(cell: Cell): string {
  if (Array.isArray(cell)) return `[${cell.map(cellKey)}]`;
  return typeof cell === "string" ? JSON.stringify(cell) : String(cell);
}
