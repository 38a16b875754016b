/**
 * Joins the subqueries of expressions to the rows that they are evaluated on.
 *
 * Invariant: the join itself never fails or changes the number of rows. It adds columns, and what
 * remains of the subquery is an expression on those, which `CASE` and the like evaluate only if they
 * get that far. A subquery that may fail inside is also given the condition under which they do.
 */

import { constant, type Expr, FALSE, mapChildren, TRUE } from "../expressions/expr.ts";
import { and, booleanTest, failure, operator, or } from "../functions/mod.ts";
import { compute, filter, firstOf, total, use, withDomain, witness } from "../plan/build.ts";
import { conjuncts, guarded, hasSubquery, isFragile, isMissing } from "../plan/conditions.ts";
import { isUniqueOn } from "../plan/keys.ts";
import { freeIn, hasFragile, isNotNull } from "../plan/properties.ts";
import { attribute, mapExprs, type Output, type Relation } from "../plan/relation.ts";
import { BIGINT, BOOLEAN } from "../types/type.ts";
import { type Subquery, subqueryOf } from "./subqueries.ts";

type Any = Extract<Subquery, { kind: "any" }>;

/** When an expression is evaluated. */
interface Reach {
  /** All these are true. */
  readonly tests: readonly Expr[];
  /** SQL promises so, as it does for `CASE` and not for `AND`. */
  readonly promised: boolean;
}

const ALWAYS: Reach = { tests: [], promised: false };

/** `rel`, with the subqueries of its expressions joined to its input. */
export function attached<R extends Relation & { input: Relation }>(rel: R): R {
  const rows = new Rows(rel.input);
  const resolved = mapExprs(rel, (expr) => rows.resolve(expr));
  return { ...resolved, input: rows.rel };
}

/** `input` with the subqueries of `exprs` joined in, and `exprs` in terms of that. */
export function attach(input: Relation, exprs: readonly Expr[]): { rel: Relation; exprs: Expr[] } {
  const rows = new Rows(input);
  const resolved = exprs.map((expr) => rows.resolve(expr));
  return { rel: rows.rel, exprs: resolved };
}

/** The rows of `input` that meet `condition`. As in PostgreSQL, subqueries are tried last. */
export function where(input: Relation, condition: Expr): Relation {
  const all = conjuncts(condition);
  const rows = new Rows(filter(input, all.filter((test) => !hasSubquery(test))));
  for (const test of all.filter(hasSubquery)) rows.keep(test);
  return rows.rel;
}

function isCorrelated({ output }: Subquery): boolean {
  return freeIn(output.rel).size > 0;
}

function anyNull(exprs: readonly Expr[]): Expr {
  return or(exprs.map((expr) => isMissing(expr)));
}

function choice(args: readonly Expr[]): Expr {
  return { kind: "case", args, type: args.at(-1)!.type };
}

/** The rows of a subquery that can decide an `ANY`. For an inequality, an extreme and a NULL do. */
function deciding(subquery: Any, values: readonly Expr[]): Output {
  const rows = use(subquery.output), [expr, ...more] = rows.columns;
  const collated = values[0].type.collation !== undefined;
  if (
    !/^[<>]=?$/.test(subquery.symbol) || more.length > 0 || collated || expr.type.kind === "bpchar"
  ) {
    return { rel: rows, columns: rows.columns };
  }
  const order = [{ expr, descending: subquery.symbol[0] === "<", nullsFirst: false }];
  return { rel: firstOf(rows, [isMissing(expr)], order), columns: rows.columns };
}

/** A relation that subqueries are being joined to. */
class Rows {
  rel: Relation;
  /** What became of the subqueries that every row evaluates. */
  readonly #done = new Map<Subquery, Expr>();

  constructor(rel: Relation) {
    this.rel = rel;
  }

  /** Drops the rows that fail `condition`, by a semijoin or an antijoin where one does. */
  keep(condition: Expr, negated = false): void {
    if (condition.kind === "call" && condition.name === "not" && subqueryUnder(condition)) {
      return this.keep(condition.args[0], !negated);
    }
    const type = negated ? "anti" : "semi", subquery = subqueryOf(condition);
    if (subquery?.kind === "exists") return this.#apply(type, use(subquery.output));
    if (subquery?.kind === "any") {
      const values = this.#values(condition, ALWAYS);
      const { rel, columns } = deciding(subquery, values);
      const test = subquery.test(values, columns);
      if (!negated || this.#twoValued(subquery, values)) {
        return this.#apply(type, filter(rel, conjuncts(test)));
      }
      // The test is no longer a key, which only matters if nothing else narrows the pairs.
      if (isCorrelated(subquery) || subquery.symbol !== "=") {
        return this.#apply(type, filter(rel, [booleanTest(test, false, true)]));
      }
    }
    const value = this.resolve(condition);
    this.rel = filter(this.rel, [negated ? booleanTest(value, false) : value]);
  }

  /** `expr` without subqueries. */
  resolve(expr: Expr, reach = ALWAYS): Expr {
    if (!hasSubquery(expr)) return expr;
    const subquery = subqueryOf(expr);
    if (subquery) {
      const value = this.#done.get(subquery) ?? this.#join(expr, subquery, reach);
      if (reach === ALWAYS) this.#done.set(subquery, value);
      return value;
    }
    if (expr.kind === "call") return mapChildren(expr, (arg) => this.resolve(arg, reach));
    const promised = reach.promised || expr.kind === "case" || expr.kind === "coalesce";
    const given = (test: Expr): Reach => ({ tests: [...reach.tests, test], promised });
    let taken: Reach | undefined;
    return mapChildren(expr, (child) => {
      const arg = this.resolve(child, taken ?? reach);
      if (taken) taken = undefined;
      else if (expr.kind === "coalesce") reach = given(isMissing(arg));
      else if (arg.type.kind === "bool") {
        if (expr.kind === "case") taken = given(booleanTest(arg, true));
        reach = given(booleanTest(arg, expr.kind !== "and", true));
      }
      return arg;
    });
  }

