/** Columns that a chain of equalities links: with `a = b` and `b = c`, `a` can be joined to `c`. */

import type { Expr } from "../expressions/expr.ts";
import { equality } from "../plan/conditions.ts";
import { keysOf } from "../plan/keys.ts";
import { idsOf } from "../plan/properties.ts";
import type { Attribute, Relation } from "../plan/relation.ts";
import { sameType } from "../types/type.ts";
import type { Edge, Graph } from "./join_graph.ts";

/** Any two of a class may be joined, so the choices grow with its square. */
const MOST_MEMBERS = 8;

/** Three or more columns that are equal, each of another leaf. */
export interface EqualColumns {
  readonly members: readonly { readonly column: Attribute; readonly leaf: number }[];
  /** The equalities as they were written. */
  readonly edges: readonly Edge[];
}

function sidesOf({ condition }: Edge): readonly Expr[] {
  return condition.kind === "call" && condition.name === "=" ? condition.args : [];
}

export function equalColumns({ leaves, edges }: Graph): EqualColumns[] {
  let classes: EqualColumns[] = [];
  for (const edge of leaves.length > 2 ? edges : []) {
    const sides = sidesOf(edge), [a, b] = sides;
    if (edge.leaves.length !== 2 || a?.kind !== "column" || b.kind !== "column") continue;
    const cells = equality(edge.condition);
    if (cells?.left !== a || cells.right !== b || !sameType(a.type, b.type)) continue;
    const members = [a, b].map((column) => ({
      column: column as Attribute,
      leaf: leaves.findIndex((leaf) => idsOf(leaf).has(column.index)),
    }));
    const linked = classes.filter((known) =>
      known.members.some(({ column }) => column.index === a.index || column.index === b.index)
    );
    const all = [...linked.flatMap((known) => known.members), ...members];
    classes = [...classes.filter((known) => !linked.includes(known)), {
      members: [...new Map(all.map((member) => [member.column.index, member])).values()],
      edges: [...linked.flatMap((known) => known.edges), edge],
    }];
  }
  return classes.filter(({ members, members: { length } }) =>
    length > 2 && length <= MOST_MEMBERS && new Set(members.map(({ leaf }) => leaf)).size === length
  );
}

/** The one equality that joins two relations on the class, in each of which it holds already. */
export function equalityAcross(equal: EqualColumns, left: Relation, right: Relation): Expr[] {
  const args = [left, right].flatMap((side) => {
    const own = equal.members.map(({ column }) => column).filter((c) => idsOf(side).has(c.index));
    // One of a key shows that the join is a lookup.
    return own.find(({ index }) => keysOf(side).some((key) => key.includes(index))) ?? own[0] ?? [];
  });
  return args.length === 2 ? [{ ...equal.edges[0].condition, args } as Expr] : [];
}
