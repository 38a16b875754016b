/** Many live queries that differ in a parameter. Each reads its snapshot whenever it changes. */
import { Database } from "@tideline/dataflow/sql";
import type { Run } from "../harness/run.ts";
import type { Workload } from "../harness/workload.ts";

const QUERIES = 500;
// Each owner has this many issues.
const OWNED = 10;

type Issue = { id: number; owner: number; author: number; votes: number };
type Shown = { id: number; votes: number; name?: string };

const SQL = {
  filter: "SELECT * FROM issues WHERE owner = $1 ORDER BY votes DESC",
  top: "SELECT * FROM issues WHERE owner = $1 ORDER BY votes DESC LIMIT 5",
  join: `SELECT i.id, votes, name FROM issues i JOIN users u ON u.id = author
    WHERE owner = $1 ORDER BY votes DESC`,
};
type Shape = keyof typeof SQL;

// What else the peer gains from having an index on.
const INDEXED = { filter: [], top: ["votes"], join: ["author"] } as const;

function tables({ size }: Run) {
  const owners = size / OWNED;
  const issue = (id: number, votes = id) => ({ id, owner: id % owners, author: id % 100, votes });
  return {
    owners,
    issue,
    issues: Array.from({ length: size }, (_, id): Issue => issue(id)),
    users: Array.from({ length: 100 }, (_, id) => ({ id, name: `user ${id}` })),
  };
}

// Keeps the digest at that of what one query last showed.
function screen({ output }: Run): (rows: readonly Shown[]) => void {
  let last: unknown;
  return (rows) => {
    if (last) output.add(last, -1);
    output.add(last = rows.map(({ id, votes, name = "" }) => id + votes + name.length), 1);
  };
}

async function loaded(run: Run, shape: Shape) {
  const db = await Database.open(), { issues, users } = tables(run);
  db.exec(`CREATE TABLE issues (id int PRIMARY KEY, owner int, author int, votes int);
    CREATE TABLE users (id int PRIMARY KEY, name text)`);
  db.table("issues").insert(issues);
  db.table("users").insert(users);
  const open = (owner: number) => {
    const live = db.live<Shown>(SQL[shape], [owner]), show = screen(run);
    live.subscribe(() => show(live.snapshot()));
    show(live.snapshot());
    return live;
  };
  return { open, issues: db.table<Issue>("issues") };
}

async function drive(run: Run, open: (owner: number) => void, update: (row: Issue) => void) {
  const { issue, owners } = tables(run), count = Math.min(QUERIES, owners);
  await run.time("open", () => {
    for (let owner = 0; owner < count; owner++) open(owner);
  });
  await run.rounds("commit", (round) => update(issue(round % count, run.size + round)));
}

function beside(shape: Shape, about: string): Workload {
  return {
    name: shape,
    about: `Opens ${QUERIES} queries for ${about}, and then commits changes that each reach one.`,
    sizes: [10_000],
    contenders: {
      async tideline(run) {
        const { open, issues } = await loaded(run, shape);
        await drive(run, open, (row) => issues.upsert(row));
      },
      async "tanstack-db"(run) {
        const { eq, Query, synced, watch } = await import("../engines/tanstack_db.ts");
        const rows = tables(run), users = synced(rows.users, ["id"]).collection;
        const { collection, update } = synced(rows.issues, ["owner", ...INDEXED[shape]]);
        const query = (owner: number) => {
          const own = new Query().from({ i: collection }).where(({ i }) => eq(i.owner, owner))
            .orderBy(({ i }) => i.votes, "desc");
          if (shape !== "join") return shape === "top" ? own.limit(5) : own;
          return own.innerJoin({ u: users }, ({ i, u }) => eq(i.author, u.id))
            .select(({ i, u }) => ({ id: i.id, votes: i.votes, name: u.name }));
        };
        await drive(run, (owner) => watch(query(owner), screen(run)), update);
      },
    },
    targets: ["open", "commit"].map((metric) => ({ metric, against: "tanstack-db", atLeast: 1 })),
  };
}

const crowd: Workload = {
  name: "crowd",
  about: "A commit that reaches one query, with one open and with one for every owner.",
  sizes: [100_000],
  contenders: {
    async tideline(run) {
      const { open, issues } = await loaded(run, "top"), { owners } = tables(run);
      const commit = (round: number) => issues.update(0, { votes: run.size + round });
      open(0);
      await run.rounds("commit, one open", commit);
      for (let owner = 1; owner < owners; owner++) open(owner);
      await run.rounds("commit, all open", commit);
      commit(0);
      await run.rounds("open and close", (round) => open(round % owners).dispose());
    },
  },
  targets: [
    { metric: "commit, all open", against: { metric: "commit, one open" }, atLeast: 0.5 },
    { metric: "open and close", atMost: 100e-6 },
  ],
};

export default [
  beside("filter", "one owner's rows, in order"),
  beside("top", "the first five of one owner's rows"),
  beside("join", "one owner's rows with their authors' names"),
  crowd,
] satisfies Workload[];
