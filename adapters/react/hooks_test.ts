import assert from "node:assert/strict";
import fc from "fast-check";
import { Kysely, PostgresDialect } from "kysely";
import { Component, createElement as h, Suspense, use } from "react";
import { renderToString } from "react-dom/server";
import { KeyedInput, Worker } from "../../mod.ts";
import { opened } from "../../sql/database/_testing.ts";
import { followLive, liveResponse } from "../http/mod.ts";
import { change, counted, mount, reactTest } from "./_testing.ts";
import { useLiveQuery, useView } from "./mod.ts";
import { keyOf } from "./queries.ts";

const SCHEMA = `CREATE TABLE t (id int PRIMARY KEY, n int);
  INSERT INTO t VALUES (1, 10), (2, 20), (3, 30)`;
const ABOVE = "SELECT id, n FROM t WHERE n > $1 ORDER BY n, id";

/** A component that shows what `hook(props)` gives, and every state that it has rendered. */
function probe(hook) {
  const states = [];
  const View = (props) => {
    const state = hook(props);
    states.push(state);
    return state.error?.message ?? state.rows.map((row) => row.id ?? row).join();
  };
  return { View, states };
}

class Boundary extends Component {
  state = {};
  static getDerivedStateFromError = (error) => ({ error });
  render() {
    return this.state.error ? `caught ${this.state.error.message}` : this.props.children;
  }
}

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

reactTest(
  "a query has rows from its first render, stays current, and goes with its component",
  async () => {
    using db = await opened(SCHEMA);
    const counts = counted(db), { View, states } = probe(() => useLiveQuery(db, ABOVE, [10]));
    const page = await mount(h("p", null, h(View), " ", h(View)));
    assert.equal(page.text(), "2,3 2,3");
    assert.deepEqual(states[0], { rows: db.query(ABOVE, [10]), status: "ready", error: undefined });
    assert.deepEqual(counts, { opened: 1, open: 1 });

    const renders = states.length;
    await change(() => db.table("t").update(1, { n: 5 }));
    assert.equal(states.length, renders);
    await change(() => db.table("t").update(2, { n: 40 }));
    assert.equal(page.text(), "3,2 3,2");
    assert.equal(states.at(-1).rows[0], states[0].rows[1]);

    await page.render(h(View));
    await change(() => db.table("t").delete(3));
    assert.equal(page.text(), "2");
    await page.unmount();
    assert.deepEqual(counts, { opened: 1, open: 0 });
  },
);

reactTest(
  "through any writes and parameters, each render is right and equal rows stay one object",
  async () => {
    using db = await opened(SCHEMA);
    const counts = counted(db), table = db.table("t");
    const step = fc.oneof(fc.nat(4), fc.record({ id: fc.nat(5), n: fc.nat(5) }));
    const holds = async (steps) => {
      const { View, states } = probe(({ least }) => {
        const state = useLiveQuery(db, ABOVE, [least]);
        assert.deepEqual(state.rows, db.query(ABOVE, [least]));
        return state;
      });
      let least = 0;
      const page = await mount(h(View, { least }));
      for (const step of steps) {
        const before = states.at(-1).rows;
        if (typeof step === "number") await page.render(h(View, { least: least = step }));
        else await change(() => table.upsert(step));
        const { rows } = states.at(-1);
        assert.deepEqual(rows, db.query(ABOVE, [least]));
        for (const row of rows) {
          assert.equal(row, before.find(({ id, n }) => id === row.id && n === row.n) ?? row);
        }
        if (JSON.stringify(rows) === JSON.stringify(before)) assert.equal(rows, before);
        assert.equal(counts.open, 1);
      }
      await page.unmount();
    };
    await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 8 }), holds), {
      seed: 1,
      numRuns: 20,
    });
  },
);

Deno.test("parameters are the same only if their values are", () => {
  class Decimal {
    #text;
    constructor(text) {
      this.#text = text;
    }
    toString() {
      return this.#text;
    }
  }
  const values = () => [
    ...[1, "1", 1n, "number 1", null, "null", undefined, true, [1], [[1]], [1, 1], ["1,1"], []],
    ...[{}, { a: 1 }, { a: "1" }, new Date(1), new Date(2), Uint8Array.of(1), Uint8Array.of(1, 1)],
    ...[new Decimal("1"), new Decimal("2"), Object.create(null)],
  ];
  assert.equal(new Set(values().map(keyOf)).size, values().length);
  assert.deepEqual(values().map(keyOf), values().map(keyOf));
});

