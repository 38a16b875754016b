/** Puts a shared relation that has only one use in its place, where other rewrites can reach it. */

import { map } from "../plan/build.ts";
import { type Output, transform } from "../plan/relation.ts";

/** What a shared relation is known by. Its variants count as it, since their numbers would clash. */
function identity({ origin, columns }: Output): object {
  return origin ?? columns;
}

export function inlineShared(root: Output): Output {
  const uses = new Map<object, number>();
  transform(root, (rel) => {
    if (rel.kind === "use") {
      uses.set(identity(rel.shared), (uses.get(identity(rel.shared)) ?? 0) + 1);
    }
    return rel;
  });
  if (![...uses.values()].includes(1)) return root;
  return transform(root, (rel) => {
    if (rel.kind !== "use" || uses.get(identity(rel.shared)) !== 1) return rel;
    const aliases = rel.columns.map((column, i) => ({ column, expr: rel.shared.columns[i] }));
    return map(rel.shared.rel, aliases.filter(({ column, expr }) => column.index !== expr.index));
  });
}
