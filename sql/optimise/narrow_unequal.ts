/** Some row differs from a value just if the least or the greatest does, so only those are joined. */

import { withoutRelabels } from "../expressions/expr.ts";
import { or } from "../functions/mod.ts";
import { groupBy } from "../plan/build.ts";
import { isFragile, joinKey, reads } from "../plan/conditions.ts";
import { attributesOf, idsOf } from "../plan/properties.ts";
import { attribute, type Relation, substitute } from "../plan/relation.ts";

export function narrowUnequal(rel: Relation): Relation {
  if (rel.kind !== "join" || (rel.type !== "semi" && rel.type !== "anti")) return rel;
  const left = idsOf(rel.left), right = idsOf(rel.right);
  const keys = rel.conditions.filter((condition) => joinKey(condition, left, right));
  const [test, ...more] = rel.conditions.filter((condition) => !keys.includes(condition));
  if (more.length > 0 || test?.kind !== "call" || test.name !== "<>" || isFragile(test)) return rel;
  const tested = attributesOf(rel.right).filter(({ index }) => reads(test).has(index));
  const [value] = tested;
  const isBare = test.args.filter((arg) => reads(arg).has(value?.index))
    .map((arg) => withoutRelabels(arg).kind === "column");
  if (tested.length !== 1 || isBare.length !== 1 || !isBare[0]) return rel;

  const group = attributesOf(rel.right)
    .filter(({ index }) => keys.some((key) => reads(key).has(index)))
    .map((column) => ({ column, expr: column }));
  const calls = ["min", "max"].map((name) => ({
    column: attribute(value.type, name),
    name,
    args: [value],
  }));
  const tests = calls.map(({ column }) => substitute(test, new Map([[value.index, column]])));
  return { ...rel, right: groupBy(rel.right, group, calls), conditions: [...keys, or(tests)] };
}