reactTest(
  "a bad row or value is the query's status, and a mistake in the program is thrown",
  async () => {
    using db = await opened(SCHEMA);
    const counts = counted(db), text = "SELECT 60 / n AS id FROM t WHERE id = $1";
    const { View, states } = probe(({ on = db, sql = text, id }) => useLiveQuery(on, sql, [id]));
    const page = await mount(h(View, { id: 1 }));
    await change(() => db.table("t").update(1, { n: 0 }));
    assert.match(page.text(), /division by zero/);
    assert.deepEqual([states.at(-1).status, states.at(-1).rows], ["error", []]);
    await change(() => db.table("t").update(1, { n: 4 }));
    assert.equal(page.text(), "15");
    await page.render(h(View, { id: "one" }));
    assert.equal(states.at(-1).error.code, "22P02");
    await page.render(h(View, { id: 2 }));
    assert.equal(page.text(), "3");

    await page.render(h(Boundary, { key: 1 }, h(View, { sql: "SELECT idd FROM t" })));
    assert.match(page.text(), /^caught .*"idd"/);
    await page.render(h(Boundary, { key: 2 }, h(View, { on: Promise.resolve(db) })));
    assert.match(page.text(), /^caught .* is not an open Database/);
    assert.equal(counts.open, 0);
  },
);

reactTest(
  "a render that is thrown away leaves no query, and one that comes late gets its own",
  async () => {
    using db = await opened(SCHEMA);
    const counts = counted(db), { promise, resolve } = Promise.withResolvers();
    const { View } = probe(({ least, then }) => {
      const state = useLiveQuery(db, ABOVE, [least]);
      then?.();
      return state;
    });
    const waiting = (least, then?) => h(Suspense, { fallback: "wait" }, h(View, { least, then }));
    const failed = await mount(
      h(Boundary, null, h(View, { least: 1, then: () => assert.fail("no") })),
    );
    const never = await mount(waiting(2, () => use(new Promise(() => {}))));
    const late = await mount(waiting(3));
    await late.transition(waiting(20, () => use(promise)));
    assert.deepEqual([failed.text(), never.text(), late.text()], ["caught no", "wait", "1,2,3"]);
    assert.deepEqual(counts, { opened: 4, open: 4 });
    await sleep(1100);
    assert.equal(counts.open, 1);

    await change(() => (db.table("t").insert({ id: 4, n: 40 }), resolve()));
    await change(() => db.table("t").insert({ id: 5, n: 50 }));
    assert.equal(late.text(), "3,4,5");
    await late.unmount();
    assert.equal(counts.open, 0);
  },
);

reactTest(
  "a server renders the rows of the moment and keeps nothing, and the page hydrates",
  async () => {
    using db = await opened(SCHEMA);
    const counts = counted(db), { View, states } = probe(() => useLiveQuery(db, ABOVE, [10]));
    assert.equal(renderToString(h(View)), "2,3");
    db.table("t").delete(2);
    const html = renderToString(h(View));
    assert.deepEqual([html, counts.open], ["3", 0]);

    states.length = 0;
    const page = await mount(h(View), html);
    await change(() => db.table("t").insert({ id: 4, n: 40 }));
    assert.equal(page.text(), "3,4");
    assert.equal(states.at(-1).rows[0], states[1].rows[0]);
    await page.unmount();
    assert.equal(counts.open, 0);
  },
);

