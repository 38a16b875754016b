/** Puts a shared relation that has only one use in its place, where other rewrites can reach it. */

import { map } from "../plan/build.ts";
import { type Output, transform } from "../plan/relation.ts";

export function inlineShared(root: Output): Output {
  // `transform` makes new objects, so a shared relation is known by its list of columns.
  const uses = new Map<Output["columns"], number>();
  transform(root, (rel) => {
    if (rel.kind === "use") uses.set(rel.shared.columns, (uses.get(rel.shared.columns) ?? 0) + 1);
    return rel;
  });
  if (![...uses.values()].includes(1)) return root;
  return transform(root, (rel) => {
    if (rel.kind !== "use" || uses.get(rel.shared.columns) !== 1) return rel;
    const aliases = rel.columns.map((column, i) => ({ column, expr: rel.shared.columns[i] }));
    return map(rel.shared.rel, aliases.filter(({ column, expr }) => column.index !== expr.index));
  });
}
