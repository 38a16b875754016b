/** What needs other tools: Bun and `openssl`. */
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { assertAllFail, CASES, certificate, freeAddresses, valuesOf } from "./_support.ts";
import { threadTests } from "./_threads.ts";
import { execute } from "../../io/mod.ts";

async function output(command: string, ...args: string[]): Promise<string> {
  const { success, stdout, stderr } = await new Deno.Command(command, { args }).output();
  assert(success, new TextDecoder().decode(stderr));
  return new TextDecoder().decode(stdout);
}

Deno.test("threads pass the same tests in Bun", async () => {
  const passed = await output("bun", fileURLToPath(new URL("./_threads.ts", import.meta.url)));
  assert.deepEqual(passed.trim().split("\n"), Object.keys(threadTests));
});

Deno.test("links over TLS work, and a certificate that is not trusted is refused", async () => {
  const { key, cert } = await certificate("IP:127.0.0.1");
  const run = async (input: string, caCerts: string[], startTimeout?: number) => {
    const options = {
      addresses: freeAddresses(2),
      input,
      tls: { key, cert, caCerts },
      startTimeout,
    };
    return (await Promise.all([0, 1].map((process) => execute(CASES, { ...options, process }))))
      .flat();
  };
  assert.deepEqual(valuesOf(await run("count", [cert])), [[[[7, 2], 1]], []]);
  valuesOf(await run("flood", [cert]));
  assertAllFail(await run("count", [], 500), /certificate|UnknownCA/i);
});
