import type * as Util from "node:util";
import { show } from "../../data/values/mod.ts";
import { host } from "../journal/platform.ts";
import { clusterAddresses } from "./addresses.ts";
import type { ExecuteOptions } from "./execute.ts";

const FLAGS = {
  threads: { type: "string", short: "w" },
  processes: { type: "string", short: "n" },
  process: { type: "string", short: "p" },
  hostfile: { type: "string", short: "h" },
  listen: { type: "string" },
} as const;

/**
 * The options for `execute` that Timely's flags ask for: `-w` threads in each of `-n` processes, of
 * which this is number `-p`, at the addresses in the file `-h`; `--listen` is the option `listen`.
 * With several processes, the secret is the variable `TIDELINE_SECRET`. The other arguments, and
 * all after `--`, become `input`.
 */
export function optionsFromArguments(args: readonly string[]): ExecuteOptions {
  const { parseArgs } = host("read arguments").getBuiltinModule("node:util") as typeof Util;
  const { values, positionals } = parseArgs({
    args: [...args],
    options: FLAGS,
    allowPositionals: true,
  });
  const count = (name: "threads" | "processes" | "process", least: number) => {
    const text = values[name] ?? String(least);
    if (/^\d{1,4}$/.test(text) && +text >= least) return +text;
    throw new RangeError(
      `Cannot read --${name}: ${show(text)} is not a number from ${least} to 9999`,
    );
  };
  const processes = count("processes", 1);
  return {
    threads: count("threads", 1),
    process: count("process", 0),
    addresses: clusterAddresses(processes, values.hostfile),
    ...(values.listen !== undefined && { listen: values.listen }),
    secret: processes > 1 ? host().env.TIDELINE_SECRET : undefined,
    input: positionals,
  };
}
