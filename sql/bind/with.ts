/** `WITH`: named queries, each bound once however often it is used. */

import {
  bodiesOf,
  bodyOf,
  type CommonTableExpr,
  names,
  only,
  type SelectStmt,
  unsupported,
  type WithClause,
} from "../parse/tree.ts";
import { quoted, SqlError } from "../types/error.ts";
import { bindRecursion, type Member } from "./recursion.ts";
import { type Bound, nested, renamed, type Scope } from "./scope.ts";
import { shareable } from "./sharing.ts";

/** `outer` with the queries of `clause`. */
export function bindWith(clause: WithClause, outer: Scope): Scope {
  only(clause, ["ctes", "recursive"]);
  const members = new Map<string, Member>();
  for (const member of bodiesOf(clause.ctes, "CommonTableExpr").map(memberOf)) {
    const { name, location } = member;
    if (members.has(name)) {
      throw new SqlError("42712", `Cannot define ${quoted(name)}: the WITH has that name twice`, {
        location,
      });
    }
    members.set(name, member);
  }
  const queries = new Map<string, () => Bound>();
  const scope = { ...nested(outer), queries };
  const uses = (member: Member) =>
    clause.recursive ? [...tablesIn(member.stmt)].flatMap((name) => members.get(name) ?? []) : [];
  for (const group of components([...members.values()], uses)) {
    const [first] = group;
    const bound = group.length > 1 || uses(first).includes(first)
      ? bindRecursion(group, scope, tablesIn)
      : [first.bind(first.stmt, scope)];
    group.forEach(({ name }, i) => queries.set(name, shareable(bound[i])));
  }
  return scope;
}

function memberOf(node: CommonTableExpr): Member {
  // MATERIALIZED is a hint. What it is used to guard against never happens here.
  only(node, ["ctename", "aliascolnames", "ctematerialized", "ctequery"]);
  const name = node.ctename!, { location } = node;
  const stmt = bodyOf(node.ctequery, "SelectStmt") ??
    unsupported("INSERT, UPDATE, DELETE or MERGE in WITH", location);
  const bind = (part: SelectStmt, scope: Scope) => {
    const bound = scope.binder.query(part, scope);
    return { ...bound, columns: renamed(bound.columns, names(node.aliascolnames), name, location) };
  };
  return { name, location, stmt, bind };
}

/** The names that a tree reads as tables, but for those that a `WITH` inside it defines. */
function tablesIn(tree: object): Set<string> {
  const { RangeVar: table, withClause } = tree as SelectStmt & { RangeVar?: { relname: string } };
  if (table) return new Set("schemaname" in table ? [] : [table.relname]);
  const parts = Object.values(tree).filter((part) =>
    typeof part === "object" && part !== withClause
  );
  const found = new Set(parts.flatMap((part) => [...tablesIn(part)]));
  const inner = bodiesOf(withClause?.ctes, "CommonTableExpr");
  for (const { ctename, ctequery } of inner.toReversed()) {
    found.delete(ctename!);
    for (const name of tablesIn(ctequery!)) found.add(name);
  }
  if (withClause?.recursive) { for (const { ctename } of inner) found.delete(ctename!); }
  return found;
}

/** The groups of items that use each other, each after those that it uses. Tarjan's algorithm. */
function components<T>(items: readonly T[], uses: (item: T) => readonly T[]): T[][] {
  const groups: T[][] = [], stack: T[] = [];
  const lowest = new Map<T, number>();
  const visit = (item: T): number => {
    if (lowest.has(item)) return lowest.get(item)!;
    const depth = stack.push(item) - 1;
    lowest.set(item, depth);
    lowest.set(item, Math.min(depth, ...uses(item).map(visit)));
    if (lowest.get(item) === depth) {
      groups.push(stack.splice(depth));
      for (const member of groups.at(-1)!) lowest.set(member, Infinity);
    }
    return lowest.get(item)!;
  };
  items.forEach(visit);
  return groups;
}
