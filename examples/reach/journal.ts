/**
 * `--journal` and `--replay`: the commits in a journal, each at the time of its number.
 *
 * To survive a restart, call `persist`. This program also replays its history and may run on several
 * workers, so it keeps a journal, and by hand the two rules that `persist` would keep for it: a
 * commit is on disk before the dataflow sees it, and a restart loads only what is present.
 */
import { existsSync } from "node:fs";
import { Journal, readJournal } from "@tideline/dataflow/io";
import { show } from "@tideline/dataflow/lattice";
import type { Commit } from "./engine.ts";
import { readChanges } from "./files.ts";
import { Graph } from "./graph.ts";
import type { Edge } from "./query.ts";

/** An edge, a root with its place on the command line, or that changes go both ways. */
type Fact = Edge | readonly [place: number, root: string] | "undirected";

interface JournalOptions {
  readonly root: readonly string[];
  readonly changes?: string;
  readonly journal?: string;
  readonly replay?: string;
}

/** The commits to run. `fresh` gives those of `edges` and `changes`, and is read only if needed. */
export async function* journaled(
  edges: string | undefined,
  { root, changes, journal, replay }: JournalOptions,
  fresh: AsyncIterable<Commit>,
): AsyncIterable<Commit> {
  if (replay !== undefined) {
    if ((edges ?? changes ?? journal ?? root[0]) === undefined) return yield* replayed(replay);
    throw new Error("Cannot use --replay with EDGES, --root, --changes or --journal");
  }
  if (journal === undefined) return yield* fresh;
  if (!existsSync(journal) && (edges !== undefined || changes === undefined)) {
    return yield* recorded(journal, fresh);
  }
  if (edges !== undefined) {
    throw new Error(`Cannot record to ${journal}: it exists (leave out EDGES to carry on from it)`);
  }
  if (root.length > 0) throw new Error(`Cannot use --root: ${journal} has its own roots`);
  yield* resumed(journal, changes);
}

/** Each commit is on disk before its answer is printed. */
async function* recorded(path: string, commits: AsyncIterable<Commit>): AsyncIterable<Commit> {
  // Made only once there is a load, so that a mistake in EDGES leaves no file in the way.
  let journal: Journal<Fact> | undefined;
  try {
    for await (const commit of commits) {
      await append(journal ??= await Journal.create(path), commit);
      yield commit;
    }
    await journal?.pause();
  } finally {
    await journal?.dispose();
  }
}

/** The journal's present state as one load, and then the changes. */
async function* resumed(path: string, changes: string | undefined): AsyncIterable<Commit> {
  await using journal = await Journal.open<Fact>(path);
  const facts = await journal.contents();
  if (facts.length === 0) throw new Error(`Cannot carry on from ${path}: it ends before its load`);
  const load = commitOf(path, facts), graph = new Graph();
  yield load;
  graph.apply(load);
  for await (const commit of changes === undefined ? [] : readChanges(changes, graph)) {
    await append(journal, commit);
    yield commit;
  }
  await journal.pause();
}

async function* replayed(path: string): AsyncIterable<Commit> {
  const messages = readJournal<Fact>(path);
  let facts: [Fact, number][] = [], commits = 0;
  for await (const message of messages) {
    if (message.kind === "updates") {
      for (const [fact, , weight] of message.updates) facts.push([fact, weight]);
    } else if (facts.length > 0) {
      yield commitOf(path, facts);
      facts = [];
      commits++;
    }
  }
  if (messages.ending !== "cut") return;
  const whole = `${commits} whole commit${commits === 1 ? "" : "s"}`;
  throw new Error(`Cannot replay all of ${path}: it is cut short, and incomplete after ${whole}`);
}

function append(journal: Journal<Fact>, { roots, edges, undirected }: Commit): Promise<void> {
  const [time] = journal.frontier;
  function* updates(): Iterable<[Fact, number, number]> {
    if (undirected) yield ["undirected", time, 1];
    for (const [place, [root, weight]] of roots.entries()) yield [[place, root], time, weight];
    for (const [edge, weight] of edges) yield [edge, time, weight];
  }
  return journal.append(updates(), [time + 1]);
}

function commitOf(path: string, facts: [Fact, number][]): Commit {
  const roots: Commit["roots"][number][] = [], edges: [Edge, number][] = [];
  const places = new Map<string, number>();
  const undirected = facts.some(([fact]) => fact === "undirected");
  for (const [fact, weight] of facts) {
    if (fact === "undirected") continue;
    const [from, to] = Array.isArray(fact) && fact.length === 2 ? fact : [];
    if (typeof to === "string" && typeof from === "string") edges.push([fact as Edge, weight]);
    else if (typeof to === "string" && typeof from === "number") {
      roots.push([to, weight]);
      places.set(to, from);
    } else throw new Error(`Cannot use ${path}: ${show(fact)} is neither an edge nor a root`);
  }
  return {
    roots: roots.sort(([a], [b]) => places.get(a)! - places.get(b)!),
    edges,
    ...(undirected && { undirected }),
  };
}
