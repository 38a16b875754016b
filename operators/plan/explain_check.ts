/** Draws `explain`'s flowchart with Mermaid itself. Needs npm, tar and Chromium. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { explain, Input, Worker } from "../../mod.ts";
import { browserTest } from "../../specs/browser.ts";
import { run, scratch } from "../../specs/package/_support.ts";

const NAMES = [
  "direction LR",
  "a direction  TB b",
  "fa:fa-user",
  "fab:fa-github and fak:fa-x",
  "$$x$$",
  '"] end x --> y',
  "<b>bold</b><br>&amp; #35; &#35;",
  "`code` **bold** _it_ [a](b)",
  "a\\nb",
  "~~gone~~ __init__ snake_case_name *",
  "1. item",
  "www.example.com",
  "%%{init: {}}%% style a fill:#f00;",
  "accTitle: x",
  "click a href",
  "ﬂ°°35¶ß naïve 潮 🌊",
];

for (const version of ["11.12.0", "13.0.0"]) {
  browserTest(`Mermaid ${version} shows every name as it is`, async (page) => {
    using folder = scratch(), worker = new Worker();
    const tarball = (await run(folder.path, "npm", "pack", "--silent", `mermaid@${version}`))
      .trim();
    await run(folder.path, "tar", "xzf", tarball, "package/dist/mermaid.min.js");
    await page.addScriptTag({ path: join(folder.path, "package/dist/mermaid.min.js") });
    for (const name of NAMES) {
      const { dataflow } = worker.dataflow((scope) => (new Input(scope, { name }), scope), {
        name,
      });
      const labels = await page.evaluate(async (source) => {
        document.body.innerHTML = (await mermaid.render("chart", source)).svg;
        return [...document.querySelectorAll(".cluster, .node")].map((label) => label.textContent);
      }, explain(dataflow, { format: "mermaid" })).catch((error) => [error.message]);
      // Lines may be wrapped, and the spaces of no width count as spaces here.
      const [scope, node] = labels.map((label) => label.replace(/\s/g, ""));
      const bare = name.replace(/\s/g, "");
      assert.equal(scope, bare);
      assert.ok(node.startsWith(`#0input"${bare}"`), node);
    }
  });
}
