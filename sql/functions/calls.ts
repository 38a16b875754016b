/** Calls of functions and operators, by name. */

import { column, type Expr } from "../expressions/expr.ts";
import { located, notSupported, SqlError } from "../types/error.ts";
import { suggest } from "../types/suggest.ts";
import { type Cell, isPlainKind, type SqlType } from "../types/type.ts";
import { aggregates, type Resolved, windowFunctions } from "./aggregates.ts";
import { arrayFunctions } from "./arrays.ts";
import { binaryFunctions } from "./binary.ts";
import { coerce, numberLiteral } from "./coerce.ts";
import { comparisons, isComparison } from "./comparison.ts";
import { dateFunctions } from "./dates.ts";
import { decimalFunctions } from "./decimals.ts";
import { fieldFunctions } from "./fields.ts";
import { formatFunctions } from "./formatting.ts";
import { and, or } from "./forms.ts";
import { jsonFunctions } from "./json.ts";
import { jsonBuilders } from "./json_building.ts";
import { numberFunctions } from "./numbers.ts";
import { patternFunctions } from "./patterns.ts";
import { describeCall, isOperator, Overloads } from "./resolve.ts";
import { type ResolvedSet, setFunctions } from "./sets.ts";
import { textFunctions } from "./text.ts";

function load() {
  const scalars = [
    comparisons,
    numberFunctions,
    decimalFunctions,
    textFunctions,
    binaryFunctions,
    patternFunctions,
    dateFunctions,
    fieldFunctions,
    formatFunctions,
    jsonFunctions,
    jsonBuilders,
    arrayFunctions,
  ];
  return {
    scalar: new Overloads(scalars.flatMap((list) => list())),
    aggregate: new Overloads(aggregates()),
    window: new Overloads(windowFunctions()),
    set: new Overloads(setFunctions()),
  };
}

let loaded: ReturnType<typeof load> | undefined;

function library(): ReturnType<typeof load> {
  return loaded ??= load();
}

/** What a function gives: a value for each row, for each group, for each row of a window, or rows. */
export type FunctionKind = keyof ReturnType<typeof load>;

/** The kind of the function with that name, if there is one. */
export function functionKind(name: string): FunctionKind | undefined {
  return (["scalar", "aggregate", "window", "set"] as const).find((kind) =>
    library()[kind].has(name)
  );
}

// Families of PostgreSQL's own functions, so that they are refused as such and not as misspellings.
const ABSENT = /* @__PURE__ */ new RegExp(`^(${
  [
    "(pg|ts|lo|has|txid|regr|covar|percentile|inet|range|uuid|current|session|system)_.*",
    ".*(tsvector|tsquery|xml|xpath|range).*|@[?@]|sha\\d+|crc32c?|a?(sin|cos|tan2?|cot)d",
    "jsonb?_(path.*|populate.*|to_record.*|object|set_lax|.*_(strict|unique))|array_(fill|sample|shuffle)",
    "corr|mode|(next|curr|set|last)val|setseed|random_normal|uuidv7|erfc?|l?gamma|date_(add|subtract)",
    "clock_timestamp|timeofday|version|user|to_number|to_ascii|unistr|casefold|(quote|parse)_ident",
    "is_normalized|bit_count|get_bit|set_(bit|byte|config)",
  ].join("|")
})$`);

const MAX_ARGUMENTS = 100;

function resolve<R>(
  overloads: Overloads<R>,
  name: string,
  args: readonly Expr[],
  location: number | undefined,
): R {
  if (args.length > MAX_ARGUMENTS) {
    throw new SqlError("54023", `Cannot pass more than ${MAX_ARGUMENTS} arguments to ${name}`, {
      location,
    });
  }
  const found = located(location, () => overloads.resolve(name, args));
  if (found !== undefined) return found;
  if (ABSENT.test(name) && !overloads.has(name)) {
    throw notSupported(describeCall(name, args), location);
  }
  const names = Object.values(library()).flatMap((each) => [...each.names]);
  const hint = overloads.has(name)
    ? "A cast may be needed"
    : isOperator(name)
    ? undefined
    : suggest(name, [...names, "coalesce", "nullif", "greatest", "least"]);
  throw new SqlError("42883", `Cannot use ${describeCall(name, args)}: it does not exist`, {
    location,
    hint,
  });
}

