/** Turns a join on `a = b OR c = d`, which has no key, into one join for each branch, which has. */

import { constant, type Expr } from "../expressions/expr.ts";
import { booleanTest } from "../functions/mod.ts";
import { type Copy, join, map, share } from "../plan/build.ts";
import { conjuncts, isFragile, joinKey } from "../plan/conditions.ts";
import type { JoinType } from "../plan/plan.ts";
import { attributesOf, idsOf } from "../plan/properties.ts";
import { type Attribute, type Output, type Relation, substitute } from "../plan/relation.ts";

/** Each branch keeps both sides once more. */
const MOST_BRANCHES = 6;

export function splitDisjunctions(rel: Relation): Relation {
  if (rel.kind !== "join" || rel.type === "full" || rel.conditions.some(isFragile)) return rel;
  const keyed = (test: Expr) =>
    conjuncts(test).some((term) => joinKey(term, idsOf(rel.left), idsOf(rel.right)));
  const splits = (test: Expr): test is Expr & { kind: "or" } =>
    test.kind === "or" && test.args.length <= MOST_BRANCHES && test.args.every(keyed);
  const either = rel.conditions.find(splits);
  if (!either || rel.conditions.some(keyed)) return rel;
  const rest = rel.conditions.filter((test) => test !== either);
  const branches = either.args.map((branch) => [...conjuncts(branch), ...rest]);
  const [copyLeft, copyRight] = [rel.left, rel.right].map(share);

  /** A new copy of the left side, joined in each of the given ways to a new copy of the right. */
  const joined = (steps: readonly (readonly [JoinType, readonly Expr[]])[]): Output => {
    let { rel: rows, copies }: { rel: Relation; copies: Copy["copies"] } = copyLeft();
    for (const [type, conditions] of steps) {
      const right = copyRight();
      copies = new Map([...copies, ...right.copies]);
      rows = join(type, rows, right.rel, conditions.map((test) => substitute(test, copies)));
    }
    return { rel: rows, columns: attributesOf(rel).map(({ index }) => copies.get(index)!) };
  };
  const failing = (count: number) =>
    branches.slice(0, count).map((tests) => ["anti", tests] as const);
  // A pair, or for a semijoin a row, counts only under the first branch that it meets.
  const matched = () =>
    branches.map((tests, i) => {
      if (rel.type === "semi") return joined([...failing(i), ["semi", tests]]);
      const earlier = either.args.slice(0, i).map((branch) => booleanTest(branch, true, true));
      return joined([["inner", [...tests, ...earlier]]]);
    });
  const unmatched = () => padded(joined(failing(branches.length)), attributesOf(rel.left).length);
  const inputs = [
    ...rel.type === "anti" ? [] : matched(),
    ...rel.type === "anti" || rel.type === "left" ? [unmatched()] : [],
  ];
  return { kind: "set", operation: "union", inputs, columns: attributesOf(rel) };
}

/** `output` with NULL for each column after its first `width`. */
function padded({ rel, columns }: Output, width: number): Output {
  const blank = (column: Attribute) => ({ column, expr: constant(null, column.type) });
  return { rel: map(rel, columns.slice(width).map(blank)), columns };
}
