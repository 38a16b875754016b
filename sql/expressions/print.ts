import { formatter } from "../types/text.ts";
import { type Cell, isFloat, isInteger, type SqlType, typeName } from "../types/type.ts";
import { type Call, type Expr, withoutRelabels } from "./expr.ts";

/** An expression much as SQL would write it, for a printed plan or a message. */
export function print(expr: Expr, label: (column: number) => string = (i) => `#${i}`): string {
  const plain = (part: Expr) => print(part, label);
  const nested = (part: Expr) => isInfix(withoutRelabels(part)) ? `(${plain(part)})` : plain(part);
  switch (expr.kind) {
    case "column":
      return label(expr.index);
    case "constant":
      return printConstant(expr.value, expr.type);
    case "parameter":
      return `$${expr.index + 1}`;
    case "clock":
      return "now()";
    case "placeholder":
      return `<${expr.id}>(${expr.args.map(plain).join(", ")})`;
    case "and":
    case "or":
      return expr.args.map(nested).join(` ${expr.kind.toUpperCase()} `);
    case "coalesce":
      return `coalesce(${expr.args.map(plain).join(", ")})`;
    case "case": {
      const word = (i: number) => i % 2 === 1 ? "THEN" : i < expr.args.length - 1 ? "WHEN" : "ELSE";
      return `CASE ${expr.args.map((arg, i) => `${word(i)} ${plain(arg)}`).join(" ")} END`;
    }
    case "call":
      return expr.routine.relabels
        ? plain(expr.args[0])
        : printCall(expr, isInfix(expr) || expr.name === "cast" ? nested : plain);
  }
}

function isInfix(expr: Expr): boolean {
  return expr.kind === "call"
    ? /^(\W|is |not$|in$)/.test(expr.name)
    : expr.kind === "and" || expr.kind === "or";
}

function printCall(call: Call, inner: (part: Expr) => string): string {
  if (call.routine.shown) return call.routine.shown;
  const args = call.args.map(inner), word = call.name.toUpperCase();
  if (call.name === "cast") return `${args[0]}::${typeName(call.type)}`;
  if (!isInfix(call)) return `${call.name}(${args.join(", ")})`;
  if (args.length > 1) return args.join(` ${word} `);
  return word.startsWith("IS ") ? `${args[0]} ${word}` : `${word} ${args[0]}`;
}

function printConstant(value: Cell, type: SqlType): string {
  if (value === null || typeof value === "boolean") return String(value).toUpperCase();
  const text = formatter(type)(value);
  const bare = isInteger(type) || isFloat(type) || type.kind === "numeric";
  return bare ? text : `'${text.replaceAll("'", "''")}'`;
}
