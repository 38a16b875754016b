/** Joins in `FROM`: their conditions, the columns that `USING` merges, and `LATERAL`. */

import { constant, type Expr, TRUE } from "../expressions/expr.ts";
import { and, coalesce, operator, unify } from "../functions/mod.ts";
import { type JoinExpr, locate, names, only } from "../parse/tree.ts";
import { compute, define, join, map } from "../plan/build.ts";
import { conjuncts, hasSubquery, overlaps } from "../plan/conditions.ts";
import { attributesOf, dependsOn, idsOf } from "../plan/properties.ts";
import type { Definition, Ordering, Relation } from "../plan/relation.ts";
import { quoted, SqlError } from "../types/error.ts";
import { suggest } from "../types/suggest.ts";
import { attach, where } from "./attach.ts";
import { bindCondition } from "./expression.ts";
import {
  type Named,
  named,
  type Range,
  renamed,
  type Scope,
  unqualified,
  within,
} from "./scope.ts";
import { columnsIn } from "./subqueries.ts";

/** Bound items of a `FROM` list. */
export interface Source {
  readonly rel: Relation;
  readonly ranges: readonly Range[];
  readonly order?: readonly Ordering[];
}

/** The ranges of both sides, which may share no name. */
function together(left: readonly Range[], right: readonly Range[], node?: unknown): Range[] {
  const twice = right.find(({ name }) =>
    name !== undefined && left.some((range) => range.name === name)
  );
  if (!twice) return [...left, ...right];
  throw new SqlError(
    "42712",
    `Cannot use the name ${quoted(twice.name!)} twice in FROM: it is ambiguous`,
    {
      location: locate(node),
      hint: "Give one of them an alias",
    },
  );
}

function product(left: Relation, right: Relation): Relation {
  if (!dependsOn(right, idsOf(left))) return join("inner", left, right);
  return { kind: "apply", type: "inner", left, right };
}

/** Two items of a list. `node` is the second's. */
export function crossed(left: Source, right: Source, node: unknown): Source {
  return { rel: product(left.rel, right.rel), ranges: together(left.ranges, right.ranges, node) };
}

/** `source` as the side of an outer join that may be missing. */
function optional({ rel, ranges }: Source): Source {
  const present = define(TRUE, "present");
  return {
    rel: map(rel, [present]),
    ranges: ranges.map((range) => ({ present: present.column, ...range })),
  };
}

export function bindJoin(node: JoinExpr, first: Source, second: Source, scope: Scope): Source {
  only(node, [
    "jointype",
    "isNatural",
    "larg",
    "rarg",
    "usingClause",
    "join_using_alias",
    "quals",
    "alias",
  ]);
  const type = node.jointype;
  const left = type === "JOIN_RIGHT" || type === "JOIN_FULL" ? optional(first) : first;
  const right = type === "JOIN_LEFT" || type === "JOIN_FULL" ? optional(second) : second;
  if (left !== first && dependsOn(right.rel, idsOf(left.rel))) {
    const message =
      "Cannot refer to the left side of a RIGHT or FULL join: LATERAL needs an inner or LEFT one";
    throw new SqlError("42P10", message, { location: locate(node.rarg) });
  }
  const both = together(left.ranges, right.ranges, node.rarg);
  const { condition, ranges, definitions } = node.isNatural || node.usingClause
    ? merge(node, left.ranges, right.ranges)
    : {
      condition: node.quals
        ? bindCondition(node.quals, within({ ...scope, ranges: both }, "JOIN/ON"))
        : TRUE,
      ranges: both,
      definitions: [],
    };
  const joined = type === "JOIN_INNER"
    ? where(product(left.rel, right.rel), condition)
    : type === "JOIN_RIGHT"
    ? outerJoin("left", right.rel, left.rel, condition)
    : outerJoin(type === "JOIN_FULL" ? "full" : "left", left.rel, right.rel, condition);
  const rel = map(joined, definitions);
  if (!node.alias) return { rel, ranges };
  const { aliasname: name, colnames } = node.alias;
  return {
    rel,
    ranges: [{ name, columns: renamed(unqualified(ranges), names(colnames), name, locate(node)) }],
  };
}

