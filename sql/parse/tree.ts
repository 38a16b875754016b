/** The parse tree, and ways to read it that let nothing pass unseen. */

import type { Node } from "libpg-query";
import { notSupported } from "../types/error.ts";

export type * from "libpg-query";

type KeysOf<T> = T extends unknown ? keyof T : never;

/** The name of a kind of node. */
export type Tag = KeysOf<Node>;

/** The fields of a kind of node. */
export type Body<T extends Tag> = Extract<Node, Record<T, unknown>>[T];

/** The kind of `node`. */
export function tagOf(node: Node): Tag {
  return Object.keys(node)[0] as Tag;
}

/** The fields of `node`, if it is of that kind. */
export function bodyOf<T extends Tag>(node: Node | undefined, tag: T): Body<T> | undefined {
  return (node as Partial<Record<T, Body<T>>> | undefined)?.[tag];
}

/** The fields of each node of a list that the grammar fills with one kind. */
export function bodiesOf<T extends Tag>(list: readonly Node[] | undefined, tag: T): Body<T>[] {
  return (list ?? []).map((node) => bodyOf(node, tag) ?? unsupported(tagOf(node), locate(node)));
}

/** The parts of a name, or the names of a list. */
export function names(list: readonly Node[] | undefined): string[] {
  return bodiesOf(list, "String").map((part) => part.sval ?? "");
}

/** Where the text of a part of a tree begins, if the parser kept that. */
export function locate(tree: unknown): number | undefined {
  if (typeof tree !== "object" || tree === null) return undefined;
  let first = Infinity;
  for (const [field, value] of Object.entries(tree)) {
    first = Math.min(first, (field === "location" ? value : locate(value)) ?? Infinity);
  }
  return first === Infinity ? undefined : first;
}

/** A text that is the same for trees that differ only in where they were written. */
export function shapeOf(tree: unknown): string {
  return JSON.stringify(tree, (field, value) => POSITION.test(field) ? undefined : value);
}

/** The fields that hold a position. */
export const POSITION = /location$|list_start$|list_end$/;

/** Refuses a feature by name. */
export function unsupported(what: string, location?: number): never {
  throw notSupported(what, location);
}

/** What users call the fields that may be refused. */
const CLAUSES: Readonly<Record<string, string>> = {
  intoClause: "SELECT INTO",
  lockingClause: "FOR UPDATE or FOR SHARE",
  search_clause: "SEARCH",
  cycle_clause: "CYCLE",
  agg_within_group: "WITHIN GROUP",
  func_variadic: "VARIADIC",
  coldeflist: "a column definition list",
  catalogname: "the name of a database",
  setof: "SETOF",
  pct_type: "%TYPE",
};

/** Refuses any field of `body` that is set and is not among those that the caller reads. */
export function only<T extends object>(
  body: T,
  read: readonly (keyof T)[],
  location?: number,
): void {
  for (const field in body) {
    if (read.includes(field) || POSITION.test(field)) continue;
    unsupported(CLAUSES[field] ?? field, locate(body[field]) ?? location ?? locate(body));
  }
}
