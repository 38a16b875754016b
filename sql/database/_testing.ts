import assert from "node:assert/strict";
import { runsOn } from "../../timely/logging/watched.ts";
import { Database } from "../mod.ts";

export async function opened(sql = "", options?) {
  const db = await Database.open(options);
  db.exec(sql);
  return db;
}

/** The rows of a query, as arrays. */
export function rows(db, sql, parameters = []) {
  return db.query(sql, parameters, { arrays: true });
}

/** Asserts that `action` throws an error with that SQLSTATE, and a message that matches. */
export function fails(action, code, message = /^Cannot /) {
  assert.throws(action, (error) => {
    assert.equal(error.code, code, error.stack);
    assert.match(error.message, message);
    return true;
  });
}

/** The events that a live query gives from now on. */
export function heard(query) {
  const events = [];
  query.subscribe((changes) => events.push(changes.toSorted((a, b) => a[1] - b[1])));
  query.subscribeStatus((status, error) => events.push(error?.code ?? status));
  return events;
}

/** How many rows the operators of its live queries hold. */
export const held = (db) =>
  db[runsOn].dataflows.flatMap(({ nodes }) => nodes)
    .reduce((sum, { operator }) => sum + (operator?.rows ?? 0), 0);
