import { fileURLToPath } from "node:url";
import { decodeValue } from "../../io/codec/value.ts";

const script = fileURLToPath(new URL("./_process.ts", import.meta.url));

/** Starts the processes numbered `which`, in that order, and kills those still running at the end. */
export function startProcesses(addresses: string[], which: number[], ...args: unknown[]) {
  const hosts = Deno.makeTempFileSync();
  Deno.writeTextFileSync(hosts, addresses.join("\n"));
  const children = which.map((p) =>
    new Deno.Command(Deno.execPath(), {
      args: ["run", "-A", script, "-n", addresses.length, "-p", p, "-h", hosts, ...args].map(
        String,
      ),
      env: { TIDELINE_SECRET: "a secret for a test" },
      stdout: "piped",
    }).spawn()
  );
  const outputs = children.map((child) => child.output());
  return {
    children,
    async outcomes<R>(i: number) {
      const last = new TextDecoder().decode((await outputs[i]).stdout).trim().split("\n").at(-1);
      return decodeValue(Uint8Array.from(JSON.parse(`[${last}]`))) as PromiseSettledResult<R>[];
    },
    async [Symbol.asyncDispose]() {
      for (const child of children) {
        await Promise.resolve().then(() => child.kill("SIGKILL")).catch(() => "It has ended");
      }
      await Promise.all(outputs);
      Deno.removeSync(hosts);
    },
  };
}
