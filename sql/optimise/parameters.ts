/**
 * Makes one plan serve every subscriber to a query.
 *
 * The subscribers are the rows of a table, and the query is a subquery that is applied to each, so
 * this is decorrelation (domain.ts) with that table as the domain. Its one column is an id, and a
 * parameter is a function of the id. So rows carry one more cell however many parameters there are.
 *
 * Invariant: whatever can fail for some subscribers and not for others reads a row with an id in it.
 *
 * @module
 */

import { evaluate } from "../expressions/evaluate.ts";
import {
  columnsOf,
  constant,
  contains,
  type Expr,
  exprKey,
  invoke,
  readsClock,
  rewrite,
} from "../expressions/expr.ts";
import { print } from "../expressions/print.ts";
import { define, filter } from "../plan/build.ts";
import { isFragile, same } from "../plan/conditions.ts";
import { attributesOf, dependsOn } from "../plan/properties.ts";
import {
  attribute,
  exprsOf,
  inputsOf,
  mapExprs,
  type Output,
  type Relation,
  substitute,
  transform,
  walk,
} from "../plan/relation.ts";
import { SUBSCRIBERS } from "../plan/catalogue.ts";
import { BOOLEAN, type Cell, INTEGER, TEXT } from "../types/type.ts";
import { overDomain } from "./domain.ts";
import { keyOnOuter, pulledGroups } from "./key_on_outer.ts";
import { asPages, pagedIn } from "./pages.ts";

// The label of a column of ids, and the name of a call that reads a subscriber's cell.
const ID = "subscriber";

// Ids never leave the dataflow, so no user's text starts with these 64 random bits.
let mark: string | undefined;

/** The id with that number. */
export function idOf(number: number): string {
  mark ??= String.fromCharCode(...crypto.getRandomValues(new Uint16Array(4)));
  return mark + number;
}

/** The newest id in a cell or row, if it has any. A subscriber's is newer than its group's. */
export function idIn(row: unknown): string | undefined {
  const numbers = [row].flat(Infinity).filter((cell) => typeof cell === "string")
    .filter((cell) => mark && cell.startsWith(mark)).map((id) => Number(id.slice(mark!.length)));
  return numbers.length > 0 ? idOf(Math.max(...numbers)) : undefined;
}

/** What a shared plan needs of its subscribers. Planning fills it in. */
export class Subscribers {
  /** What is worked out from each one's parameters. None can fail. With none, nothing is shared. */
  readonly exprs: Expr[] = [];
  /** Those who agree in these of `exprs` are a group, which has an id too, and pages through one list. */
  grouped: number[] | undefined = undefined;
  /** The parameters that shape the dataflow, and so must be the same for all who share it. */
  readonly fixed: Set<number> = new Set();
  /** For each id that the plan may meet, the values of `exprs` and after them the id of its group. */
  readonly cells: Map<Cell, readonly Cell[]> = new Map();
  /** The `LIMIT` of each one's page, if it is of parameters alone and cannot fail. */
  limit: Expr | undefined = undefined;

  isEmptyPage(parameters: readonly Cell[]): boolean {
    return this.limit !== undefined && evaluate(this.limit, { parameters }) === 0;
  }
}

