/**
 * What the server's catalogue says of the followed tables.
 *
 * Replication carries no DDL. So this also gathers all that moves when rows change with no word in
 * the stream, as they do when a column is rewritten or a partition attached. While the `fingerprint`
 * stays the same, the stream is the whole story. The query locks no table.
 *
 * @module
 */

import { createHash } from "node:crypto";
// @ts-types="@types/pg"
import pg from "pg";
import { equals } from "../../data/values/mod.ts";
import { quote } from "../../sql/statements/create.ts";
import { isShort, localName, qualified, type TableName } from "./options.ts";
import type { ServerColumn, ServerType } from "./types.ts";

/** A table, or one of its partitions. */
export interface Part {
  readonly oid: number;
  readonly name: string;
  /** `relkind`, `relpersistence` and `relreplident` of `pg_class`. */
  readonly kind: string;
  readonly persistence: string;
  readonly identity: string;
  readonly isPartition: boolean;
  readonly isReadable: boolean;
  readonly hidesRows: boolean;
  /** The columns of its identity's index, and of a primary key that is not deferrable. */
  readonly identityKey: readonly string[] | null;
  readonly primaryKey: readonly string[] | null;
  readonly columns: readonly ServerColumn[] | null;
  /** How the publication names it, and its schema. */
  readonly listing: { readonly isFiltered: boolean } | null;
  readonly schemaListing: number | null;
}

interface Publication {
  readonly hasAll: boolean;
  readonly isComplete: boolean;
  readonly viaRoot: boolean;
}

export interface ServerTable extends TableName {
  readonly name: string;
  readonly root: Part | undefined;
  /** The parts that hold rows. */
  readonly leaves: readonly Part[];
  /** The columns that replication carries. */
  readonly columns: readonly ServerColumn[];
  /** The columns that identify a row. With none, the whole row does. */
  readonly key: readonly string[] | undefined;
  /** Why it cannot be followed, and what to do. */
  readonly fault: string | undefined;
  /** The same, for what the publication lacks. */
  readonly unpublished: string | undefined;
}

export interface Catalogue {
  readonly tables: readonly ServerTable[];
  readonly types: Readonly<Record<number, ServerType>>;
  readonly hasPublication: boolean;
  readonly fingerprint: string;
}

interface Answer {
  readonly parts: (Part & { readonly of: number; readonly depth: number })[] | null;
  readonly types: Record<number, ServerType> | null;
  readonly publication: Publication | null;
}

function keyOf(condition: string): string {
  return `(SELECT json_agg(attname ORDER BY k.n)
    FROM pg_index, unnest(indkey::int2[]) WITH ORDINALITY k (num, n), pg_attribute
    WHERE indrelid = c.oid AND indimmediate AND indisvalid AND k.n <= indnkeyatts AND ${condition}
      AND attrelid = c.oid AND attnum = k.num)`;
}

/** The query whose one value `readCatalogue` takes. A replication connection takes no parameters. */
export function catalogueQuery(names: readonly TableName[], publication: string): string {
  const rows = names.map(({ schema, table }, i) =>
    `(${i}, ${pg.escapeLiteral(schema)}::name, ${pg.escapeLiteral(table)}::name)`
  );
  // The fields `link` and `version` are there only to move the fingerprint.
  return `WITH RECURSIVE
  tree (n, oid, depth, link) AS (
    SELECT n, c.oid, 0, '' FROM (VALUES ${rows}) wanted (n, s, t)
    JOIN pg_namespace ns ON nspname = s JOIN pg_class c ON relnamespace = ns.oid AND relname = t
    UNION ALL
    SELECT n, inhrelid, depth + 1, i.xmin::text FROM tree JOIN pg_inherits i ON inhparent = tree.oid),
  used (oid) AS (
    SELECT atttypid FROM tree JOIN pg_attribute ON attrelid = tree.oid AND attnum > 0 AND depth = 0
    UNION
    SELECT greatest(typbasetype, typelem) FROM used JOIN pg_type USING (oid)),
  pub AS (SELECT xmin::text AS version, * FROM pg_publication
    WHERE pubname = ${pg.escapeLiteral(publication)}),
  own AS (SELECT to_jsonb(d) AS d FROM pg_database d WHERE datname = current_database())
SELECT json_build_object(
  'publication', (SELECT json_build_object('version', version, 'hasAll', puballtables,
    'isComplete', pubinsert AND pubupdate AND pubdelete AND pubtruncate, 'viaRoot', pubviaroot) FROM pub),
  'types', (SELECT json_object_agg(t.oid, json_build_object(
    'name', typname, 'schema', (SELECT nspname FROM pg_namespace WHERE oid = typnamespace),
    'base', typbasetype::int8, 'modifier', typtypmod, 'dimensions', typndims,
    'element', CASE WHEN typinput = 'array_in'::regproc THEN typelem::int8 ELSE 0 END,
    'labels', (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid)
  ) ORDER BY t.oid) FROM used JOIN pg_type t USING (oid)),
  'parts', (SELECT json_agg(json_build_object(
    'of', n, 'depth', depth, 'link', link, 'oid', c.oid::int8, 'kind', relkind,
    'name', (SELECT format('%I.%I', nspname, relname) FROM pg_namespace WHERE oid = relnamespace),
    'persistence', relpersistence, 'identity', relreplident, 'isPartition', relispartition,
    'isReadable', has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE'),
    'hidesRows', row_security_active(c.oid),
    'primaryKey', ${keyOf("indisprimary")},
    'identityKey', ${
    keyOf("CASE relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END")
  },
    'listing', (SELECT json_build_object('version', r.oid,
        'isFiltered', prqual IS NOT NULL OR prattrs IS NOT NULL)
      FROM pg_publication_rel r, pub WHERE prpubid = pub.oid AND prrelid = c.oid),
    'schemaListing', (SELECT s.oid::int8 FROM pg_publication_namespace s, pub
      WHERE pnpubid = pub.oid AND pnnspid = relnamespace),
    'columns', (SELECT json_agg(json_build_object(
        'name', attname, 'version', a.xmin::text, 'type', atttypid::int8, 'modifier', atttypmod,
        'dimensions', attndims, 'isGenerated', attgenerated <> '',
        'locale', CASE WHEN attcollation = 0 THEN NULL WHEN attcollation = 100
          THEN (SELECT coalesce(d->>'datlocale', d->>'daticulocale', d->>'datcollate') FROM own)
          ELSE (SELECT coalesce(o->>'colllocale', o->>'colliculocale', o->>'collcollate')
            FROM pg_collation l, to_jsonb(l) o WHERE l.oid = attcollation) END
      ) ORDER BY attnum) FROM pg_attribute a WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped)
  ) ORDER BY n, depth, c.oid) FROM tree JOIN pg_class c USING (oid))
)::text AS text`;
}

