/** How much memory this process holds. */
import { readFileSync } from "node:fs";
import process from "node:process";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** Linux only. `maxRSS` will not do, since a process inherits its parent's. */
export function residentBytes(field: "VmRSS" | "VmHWM"): number {
  if (process.platform !== "linux") return 0;
  const status = readFileSync("/proc/self/status", "utf8");
  return 1024 * parseInt(status.slice(status.indexOf(field) + field.length + 1));
}

/** The heap and its buffers after a full collection. */
export function retainedBytes(): number {
  setFlagsFromString("--expose-gc");
  const collect = "Bun" in globalThis
    ? () => Reflect.get(globalThis, "Bun").gc(true)
    : runInNewContext("gc");
  // The second pass waits for the buffers that the first let go of.
  collect();
  collect();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}
