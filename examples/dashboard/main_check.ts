/** The dashboard and the shell, as users run them. Needs PostgreSQL and Chromium. */
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { run, until } from "../../adapters/postgres/_testing.ts";
import { browserTest } from "../../specs/browser.ts";

function start(script, ...args) {
  const child = new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", "--no-check", fileURLToPath(new URL(script, import.meta.url)), ...args],
    stdin: "piped",
    stdout: "piped",
    stderr: "null",
  }).spawn();
  let output = "";
  child.stdout.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void (output += text) }));
  return {
    stdin: child.stdin,
    prints: (pattern) => until(() => pattern.test(output)).then(() => pattern.exec(output)[1]),
    async [Symbol.asyncDispose]() {
      child.kill("SIGINT");
      assert.equal((await child.status).code, 0);
    },
  };
}

browserTest("the dashboard and the shell show a change on the server", async (page) => {
  let file;
  {
    await using dashboard = start("./main.ts", "--port", "0");
    file = await dashboard.prints(/cat (.*)\)/);
    const url = readFileSync(file, "utf8");
    await page.goto(await dashboard.prints(/(http\S+)/));
    await page.getByRole("cell", { name: "North" }).first().waitFor();
    await using shell = start("../sql/main.ts", "--postgres", url, "--table", "products");
    await new Blob(["\\watch SELECT name FROM products WHERE id = 7;"]).stream().pipeTo(
      shell.stdin,
    );
    await shell.prints(/Rope/);
    await run(
      url,
      "UPDATE products SET name = '<b>Line</b>' WHERE id = 7; UPDATE orders SET product = 7",
    );
    await page.getByRole("cell", { name: "<b>Line</b>" }).first().waitFor();
    await shell.prints(/- Rope\n.*\+ <b>Line/);
  }
  assert.ok(!existsSync(file));
});
