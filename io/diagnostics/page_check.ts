// Needs Chromium. With SCREENSHOT set to a path, it also saves the picture that the manual shows.
import assert from "node:assert/strict";
import { Input, Worker } from "../../mod.ts";
import { browserTest } from "../../specs/browser.ts";
import { hops } from "./_example.ts";
import { readFileSync } from "node:fs";
import { serveDiagnostics } from "../mod.ts";

browserTest(
  "the page draws the graph, follows changes and names what holds a frontier",
  async (page) => {
    using worker = new Worker();
    await using server = serveDiagnostics(worker, { interval: 20 });
    const { edges, roots } = hops(worker, 50_000);
    await page.goto(server.url);
    await page.getByText("Live: worker 0, 1 dataflow").waitFor();
    await page.locator("td.records", { hasText: "50,00" }).first().waitFor();
    assert.equal(await page.locator("path.back").count(), 1);
    assert.equal(await page.locator("td.holders", { hasText: /./ }).count(), 0);
    const middles = async (selector: string) =>
      await Promise.all((await page.locator(selector).all()).map(async (element) => {
        const { y, height } = (await element.boundingBox())!;
        return Math.round(y + height / 2);
      }));
    assert.deepEqual(
      await middles("circle"),
      await middles("tbody tr:has(.name > span:last-child)"),
    );

    for (let n = 0; n < 500; n++) edges.insert([n, 50_000 + n]);
    edges.advanceTo(5);
    worker.step();
    await page.locator("td.holders", { hasText: 'input "roots" #1 at {1}' }).first().waitFor();
    const path = Deno.env.get("SCREENSHOT");
    if (path) await page.locator("body").screenshot({ path });
    roots.advanceTo(5);
    while (worker.busy) worker.step();
    await page.locator("circle.held").first().waitFor({ state: "detached" });
    roots.insert([-1, 0]);
    worker.commit();
    await server.dispose();
    await page.getByText("Ended: this is the final state").waitFor();
    assert.equal(await page.locator("td.frontier").last().textContent(), "{6}");
  },
);

browserTest("names and failures are shown as text", async (page) => {
  const name = `"><img src=x onerror="throw 1"></script><b>bold`;
  using worker = new Worker();
  await using server = serveDiagnostics(worker, { interval: 20 });
  const input = worker.dataflow((scope) => {
    const input = new Input<number>(scope, { name });
    input.collection.enter(scope.region(name)).map(() => assert.fail(name)).leave(scope).view();
    return input;
  }, { name });
  const other = hops(worker, 3, "other");
  await page.goto(server.url);
  await page.getByText("2 dataflows").waitFor();
  input.insert(1);
  assert.throws(() => worker.commit());
  other.dataflow.dispose();
  await page.getByText("Live: worker 0, 1 dataflow").waitFor();
  for (const selector of ["h2", ".errors", ".name span", ".name button"]) {
    assert(
      (await page.locator(selector).allTextContents()).some((text) => text.includes(name)),
      selector,
    );
  }
  assert.equal(await page.locator("main img, main b").count(), 0);
});

function large(worker: Worker): Input<number> {
  return worker.dataflow((scope) => {
    const input = new Input<number>(scope), inner = scope.region("stages");
    let rows = input.collection.enter(inner);
    for (let i = 0; i < 100; i++) rows = i === 70 ? rows.distinct() : rows.map((n) => n + 1);
    rows.leave(scope).filter((n) => n % 2).view();
    return input;
  });
}

browserTest(
  "a large graph keeps its names and titles in sight, and sorts and folds",
  async (page) => {
    using worker = new Worker();
    await using server = serveDiagnostics(worker, { interval: 20 });
    const input = large(worker);
    for (let n = 0; n < 1000; n++) input.insert(n);
    worker.commit();
    await page.goto(server.url);
    const flow = page.locator(".flow"), names = page.locator("tbody .name");
    for (const width of [1280, 390]) {
      await page.setViewportSize({ width, height: 800 });
      await flow.evaluate((box) => box.scrollTo(1e4, 1500));
      const box = (await flow.boundingBox())!;
      assert.equal((await names.nth(60).boundingBox())!.x, box.x);
      assert.equal((await page.locator("thead th").last().boundingBox())!.y, box.y);
      assert.equal(await page.evaluate("document.documentElement.scrollWidth"), width);
    }
    await page.getByRole("button", { name: "Memory" }).press("Enter");
    assert.deepEqual((await names.allTextContents()).slice(0, 2), ["72distinct", "104view"]);
    await page.getByRole("button", { name: "Step" }).click();
    await page.getByRole("button", { name: "stages" }).click();
    assert.deepEqual(await names.allTextContents(), [
      "0input",
      "stages",
      "102leave",
      "103filter",
      "104view",
    ]);
    assert.equal(await page.locator("td.rows").nth(1).textContent(), "1,000");
  },
);

browserTest("an update leaves the scrolling, a selection and the focus alone", async (page) => {
  using worker = new Worker();
  await using server = serveDiagnostics(worker, { interval: 20 });
  const input = large(worker);
  await page.setViewportSize({ width: 390, height: 800 });
  await page.goto(server.url);
  await page.getByRole("button", { name: "stages" }).focus();
  const flow = (await page.locator(".flow").elementHandle())!;
  await flow.evaluate((box) => {
    box.scrollTo(200, 300);
    getSelection()!.selectAllChildren(box.querySelector("td.frontier")!);
  });
  input.insert(1);
  worker.commit();
  await page.locator("td.records", { hasText: "1" }).first().waitFor();
  const state = await flow.evaluate((
    box,
  ) => [
    box.isConnected,
    box.scrollLeft,
    box.scrollTop,
    `${getSelection()}`.trim(),
    document.activeElement!.textContent,
  ]);
  assert.deepEqual(state, [true, 200, 300, "{0}", "stages"]);
});

browserTest(
  "the manual's program prints its address, and the page tells when it blocks or dies",
  async (page) => {
    const manual = readFileSync(new URL("../../docs/diagnostics.md", import.meta.url), "utf8");
    const [, program] = manual.match(/```ts ignore\n([^]*?)```/)!;
    const cwd = new URL("../..", import.meta.url);
    await using child = new Deno.Command(Deno.execPath(), {
      args: ["eval", program],
      cwd,
      stdout: "piped",
    }).spawn();
    const { value } = await child.stdout.getReader().read();
    await page.goto(new TextDecoder().decode(value).match(/http\S+/)![0]);
    await page.locator("td.rows", { hasText: /\d/ }).first().waitFor();
    child.kill("SIGSTOP");
    await page.getByText(/No word for \d+ s/).waitFor();
    child.kill("SIGKILL");
    await page.getByText("Disconnected: the program has crashed").waitFor();
    assert.equal(await page.locator(".state").textContent(), "last seen running");
  },
);
