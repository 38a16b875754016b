/** `deno task bench`: runs the suites of `suites/`, a process a contender. See `README.md`. */
import { cpus } from "node:os";
import process from "node:process";
import { type Arguments, main } from "../examples/cli.ts";
import { PEER_VERSIONS } from "./engines/versions.ts";
import { chart } from "./harness/chart.ts";
import { plainEdges } from "./harness/data.ts";
import { Launcher } from "./harness/launch.ts";
import { report } from "./harness/report.ts";
import {
  type Case,
  merge,
  readResults,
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
    help: "Only this workload",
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
  seconds: { type: "number", min: 0, help: "The time given to each series of rounds" },
  data: { type: "path", help: "A file of edges, for the workloads on real data" },
  quick: { type: "boolean", help: "Small sizes and few rounds: only checks that outputs agree" },
  strict: { type: "boolean", help: "Fail, not skip, where cargo, bun or node is missing" },
  results: { type: "path", help: "Merge into this JSON file, and write .md and .svg beside it" },
  report: { type: "boolean", help: "Run nothing: report on the file given by --results" },
  list: { type: "boolean", help: "Run nothing: list the cases" },
  profile: { type: "path", value: "DIR", help: "Write a CPU profile of each Deno contender here" },
} as const;
type Options = Arguments<typeof options>["options"];

interface Planned {
  readonly blank: Case;
  readonly workload: Workload;
  readonly contenders: string[];
}

function fail(what: string, error: unknown): void {
  console.error(`${what}: ${(error as Error).message}`);
  process.exitCode = 1;
}

async function* plan(options: Options): AsyncIterable<Planned> {
  const wanted = (filter: string[], name: string): boolean =>
    filter.length === 0 || filter.includes(name);
  for (const suite of SUITES.filter((name) => wanted(options.suite, name))) {
    const module = await import(`./suites/${suite}.ts`).catch((error) => fail(suite, error));
    for (const workload of (module?.default ?? []) as Workload[]) {
      const { name, about, targets = [], quickSize, needsData } = workload;
      const contenders = Object.keys(workload.contenders)
        .filter((name) => wanted(options.contender, name));
      if (!wanted(options.workload, name) || contenders.length === 0) continue;
      if (needsData && !options.data && !options.quick) {
        console.error(`${suite}/${name}: skipped, since it needs --data`);
        continue;
      }
      const own = options.quick ? [quickSize ?? Math.min(2000, ...workload.sizes)] : workload.sizes;
      const runtimes = options.runtime.length > 0 ? options.runtime : workload.runtimes;
      for (const size of options.size.length > 0 ? options.size : own) {
        for (const runtime of runtimes ?? ["deno"] as const) {
          const blank = { suite, workload: name, size, runtime, about, targets, contenders: {} };
          yield { blank, workload, contenders };
        }
      }
    }
  }
}

const began = new Date().toISOString();

async function measure(planned: Planned, launcher: Launcher, options: Options): Promise<void> {
  const { blank, workload, contenders } = planned;
  const settings = {
    workload: workload.name,
    size: blank.size,
    batches: (workload.batches ?? [1, 1000]).filter((batch) => batch <= blank.size),
    seconds: options.seconds ?? (options.quick ? 0.01 : workload.seconds ?? 0.4),
    data: options.data,
  };
  for (const contender of contenders) {
    const title = `${titleOf(blank)}, ${contender}`;
    const side = workload.contenders[contender];
    const tool = typeof side === "function" ? blank.runtime : "cargo";
    try {
      if (!await launcher.isInstalled(tool)) {
        if (options.strict) throw new Error(`Cannot run it: ${tool} is not installed`);
        console.error(`${title}: skipped, since ${tool} is not installed`);
        continue;
      }
      const start = performance.now();
      const order = { ...settings, contender };
      const measured = typeof side === "function"
        ? await launcher.javascript(blank.suite, blank.runtime, order, workload.program)
        : await launcher.rust(side, order);
      blank.contenders[contender] = summarize(began, measured);
      console.error(`${title}: done in ${((performance.now() - start) / 1000).toFixed(1)} s`);
    } catch (error) {
      fail(title, error);
    }
  }
}

function save(path: string | undefined, results: Results): void {
  if (path === undefined) return;
  const stem = path.replace(/\.json$/, "");
  Deno.writeTextFileSync(path, JSON.stringify(results) + "\n");
  Deno.writeTextFileSync(`${stem}.md`, report(results));
  Deno.writeTextFileSync(`${stem}.svg`, chart(results));
}

async function bench(options: Options): Promise<void> {
  const results = readResults(options.results);
  if (options.report) {
    if (results.cases.length === 0) throw new Error("Cannot report: --results names no results");
    save(options.results, results);
    return console.log(report(results));
  }
  const cases = await Array.fromAsync(plan(options));
  if (cases.length === 0) throw new Error("Cannot run: no case fits the options (see --list)");
  if (options.list) {
    return cases.forEach(({ blank, contenders }) =>
      console.log(`${titleOf(blank)}: ${contenders.join(", ")}`)
    );
  }
  using launcher = new Launcher(options.profile);
  results.machine = `${cpus().length} cores of ${cpus()[0].model.trim()}, ${Deno.build.target}`;
  const needsData = cases.some(({ workload }) => workload.needsData);
  const data = needsData
    ? launcher.scratch("edges.tsv", await plainEdges(options.data))
    : undefined;
  for (const planned of cases) {
    await measure(planned, launcher, { ...options, data });
    Object.assign(results.versions, launcher.versions, PEER_VERSIONS);
    try {
      if (Object.keys(planned.blank.contenders).length > 0) merge(results, planned.blank);
    } catch (error) {
      fail(titleOf(planned.blank), error);
    }
    save(options.results, results);
  }
  if (!options.quick) console.log(report(results));
  console.error(process.exitCode ? "Some cases failed." : "All outputs agree.");
}

await main({
  name: "deno task bench",
  summary: "Times Tideline beside its peers on the same work, and checks that the outputs agree.",
  options,
  notes: `Suites: ${SUITES.join(", ")}.`,
}, ({ options }) => bench(options));
