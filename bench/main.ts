/** `deno task bench`: runs the suites of `suites/`, a process a contender. See `README.md`. */
import { cpus } from "node:os";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { type Arguments, main } from "../examples/cli.ts";
import { PEER_VERSIONS } from "./engines/versions.ts";
import { chart } from "./harness/chart.ts";
import { plainEdges } from "./harness/data.ts";
import { Launcher } from "./harness/launch.ts";
import { type Choice, PARTS } from "./harness/parts.ts";
import { published, withFigures } from "./harness/published.ts";
import { report } from "./harness/report.ts";
import {
  type Case,
  combine,
  merge,
  readResults,
  type Result,
  type Results,
  summarize,
  titleOf,
} from "./harness/results.ts";
import { RUNTIMES, type Workload } from "./harness/workload.ts";

const SUITES = [...Deno.readDirSync(new URL("./suites", import.meta.url))]
  .flatMap(({ name }) => name.match(/^([a-z]\w*)(?<!_test)\.ts$/)?.[1] ?? []).sort();

const options = {
  suite: {
    type: "string",
    short: "s",
    multiple: true,
    value: "NAME",
    choices: SUITES,
    help: "Only this suite",
  },
  workload: {
    type: "string",
    short: "w",
    multiple: true,
    value: "NAME",
    help: "Only this workload, as NAME or SUITE/NAME",
  },
  contender: {
    type: "string",
    short: "c",
    multiple: true,
    value: "NAME",
    help: "Only this contender",
  },
  size: {
    type: "integer",
    multiple: true,
    min: 1,
    help: "Run at this size, not the workload's own",
  },
  runtime: { type: "string", multiple: true, choices: RUNTIMES, help: "Run on this runtime" },
  main: { type: "boolean", help: "Only the cases of the published tables" },
  part: {
    type: "string",
    multiple: true,
    value: "NAME",
    choices: Object.keys(PARTS),
    help: "Only this part of --main",
  },
  runs: { type: "integer", min: 1, help: "How often to run each contender (5; with --quick, 1)" },
  minutes: {
    type: "number",
    min: 0,
    help: "Begin no pass that would take a part longer than this",
  },
  seconds: { type: "number", min: 0, help: "The time given to each series of rounds" },
  data: { type: "path", help: "A file of edges, for the workloads on real data" },
  quick: { type: "boolean", help: "Small sizes and few rounds: only checks that outputs agree" },
  strict: { type: "boolean", help: "Fail, not skip, where a tool such as cargo is missing" },
  results: { type: "path", help: "Merge into this JSON file, and write .md and .svg beside it" },
  report: { type: "boolean", help: "Run nothing: report on the file given by --results" },
  tables: { type: "boolean", help: "Print the tables of the README and docs/performance.md" },
  publish: { type: "boolean", help: "Write those tables into those pages" },
  list: { type: "boolean", help: "Run nothing: list the cases" },
  profile: { type: "path", value: "DIR", help: "Write a CPU profile of each Deno contender here" },
} as const;
type Options = Arguments<typeof options>["options"];

interface Planned {
  readonly blank: Omit<Case, "contenders">;
  readonly workload: Workload;
  /** The runs so far of each contender that has not failed or been skipped. */
  readonly runs: Map<string, Result[]>;
  /** How many runs each contender gets. */
  readonly passes: number;
}

function fail(what: string, error: unknown): void {
  console.error(`${what}: ${(error as Error).message}`);
  process.exitCode = 1;
}

