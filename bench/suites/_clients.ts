/** `Database` and SQLite behind one interface. Each is imported when it is opened. */
import process from "node:process";
import type { DatabaseSync } from "node:sqlite";
import type { Database } from "@tideline/dataflow/sql";

export type Row = Readonly<Record<string, unknown>>;

/** Follows a query. */
export interface Reader extends AsyncDisposable {
  /** Its rows, once it has seen `write`. */
  after(write: () => void): readonly Row[] | Promise<readonly Row[]>;
}

export interface Client {
  script(text: string): void;
  insertAll(table: string, rows: Row[]): void;
  get(id: number): Row | undefined;
  insert(item: Row): void;
  update(id: number, score: number): boolean;
  /** The statement that gives how many rows it wrote. */
  exec(text: string): (id: number) => number;
  query(text: string): (id: number) => readonly Row[];
  /** The first rows of a live query, which is then closed. */
  open(text: string): (...parameters: number[]) => readonly Row[];
  /** By the metric that each is timed under. */
  readonly readers: Record<string, (query: string) => Reader | Promise<Reader>>;
}

export const SCHEMA = `
  CREATE TABLE owners (id integer PRIMARY KEY, name text);
  CREATE TABLE items (id integer PRIMARY KEY, owner integer, score integer, title text);
  CREATE INDEX items_owner ON items (owner)`;

const BLOCK = 10_000;

/** Makes the tables, with ten items to an owner. Past the first block, rows are copies of it. */
export function fill(client: Client, size: number): void {
  const length = Math.min(size, BLOCK),
    copy = (from: number) =>
      `INSERT INTO items SELECT id + ${from}, owner + ${from / 10}, score, title FROM items
       WHERE id BETWEEN 0 AND ${Math.min(size - from, BLOCK) - 1};
     INSERT INTO owners SELECT id + ${from / 10}, name FROM owners WHERE id BETWEEN 0 AND ${
        BLOCK / 10 - 1
      }`;
  const item = (id: number) => ({
    id,
    owner: Math.floor(id / 10),
    score: id * 7 % 1000,
    title: `item ${id}`,
  });
  client.script(SCHEMA);
  client.insertAll("items", Array.from({ length }, (_, id) => item(id)));
  client.insertAll(
    "owners",
    Array.from({ length: Math.ceil(length / 10) }, (_, id) => ({ id, name: `owner ${id}` })),
  );
  for (let from = BLOCK; from < size; from += BLOCK) client.script(copy(from));
}

function listening(db: Database, query: string): Reader {
  const live = db.live(query);
  let rows = live.snapshot();
  live.subscribe(() => rows = live.snapshot());
  return {
    after: (write) => (write(), rows),
    [Symbol.asyncDispose]: () => Promise.resolve(live.dispose()),
  };
}

/** A component that is rendered into a document by the time that the write returns. */
async function rendering(db: Database, query: string): Promise<Reader> {
  const window = new (await import("happy-dom")).Window();
  Object.assign(globalThis, { window, document: window.document });
  const { createElement } = await import("react"), { flushSync } = await import("react-dom");
  const { createRoot } = await import("react-dom/client");
  const { useLiveQuery } = await import("@tideline/dataflow/react");
  let rows: readonly Row[];
  const Count = () => `${(rows = useLiveQuery(db, query).rows).length} rows`;
  const root = createRoot(window.document.createElement("div"));
  flushSync(() => root.render(createElement(Count)));
  return {
    after: (write) => (flushSync(write), rows),
    [Symbol.asyncDispose]: () => (root.unmount(), window.happyDOM.close()),
  };
}

/** Both ends of an event stream, with no socket between them. */
async function streaming(db: Database, query: string): Promise<Reader> {
  const { followLive, liveResponse } = await import("@tideline/dataflow/http");
  const followed = followLive("http://localhost/", { fetch: () => liveResponse(db.live(query)) });
  await new Promise((resolve) => followed.subscribeStatus(resolve));
  let heard: (rows: readonly Row[]) => void;
  followed.subscribe(() => heard(followed.snapshot()));
  return {
    after: (write) => new Promise((resolve) => (heard = resolve, write())),
    [Symbol.asyncDispose]: () => Promise.resolve(followed.dispose()),
  };
}

export async function tideline(): Promise<Client> {
  const db = await (await import("@tideline/dataflow/sql")).Database.open();
  return {
    script: (text) => db.exec(text),
    insertAll: (table, rows) => db.table(table).insert(rows),
    get: (id) => db.table("items").get(id),
    insert: (item) => db.table("items").insert(item),
    update: (id, score) => db.table("items").update(id, { score }),
    exec: (text) => (id) => db.exec(text, [id]).count,
    query: (text) => (id) => db.query(text, [id]),
    open: (text) => (...parameters) => {
      using live = db.live(text, parameters);
      return live.snapshot();
    },
    readers: {
      "live: a change": (query) => listening(db, query),
      "hook: a change": (query) => rendering(db, query),
      "stream: a change": (query) => streaming(db, query),
    },
  };
}

export function sqlite(): Promise<Client> {
  // The two agree in all that is used here.
  const [module, name] = "Bun" in globalThis
    ? ["bun:sqlite", "Database"]
    : ["node:sqlite", "DatabaseSync"];
  const db: DatabaseSync = new (Reflect.get(process.getBuiltinModule(module)!, name))(":memory:");
  const statements = new Map<string, ReturnType<DatabaseSync["prepare"]>>();
  const prepared = (text: string) => {
    // A number is bound as a float, which would divide as one.
    const own = () => db.prepare(text.replaceAll("$1", "CAST(?1 AS integer)"));
    return statements.get(text) ?? statements.set(text, own()).get(text)!;
  };
  const query = (text: string) => (...parameters: number[]) => prepared(text).all(...parameters);
  const put = (text: string, row: Row) => prepared(text).run(...Object.values(row) as number[]);
  return Promise.resolve({
    script: (text) => db.exec(text),
    insertAll(table, rows) {
      const text = `INSERT INTO ${table} VALUES (${Object.keys(rows[0]).map(() => "?")})`;
      db.exec("BEGIN");
      for (const row of rows) put(text, row);
      db.exec("COMMIT");
    },
    get: (id) => prepared("SELECT * FROM items WHERE id = ?").get(id),
    insert: (item) => put("INSERT INTO items VALUES (?, ?, ?, ?)", item),
    update: (id, score) =>
      prepared("UPDATE items SET score = ? WHERE id = ?").run(score, id).changes > 0,
    exec: (text) => (id) => prepared(text).run(id).changes as number,
    query,
    open: query,
    readers: {
      "live: a change": (text) => ({
        after: (write) => (write(), prepared(text).all()),
        [Symbol.asyncDispose]: () => Promise.resolve(),
      }),
    },
  });
}