function outerJoin(
  type: "left" | "full",
  left: Relation,
  right: Relation,
  condition: Expr,
): Relation {
  const reads = (test: Expr, side: Relation) => overlaps(columnsIn(test), idsOf(side));
  const tests = conjuncts(condition);
  const spanning = tests.find((test) =>
    hasSubquery(test) && reads(test, left) && reads(test, right)
  );
  if (spanning && type === "full") return fullApply(left, right, condition);
  if (spanning || dependsOn(right, idsOf(left))) {
    return { kind: "apply", type: "left", left, right: where(right, condition) };
  }
  const sides = [left, right];
  const conditions = tests.map((test) => {
    if (!hasSubquery(test)) return test;
    const side = reads(test, left) ? 0 : 1;
    const joined = attach(sides[side], [test]);
    sides[side] = joined.rel;
    return joined.exprs[0];
  });
  return join(type, sides[0], sides[1], conditions);
}

/** A full join as a left one, and the rows on the right for which no match exists. */
function fullApply(left: Relation, right: Relation, condition: Expr): Relation {
  const padded = attributesOf(left), kept = attributesOf(right), columns = [...padded, ...kept];
  const lone: Relation = {
    kind: "apply",
    type: "anti",
    left: right,
    right: where(left, condition),
  };
  const inputs = [
    { rel: outerJoin("left", left, right, condition), columns },
    compute(lone, [...padded.map(({ type }) => constant(null, type)), ...kept]),
  ];
  return { kind: "set", operation: "union", inputs, columns };
}

/** The condition of `USING` or `NATURAL`, and ranges in which each of its columns is one. */
function merge(node: JoinExpr, left: readonly Range[], right: readonly Range[]) {
  const location = locate(node.rarg);
  const sides = [unqualified(left), unqualified(right)];
  const [leftNames, rightNames] = sides.map((side) =>
    side.flatMap(({ name, hidden }) => hidden ? [] : name)
  );
  const shared = node.isNatural
    ? leftNames.filter((name) => rightNames.includes(name))
    : names(node.usingClause);
  const tests: Expr[] = [], definitions: Definition[] = [];
  const merged = shared.map((name, i): Named => {
    const action = `Cannot join using the column ${quoted(name)}`;
    const pair = sides.map((side, which) => {
      const found = named(side, name, location);
      if (found) return found.expr;
      const message = `${action}: the ${which === 0 ? "left" : "right"} side has none`;
      throw new SqlError("42703", message, {
        location,
        hint: suggest(name, side.map(({ name }) => name)),
      });
    });
    if (shared.indexOf(name) < i) {
      throw new SqlError("42701", `${action}: it is named twice`, { location });
    }
    const [a, b] = unify(pair, "JOIN/USING", location);
    tests.push(operator("=", pair, location));
    if (node.jointype !== "JOIN_FULL") {
      return { name, expr: node.jointype === "JOIN_RIGHT" ? b : a };
    }
    // It is a column of its own, so that a subquery may read it once it is grouped by.
    definitions.push(define(coalesce([a, b]), name));
    return { name, expr: definitions[i].column };
  });
  const rest = sides.flat().filter(({ name }) => !shared.includes(name));
  const alias = node.join_using_alias
    ? [{ name: node.join_using_alias.aliasname, columns: merged }]
    : [];
  const hidden = together([...left, ...right], alias, node.rarg).map((range) => ({
    ...range,
    qualified: true,
  }));
  return {
    condition: tests.length > 0 ? and(tests) : TRUE,
    ranges: [{ columns: [...merged, ...rest] }, ...hidden],
    definitions,
  };
}
