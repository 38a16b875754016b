import { SqlError } from "../types/error.ts";
import type { Cell } from "../types/type.ts";
import { type Call, constant, type Expr, mapChildren } from "./expr.ts";

/**
 * Works out the parts that are the same for every row, with `parameters` if they are known. A part
 * that fails is left as it is, since a guard may keep every row from it.
 */
export function fold(expr: Expr, parameters?: readonly Cell[]): Expr {
  if (expr.kind === "parameter" && parameters !== undefined) {
    if (expr.index < parameters.length) return constant(parameters[expr.index], expr.type);
    throw new SqlError("42P02", `Cannot use $${expr.index + 1}: there is no such parameter`);
  }
  const folded = mapChildren(expr, (child) => fold(child, parameters));
  switch (folded.kind) {
    case "call":
      return foldCall(folded);
    case "and":
    case "or": {
      const decisive = folded.kind === "or";
      if (folded.args.some((arg) => is(arg, decisive))) return constant(decisive, folded.type);
      const args = folded.args.filter((arg) => !is(arg, !decisive));
      if (args.length === 0) return constant(!decisive, folded.type);
      return args.length === 1 || args.every((arg) => is(arg, null))
        ? args[0]
        : { ...folded, args };
    }
    case "coalesce": {
      const args = folded.args.filter((arg) => !is(arg, null));
      args.length = args.findIndex((arg) => arg.kind === "constant") + 1 || args.length;
      return args.length > 1 ? { ...folded, args } : args[0] ?? constant(null, folded.type);
    }
    case "case": {
      const all = folded.args, args: Expr[] = [];
      let at = 0;
      for (; at < all.length - 1 && !is(all[at], true); at += 2) {
        if (all[at].kind !== "constant") args.push(all[at], all[at + 1]);
      }
      const last = all[at + 1] ?? all[at];
      return args.length === 0 ? last : { ...folded, args: [...args, last] };
    }
    default:
      return folded;
  }
}

function is(expr: Expr, value: Cell): boolean {
  return expr.kind === "constant" && expr.value === value;
}

function foldCall(call: Call): Expr {
  const { args, routine, type } = call;
  if (routine.strict && args.some((arg) => is(arg, null))) return constant(null, type);
  if (routine.volatile || !args.every((arg) => arg.kind === "constant")) return call;
  try {
    return constant(routine.apply(...args.map((arg) => arg.value)), type);
  } catch (error) {
    if (error instanceof SqlError) return call;
    throw error;
  }
}