/** The cases that the options leave, of every workload or of those that `choice` names. */
async function* plan(options: Options, choice?: Choice): AsyncIterable<Planned> {
  const wanted = (filter: string[], name: string): boolean =>
    filter.length === 0 || filter.includes(name);
  const { paths, among, ...settings } = choice ?? {};
  const passes = options.runs ?? (options.quick ? 1 : 5);
  for (const suite of SUITES.filter((name) => wanted(options.suite, name))) {
    if (paths?.every((path) => !path.startsWith(`${suite}/`))) continue;
    const module = await import(`./suites/${suite}.ts`).catch((error) => fail(suite, error));
    for (const whole of (module?.default ?? []) as Workload[]) {
      const path = `${suite}/${whole.name}`, workload: Workload = { ...whole, ...settings };
      const { name, about, targets = [], quickSize, needsData, covered, sizes, family = path } =
        workload;
      const isNamed = options.workload.includes(name) || options.workload.includes(path);
      if (!isNamed && options.workload.length > 0 || paths?.includes(path) === false) continue;
      // A quick run of everything leaves out what adds little, or builds slowly.
      const isSpared = (name: string) =>
        options.quick && !choice && !options.contender.includes(name) &&
        (name === "dbsp" || !isNamed && covered?.includes(name));
      const contenders = Object.keys(workload.contenders).filter((name) =>
        wanted(options.contender, name) && !isSpared(name) && (!among || among.includes(name))
      );
      if (contenders.length === 0) continue;
      if (needsData && !options.data && !options.quick) {
        console.error(`${path}: skipped, since it needs --data`);
        continue;
      }
      const own = options.quick ? [quickSize ?? Math.min(2000, ...sizes)] : sizes;
      const runtimes = options.runtime.length > 0 ? options.runtime : workload.runtimes;
      for (const size of options.size.length > 0 ? options.size : own) {
        for (const runtime of runtimes ?? ["deno"] as const) {
          const able = contenders.filter((name) =>
            size <= (workload.largest?.[name] ?? size) && workload.absent?.[name] !== runtime
          );
          const blank = { suite, workload: name, family, size, runtime, about, targets };
          yield { blank, workload, runs: new Map(able.map((name) => [name, []])), passes };
        }
      }
    }
  }
}

/** The cases of each part that is asked for, or all cases as one part with no name. */
async function planParts(options: Options): Promise<[name: string, cases: Planned[]][]> {
  const names = options.main && options.part.length === 0 ? Object.keys(PARTS) : options.part;
  const casesOf = (choice?: Choice) => Array.fromAsync(plan(options, choice));
  if (names.length === 0) return [["", await casesOf()]];
  return await Promise.all(names.map(async (name) => [
    name,
    (await Promise.all(PARTS[name].map(casesOf))).flat(),
  ]));
}

/** The contenders that have yet to run often enough. */
const waiting = ({ runs, passes }: Planned): [string, Result[]][] =>
  [...runs].filter(([, earlier]) => earlier.length < passes);

/** Runs each waiting contender once more, and gives the case with what those have measured. */
async function measure(
  planned: Planned,
  launcher: Launcher,
  options: Options,
  began: string,
): Promise<Case> {
  const { blank, workload, runs } = planned;
  const settings = {
    workload: workload.name,
    size: blank.size,
    batches: (workload.batches ?? [1, 1000]).filter((batch) => batch <= blank.size),
    seconds: options.seconds ?? (options.quick ? 0.01 : workload.seconds ?? 0.4),
  };
  const generator = workload.generator?.(blank.size), contenders: Case["contenders"] = {};
  for (const [contender, earlier] of waiting(planned)) {
    const title = `${titleOf(blank)}, ${contender}`;
    const side = workload.contenders[contender];
    const tools = [typeof side === "function" ? blank.runtime : "cargo", generator?.[0] ?? []];
    try {
      const missing = await launcher.missing(tools.flat());
      if (missing !== undefined) {
        if (options.strict) throw new Error(`Cannot run it: ${missing} is not installed`);
        console.error(`${title}: skipped, since ${missing} is not installed`);
        runs.delete(contender);
        continue;
      }
      const data = generator ? await launcher.generated(generator) : options.data;
      const start = performance.now();
      const order = { ...settings, contender, data };
      const measured = typeof side === "function"
        ? await launcher.javascript(blank.suite, blank.runtime, order, workload.program)
        : await launcher.rust(side, order);
      earlier.push(summarize(began, measured));
      contenders[contender] = combine(earlier);
      const elapsed = ((performance.now() - start) / 1000).toFixed(1);
      console.error(`${title}: run ${earlier.length} done in ${elapsed} s`);
    } catch (error) {
      fail(title, error);
      runs.delete(contender);
    }
  }
  return { ...blank, contenders };
}

