/** Needs Chromium. With `-- FILE` after this file's name, it also saves a screenshot there. */
import assert from "node:assert/strict";
import { browserTest } from "../../specs/browser.ts";
import { serve } from "./server.ts";

/** Opens the tracker, and gives ways to read it. */
async function visit(page, server, query = "") {
  const texts = (selector) => page.locator(selector).allTextContents();
  const numbers = async (selector) =>
    (await texts(selector)).map((text) => Number(text.match(/\d[\d,]*/)[0].replaceAll(",", "")));
  page.on("console", (line) => assert.notEqual(line.type(), "error", line.text()));
  await page.goto(`http://127.0.0.1:${server.addr.port}/${query}`);
  await page.waitForSelector("main");
  return {
    texts,
    numbers,
    button: (name) => page.getByRole("button", { name }),
    /** The issues that match, those with no access, and those that are filtered out. */
    summary: () => numbers("footer div p"),
    query: () => new URL(page.url()).search,
    focused: () =>
      page.evaluate(() => {
        const { ariaLabel, name, textContent } = document.activeElement;
        return ariaLabel || name || textContent;
      }),
    settled: () => page.waitForSelector('main[aria-busy="false"]'),
  };
}

const sum = (numbers) => numbers.reduce((a, b) => a + b);

browserTest(
  "the tracker filters, sorts and pages 100,000 issues that keep changing",
  async (page) => {
    await using server = await serve(0, 100_000);
    const { texts, numbers, button, summary, query, settled } = await visit(page, server);
    const counts = await numbers(".statuses b");
    await page.getByText(/^[3-9]\d\d changes/).waitFor();
    await page.getByLabel("Simulate").uncheck();
    assert.notDeepEqual(await numbers(".statuses b"), counts);
    if (Deno.args[0]) {
      await page.getByLabel("Simulate").check();
      await page.screenshot({ path: Deno.args[0] });
      await page.getByLabel("Simulate").uncheck();
    }
    const [shown, hidden] = await summary(), [all, ...byStatus] = await numbers(".statuses b");
    assert.deepEqual([shown + hidden, all, sum(byStatus)], [100_000, shown, shown]);
    assert.equal(sum(await numbers(".project:enabled small")), shown);

    const first = await texts(".place"), votes = await numbers(".votes");
    await button("Next page").click();
    votes.push(...await numbers(".votes"));
    assert.equal(new Set([...first, ...await texts(".place")]).size, 40);
    assert.deepEqual(votes, votes.toSorted((a, b) => b - a));
    assert.equal(query(), "?page=2");
    await page.goBack();
    assert.deepEqual(await texts(".place"), first);

    await button(/^Backups/).click();
    await button(/^Done/).click();
    await page.getByLabel("Filter by priority").selectOption("Urgent");
    await page.getByLabel("Sort by").selectOption("title");
    await page.getByLabel("Search titles").pressSequentially("Cache");
    await settled();
    const issues = await texts(".open"), titles = await texts(".title");
    assert.equal(issues.length, 20);
    for (const issue of issues) assert.match(issue, /the cache.*Backups #\d+DoneUrgent$/);
    assert.deepEqual(titles, titles.toSorted(new Intl.Collator("en").compare));
    assert.equal(sum(await summary()), 100_000);
    assert.equal(query(), "?project=Backups&status=Done&priority=Urgent&search=Cache&sort=title");
    await page.goBack();
    assert.equal(await page.getByLabel("Search titles").inputValue(), "");
    await page.close();
  },
);

browserTest("a grant goes to the role in view, and an empty list says why", async (page) => {
  await using server = await serve(0, 2000);
  const { texts, button, summary, query, settled } = await visit(
    page,
    server,
    "?project=Billing&page=99",
  );
  const granted = async () => (await texts(".team:has(:checked)")).join();
  assert.deepEqual(await texts(".empty"), ["Engineer has no access to Billing.Clear filters"]);
  await button("Clear filters").click();
  assert.equal(query(), "");

  // In one task, so that no timer or frame comes between the two.
  await page.evaluate(() => {
    const role = document.querySelector("header select");
    role.value = "Accountant";
    role.dispatchEvent(new Event("change", { bubbles: true }));
    [...document.querySelectorAll(".team")].find((team) => /Storage/.test(team.textContent))
      .click();
  });
  assert.equal(await granted(), "Financegranted,Storagegranted");
  await page.getByLabel("View as").selectOption("Engineer");
  assert.equal(await granted(), "Engineeringgranted");
  await page.getByLabel("Engineering").uncheck();
  assert.deepEqual(await summary(), [0, 2000, 0]);
  assert.match((await texts(".empty"))[0], /no access to any project/);
  assert.ok(await button("New issue").isDisabled());
  await page.getByLabel("Platform").check();
  assert.deepEqual((await texts(".project:enabled")).map((text) => text.split(" ")[0]), [
    "Gateway",
    "Backups",
    "Search",
  ]);
  await page.getByLabel("Search titles").fill("%");
  await settled();
  assert.match((await texts(".empty"))[0], /No issue matches/);
  await page.close();
});

browserTest(
  "by keyboard, issues are added, edited and deleted, and the focus is never lost",
  async (page) => {
    await using server = await serve(0, 2000);
    const { texts, summary, query, focused } = await visit(page, server, "?page=9999");
    const { keyboard } = page, title = "<b>Ship</b> it's 100%";
    const tabTo = async (pattern, key = "Tab") => {
      for (let presses = 0; !pattern.test(await focused()); presses++) {
        assert.ok(presses < 80, `${pattern} cannot be reached`);
        await keyboard.press(key);
      }
    };
    const closed = () => page.waitForSelector("dialog", { state: "detached" });
    const [before] = await summary(), last = Math.ceil(before / 20);
    assert.deepEqual(await texts("footer nav p"), [`${last} / ${last}`]);

    await tabTo(/^Mobile/);
    await keyboard.press("Enter");
    assert.deepEqual([query(), (await focused()).split(" ")[0]], ["?project=Mobile", "Mobile"]);
    await tabTo(/^Previous page/);
    await keyboard.press("Enter");
    assert.deepEqual([query(), await focused()], ["?project=Mobile", "Previous page"]);

    await tabTo(/^New issue$/, "Shift+Tab");
    await keyboard.press("Enter");
    await keyboard.type("  \n");
    assert.equal(await focused(), "title");
    await keyboard.type(`${title}\n`);
    await closed();
    assert.equal((await texts(".open"))[0], `${title}Mobile #2001BacklogNormal`);
    assert.deepEqual([(await summary())[0], await focused()], [before + 1, "New issue"]);

    await tabTo(/^Backlog/);
    await keyboard.press("Enter");
    await tabTo(/^Vote for #2001/);
    await keyboard.press("Space");
    assert.match(await focused(), /which has 1$/);
    await keyboard.press("Tab");
    await keyboard.press("Enter");
    await keyboard.type("not saved");
    await keyboard.press("Escape");
    await closed();
    assert.ok((await focused()).startsWith(title));
    await keyboard.press("Enter");
    await tabTo(/^status$/);
    await keyboard.press("ArrowDown");
    await tabTo(/^Save$/);
    await keyboard.press("Enter");
    await closed();
    assert.equal(await focused(), "Issues");

    await tabTo(/^Planned/, "Shift+Tab");
    await keyboard.press("Enter");
    await tabTo(/^<b>Ship/);
    await keyboard.press("Enter");
    await tabTo(/^Delete$/);
    page.once("dialog", (dialog) => dialog.accept());
    await keyboard.press("Enter");
    await closed();
    assert.deepEqual([sum(await summary()), await focused()], [2000, "Issues"]);
    assert.ok(!(await texts(".title")).includes(title));
    await page.close();
  },
);

browserTest(
  "at 390 px, issues come first, whole and large enough to tap, and nothing jumps",
  async (page) => {
    await using server = await serve(0, 20_000);
    await page.setViewportSize({ width: 390, height: 664 });
    const { button } = await visit(page, server);
    const boxes = (selector) =>
      page.locator(selector).evaluateAll((all) =>
        all.map((one) => one.getBoundingClientRect().toJSON())
      );
    const cutOff = () =>
      page.locator("html, header, .title, .place, .statuses button, footer div").evaluateAll((
        all,
      ) => all.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.textContent));
    const [{ top: fold }] = await boxes("footer"),
      frame = "#issues, .statuses button, footer button";
    assert.ok((await boxes(".issue")).filter(({ bottom }) => bottom <= fold).length >= 4);
    assert.deepEqual(await cutOff(), []);

    const still = await boxes(frame);
    for (let turns = 0; turns < 11; turns++) {
      await button("Next page").click();
      await page.waitForTimeout(100);
      assert.deepEqual(await boxes(frame), still);
    }
    await page.getByLabel("Search titles").fill("fix exports offline");
    await page.waitForSelector('main[aria-busy="false"]');
    assert.deepEqual(await boxes(frame), still);

    await button("Projects").click();
    await button("New issue").click();
    await page.getByLabel("Title", { exact: true }).fill("long".repeat(60));
    const targets = await boxes("button, select, input:not([type=checkbox]), aside label");
    assert.deepEqual(targets.filter(({ width, height }) => width < 44 || height < 44), []);
    await button("Save").click();
    await page.getByText("longlong").waitFor();
    assert.deepEqual(await cutOff(), []);
    await page.close();
  },
);