export function readCatalogue(
  text: string,
  names: readonly TableName[],
  publicationName: string,
): Catalogue {
  const answer: Answer = JSON.parse(text), all = answer.parts ?? [];
  const tables = names.map((name, i): ServerTable => {
    const parts = all.filter(({ of }) => of === i), [root] = parts;
    const leaves = parts.filter(({ kind }) => kind !== "p");
    const columns = root?.columns?.filter(({ isGenerated }) => !isGenerated) ?? [];
    const key = [root?.primaryKey, root?.identityKey].find((key) =>
      key?.every((name) =>
        columns.some((column) => column.name === name)
      ) &&
      leaves.every(({ identity, identityKey }) => identity === "f" || equals(identityKey, key))
    ) ?? undefined;
    const whole = all.find(({ oid, depth }) => oid === root?.oid && depth > 0);
    const fault = root === undefined
      ? "the server has no such table"
      : !isShort(localName(name))
      ? "its name, with its schema's, has over 63 bytes"
      : whole
      ? `it is part of ${qualified(names[whole.of])}, which is followed too`
      : kindFault(root, leaves) ?? identityFault(root, leaves, key) ?? accessFault(root);
    const unpublished = root && publicationFault(root, leaves, answer.publication, publicationName);
    return { ...name, name: localName(name), root, leaves, columns, key, fault, unpublished };
  });
  return {
    tables,
    types: answer.types ?? {},
    hasPublication: answer.publication !== null,
    fingerprint: digest(text),
  };
}

export function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

/** The message for a table that cannot be followed. */
export function cannotFollow({ name }: ServerTable, cause: string): string {
  return `Cannot follow table "${name}": ${cause}`;
}

function kindFault(root: Part, leaves: readonly Part[]): string | undefined {
  if (root.kind === "v" || root.kind === "m") {
    return "it is a view. Follow its tables, and create the view in the Database";
  }
  if (root.kind === "r" && leaves.length > 1) return "other tables inherit from it. Follow those";
  const odd = leaves.find(({ kind, persistence }) => kind !== "r" || persistence !== "p");
  if (odd === undefined) return undefined;
  return odd.kind === "r"
    ? `${odd.name} is unlogged. Run ALTER TABLE ${odd.name} SET LOGGED`
    : `${odd.name} is not an ordinary table`;
}

function identityFault(root: Part, leaves: readonly Part[], key: unknown): string | undefined {
  if (key !== undefined || (root.kind === "r" && root.identity === "f")) return undefined;
  const harm = "so publishing it would make its updates and deletes fail on the server";
  if (root.primaryKey === null && root.kind === "p") {
    return `it is partitioned and has no primary key, ${harm}. Add a primary key`;
  }
  const { name, identity } =
    leaves.find((leaf) => leaf.identity !== "f" && !equals(leaf.identityKey, root.primaryKey)) ??
      root;
  return root.primaryKey !== null && identity !== "d"
    ? `the replica identity of ${name} is not its key. Run ALTER TABLE ${name} REPLICA IDENTITY DEFAULT`
    : `it has no primary key or replica identity that replication can use, ${harm}. ` +
      `Add a primary key, or run ALTER TABLE ${name} REPLICA IDENTITY FULL`;
}

function accessFault({ isReadable, hidesRows, name }: Part): string | undefined {
  if (!isReadable) {
    return `this user may not read it. GRANT SELECT ON ${name}, and USAGE on its schema`;
  }
  if (!hidesRows) return undefined;
  return "row-level security hides some of it from this user, but not from replication. " +
    "Use a role with BYPASSRLS";
}

function publicationFault(
  root: Part,
  leaves: readonly Part[],
  publication: Publication | null,
  name: string,
): string | undefined {
  const it = `publication ${quote(name)}`, alter = `Run ALTER PUBLICATION ${quote(name)}`;
  if (publication === null) {
    return `there is no ${it}. Run CREATE PUBLICATION ${quote(name)} FOR TABLE ${root.name}`;
  }
  if (!publication.isComplete) {
    return `${it} leaves out some changes. ${alter} SET (publish = 'insert, update, delete, truncate')`;
  }
  // Through the root, the server says nothing when one partition is truncated.
  if (publication.viaRoot && (root.kind === "p" || root.isPartition)) {
    return `${it} hides partitions. ${alter} SET (publish_via_partition_root = false)`;
  }
  if ([root, ...leaves].some(({ listing }) => listing?.isFiltered)) {
    return `${it} has only some of its rows or columns. Use one with no filter and no column list`;
  }
  if (publication.hasAll || root.listing || root.schemaListing) return undefined;
  return `it is not in ${it}. ${alter} ADD TABLE ${root.name}`;
}
