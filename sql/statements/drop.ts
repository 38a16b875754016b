/** `DROP`. A view keeps what it reads from being dropped; a live query does not, and fails. */

import type { Relation } from "../database/schema.ts";
import { isFollowed, type Session } from "../database/session.ts";
import { bodyOf, type DropStmt, names, unsupported } from "../parse/tree.ts";
import { SqlError } from "../types/error.ts";
import { suggest } from "../types/suggest.ts";

const NOUNS: Readonly<Record<string, string>> = {
  OBJECT_TABLE: "table",
  OBJECT_VIEW: "view",
  OBJECT_MATVIEW: "materialized view",
  OBJECT_INDEX: "index",
  OBJECT_TYPE: "type",
};

export function drop({ objects, removeType, behavior, missing_ok }: DropStmt, session: Session) {
  const { schema } = session;
  const noun = NOUNS[removeType!] ??
    unsupported(`DROP ${removeType!.slice(7).replaceAll("_", " ")}`);
  const listed = objects!.map((object) =>
    schema.known(names(bodyOf(object, "List")?.items ?? bodyOf(object, "TypeName")!.names))
  );
  for (const name of listed) {
    const found = noun === "type" ? schema.enums.has(name) && noun : nounOf(name, session);
    if (found === noun || (!found && missing_ok)) continue;
    const action = `Cannot drop ${noun} "${name}"`;
    if (found) {
      throw new SqlError("42809", `${action}: it is ${found === "index" ? "an" : "a"} ${found}`);
    }
    const isRelation = noun !== "type" && noun !== "index";
    const hint = isRelation ? suggest(name, [...schema.names()]) : undefined;
    throw new SqlError(isRelation ? "42P01" : "42704", `${action}: there is none`, { hint });
  }
  if (noun === "index") return listed.forEach((name) => dropIndex(name, session));
  const uses = (relation: Relation, name: string) =>
    noun === "type"
      ? (relation.kind === "view" ? relation : relation.definition).types.includes(name)
      : relation.kind === "view" && relation.widths.has(name) && !listed.includes(relation.name);
  for (const name of listed) {
    for (const user of [...schema.relations.values()].filter((other) => uses(other, name))) {
      if (behavior !== "DROP_CASCADE") {
        const cause = `${user.kind} "${user.name}" depends on it`;
        throw new SqlError("2BP01", `Cannot drop ${noun} "${name}": ${cause}`);
      }
      if (user.kind === "table") unsupported("CASCADE to the columns of a table");
      dropRelation(user.name, session);
    }
    if (noun !== "type") dropRelation(name, session);
    else if (schema.enums.has(name)) session.declare(schema.enums, name);
  }
}

function nounOf(name: string, { schema }: Session): string | undefined {
  const relation = schema.relation(name);
  if (relation === undefined) return schema.indexed(name) && "index";
  return relation.kind === "view" && relation.materialized ? "materialized view" : relation.kind;
}

function dropRelation(name: string, session: Session): void {
  const { schema } = session;
  if (!schema.relations.has(name)) return;
  if (session.followed.has(name)) throw isFollowed("drop", name);
  session.declare(schema.relations, name);
  for (const view of schema.views) if (view.widths.has(name)) dropRelation(view.name, session);
}

function dropIndex(name: string, session: Session): void {
  const table = session.schema.indexed(name);
  if (table === undefined) return;
  const { indexes, origins } = table.definition;
  session.redefine(table, {
    indexes: indexes.filter((index) => index.name !== name),
    origins: origins.filter(({ index }) => index !== name),
  });
}
