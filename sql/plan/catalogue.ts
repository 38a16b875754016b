/** What the planner asks of a schema. */

import type { Column } from "../../data/columns/column.ts";
import type { SelectStmt } from "../parse/tree.ts";
import { type SqlType, TEXT } from "../types/type.ts";
import type { SortKey } from "./plan.ts";

export interface TableColumn {
  readonly name: string;
  readonly type: SqlType;
  readonly notNull?: boolean;
  /** Can be named, but is left out of `*` and of `NATURAL` joins. */
  readonly hidden?: boolean;
}

/** Anything that can be scanned. */
export interface Table {
  readonly kind: "table";
  readonly name: string;
  /** The message with which any query on it fails. */
  readonly fault?: string;
  readonly columns: readonly TableColumn[];
  readonly primaryKey?: readonly number[];
  /** Sets of columns that are unique wherever none of them is NULL. */
  readonly keys?: readonly (readonly number[])[];
  /** For the rows of a view, the order that its query gives them. */
  readonly order?: readonly SortKey[];
  /** How many rows it has now. */
  readonly rows?: number;
  /** The columns of each index that joins can share. */
  readonly indexes?: readonly (readonly number[])[];
  /** About that many of its rows, picked at random. */
  readonly sample?: (count: number) => Sample;
}

/** Some rows of a table. */
export interface Sample {
  readonly length: number;
  /** The cells of those columns. */
  columns(positions: readonly number[]): Column[];
}

/** A query that stands in for its name. */
export interface View {
  readonly kind: "view";
  readonly name: string;
  readonly query: SelectStmt;
  /** Names for its first columns. */
  readonly columns?: readonly string[];
  /** The schema as it was when the view was made, so that its `*` does not grow. */
  readonly catalogue?: Catalogue;
}

export interface Catalogue {
  relation(name: string): Table | View | undefined;
  /** The names of all tables and views, from which to suggest one. */
  names(): Iterable<string>;
  /** A type that the user made. */
  type?(name: string): SqlType | undefined;
  /** The collation of text that has none of its own. */
  readonly collation?: string;
}

/** The table of those who share a live query. No SQL text can hold its name. */
export const SUBSCRIBERS: Table = {
  kind: "table",
  name: "\0subscribers",
  columns: [{ name: "subscriber", type: TEXT, notNull: true }],
  primaryKey: [0],
};
