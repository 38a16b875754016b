/** From text to statements that run, and the cache that spares most texts parsing and planning. */

import type { Session } from "../database/session.ts";
import { parse, parseStatements, type Statement } from "../parse/parse.ts";
import { bodyOf, locate, type Node, only, unsupported } from "../parse/tree.ts";
import type { SelectStmt } from "../parse/tree.ts";
import type { Origin } from "../tables/table.ts";
import { quoted, SqlError } from "../types/error.ts";
import { type Cell, TEXT } from "../types/type.ts";
import { alterTable, createEnum, createTable, prepareTableAs } from "./create.ts";
import { drop } from "./drop.ts";
import { createIndex } from "./indexes.ts";
import { prepareInsert } from "./insert.ts";
import { prepareSelect } from "./select.ts";
import {
  type Outcome,
  outcomeMaker,
  parameterConverter,
  type Prepared,
  wrongCount,
} from "./statement.ts";
import { prepareDelete, prepareUpdate, truncate } from "./update.ts";
import { createView } from "./views.ts";

interface Step {
  readonly prepared: Prepared;
  readonly version: number;
  readonly convert: (values: readonly unknown[]) => Cell[];
}

/** The statements of one text. Each is planned when its turn comes, as those before may matter. */
export class Script {
  /** Whether any of them may change something. */
  readonly writes: boolean;
  readonly #text: string;
  readonly #statements: Statement[];
  readonly #steps: (Step | undefined)[] = [];
  #characters: string[] | undefined = undefined;

  constructor(text: string) {
    const statements = parseStatements(text);
    const kindAt = (at: number) => bodyOf(statements.at(at)?.node, "TransactionStmt")?.kind ?? "";
    const isWrapped = /BEGIN|START/.test(kindAt(0)) && kindAt(-1) === "TRANS_STMT_COMMIT" &&
      !bodyOf(statements[0].node, "TransactionStmt")!.options;
    this.#text = text;
    this.#statements = isWrapped ? statements.slice(1, -1) : statements;
    this.writes = this.#statements.some(({ node }) =>
      !("SelectStmt" in node || "ExplainStmt" in node)
    );
  }

  /** The one query that it must be. */
  query(action: string): SelectStmt {
    const [first, second] = this.#statements, select = bodyOf(first?.node, "SelectStmt");
    if (select && !second) return select;
    throw new SqlError("42601", `Cannot ${action}: the SQL is not a single query`);
  }

  /** Runs it, in a transaction, and gives the outcome of the last statement. */
  run(session: Session, values: readonly unknown[], arrays: boolean): Outcome<unknown> {
    const statements = this.#statements, { schema, now } = session;
    let outcome: Outcome<unknown> | undefined, used = 0;
    for (let i = 0; i < statements.length; i++) {
      let step = this.#steps[i];
      if (step?.version !== schema.version || step.prepared.fits?.() === false) {
        const prepared = prepare(statements[i].node, session, () => this.#textOf(statements[i]));
        step = { prepared, version: schema.version, convert: parameterConverter(prepared) };
        if (this.#text.length <= LONGEST) this.#steps[i] = step;
      }
      const parameters = step.convert(values);
      used = Math.max(used, parameters.length);
      outcome = step.prepared.run({ parameters, now }, arrays);
    }
    if (used < values.length) throw wrongCount(used, values.length);
    return outcome ?? { count: 0, rows: [] };
  }

  /** Forgets its plans, which hold on to tables. */
  reset(): void {
    this.#steps.length = 0;
  }

  #textOf({ start, end }: Statement): string {
    return (this.#characters ??= [...this.#text]).slice(start, end).join("").trim();
  }
}

// How many texts are kept, and the longest.
const KEPT = 256, LONGEST = 20_000;

/** The scripts of the texts that were used lately. */
export class Scripts {
  // When the recent ones are many, they become the old ones. So a hit moves nothing.
  #recent = new Map<string, Script>();
  #old = new Map<string, Script>();

  get(text: string): Script {
    let script = this.#recent.get(text);
    if (script !== undefined) return script;
    script = this.#old.get(text) ?? new Script(text);
    if (text.length > LONGEST) return script;
    if (this.#recent.size === KEPT) [this.#old, this.#recent] = [this.#recent, new Map()];
    this.#recent.set(text, script);
    return script;
  }

  /** Forgets all plans. */
  reset(): void {
    for (const scripts of [this.#recent, this.#old]) scripts.forEach((script) => script.reset());
  }
}

function prepare(node: Node, session: Session, text: () => string): Prepared {
  if ("SelectStmt" in node) return prepareSelect(node.SelectStmt, session.schema);
  if ("InsertStmt" in node) return prepareInsert(node.InsertStmt, session);
  if ("UpdateStmt" in node) return prepareUpdate(node.UpdateStmt, session);
  if ("DeleteStmt" in node) return prepareDelete(node.DeleteStmt, session);
  if ("CreateTableAsStmt" in node && node.CreateTableAsStmt.objtype === "OBJECT_TABLE") {
    return prepareTableAs(node.CreateTableAsStmt, session);
  }
  return {
    parameters: [],
    run(_bindings, arrays) {
      if (!("ExplainStmt" in node)) {
        define(node, session, text());
        return { count: 0, rows: [] };
      }
      const outcome = outcomeMaker([{ name: "QUERY PLAN", type: TEXT }]);
      return outcome(explained(node, session).map((line) => [line]), arrays);
    },
  };
}

function explained(node: Node, session: Session): string[] {
  const statement = bodyOf(node, "ExplainStmt")!, select = bodyOf(statement.query, "SelectStmt");
  only(statement, ["query"]);
  return session.dataflows.explain(select ?? unsupported("EXPLAIN of a write")).split("\n");
}

/** Runs a statement that has no parameters and no outcome. `sql` is its text. */
export function define(
  node: Node,
  session: Session,
  sql: string,
  avoids?: readonly string[],
): void {
  session.schema.mentioned.clear();
  if ("CreateStmt" in node) return createTable(node.CreateStmt, session, sql);
  if ("AlterTableStmt" in node && node.AlterTableStmt.objtype === "OBJECT_TABLE") {
    return alterTable(node.AlterTableStmt, session, sql, avoids);
  }
  if ("IndexStmt" in node) return createIndex(node.IndexStmt, session, sql);
  if ("ViewStmt" in node) return createView(node.ViewStmt, session, sql);
  if ("CreateTableAsStmt" in node) return createView(node.CreateTableAsStmt, session, sql);
  if ("CreateEnumStmt" in node) return createEnum(node.CreateEnumStmt, session);
  if ("DropStmt" in node) return drop(node.DropStmt, session);
  if ("TruncateStmt" in node) return truncate(node.TruncateStmt, session);
  if ("TransactionStmt" in node) {
    const message = "Cannot begin or end a transaction here: each call is one already";
    throw new SqlError("0A000", message, { hint: "Use db.transaction(fn) to join several" });
  }
  unsupported(`the statement ${quoted(sql)}`, locate(node));
}

/** Runs again a statement that helped to define a table. */
export function redo({ sql, index, avoids }: Origin, session: Session): void {
  const [node] = parse(sql);
  // An index that was given no name must get the one that it got then.
  define(
    "IndexStmt" in node ? { IndexStmt: { ...node.IndexStmt, idxname: index } } : node,
    session,
    sql,
    avoids,
  );
}
