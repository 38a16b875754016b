/** Indexes, whether from `CREATE INDEX` or behind a key. */

import { bindRow } from "../bind/row.ts";
import type { Schema } from "../database/schema.ts";
import { isFollowed, type Session } from "../database/session.ts";
import { compileRow } from "../expressions/evaluate.ts";
import { canFail, column, columnsOf, type Expr, exprKey } from "../expressions/expr.ts";
import { readsClock, rewrite, volatileCall } from "../expressions/expr.ts";
import { bodiesOf, type IndexElem, type IndexStmt, type Node } from "../parse/tree.ts";
import { only, unsupported } from "../parse/tree.ts";
import { type Canonical, HashIndex } from "../tables/hash_index.ts";
import type { Index, Origin, Table } from "../tables/table.ts";
import { SqlError } from "../types/error.ts";
import { keyMaker } from "../types/order.ts";
import type { Cell } from "../types/type.ts";
import { NO_BINDINGS } from "./assignments.ts";

/** What an index is on, and the conditions of the rows that it holds. */
export interface Key {
  readonly parts: readonly Expr[];
  readonly conditions: readonly Expr[];
  readonly signature: string;
}

export function elementsOf(list: readonly Node[] | undefined): IndexElem[] {
  return bodiesOf(list, "IndexElem");
}

export function bindKey(
  table: Table,
  elements: readonly IndexElem[],
  predicate: Node | undefined,
  schema: Schema,
): Key {
  const rows = [{ name: table.name, columns: table.definition.columns }];
  const parts = elements.map(({ name, expr }) => {
    if (expr) return bindRow(expr, rows, schema, { clause: "an index" });
    const position = table.position(name!);
    return column(position, table.columns[position].type);
  });
  const test = predicate &&
    bindRow(predicate, rows, schema, { clause: "an index", condition: true });
  const conditions = test === undefined ? [] : test.kind === "and" ? test.args : [test];
  const signature = [parts, conditions].map((list) => [...new Set(list.map(exprKey))].sort());
  return { parts, conditions, signature: JSON.stringify(signature) };
}

/** Adds an index to a table, and fills it. */
export function addIndex(
  session: Session,
  table: Table,
  { name, origin }: Pick<Index, "name" | "origin">,
  { parts, conditions, signature }: Key,
  { unique = false, nulls_not_distinct: nullsClash = false },
  location?: number,
): void {
  if (parts.some(({ type }) => (type.element ?? type).kind === "json")) {
    const message = "Cannot index values of type json: they cannot be compared";
    throw new SqlError("42704", message, { location, hint: "Use jsonb" });
  }
  if ([...parts, ...conditions].some((expr) => readsClock(expr) || volatileCall(expr))) {
    const message = "Cannot index an expression whose value may change";
    throw new SqlError("42P17", message, { location });
  }
  const plain = conditions.length === 0 && parts.every(({ kind }) => kind === "column");
  // No query could use it, and it enforces nothing.
  if (!plain && !unique) return;
  const terms = [
    ...parts.map((expr) => {
      const key = keyMaker(expr.type);
      if (!key && !nullsClash) return term(expr, undefined, location);
      const canonical = (cell: Cell) => cell === null || !key ? cell : key(cell);
      return term(expr, nullsClash ? (cell) => [canonical(cell)] : canonical, location);
    }),
    ...conditions.map((expr) => term(expr, (cell) => cell === true || null, location)),
  ];
  const entries = new HashIndex(table.heap, terms.map(([i]) => i), terms.map(([, f]) => f), unique);
  const index = { name, origin, entries, plain, signature };
  table.fill(index, table.heap.scan());
  session.redefine(table, { indexes: [...table.definition.indexes, index] });
}

// The column that an expression reads, and how to get from its cell to what is indexed.
function term(
  expr: Expr,
  then: ((cell: Cell) => Cell) | undefined,
  location?: number,
): [column: number, Canonical] {
  if (expr.kind === "column") return [expr.index, then as Canonical];
  const [read, ...others] = columnsOf(expr);
  if (read === undefined || others.length > 0 || canFail(expr)) {
    unsupported("a unique index on an expression that can fail or is not of one column", location);
  }
  const alone = rewrite(expr, (e) => e.kind === "column" ? column(0, e.type) : undefined);
  const value = compileRow(alone, NO_BINDINGS);
  return [read, (cell) => then ? then(value([cell as Cell])) : value([cell as Cell])];
}

/** `name`, or the first of `name1`, `name2` and so on that is not `taken`. */
export function freeName(name: string, taken: (name: string) => boolean): string {
  for (let n = 0;; n++) if (!taken(name + (n || ""))) return name + (n || "");
}

export function createIndex(statement: IndexStmt, session: Session, sql: string): void {
  const { relation, idxname, accessMethod, whereClause } = statement, { schema } = session;
  const table = schema.target(relation!), { location } = relation!;
  if (statement.unique && table.followed) throw isFollowed("add a unique index to", table.name);
  if (statement.unique && accessMethod !== "btree") {
    unsupported(`a unique index with USING ${accessMethod}`, location);
  }
  const elements = elementsOf(statement.indexParams);
  for (const element of elements) {
    only(element, ["name", "expr", "ordering", "nulls_ordering", "opclass"], location);
  }
  const taken = (name: string) =>
    schema.has(name) || table.definition.indexes.some((index) => index.name === name);
  const labels = elements.map(({ name }) => name ?? "expr");
  const name = idxname ?? freeName([table.name, ...labels, "idx"].join("_"), taken);
  if (taken(name)) return requireMayExist(name, statement.if_not_exists, location);
  const key = bindKey(table, elements, whereClause, schema);
  const hashed = accessMethod === "btree" || accessMethod === "hash";
  if (hashed) addIndex(session, table, { name, origin: "statement" }, key, statement, location);
  noteOrigin(session, table, { sql, index: name });
}

/** Throws unless a statement that found `name` taken has `IF NOT EXISTS`. */
export function requireMayExist(name: string, mayExist?: boolean, location?: number): void {
  if (mayExist) return;
  const message = `Cannot create "${name}": a table, view or index has that name`;
  throw new SqlError("42P07", message, { location });
}

/** Keeps the text of a statement that has added to a table, and the enums that it mentions. */
export function noteOrigin(session: Session, table: Table, origin: Origin): void {
  const { origins, types } = table.definition;
  session.redefine(table, {
    origins: [...origins, origin],
    types: [...types, ...session.schema.mentioned],
  });
}