function save(path: string | undefined, results: Results): void {
  if (path === undefined) return;
  const stem = path.replace(/\.json$/, "");
  Deno.writeTextFileSync(path, JSON.stringify(results) + "\n");
  Deno.writeTextFileSync(`${stem}.md`, report(results));
  Deno.writeTextFileSync(`${stem}.svg`, chart(results));
}

async function show(results: Results, { tables, publish }: Options): Promise<void> {
  if (!tables && !publish) return console.log(report(results));
  for (const [page, figures] of Object.entries(published(results))) {
    console.log(`${page}:\n\n${figures}\n`);
    if (!publish) continue;
    const path = fileURLToPath(new URL(`../${page}`, import.meta.url));
    Deno.writeTextFileSync(path, withFigures(Deno.readTextFileSync(path), figures));
    await new Deno.Command(Deno.execPath(), { args: ["fmt", "--quiet", path] }).output();
  }
}

async function bench(options: Options): Promise<void> {
  const results = readResults(options.results);
  if (options.report) {
    if (results.cases.length === 0) throw new Error("Cannot report: --results names no results");
    save(options.results, results);
    return show(results, options);
  }
  const parts = await planParts(options), cases = parts.flatMap(([, cases]) => cases);
  if (cases.length === 0) throw new Error("Cannot run: no case fits the options (see --list)");
  if (options.list) {
    return cases.forEach(({ blank, runs }) =>
      console.log(`${titleOf(blank)}: ${[...runs.keys()].join(", ")}`)
    );
  }
  using launcher = new Launcher(options);
  results.machine = `${cpus().length} cores of ${cpus()[0].model.trim()}, ${Deno.build.target}`;
  const needsData = cases.some(({ workload }) => workload.needsData);
  const data = needsData
    ? launcher.scratch("edges.tsv", await plainEdges(options.data))
    : undefined;
  const drain = async (queue: Iterable<Planned>, began: string) => {
    for (const planned of queue) {
      const measured = await measure(planned, launcher, { ...options, data }, began);
      Object.assign(results.versions, launcher.versions, PEER_VERSIONS);
      try {
        if (Object.keys(measured.contenders).length > 0) merge(results, measured);
      } catch (error) {
        fail(titleOf(measured), error);
        planned.runs.clear();
      }
      save(options.results, results);
    }
  };
  for (const [name, cases] of parts) {
    const began = new Date(), deadline = performance.now() + 60_000 * (options.minutes ?? Infinity);
    // A pass runs every case once, so a slow spell of the machine spoils at most one run of each.
    while (cases.some((planned) => waiting(planned).length > 0)) {
      const start = performance.now();
      // Where only outputs matter, each core takes cases from the queue.
      const queue = cases.values(), lanes = options.quick ? cpus().length : 1;
      await Promise.all(Array.from({ length: lanes }, () => drain(queue, began.toISOString())));
      if (2 * performance.now() - start > deadline) break;
    }
    if (name) console.error(`The part ${name} took ${Math.round((Date.now() - +began) / 1000)} s.`);
  }
  if (!options.quick) await show(results, options);
  console.error(process.exitCode ? "Some cases failed." : "All outputs agree.");
}

await main({
  name: "deno task bench",
  summary: "Times Tideline beside its peers on the same work, and checks that the outputs agree.",
  options,
  notes: `Suites: ${SUITES.join(", ")}.`,
}, ({ options }) => bench(options));
