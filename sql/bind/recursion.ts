/**
 * `WITH RECURSIVE`. Queries that refer to each other mean the least tables that satisfy them all.
 *
 * PostgreSQL feeds each round's new rows to the next instead. The two agree on all that it accepts,
 * but for steps that look at a round's rows together, and those are refused. Beyond PostgreSQL, a
 * query may refer to itself twice, to others that refer to it, and in `EXISTS` or `IN`.
 */

import { coerce, settled } from "../functions/mod.ts";
import { locate, type SelectStmt, unsupported } from "../parse/tree.ts";
import { compute } from "../plan/build.ts";
import { freeIn } from "../plan/properties.ts";
import { type Attribute, attribute, freshId, inputsOf, type Relation } from "../plan/relation.ts";
import { quoted, SqlError } from "../types/error.ts";
import { sameKind, sameType, type SqlType, typeName, unconstrained } from "../types/type.ts";
import { type Bound, nested, type Scope } from "./scope.ts";

/** A query of a `WITH`. */
export interface Member {
  readonly name: string;
  readonly location?: number;
  readonly stmt: SelectStmt;
  /** Binds `stmt` or a branch of it, under the names given for the columns. */
  bind(part: SelectStmt, scope: Scope): Bound;
}

type Heading = { readonly name: string; type: SqlType }[];

function invalid({ name, location }: Member, cause: string): SqlError {
  return new SqlError("42P19", `Cannot define ${quoted(name)} recursively: ${cause}`, { location });
}

/** The value of each of `group`. */
export function bindRecursion(
  group: readonly Member[],
  outer: Scope,
  tablesIn: (stmt: SelectStmt) => Set<string>,
): Bound[] {
  for (const { stmt } of group) {
    if (stmt.sortClause) unsupported("ORDER BY in a recursive query", locate(stmt.sortClause));
  }
  const id = freshId();
  const headings = new Map<Member, Heading>();
  const table = (member: Member, source: (columns: Attribute[]) => Relation): Bound => {
    const heading = headings.get(member)!;
    const columns = heading.map(({ name, type }) => attribute(type, `${member.name}.${name}`));
    return {
      rel: source(columns),
      columns: heading.map(({ name }, i) => ({ name, expr: columns[i] })),
      order: [],
    };
  };
  const queries = new Map(group.map((member, index) => [
    member.name,
    () => table(member, (columns) => ({ kind: "variable", loop: id, index, columns })),
  ]));
  const scope = { ...nested(outer), queries };

  // Each takes its columns from its first branches, once those read only what has columns already.
  const seedOf = (stmt: SelectStmt): SelectStmt | undefined => {
    const read = tablesIn(stmt);
    if (!group.some((member) => read.has(member.name) && !headings.has(member))) return stmt;
    if (stmt.op !== "SETOP_UNION") return undefined;
    return seedOf({ ...stmt.withClause && { withClause: stmt.withClause }, ...stmt.larg });
  };
  while (headings.size < group.length) {
    const waiting = group.filter((member) => !headings.has(member));
    const next = waiting.find((member) => seedOf(member.stmt));
    if (!next) {
      throw invalid(waiting[0], "it must be a UNION whose first branch does not refer to it");
    }
    const { columns } = next.bind(seedOf(next.stmt)!, scope);
    headings.set(next, columns.map(({ name, expr }) => ({ name, type: settled(expr).type })));
  }

  let bodies: Bound[];
  do bodies = group.map((member) => member.bind(member.stmt, scope)); while (
    group.filter((member, i) => widen(member, headings.get(member)!, bodies[i])).length > 0
  );

  const definitions = group.map((member, i) => {
    checkMonotone(bodies[i].rel, id, member);
    const types = headings.get(member)!;
    return compute(
      bodies[i].rel,
      bodies[i].columns.map(({ expr }, j) => coerce(expr, types[j].type, "implicit")),
    );
  });
  const loop = { id, names: group.map(({ name }) => name), definitions };
  return group.map((member, index) =>
    table(member, (columns) => ({ kind: "fixpoint", loop, index, columns }))
  );
}

/** Drops the modifiers of each column whose later values need more room. Says whether any did. */
function widen({ name, location }: Member, heading: Heading, body: Bound): boolean {
  return heading.filter((column, i) => {
    const { type } = settled(body.columns[i].expr);
    if (!sameKind(type, column.type)) {
      const cause =
        `its column ${quoted(column.name)} is ${typeName(column.type)} in the first branch, ` +
        `but ${typeName(type)} overall`;
      const hint = "Cast it in the first branch";
      throw new SqlError("42804", `Cannot define ${quoted(name)} recursively: ${cause}`, {
        location,
        hint,
      });
    }
    const wide = unconstrained(column.type);
    if (sameType(type, column.type) || sameType(wide, column.type)) return false;
    column.type = wide;
    return true;
  }).length > 0;
}

/** Refuses a step for which more rows in the loop's variables could mean fewer rows out. */
function checkMonotone(root: Relation, loop: number, member: Member): void {
  const recurs = (rel: Relation) => freeIn(rel).has(loop);
  const keepsDuplicates = member.stmt.op === "SETOP_UNION" && member.stmt.all;
  const nodes = new Set([root]);
  for (const rel of nodes) {
    if (!recurs(rel)) continue;
    const refuse = (what: string) =>
      unsupported(`${what} on the rows of a recursive query`, member.location);
    if (rel.kind === "top") refuse("LIMIT, OFFSET or DISTINCT ON");
    if (rel.kind === "window") refuse("a window function");
    if (rel.kind === "aggregate") {
      const samples = rel.calls.every(({ name }) => name === "any_value");
      if (rel.total || !samples) throw invalid(member, "an aggregate reads its rows");
      if (keepsDuplicates) refuse("UNION ALL with DISTINCT or GROUP BY");
    }
    if (rel.kind === "set" && rel.operation === "except" && recurs(rel.inputs[1].rel)) {
      throw invalid(member, "EXCEPT takes away its rows");
    }
    if (
      "left" in rel && rel.type !== "inner" && rel.type !== "semi" &&
      (rel.type === "full" || recurs(rel.right))
    ) {
      throw invalid(
        member,
        "it is read by an outer join, a negation or a subquery that gives a value",
      );
    }
    for (const input of inputsOf(rel)) nodes.add(input);
  }
}
