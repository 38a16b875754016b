import assert from "node:assert/strict";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { Database } from "../../sql/mod.ts";
import { followPostgres } from "./mod.ts";

/** The driver's sockets and timers end a little after a test does. */
export const LOOSE = { sanitizeOps: false, sanitizeResources: false };

/** The rows of the last statement, as arrays, on a connection of its own. */
export async function run(url, text) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  try {
    return [await client.query({ text, rowMode: "array" })].flat().at(-1).rows;
  } finally {
    await client.end();
  }
}

export function changed(url, parts) {
  return Object.assign(new URL(url), parts).href;
}

let databases = 0;

/** A new database on the server, with `schema` run in it. */
export async function fresh(server, schema, settings = "") {
  const name = `test_${++databases}`, url = changed(server.url, { pathname: name });
  await run(server.url, `CREATE DATABASE ${name} ${settings}`);
  await run(url, schema);
  return { url, sql: (text) => run(url, text) };
}

/** A follower of such a database. */
export async function following(server, schema, options = {}, settings = "") {
  const { url, sql } = await fresh(server, schema, settings), db = await Database.open();
  const follower = await followPostgres(db, { url, ...options }), statuses = [];
  follower.subscribeStatus((status) => statuses.push(status));
  return {
    url,
    sql,
    db,
    follower,
    statuses,
    async change(text) {
      await sql(text);
      await follower.caughtUp();
    },
    async [Symbol.asyncDispose]() {
      await follower.dispose();
      db.dispose();
    },
  };
}

/** Asserts that a table has the server's columns and rows. Values are compared as text. */
export async function agrees({ db, sql }, table) {
  const { columns } = db.exec(`SELECT * FROM ${table} LIMIT 0`, [], { arrays: true });
  const names = await sql(`SELECT attname FROM pg_attribute WHERE attrelid = '${table}'::regclass
    AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum`);
  assert.deepEqual(columns, names.flat());
  const query = `SELECT ${
    columns.map((name) => `${pg.escapeIdentifier(name)}::text`)
  } FROM ${table}`;
  const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();
  const expected = await sql(`SET TimeZone = UTC; SET DateStyle = ISO; SET IntervalStyle = postgres;
    SET extra_float_digits = 1; SET bytea_output = hex; ${query}`);
  assert.deepEqual(sorted(db.query(query, [], { arrays: true })), sorted(expected));
}

export async function until(condition, seconds = 30) {
  for (let tries = 0; !await condition(); tries++) {
    assert.ok(tries < 50 * seconds, `Still not so: ${condition}`);
    await sleep(20);
  }
}

/** A way to a server on loopback that can be cut, or made to drop everything in silence. */
export async function proxy(url) {
  const sockets = new Set(), port = Number(new URL(url).port);
  const listener = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    for (const [from, to] of [[near, far], [far, near]]) {
      sockets.add(from.setNoDelay(true));
      from.on("error", () => {}).on("close", () => (sockets.delete(from), to.destroy())).pipe(to);
    }
  });
  await new Promise((resolve) => listener.listen(0, "127.0.0.1", resolve));
  const cut = () => sockets.forEach((socket) => socket.destroy());
  return {
    url: changed(url, { port: listener.address().port }),
    cut,
    freeze: () => sockets.forEach((socket) => socket.unpipe().pause()),
    [Symbol.dispose]() {
      listener.close();
      cut();
    },
  };
}
