import { useEffect, useMemo, useRef, useSyncExternalStore } from "react";
import type { ReadableView, ViewState } from "../../operators/views/readable.ts";
import { compiled, type Sql } from "../../sql/database/built_query.ts";
import type { Database } from "../../sql/database/database.ts";
import type { Row } from "../../sql/tables/objects.ts";
import { keyOf, queryStore } from "./queries.ts";
import { follow, type Shown } from "./shown.ts";
import { requireView, Store, type ViewMaker } from "./store.ts";

/**
 * The rows of a query, kept current. They are there in the first render, and in the first after its
 * text or parameters change, which are compared by value. A mistake in the text is thrown.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { createElement } from "react";
 * import { renderToString } from "react-dom/server";
 * import { useLiveQuery } from "@tideline/dataflow/react";
 * import { Database } from "@tideline/dataflow/sql";
 *
 * using db = await Database.open();
 * db.exec("CREATE TABLE votes (choice text); INSERT INTO votes VALUES ('tea')");
 *
 * function Votes({ choice }: { choice: string }) {
 *   const { rows } = useLiveQuery(db, "SELECT count(*) FROM votes WHERE choice = $1", [choice]);
 *   return `${choice}: ${rows[0].count}`;
 * }
 * assert.equal(renderToString(createElement(Votes, { choice: "tea" })), "tea: 1");
 * ```
 */
export function useLiveQuery<R = Row>(
  db: Database,
  sql: Sql<R>,
  parameters?: readonly unknown[],
): ViewState<Readonly<R>> {
  const query = compiled(sql, parameters), key = keyOf(query.parameters) + query.sql;
  return useStore(useMemo(() => queryStore(db, query, key) as Store<R>, [db, key]));
}

/** The rows of a view that outlives the component, kept current. */
export function useView<R>(view: ReadableView<R>): ViewState<R>;
/**
 * The rows of a view that the component owns. `make` is called again when `dependencies` change, and
 * each view that it makes is disposed of, even if its render is thrown away.
 */
export function useView<R>(make: ViewMaker<R>, dependencies: readonly unknown[]): ViewState<R>;
export function useView<R>(
  source: ReadableView<R> | ViewMaker<R>,
  dependencies?: readonly unknown[],
): ViewState<R> {
  const isMade = typeof source === "function";
  if (isMade && !Array.isArray(dependencies)) {
    throw new TypeError(
      "Cannot use a view: a function that makes one needs a list of dependencies",
    );
  }
  const make: ViewMaker<R> = (own) => {
    if (!isMade) return source;
    const view = requireView(source(own));
    own(view);
    return view;
  };
  return useStore(useMemo(() => new Store(make), isMade ? dependencies! : [source]));
}

function useStore<R>(store: Store<R>): ViewState<R> {
  const reading = useSyncExternalStore(store.subscribe, store.read, store.readOnce);
  const committed = useRef<Shown<R>>(undefined);
  const shown = useMemo(() => follow(committed.current, reading), [reading]);
  useEffect(() => void (committed.current = shown), [shown]);
  return shown.state;
}
