/** `LIMIT`, `OFFSET` and `FETCH`. */

import type { Expr } from "../expressions/expr.ts";
import { fold } from "../expressions/fold.ts";
import { coerce } from "../functions/mod.ts";
import { locate, type Node, type SelectStmt } from "../parse/tree.ts";
import { isUnit, UNIT } from "../plan/build.ts";
import type { Ordering, Relation } from "../plan/relation.ts";
import { SqlError } from "../types/error.ts";
import { BIGINT } from "../types/type.ts";
import { attach } from "./attach.ts";
import { bind, type Scope, within } from "./scope.ts";
import { columnsIn } from "./subqueries.ts";

/** The rows of `input` that the limits of `stmt` leave. */
export function limited(
  input: Relation,
  order: readonly Ordering[],
  stmt: SelectStmt,
  scope: Scope,
): Relation {
  let counts = UNIT;
  const bindCount = (
    node: Node | undefined,
    clause: string,
    negative: string,
  ): Expr | undefined => {
    if (!node) return undefined;
    const location = locate(node);
    const count = fold(coerce(bind(node, within(scope, clause)), BIGINT, "assignment", location));
    const own = new Set(
      scope.ranges.flatMap(({ columns }) => columns.flatMap(({ expr }) => columnsIn(expr))),
    );
    if (columnsIn(count).some((id) => own.has(id))) {
      throw new SqlError("42P10", `Cannot use that ${clause}: it refers to a column`, { location });
    }
    if (count.kind === "constant" && Number(count.value) < 0) {
      throw new SqlError(negative, `Cannot use that ${clause}: it is negative`, { location });
    }
    if (count.kind === "constant" && count.value === null) return undefined;
    const joined = attach(counts, [count]);
    counts = joined.rel;
    return joined.exprs[0];
  };
  const offset = bindCount(stmt.limitOffset, "OFFSET", "2201X");
  const limit = bindCount(stmt.limitCount, "LIMIT", "2201W");
  if (!limit && !offset) return input;
  const ties = stmt.limitOption === "LIMIT_OPTION_WITH_TIES";
  const top: Relation = { kind: "top", input, partition: [], order, limit, offset, ties };
  return isUnit(counts) ? top : { kind: "apply", type: "inner", left: counts, right: top };
}
