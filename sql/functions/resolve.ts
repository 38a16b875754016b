/** Chooses among the overloads of a name, by the steps of PostgreSQL's "Type Conversion" chapter. */

import { constant, type Expr } from "../expressions/expr.ts";
import { SqlError } from "../types/error.ts";
import {
  arrayOf,
  type Kind,
  sameKind,
  type SqlType,
  typeName,
  unconstrained,
} from "../types/type.ts";
import { canCoerce } from "./casts.ts";
import {
  categoryOf,
  coerce,
  coerceKind,
  collated,
  commonType,
  isPreferred,
  prevailing,
  settled,
} from "./coerce.ts";
import type { Overload } from "./overload.ts";

interface Candidate<R> {
  readonly overload: Overload<R>;
  readonly parameters: readonly string[];
  readonly result: string;
  readonly variadic?: boolean;
}

/** Overloads by name. */
export class Overloads<R> {
  readonly #byName = new Map<string, Candidate<R>[]>();

  constructor(overloads: Iterable<Overload<R>>) {
    for (const overload of overloads) {
      const [, names, list, result] = /^(.+)\((.*)\): (.+)$/.exec(overload.signature)!;
      const written = list.split(", ").filter(Boolean),
        all = written.map((p) => p.replace(/[?.]+$/, ""));
      for (
        let count = written.filter((p) => !p.endsWith("?")).length;
        count <= all.length;
        count++
      ) {
        const candidate = {
          overload,
          parameters: all.slice(0, count),
          result,
          variadic: written[count - 1]?.includes("..."),
        };
        for (const name of names.split(" ")) {
          this.#byName.set(name, [...this.#byName.get(name) ?? [], candidate]);
        }
      }
    }
  }

  get names(): Iterable<string> {
    return this.#byName.keys();
  }

  has(name: string): boolean {
    return this.#byName.has(name);
  }

  /** What the best overload builds from the arguments, or nothing if none takes them. */
  resolve(name: string, args: readonly Expr[]): R | undefined {
    const candidates = (this.#byName.get(name) ?? []).flatMap((candidate) => {
      const { parameters, variadic } = candidate;
      if (parameters.length === args.length) return [candidate];
      if (!variadic || parameters.length > args.length) return [];
      return [{ ...candidate, parameters: args.map((_, i) => parameters[i] ?? parameters.at(-1)) }];
    });
    const best = choose(candidates, args.map((arg) => arg.type), isOperator(name));
    if (best.length > 1) {
      throw new SqlError("42725", `Cannot use ${describeCall(name, args)}: it is not unique`, {
        hint: "Add a cast",
      });
    }
    return best.length === 0 ? undefined : build(best[0], name, args);
  }
}