  #apply(type: "left" | "semi" | "anti", right: Relation, guard?: Expr): void {
    this.rel = { kind: "apply", type, left: this.rel, right, guard };
  }

  #exists(rows: Relation, guard?: Expr): Expr {
    const { rel, columns } = witness(rows);
    this.#apply("left", rel, guard);
    return isMissing(columns[0], true);
  }

  /** The left side of an `ANY`, with nothing fragile left in it. */
  #values(expr: Expr, reach: Reach): Expr[] {
    return (expr.kind === "placeholder" ? expr.args : []).map((arg) => {
      const value = this.resolve(arg, reach);
      if (!isFragile(value)) return value;
      const { rel, columns } = compute(this.rel, [
        reach.tests.length > 0 ? guarded(value, and([...reach.tests])) : value,
      ]);
      this.rel = rel;
      return columns[0];
    });
  }

  /** Whether the test of an `ANY` is never NULL. */
  #twoValued({ symbol, output }: Any, values: readonly Expr[]): boolean {
    return /^(=|<>|[<>]=?)$/.test(symbol) && values.every((value) => isNotNull(value, this.rel)) &&
      output.columns.every((column) => isNotNull(column, output.rel));
  }

  #join(expr: Expr, subquery: Subquery, reach: Reach): Expr {
    const needsGuard = reach.tests.length > 0 && hasFragile(subquery.output.rel) &&
      (reach.promised || isCorrelated(subquery));
    const guard = needsGuard ? and([...reach.tests]) : undefined;
    if (subquery.kind === "any") return this.#any(subquery, this.#values(expr, reach), guard);
    const rows = use(subquery.output);
    if (subquery.kind === "exists") return this.#exists(rows, guard);
    if (isUniqueOn(rows, [])) {
      this.#apply("left", rows, guard);
      return rows.columns[0];
    }
    const count = attribute(BIGINT, "count"), value = attribute(expr.type, rows.columns[0].label);
    const calls = [
      { column: count, name: "count", args: [] },
      { column: value, name: "any_value", args: rows.columns },
    ];
    this.#apply("left", total(rows, calls), guard);
    const message = "Cannot use the subquery as a value: it returned more than one row";
    const several = operator(">", [count, constant(1, BIGINT)]);
    return choice([several, failure("21000", message, expr.type), value]);
  }

  #any(subquery: Any, values: readonly Expr[], guard?: Expr): Expr {
    if (guard && !isCorrelated(subquery)) return this.#any(this.#gated(subquery, guard), values);
    const { rel, columns } = deciding(subquery, values);
    const test = subquery.test(values, columns);
    const matches = filter(rel, conjuncts(test));
    if (this.#twoValued(subquery, values)) return this.#exists(matches, guard);
    const verdict = (found: Expr, unknown: Expr) =>
      choice([found, TRUE, unknown, constant(null, BOOLEAN), FALSE]);
    if (subquery.symbol === "=" && !isCorrelated(subquery)) {
      return verdict(this.#exists(matches), this.#meetsNull(subquery, values));
    }
    const found = attribute(BOOLEAN, "found"), undecided = attribute(BIGINT, "count");
    const calls = [
      { column: found, name: "bool_or", args: [test] },
      { column: undecided, name: "count", args: [] },
    ];
    this.#apply("left", total(filter(rel, [booleanTest(test, false, true)]), calls), guard);
    return verdict(found, operator(">", [undecided, constant(0, BIGINT)]));
  }

  /** The subquery, evaluated only while some row passes `guard`, and then once for them all. */
  #gated(subquery: Any, guard: Expr): Any {
    const { rows, domain } = withDomain(this.rel, [], guard), right = use(subquery.output);
    const rel: Relation = { kind: "apply", type: "inner", left: domain.rel, right, guard: TRUE };
    this.rel = rows;
    return { ...subquery, output: { rel, columns: right.columns } };
  }

  /** Whether `IN` is NULL for some row of the subquery. Only pairs with a NULL are compared. */
  #meetsNull({ output, test }: Any, values: readonly Expr[]): Expr {
    const single = values.length === 1;
    const undecided = (row: readonly Expr[]) => single ? [] : [isMissing(test(values, row))];
    const causes: Expr[] = [];
    if (!output.columns.every((column) => isNotNull(column, output.rel))) {
      const rows = use(output);
      causes.push(this.#exists(filter(rows, [anyNull(rows.columns), ...undecided(rows.columns)])));
    }
    if (!values.every((value) => isNotNull(value, this.rel))) {
      const rows = use(output), unknown = anyNull(values);
      const met = this.#exists(filter(rows, undecided(rows.columns)), single ? undefined : unknown);
      causes.push(and([unknown, met]));
    }
    return or(causes);
  }
}

/** Whether `expr` is a subquery under any number of `NOT`s. */
function subqueryUnder(expr: Expr): boolean {
  return expr.kind === "call" && expr.name === "not"
    ? subqueryUnder(expr.args[0])
    : expr.kind === "placeholder";
}
