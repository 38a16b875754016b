import { requireOptions } from "../../data/options.ts";
import { type Data, show } from "../../data/values/mod.ts";
import { integers } from "../../data/weights/algebra.ts";
import { Collection } from "../../operators/collection.ts";
import { requireSameWeights } from "../../operators/linear/linear.ts";
import { Rows } from "../../operators/typed/mod.ts";
import { requireScope, type Scope } from "../../timely/graph/scope.ts";
import { bindType } from "../bind/type_names.ts";
import { planQuery } from "../optimise/optimise.ts";
import { parse } from "../parse/parse.ts";
import { bodyOf, names } from "../parse/tree.ts";
import type { Catalogue, Table } from "../plan/catalogue.ts";
import { parameterConverter, wrongCount } from "../statements/statement.ts";
import { type Row, rowMaker } from "../tables/objects.ts";
import { SqlError } from "../types/error.ts";
import { importer } from "../types/javascript.ts";
import { withCollation } from "../types/names.ts";
import type { Cell, SqlType } from "../types/type.ts";
import { lower } from "./lower.ts";

/** A collection of objects, as a table that a query can name. */
export interface SqlTable<T = number> {
  /** Its rows. A field that is missing is NULL, and one that is no column is ignored. */
  readonly rows: Pick<Collection<unknown, T>, "scope" | "probe">;
  /** The SQL type of each column, such as `{ id: "int", price: "numeric(10, 2)" }`. */
  readonly columns: Readonly<Record<string, string>>;
}

/** Settings of {@linkcode sql}. */
export interface SqlOptions {
  /** The values of `$1`, `$2` and so on. */
  readonly params?: readonly unknown[];
  /** Gives each row as an array, and not as an object. */
  readonly arrays?: boolean;
}

/**
 * The result of a query over collections, in a dataflow that is being built. It runs on any number
 * of workers and inside loops. The parser must have been loaded, by `loadParser`.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Input, Worker } from "@tideline/dataflow";
 * import { loadParser, sql } from "@tideline/dataflow/sql";
 *
 * await loadParser();
 * using worker = new Worker();
 * const { sales, view } = worker.dataflow((scope) => {
 *   const sales = new Input<{ shop: string; amount: number }>(scope);
 *   const totals = sql(scope, "SELECT shop, sum(amount) FROM sales GROUP BY shop", {
 *     sales: { rows: sales.collection, columns: { shop: "text", amount: "int" } },
 *   });
 *   return { sales, view: totals.view() };
 * });
 * sales.insert({ shop: "quay", amount: 3 });
 * worker.commit();
 * assert.deepEqual([...view.entries()], [[{ shop: "quay", sum: 3 }, 1]]);
 * ```
 */
export function sql<R = Row, T = number>(
  scope: Scope<T>,
  text: string,
  tables: Readonly<Record<string, SqlTable<T>>>,
  options?: SqlOptions,
): Collection<R, T> {
  requireOptions("add a query", options, ["params", "arrays"]);
  const { params = [], arrays } = options ?? {};
  if (typeof text !== "string" || !Array.isArray(params)) {
    throw new TypeError("Cannot add a query: the call is sql(scope, text, tables, { params: [] })");
  }
  const given = new Map<string, SqlTable<T>>(Object.entries(tables ?? {}));
  const described = new Map<string, Table>();
  const catalogue: Catalogue = {
    relation: (name) => described.get(name),
    names: () => described.keys(),
  };
  for (const [name, table] of given) described.set(name, describe(scope, name, table, catalogue));

  const statements = parse(text), select = bodyOf(statements[0], "SelectStmt");
  if (statements.length !== 1 || select === undefined) {
    throw new SqlError("42601", "Cannot add a query: the text is not one SELECT");
  }
  const { plan, columns, parameters } = planQuery(select, catalogue, { live: true });
  if (params.length > parameters.length) throw wrongCount(parameters.length, params.length);
  const rows = lower(scope, plan, {
    parameters: parameterConverter({ parameters })(params),
    table: (name, wanted) =>
      scan(given.get(name)!.rows as Collection<unknown, T>, described.get(name)!, wanted),
  });
  const make = rowMaker(columns, arrays);
  const result: unknown = rows.boxed().map((cells) => make(cells as Cell[]) as Data);
  return result as Collection<R, T>;
}

function describe<T>(
  scope: Scope<T>,
  name: string,
  table: SqlTable<T>,
  catalogue: Catalogue,
): Table {
  const action = `read table "${name}"`;
  if (!(table?.rows instanceof Collection) || !isObject(table.columns)) {
    throw new TypeError(`Cannot ${action}: it is not { rows: a collection, columns: their types }`);
  }
  requireScope(scope, table.rows.scope, "sql");
  requireSameWeights("sql", integers, table.rows.weights);
  const typeOf = (column: string, text: string): SqlType => {
    try {
      return parseType(text, catalogue);
    } catch (error) {
      throw explained(error, `Cannot ${action}: column "${column}" has the type ${show(text)}`);
    }
  };
  const columns = Object.entries(table.columns).map(([name, text]) => ({
    name,
    type: typeOf(name, text),
  }));
  return { kind: "table", name, columns };
}

function isObject(value: unknown): value is Row {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function parseType(text: string, catalogue: Catalogue): SqlType {
  const [statement, ...others] = parse(`CREATE TABLE t (c ${text})`);
  const [column, ...more] = bodyOf(statement, "CreateStmt")?.tableElts ?? [];
  const { typeName, collClause, constraints } = bodyOf(column, "ColumnDef") ?? {};
  if (typeName === undefined || constraints || others.length + more.length > 0) {
    throw new SqlError("42601", "It may have a type and a collation, and nothing else");
  }
  const type = bindType(typeName, catalogue);
  return collClause ? withCollation(type, names(collClause.collname).at(-1)!) : type;
}

function explained(error: unknown, context: string): unknown {
  if (!(error instanceof SqlError)) return error;
  return new SqlError(error.code, `${context}. ${error.message}`, { cause: error });
}

function scan<T>(rows: Collection<unknown, T>, table: Table, wanted: readonly number[]): Rows<T> {
  const readers = wanted.map((index) => {
    const { name, type } = table.columns[index], convert = importer(type);
    return (row: Record<string, unknown>) => {
      const value = Object.hasOwn(row, name) ? row[name] : null;
      try {
        return convert(value);
      } catch (error) {
        const context = `Cannot read table "${table.name}": column "${name}" has ${show(value)}`;
        throw explained(error, context);
      }
    };
  });
  const cells = rows.map((row) => {
    if (!isObject(row)) {
      throw new TypeError(`Cannot read table "${table.name}": ${show(row)} is not an object`);
    }
    return readers.map((read) => read(row));
  });
  return Rows.of(cells, wanted.length);
}
