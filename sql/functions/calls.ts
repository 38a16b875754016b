/** Calls of functions and operators, by name. */

import { column, type Expr } from "../expressions/expr.ts";
import { located, notSupported, SqlError } from "../types/error.ts";
import { suggest } from "../types/suggest.ts";
import { type Cell, isPlainKind, type SqlType } from "../types/type.ts";
import { aggregates, type Resolved, windowFunctions } from "./aggregates.ts";
import { arrayFunctions } from "./arrays.ts";
import { binaryFunctions } from "./binary.ts";
import { coerce } from "./coerce.ts";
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
const ABSENT = new RegExp(
  "^(pg_|ts_|regr_|covar_|percentile_|jsonb?_(path|populate|to_record)|xml|inet_|(plain|phrase|websearch_)?to_ts|" +
    "(current|session)_(user|role|schema|catalog|database|setting|time)$|(corr|mode|nextval|currval|setval|setseed|" +
    "clock_timestamp|timeofday|version|user|sha\\d+|to_number|uuidv7|array_fill|jsonb_set_lax|unistr|erfc?|l?gamma)$)",
);

function resolve<R>(
  overloads: Overloads<R>,
  name: string,
  args: readonly Expr[],
  location: number | undefined,
): R {
  const found = located(location, () => overloads.resolve(name, args));
  if (found !== undefined) return found;
  if (ABSENT.test(name)) throw notSupported(`the function ${name}`, location);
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