/** Whether a name is made of symbols. */
export function isOperator(name: string): boolean {
  return /^[-+*/<>=~!@#%^&|`?]+$/.test(name);
}

/** A call by the types of its arguments, for a message. */
export function describeCall(name: string, args: readonly Expr[]): string {
  const types = args.map((arg) => typeName(unconstrained(arg.type)));
  if (!isOperator(name)) return `the function ${name}(${types.join(", ")})`;
  return `the operator ${types.toSpliced(-1, 0, name).join(" ")}`;
}

function isPseudo(parameter: string): boolean {
  return parameter.startsWith("any") || parameter === "record";
}

function typeOf(parameter: string): SqlType {
  return parameter.endsWith("[]")
    ? arrayOf(typeOf(parameter.slice(0, -2)))
    : { kind: parameter as Kind };
}

function isExact(parameter: string, type: SqlType): boolean {
  return type.element ? parameter === `${type.element.kind}[]` : parameter === type.kind;
}

/** The candidates that fit best. */
function choose<R>(all: Candidate<R>[], types: SqlType[], operator: boolean): Candidate<R>[] {
  const known = types.filter((type) => type.kind !== "unknown"),
    assumed = types.map((t) => t.kind === "unknown" ? known[0] ?? t : t);
  const exact = all.find((c) =>
    c.parameters.every((p, i) => isExact(p, (operator ? assumed : types)[i]))
  );
  if (exact !== undefined) return [exact];

  let left = all.filter((candidate) => accepts(candidate.parameters, types));
  const keepMost = (test: (parameter: string, type: SqlType) => boolean) => {
    const scores = left.map((c) => c.parameters.filter((p, i) => test(p, types[i])).length),
      most = Math.max(...scores);
    left = left.filter((_, i) => scores[i] === most);
  };
  keepMost(isExact);
  keepMost((p, type) =>
    isExact(p, type) || (isPreferred(p) && categoryOf(p) === categoryOf(type.kind))
  );
  if (left.length <= 1 || known.length === types.length) return left;

  left = leaning(left, types);
  if (left.length === 1 || known.length === 0 || !known.every((type) => sameKind(type, known[0]))) {
    return left;
  }
  const alike = left.filter((candidate) => accepts(candidate.parameters, assumed));
  return alike.length === 1 ? alike : left;
}

/** An unknown argument leans to text, or else to the one category on offer, and to its preferred type. */
function leaning<R>(candidates: Candidate<R>[], types: SqlType[]): Candidate<R>[] {
  let left = candidates;
  for (const [i, type] of types.entries()) {
    if (type.kind !== "unknown") continue;
    const offered = candidates.map((candidate) => candidate.parameters[i]);
    const categories = new Set(offered.map((p) => isPseudo(p) ? "pseudo" : categoryOf(p)));
    if (categories.size > 1 && !categories.has("text")) return candidates;
    const fitting = offered.filter((p) => categories.size === 1 || categoryOf(p) === "text");
    const wanted = fitting.some(isPreferred) ? fitting.filter(isPreferred) : fitting;
    left = left.filter((candidate) => wanted.includes(candidate.parameters[i]));
  }
  return left.length > 0 ? left : candidates;
}

function isPolymorphic(parameter: string): boolean {
  return parameter.startsWith("any") && parameter !== "any";
}

function takesArray(parameter: string): boolean {
  return parameter === "anyarray" || parameter === "anycompatiblearray";
}

function accepts(parameters: readonly string[], types: readonly SqlType[]): boolean {
  const elements: SqlType[] = [];
  for (const [i, type] of types.entries()) {
    const parameter = parameters[i];
    if (type.kind === "unknown" || parameter === "any") continue;
    if (!isPolymorphic(parameter)) {
      if (!canCoerce(type, typeOf(parameter), "implicit")) return false;
    } else if (takesArray(parameter)) {
      if (type.element === undefined) return false;
      elements.push(type.element);
    } else if (parameter === "anynonarray" && type.element) return false;
    else elements.push(type);
  }
  if (parameters.includes("anyenum") && elements[0]?.kind !== "enum") return false;
  if (!parameters.some((p) => p.startsWith("anycompatible"))) {
    return elements.every((t) => sameKind(t, elements[0]));
  }
  return elements.length === 0 ||
    elements.some((wide) => elements.every((t) => canCoerce(t, wide, "implicit")));
}

/** The one type, modifiers and all, that the polymorphic arguments or their elements are brought to. */
function elementType(
  parameters: readonly string[],
  name: string,
  args: readonly Expr[],
): SqlType | undefined {
  const samples = args.flatMap((arg, i) => {
    if (!isPolymorphic(parameters[i])) return [];
    return takesArray(parameters[i]) && arg.type.element ? constant(null, arg.type.element) : arg;
  });
  if (samples.length === 0) return undefined;
  if (
    samples.every((s) => s.type.kind === "unknown") &&
    !parameters.some((p) => p.startsWith("anycompatible"))
  ) {
    throw new SqlError(
      "42804",
      `Cannot use ${describeCall(name, args)}: the type of its argument is unknown`,
      { hint: "Add a cast" },
    );
  }
  return commonType(samples, name);
}

function build<R>(
  { overload, parameters, result }: Candidate<R>,
  name: string,
  given: readonly Expr[],
): R {
  const element = elementType(parameters, name, given);
  const concrete = (parameter: string) =>
    !isPolymorphic(parameter)
      ? typeOf(parameter)
      : takesArray(parameter)
      ? arrayOf(element!)
      : element!;
  const args = given.map((arg, i) => {
    const parameter = parameters[i];
    if (parameter === "any" || parameter === "record") return settled(arg);
    const loose = overload.modifiers && !isPolymorphic(parameter);
    return loose
      ? coerceKind(arg, typeOf(parameter))
      : coerce(arg, concrete(parameter), "implicit");
  });
  return overload.build(args, collated(concrete(result), prevailing(args)), name);
}
