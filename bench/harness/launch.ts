/** Builds and starts contenders' processes. */
import { cpSync } from "node:fs";
import { join, parse } from "node:path";
import { fileURLToPath } from "node:url";
import type { Order } from "./child.ts";
import type { Measured } from "./run.ts";
import type { Runtime, RustContender } from "./workload.ts";

const path = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));
const quoted = (file: string | URL): string => JSON.stringify(new URL(file, import.meta.url));
const CONFIG = ["--config", path("../../deno.json"), "--no-lock"];
const CRATES = [
  "differential-dataflow",
  "timely",
  "differential-dogs3",
  "antichain",
  "columnar",
  "dbsp",
];
const ESBUILD = "npm:esbuild@0.25.5";
// Bundled, the parser would not find its WebAssembly, and React would be its build for development.
const UNBUNDLED = ["libpg-query", "react", "react-dom"];
// Enough for the first build of DBSP.
const TIME_LIMIT_MS = 1_800_000;

/** Installs a package in `folder`, from Deno's cache. */
async function installPackage(name: string, folder: string): Promise<string> {
  const info = JSON.parse(await execute(Deno.execPath(), ["info", ...CONFIG, "--json", name]));
  const modules = join(folder, "node_modules");
  const install = (id: string) => {
    const { name, localPath, dependencies } = info.npmPackages[id];
    cpSync(localPath, join(modules, name), { recursive: true });
    dependencies.forEach(install);
  };
  install(info.modules[0].npmPackage);
  return modules;
}

/** The standard output of a command that must succeed. */
async function execute(command: string, args: string[], cwd?: string): Promise<string> {
  const signal = AbortSignal.timeout(TIME_LIMIT_MS);
  const env = { NO_COLOR: "1", NODE_ENV: "production" };
  const result = await new Deno.Command(command, { args, signal, env, cwd }).output();
  const decoder = new TextDecoder();
  if (result.success) return decoder.decode(result.stdout).trim();
  const said = decoder.decode(result.stderr).trim().slice(0, 2000);
  throw new Error(`Cannot run ${command}: it ended with ${result.signal ?? result.code}\n${said}`);
}

export class Launcher implements Disposable {
  /** Of each tool and crate used so far. */
  readonly versions: Record<string, string> = { deno: Deno.version.deno };
  readonly #scratch = Deno.makeTempDirSync({ prefix: "tideline-bench-" });
  readonly #built = new Map<string, Promise<string>>();
  readonly #profiles: string | undefined;
  readonly #cargoProfile: string;

  /** With `profile`, each Deno contender writes a CPU profile to that folder. */
  constructor({ profile, quick }: { profile?: string; quick?: boolean }) {
    this.#profiles = profile;
    this.scratch("package.json", `{ "type": "module" }`);
    this.#cargoProfile = quick ? "quick" : "release";
  }

  /** The first of `tools` that is not installed. */
  async missing(tools: readonly string[]): Promise<string | undefined> {
    for (const tool of tools) {
      try {
        this.versions[tool] ??= (await execute(tool, ["--version"])).match(/\d[\d.]*/)![0];
      } catch (error) {
        if (error instanceof Deno.errors.NotFound) return tool;
        throw error;
      }
    }
  }

