/** `LIMIT` and `OFFSET` that differ between subscribers, who page through one sorted list. */

import { constant, contains, type Expr, invoke, readsClock } from "../expressions/expr.ts";
import { compute, filter, labelOf } from "../plan/build.ts";
import { equalityOn } from "../plan/conditions.ts";
import { attributesOf, idsOf } from "../plan/properties.ts";
import {
  type Attribute,
  attribute,
  inputsOf,
  type Output,
  type Relation,
  substitute,
} from "../plan/relation.ts";
import { SqlError } from "../types/error.ts";
import { BIGINT, type Cell } from "../types/type.ts";
import type { Pulled } from "./pull_conditions.ts";

/** The outermost `top` that gives one page, chosen by parameters. */
export function pagedIn(rel: Relation): Relation<"top"> | undefined {
  if (rel.kind === "top" && rel.partition.length === 0 && !rel.ties) {
    const counts = [rel.limit, rel.offset].filter((count) => count !== undefined);
    const varies = (count: Expr) => contains(count, ({ kind }) => kind === "parameter");
    if (counts.some(varies) && !counts.some(readsClock)) return rel;
  }
  return "input" in rel || "left" in rel ? inputsOf(rel).map(pagedIn).find(Boolean) : undefined;
}

/**
 * The page of each of `subscribers`, and the column that says whose it is. `list` is a `top` with no
 * counts, whose conditions pick a partition for the outer `id`. The counts read that id too.
 */
export function asPages(
  list: Pulled,
  [offset, limit]: readonly (Expr | undefined)[],
  id: Attribute,
  subscribers: Output,
): Output {
  const top = list.rel as Relation<"top">, [owner] = subscribers.columns;
  const own = (expr: Expr) => substitute(expr, new Map([[id.index, owner]]));
  const blank = ({ type }: Expr) => constant(null, type);
  const keys = list.conditions.flatMap((test) => equalityOn(test, idsOf(top)) ?? []);
  const tests = list.conditions.filter((test) => !equalityOn(test, idsOf(top)));

  const fields = attributesOf(top);
  const page = [owner, checked(offset, "OFFSET", "2201X"), checked(limit, "LIMIT", "2201W")];
  const rows = compute(top.input, [...fields, ...keys.map(({ left }) => left), ...page.map(blank)]);
  const requests = compute(
    filter(subscribers.rel, tests.map(own)),
    [...fields.map(blank), ...keys.map(({ right }) => right), ...page].map(own),
  );
  const partition = keys.map(({ left }) => attribute(left.type, labelOf(left)));
  const pages = page.map((expr) => attribute(expr.type, labelOf(expr)));
  const columns = [...fields, ...partition, ...pages];
  const input: Relation = { kind: "set", operation: "union", inputs: [rows, requests], columns };
  return { rel: { ...top, input, partition, pages }, columns: [pages[0]] };
}

function checked(count: Expr | undefined, clause: string, code: string): Expr {
  const check = (cell: Cell) => {
    if (Number(cell) >= 0) return cell;
    throw new SqlError(code, `Cannot use ${clause} ${cell}: it is negative`);
  };
  return count ? invoke(clause, [count], BIGINT, check, { partial: true }) : constant(null, BIGINT);
}