/** A call of a function that gives one value for a row. */
export function call(name: string, args: readonly Expr[], location?: number): Expr {
  if (isPlainKind(name) && args.length === 1) {
    return coerce(args[0], { kind: name }, "explicit", location);
  }
  return { ...resolve(library().scalar, name, args, location), location };
}

const INTERVAL_PARTS = ["years", "months", "weeks", "days", "hours", "mins", "secs"];

/** Arguments by position, where some may have names. Only `make_interval` takes those. */
export function inOrder(
  name: string,
  given: readonly { name?: string; location?: number; expr: Expr }[],
): Expr[] {
  const named = given.find((arg) => arg.name !== undefined);
  if (named === undefined) return given.map((arg) => arg.expr);
  if (name !== "make_interval") throw notSupported("a named argument", named.location);
  const args: Expr[] = [];
  for (const [i, arg] of given.entries()) {
    const { location } = arg, at = arg.name === undefined ? i : INTERVAL_PARTS.indexOf(arg.name);
    if (at < 0) {
      const hint = suggest(arg.name!, INTERVAL_PARTS);
      throw new SqlError("42883", `Cannot call ${name}: it has no argument "${arg.name}"`, {
        location,
        hint,
      });
    }
    if (at in args || (arg.name === undefined && given[i - 1]?.name !== undefined)) {
      throw new SqlError(
        "42601",
        `Cannot call ${name}: each name may come once, after any argument with none`,
        { location },
      );
    }
    args[at] = arg.expr;
  }
  return Array.from(args, (arg) => arg ?? numberLiteral(0));
}

/** A prefix or infix operator. Two `ROW`s are compared field by field. */
export function operator(symbol: string, args: readonly Expr[], location?: number): Expr {
  const pairs = isComparison(symbol) && args.length === 2 && rowPairs(args[0], args[1], location);
  if (!pairs) return call(symbol, args, location);
  const each = (name: string) => pairs.map((pair) => operator(name, pair, location));
  if (symbol === "=" || symbol === "<>") return (symbol === "=" ? and : or)(each(symbol));
  const equal = each("="), beyond = each(symbol[0]);
  let result = operator(symbol, pairs.at(-1)!, location);
  for (let i = pairs.length - 2; i >= 0; i--) result = or([beyond[i], and([equal[i], result])]);
  return result;
}

/** The fields of two `ROW`s side by side, if that is what they are. */
export function rowPairs(a: Expr, b: Expr, location?: number): [Expr, Expr][] | undefined {
  if (a.kind !== "call" || b.kind !== "call" || a.name !== "row" || b.name !== "row") {
    return undefined;
  }
  if (a.args.length !== b.args.length) {
    throw new SqlError(
      "42601",
      `Cannot compare rows of ${a.args.length} and ${b.args.length} fields`,
      { location },
    );
  }
  if (a.args.length === 0) throw notSupported("a comparison of rows with no fields", location);
  return a.args.map((arg, i) => [arg, b.args[i]]);
}

/** A call of an aggregate. `count(*)` has no arguments. */
export function resolveAggregate(name: string, args: readonly Expr[], location?: number): Resolved {
  return resolve(library().aggregate, name, args, location);
}

/** A call with `OVER`: of a window function or an aggregate. */
export function resolveWindow(name: string, args: readonly Expr[], location?: number): Resolved {
  const { window, aggregate } = library();
  return resolve(window.has(name) ? window : aggregate, name, args, location);
}

/** A call of a function that gives rows. */
export function resolveSet(name: string, args: readonly Expr[], location?: number): ResolvedSet {
  return resolve(library().set, name, args, location);
}

/** The code of a call that `resolveSet` gave, from the types of its arguments. */
export function expander(
  name: string,
  types: readonly SqlType[],
): (args: readonly Cell[]) => Cell[][] {
  return resolveSet(name, types.map((type, i) => column(i, type))).expand;
}
