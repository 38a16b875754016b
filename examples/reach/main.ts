/** `deno task reach`: what does this depend on, and how many hops away? See `docs/reach.md`. */
import { existsSync } from "node:fs";
import { Worker } from "@tideline/dataflow";
import { serveDiagnostics } from "@tideline/dataflow/io";
import { type Arguments, main, userPath } from "../cli.ts";
import { clusterEngine, clusterOptions, serve } from "./cluster.ts";
import { demoCommits } from "./demo.ts";
import { readEdgeList } from "./edge_list.ts";
import { type Commit, type Engine, engineOn } from "./engine.ts";
import { loadOf, readChanges } from "./files.ts";
import { Graph } from "./graph.ts";
import { journaled } from "./journal.ts";
import { jsonPrinter, Progress, TextPrinter } from "./output.ts";

const DEMO_NODES = 100_000;

const options = {
  root: {
    type: "string",
    multiple: true,
    value: "NAME",
    help: "Start here, not at the first name",
  },
  undirected: { type: "boolean", help: "Edges go both ways, in EDGES and in the changes" },
  changes: { type: "path", help: 'Lines "+ from to" and "- from to", each one commit' },
  json: { type: "boolean", help: "Print one line of JSON for the load and for each change" },
  check: { type: "boolean", help: "Compare each answer with a plain breadth-first search" },
  journal: { type: "path", help: "Record the inputs here; without EDGES, carry on from it" },
  replay: { type: "path", help: "Print the commits of a journal" },
  inspect: { type: "boolean", help: "Serve a live page of the dataflow on loopback, until Ctrl-C" },
  ...clusterOptions,
} as const;
type Options = Arguments<typeof options>["options"];

/** The load, then each change. */
async function* commitsOf(
  path: string | undefined,
  { root, changes, undirected }: Options,
  progress: Progress,
): AsyncIterable<Commit> {
  if (path === undefined) {
    if (root.length === 0 && changes === undefined) return yield* demoCommits(DEMO_NODES);
    throw new Error(`Cannot use --${changes ? "changes" : "root"}: no EDGES file is given`);
  }
  if (changes !== undefined && !existsSync(changes)) {
    throw new Error(`Cannot read ${changes}: there is no such file`);
  }
  const list = await readEdgeList(path, {
    roots: root,
    undirected,
    onProgress: (count) => progress.status = `Read ${count.toLocaleString("en")} edges`,
  });
  const load = { ...loadOf(path, list.edges, root), undirected: list.undirected };
  yield load;
  if (changes === undefined) return;
  const graph = new Graph();
  graph.apply(load);
  yield* readChanges(changes, graph);
}

function startEngine(options: Options): Engine | Promise<Engine> {
  const isAlone = options.threads * options.processes === 1 && options.hostfile === undefined;
  if (!isAlone) {
    if (options.inspect) throw new Error("Cannot use --inspect with several threads or processes");
    return clusterEngine(options);
  }
  const worker = new Worker();
  if (options.inspect) console.error(`Inspect at ${serveDiagnostics(worker).url} (Ctrl-C ends)`);
  return engineOn(worker);
}

async function reach(path: string | undefined, options: Options): Promise<void> {
  if (options.process) return serve(options);
  if (options.undirected && path === undefined) {
    throw new Error("Cannot use --undirected: no EDGES file is given (a journal remembers it)");
  }
  const printer = options.json ? jsonPrinter : new TextPrinter();
  const isDemo = (path ?? options.journal ?? options.replay) === undefined;
  const reference = options.check || isDemo ? new Graph() : undefined;
  using progress = new Progress();
  await using engine = await startEngine(options);
  for await (const commit of journaled(path, options, commitsOf(path, options, progress))) {
    progress.status = `Following ${commit.edges.length.toLocaleString("en")} edges`;
    const start = performance.now();
    const histogram = await engine.apply(commit);
    const ms = performance.now() - start;
    progress[Symbol.dispose]();
    reference?.apply(commit);
    printer.answer({ commit, histogram, ms, recomputeMs: reference?.check(histogram) });
  }
  printer.end();
  // The page's server keeps the process alive, and the engine must stay for it to show.
  if (options.inspect) await new Promise(() => {});
}

await main(
  {
    name: "deno task reach",
    summary:
      "Finds what the roots depend on and how many hops away, then keeps the answer current.",
    positionals: ["[EDGES]"],
    options,
    notes:
      `EDGES has one "from to" pair a line, split by a tab, comma, semicolon or spaces, and may be
gzipped. Files of SNAP, KONECT, Matrix Market, Gephi and spreadsheets are read as they are.
Without it, a generated graph is loaded, changed and checked.`,
  },
  ({ options, positionals: [edges] }) =>
    reach(edges === undefined ? edges : userPath(edges), options),
);