  async javascript(
    suite: string,
    runtime: Runtime,
    order: Order,
    program?: URL,
  ): Promise<Measured> {
    const name = program ? `${suite}-threads` : suite;
    const source = await this.#once(`${name}.js`, () => Promise.resolve(this.#entry(name, suite)));
    const entry = runtime === "deno"
      ? source
      : await this.#once(`${name} on ${runtime}`, () => this.#compile(source, runtime, program));
    const args = [entry, JSON.stringify(order)];
    if (runtime !== "deno") return measure(runtime, args);
    const profile = this.#profiles === undefined ? [] : [
      "--cpu-prof",
      "--cpu-prof-md",
      `--cpu-prof-dir=${this.#profiles}`,
      `--cpu-prof-name=${suite}-${order.workload}-${order.contender}.cpuprofile`,
    ];
    return measure(Deno.execPath(), ["run", "-A", ...CONFIG, ...profile, ...args]);
  }

  async rust({ crate, bin, workload, workers }: RustContender, order: Order): Promise<Measured> {
    const { size, seconds, batches, data = "" } = order;
    const args = [workload, workers, size, seconds, batches, data].map(String);
    return measure(await this.#once(bin, () => this.#cargo(crate, bin)), args);
  }

  /** The folder that `command` has filled. */
  generated([tool, ...args]: readonly string[]): Promise<string> {
    return this.#once([tool, ...args].join(" "), async () => {
      const folder = Deno.makeTempDirSync({ dir: this.#scratch });
      await execute(tool, args, folder);
      return folder;
    });
  }

  /** Writes a file that lasts as long as the launcher, and returns its path. */
  scratch(name: string, text: string): string {
    const file = join(this.#scratch, name);
    Deno.writeTextFileSync(file, text);
    return file;
  }

  [Symbol.dispose](): void {
    Deno.removeSync(this.#scratch, { recursive: true });
  }

  #once(key: string, build: () => Promise<string>): Promise<string> {
    if (!this.#built.has(key)) this.#built.set(key, build());
    return this.#built.get(key)!;
  }

  #entry(name: string, suite: string): string {
    return this.scratch(
      `${name}.js`,
      `import { serve } from ${quoted("./child.ts")};
      import suite from ${quoted(`../suites/${suite}.ts`)};
      await serve(suite);`,
    );
  }

  /** For Bun and Node. Threads load `program` and the library by URL, so those are split out. */
  async #compile(entry: string, runtime: Runtime, program?: URL): Promise<string> {
    const { name, base } = parse(entry), folder = join(this.#scratch, `${name}-${runtime}`);
    const split = program === undefined ? [] : [
      this.scratch(
        `${parse(program.pathname).name}.js`,
        `export { default } from ${quoted(program)};`,
      ),
      this.scratch("thread.js", `export { serve } from ${quoted("../../io/threads/thread.ts")};`),
    ];
    for (const name of UNBUNDLED) await this.#once(name, () => installPackage(name, this.#scratch));
    const external = UNBUNDLED.flatMap((name) => ["--external", name]);
    // Split, so that what a contender imports later is also loaded later.
    const bundle = ["bundle", ...CONFIG, ...external, "--code-splitting", "--outdir", folder];
    await execute(Deno.execPath(), [...bundle, entry, ...split]);
    if (runtime === "node") {
      // Node 20 cannot parse `using`, and `deno bundle` takes no target.
      const lower = [
        join(folder, "*.js"),
        "--target=node20",
        `--outdir=${folder}`,
        "--allow-overwrite",
      ];
      await execute(Deno.execPath(), ["run", "-A", ...CONFIG, ESBUILD, ...lower]);
    }
    return join(folder, base);
  }

  async #cargo(crate: string, bin: string): Promise<string> {
    // DBSP is built once, and apart, since its crates have other features and settings.
    const folder = path(`../${crate}`), shared = Deno.env.get("CARGO_TARGET_DIR");
    const settings = crate === "rust"
      ? ["--profile", this.#cargoProfile]
      : ["--release", ...shared ? ["--target-dir", join(shared, crate)] : []];
    const messages = await execute("cargo", [
      ...["build", "--quiet", ...settings, "--locked", "--bin", bin],
      ...["--manifest-path", join(folder, "Cargo.toml")],
      "--message-format=json-render-diagnostics",
    ]);
    const artifacts = messages.split("\n").map((line) => JSON.parse(line));
    for (const { package_id } of artifacts) {
      const [, name, version] = package_id?.match(/#(.+)@(.+)$/) ?? [];
      if (CRATES.includes(name)) this.versions[name] = version;
    }
    return artifacts.find(({ executable }) => executable).executable;
  }
}

async function measure(command: string, args: string[]): Promise<Measured> {
  const output = await execute(command, args);
  return JSON.parse(output.slice(output.lastIndexOf("\n") + 1));
}
