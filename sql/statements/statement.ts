/** What all statements share. */

import { show } from "../../data/values/mod.ts";
import type { Bindings } from "../expressions/evaluate.ts";
import { type Named, type Row, rowMaker } from "../tables/objects.ts";
import { SqlError } from "../types/error.ts";
import { parameterImporter } from "../types/javascript.ts";
import type { Cell, SqlType } from "../types/type.ts";

/** What a statement gave. */
export interface Outcome<R = Row> {
  /** How many rows it wrote or, for a query, found. */
  readonly count: number;
  /** The rows of a query, or of `RETURNING`. */
  readonly rows: R[];
  /** The names of the columns, where the rows are arrays. */
  readonly columns?: readonly string[];
}

/** Makes outcomes of rows that have those columns. */
export function outcomeMaker(
  columns: readonly Named[],
): (rows: readonly (readonly Cell[])[], arrays: boolean) => Outcome<unknown> {
  const asObject = rowMaker(columns), asArray = rowMaker(columns, true);
  return (rows, arrays) =>
    arrays
      ? { count: rows.length, rows: rows.map(asArray), columns: columns.map(({ name }) => name) }
      : { count: rows.length, rows: rows.map(asObject) };
}

/** A statement that is planned for the schema as it is. */
export interface Prepared {
  /** The types of `$1`, `$2` and so on. */
  readonly parameters: readonly SqlType[];
  /** Whether the plan still suits the sizes of the tables. */
  fits?(): boolean;
  /** Names the column that a parameter is written to, in an error about it. */
  blame?(parameter: number, shown: string, cause: unknown): unknown;
  /** Runs it. It must be called in a transaction. */
  run(bindings: Bindings, arrays: boolean): Outcome<unknown>;
}

/** Converts the values that a user gives for the parameters of a statement. */
export function parameterConverter(
  { parameters, blame }: Pick<Prepared, "parameters" | "blame">,
): (values: readonly unknown[]) => Cell[] {
  const importers = parameters.map((type) => parameterImporter(type));
  return (values) => {
    if (values.length < importers.length) throw wrongCount(importers.length, values.length);
    return importers.map((convert, i) => {
      try {
        if (values[i] !== undefined) return convert(values[i]);
      } catch (error) {
        throw blame?.(i, show(values[i]), error) ?? badParameter(i, error);
      }
      throw badParameter(
        i,
        new SqlError("22004", "it is undefined", { hint: "Pass null for NULL" }),
      );
    });
  };
}

function badParameter(index: number, cause: unknown): unknown {
  if (!(cause instanceof SqlError)) return cause;
  const reason = cause.message.replace(/^Cannot/, "cannot");
  return new SqlError(cause.code, `Cannot use parameter $${index + 1}: ${reason}`);
}

export function wrongCount(wanted: number, given: number): SqlError {
  const cause = `it has ${wanted} parameter${wanted === 1 ? "" : "s"}, and got ${given}`;
  return new SqlError("08P01", `Cannot run the SQL: ${cause}`);
}
