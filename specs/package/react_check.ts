/** Renders with the installed package, in applications that have chosen a React. Needs npm and Bun. */
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { installed, ROOT, run, scratch } from "./_support.ts";

// A second copy of React would make the hook throw.
const PROGRAM = `
  import { createElement, version } from "react";
  import { renderToString } from "react-dom/server";
  import { Input, Worker } from "@tideline/dataflow";
  import { useView } from "@tideline/dataflow/react";

  const worker = new Worker();
  const view = worker.dataflow((scope) => {
    const words = new Input(scope);
    words.insert(version);
    return words.collection.view();
  });
  worker.commit();
  console.log(renderToString(createElement(() => useView(view).rows[0])));
  process.exit(); // On Deno, the server renderer of React 19.1 leaves a port open.`;

Deno.test("npm installs no React, and the hooks use the one that an application adds", async () => {
  using folder = scratch();
  const project = await installed(folder.path);
  writeFileSync(join(project, "main.mjs"), PROGRAM);
  assert.ok(!existsSync(join(project, "node_modules/react")));
  for (const version of ["18.3.1", "19.1.0"]) {
    await run(project, "npm", "install", "--no-audit", `react@${version}`, `react-dom@${version}`);
    for (const [command, ...args] of [["node"], ["bun"], ["deno", "run", "-A"]]) {
      assert.equal(await run(project, command, ...args, "main.mjs"), `${version}\n`, command);
    }
  }
});

Deno.test("with the specifier that JSR would publish, Deno uses the application's React 19", async () => {
  using folder = scratch();
  const root = pathToFileURL(ROOT).href;
  const { react } = JSON.parse(Deno.readTextFileSync(join(ROOT, "deno.json"))).imports;
  const imports = {
    "@tideline/dataflow": `${root}mod.ts`,
    "@tideline/dataflow/react": `${root}adapters/react/mod.ts`,
    "react": "npm:react@19.1.0",
    "react-dom": "npm:react-dom@19.1.0",
  };
  const config = { imports, scopes: { [root]: { react } } };
  writeFileSync(join(folder.path, "deno.json"), JSON.stringify(config));
  writeFileSync(join(folder.path, "main.mjs"), PROGRAM);
  assert.equal(await run(folder.path, "deno", "run", "-A", "main.mjs"), "19.1.0\n");
});