/** `root` for every subscriber, whose id is its last column; or as it is, if they would not differ. */
export function forSubscribers(root: Output, subscribers: Subscribers): Output {
  const id = attribute(TEXT, ID), outer = new Set([id.index]);
  const { cells, exprs, fixed } = subscribers;
  // An id that has gone can still be met in the history of a loop, with weights that cancel.
  const cellOf = (id: Cell, index: Cell) => cells.get(id)?.at(index as number) ?? null;
  const read = (index: number, type: Expr["type"], shown: string) =>
    invoke(ID, [id, constant(index, INTEGER)], type, cellOf, { strict: false, shown });
  const fix = (expr: Expr) =>
    rewrite(expr, (part) => void (part.kind === "parameter" && fixed.add(part.index)));
  const lift = (expr: Expr) =>
    rewrite(expr, (part) => {
      if (!contains(part, ({ kind }) => kind === "parameter")) return part;
      if (columnsOf(part).size > 0) return undefined;
      if (readsClock(part)) return fix(part);
      if (isFragile(part)) return undefined;
      const known = exprs.findIndex((other) => exprKey(other) === exprKey(part));
      return read(known < 0 ? exprs.push(part) - 1 : known, part.type, print(part));
    });
  const forEach = ({ rel, columns }: Output, domain: Output): Output => {
    const each = overDomain(keyOnOuter({ rel, columns }, outer).rel, [id], domain, false);
    return { rel: each.rel, columns: [...columns, ...each.columns] };
  };
  // What is sorted once for all the pages of it.
  const listOf = (top: Relation<"top">) => {
    const pulled = pulledGroups(top, outer);
    if (pulled) return pulled;
    subscribers.grouped = [...cellsReadBy(top)];
    const groupOf = read(-1, TEXT, `group of ${ID}`), all = scan();
    const group = [define(substitute(groupOf, new Map([[id.index, all.columns[0]]])), ID)];
    const groups: Relation = { kind: "aggregate", input: all.rel, group, calls: [], total: false };
    const domain = { rel: groups, columns: [group[0].column] };
    const { rel, columns: [own] } = forEach({ rel: top, columns: [] }, domain);
    return { rel, conditions: [same(groupOf, own)] };
  };

  const paged = pagedIn(root.rel);
  const lifted = walk(root, (original, descend) => {
    const rel = descend(original);
    if (rel.kind === "window") {
      for (const { start, end } of rel.calls.map(({ frame }) => frame!)) {
        for (const bound of [start, end]) if ("offset" in bound) fix(bound.offset);
      }
    }
    if (rel.kind !== "top") return plainFirst(mapExprs(rel, lift));
    const { limit, offset } = rel;
    const top = mapExprs({ ...rel, limit: undefined, offset: undefined }, lift);
    if (original !== paged) {
      return { ...top, limit: limit && fix(limit), offset: offset && fix(offset) };
    }
    if (limit && columnsOf(limit).size === 0 && !isFragile(limit)) subscribers.limit = limit;
    const counts = [offset, limit].map((count) => count && lift(count));
    const { rel: pages, columns: [owner] } = asPages(listOf(top), counts, id, scan());
    return filter(pages, [same(id, owner)]);
  });
  if (exprs.length === 0) return root;
  return forEach(lifted, scan());

  // So that what can fail sees only the rows that the parameters pick.
  function plainFirst(rel: Relation): Relation {
    if (rel.kind !== "filter" || !dependsOn(rel, outer)) return rel;
    const rank = (condition: Expr) => Number(isFragile(condition));
    return { ...rel, conditions: rel.conditions.toSorted((a, b) => rank(a) - rank(b)) };
  }
}

/** Has a condition that can fail read the id, where its join would otherwise not look at that. */
export function blameSubscribers(root: Output): Output {
  return transform(root, (rel) => {
    if (rel.kind !== "join" || rel.type === "inner" || !rel.conditions.some(isFragile)) return rel;
    const ids = [rel.left, rel.right].flatMap(attributesOf).filter(({ label }) => label === ID);
    const reading = invoke("any subscriber", ids, BOOLEAN, () => true, { strict: false });
    return ids.length === 0 ? rel : { ...rel, conditions: [...rel.conditions, reading] };
  });
}

function scan(): Output {
  const columns = [attribute(TEXT, ID)];
  return { rel: { kind: "scan", table: SUBSCRIBERS, columns }, columns };
}

function cellsReadBy(root: Relation): Set<number> {
  const found = new Set<number>(), nodes = new Set([root]);
  for (const rel of nodes) {
    for (const input of inputsOf(rel)) nodes.add(input);
    for (const expr of exprsOf(rel)) {
      rewrite(expr, (part) => {
        const index = part.kind === "call" && part.name === ID ? part.args[1] : undefined;
        if (index?.kind === "constant") found.add(index.value as number);
        return undefined;
      });
    }
  }
  return found;
}