reactTest(
  "a view is shown through pending, ready and error, on a server too, and is left open",
  async () => {
    using worker = new Worker();
    const { input, view, page } = worker.dataflow((scope) => {
      const input = new KeyedInput(scope), rows = input.rows.map((n) => n.toFixed());
      return { input, view: rows.view(), page: input.rows.orderedView({ by: (n) => n, limit: 1 }) };
    });
    const { View, states } = probe(({ of }) => useView(of));
    const shown = await mount(h(View, { of: view })), status = () => states.at(-1).status;
    const set = (key, value) => change(() => (input.set(key, value), worker.commit()));
    assert.equal(status(), "pending");
    await set(0, 7);
    assert.deepEqual([status(), shown.text(), renderToString(h(View, { of: view }))], [
      "ready",
      "7",
      "7",
    ]);
    await set(1, "x");
    assert.match(shown.text(), /toFixed/);
    await set(1, 8);
    assert.equal(shown.text(), "7,8");

    await shown.render(h(View, { of: page }));
    await set(2, 9);
    assert.deepEqual([shown.text(), states.at(-1).total], ["7", 3]);
    assert.deepEqual(view.snapshot(), ["7", "8", "9"]);
    view.dispose();
    await shown.render(h(View, { of: view }));
    assert.match(shown.text(), /disposed of/);
    await shown.render(h(Boundary, null, h(View, { of: [] })));
    assert.match(shown.text(), /^caught Cannot use a view: \[\] is not one/);
    await shown.render(h(Boundary, { key: 1 }, h(View, { of: () => page })));
    assert.match(shown.text(), /^caught .* needs a list of dependencies/);
  },
);

reactTest("a dataflow that a component makes survives StrictMode, and goes with it", async () => {
  using worker = new Worker();
  const { input, all, shared } = worker.dataflow((scope) => {
    const input = new KeyedInput(scope);
    return { input, all: input.rows.view(), shared: input.collection.arrangeByKey().share() };
  });
  const made = [], running = () => made.filter(({ state }) => state === "running").length;
  const { View } = probe(({ least }) =>
    useView((own) => {
      const view = worker.dataflow((scope) => {
        made.push(scope.dataflow), own(scope.dataflow);
        return shared.import(scope).flatMap((_, n) => n > least ? [n] : []).view();
      });
      worker.commit();
      return view;
    }, [least])
  );
  const All = probe(() => useView(all)).View;
  const both = (least) => h("p", null, h(All), " ", h(View, { least }));
  input.set(0, 1);
  const page = await mount(both(0));
  await change(() => (input.set(1, 5), worker.commit()));
  assert.deepEqual([page.text(), running()], ["1,5 1,5", 1]);
  // The commit in the next render publishes this write to the other component.
  input.set(2, 9);
  await page.render(both(3));
  assert.deepEqual([page.text(), running()], ["1,5,9 5,9", 1]);
  await page.unmount();
  assert.equal(running(), 0);
});

reactTest("while the next view is pending, the last rows stay", async () => {
  using db = await opened(SCHEMA);
  const counts = counted(db), gate = Promise.withResolvers();
  const fetch = async ({ url }) => {
    const least = Number(url.split("/").at(-1));
    if (least > 0) await gate.promise;
    return liveResponse(db.live(ABOVE, [least]));
  };
  const { View, states } = probe(({ least }) =>
    useView(() => followLive(`http://localhost/${least}`, { fetch }), [least])
  );
  assert.equal(renderToString(h(View, { least: 0 })), "");
  const page = await mount(h(View, { least: 0 }));
  await change(() => sleep(5));
  const { rows } = states.at(-1);
  await page.render(h(View, { least: 10 }));
  assert.deepEqual([page.text(), states.at(-1).status], ["1,2,3", "pending"]);
  await change(() => (gate.resolve(), sleep(5)));
  assert.deepEqual([page.text(), states.at(-1).status], ["2,3", "ready"]);
  assert.equal(states.at(-1).rows[0], rows[1]);
  await page.unmount();
  await sleep(5);
  assert.deepEqual(counts, { opened: 2, open: 0 });
});

reactTest("a builder's query that is made anew by each render is opened once", async () => {
  using db = await opened(SCHEMA);
  const counts = counted(db), build = new Kysely({ dialect: new PostgresDialect({}) });
  const { View } = probe(({ least }) =>
    useLiveQuery(db, build.selectFrom("t").select("id").where("n", ">", least).orderBy("id"))
  );
  const page = await mount(h(View, { least: 10 }));
  await change(() => db.table("t").delete(3));
  assert.deepEqual([page.text(), counts.opened], ["2", 1]);
  await page.render(h(View, { least: 0 }));
  assert.deepEqual([page.text(), counts], ["1,2", { opened: 2, open: 1 }]);
  await page.unmount();
});
