import assert from "node:assert/strict";
import { capture, captureEvents, readJournal, replay, spillToDisk } from "../../io/mod.ts";
import { count, DataflowError, explain, Input, KeyedInput, max, sum, Worker } from "../../mod.ts";
import { Query, signedQuery } from "../../specs/query.ts";
import { Group, unary } from "../../timely/mod.ts";
import { scan } from "../../trace/mod.ts";
import { bidijkstra, propagate, stronglyConnected } from "../algorithms/mod.ts";
import { check } from "../_histories.ts";
import { assertEmpty, propose, upsert, validate } from "../mod.ts";

const upper = ({ name }) => name.toUpperCase();
const BAD = { name: null };

function build(worker, query, options = {}) {
  return worker.dataflow((scope) => {
    const input = new Input(scope, options);
    return { input, ...query(input.collection, scope) };
  });
}

Deno.test("a bad row puts its view in error, and listeners get the net change when it goes", () => {
  using worker = new Worker();
  const { input, names, all } = build(
    worker,
    (rows) => ({ names: rows.map(upper).view(), all: rows.count().view() }),
  );
  const heard = [], commit = (row, weight) => (input.update(row, weight), worker.commit());
  names.subscribe((changes) => heard.push(changes));
  assert.equal(names.status, "pending");
  commit({ name: "ash" }, 1);
  assert.throws(() => commit(BAD, 1), (error) => error === names.error && all.get(BAD) === 1);
  assert.ok(names.error instanceof DataflowError && names.error.cause instanceof TypeError);
  assert.deepEqual([names.status, names.error.operator, names.error.row], ["error", "map", BAD]);
  assert.match(names.error.message, /"map".*\(on \{name: null\}\)/);
  for (const read of [names.snapshot, () => names.entries(), () => names.get("k")]) {
    assert.throws(read, names.error);
  }
  for (const [name, weight] of [["elm", 1], ["oak", 1], ["elm", -1]]) commit({ name }, weight);
  assert.equal(heard.length, 1);
  commit(BAD, -1);
  assert.deepEqual([names.status, names.error, names.snapshot()], ["ready", undefined, [
    "ASH",
    "OAK",
  ]]);
  assert.deepEqual(heard, [[["ASH", 1]], [["OAK", 1]]]);
});

Deno.test("a status listener takes the place of the throw, and hears of a failed dataflow too", () => {
  using worker = new Worker();
  const { input, view } = build(
    worker,
    (rows) => {
      assertEmpty(rows.filter(({ name }) => name === "fatal"));
      return { view: rows.map(upper).view() };
    },
  );
  const heard = [];
  view.subscribeStatus((status, error) => heard.push([status, error?.operator]));
  worker.commit();
  for (const weight of [1, -1]) input.update(BAD, weight), worker.commit();
  input.insert({ name: "fatal" });
  assert.throws(() => worker.commit(), /assertEmpty/);
  assert.deepEqual(heard, [["ready", undefined], ["error", "map"], ["ready", undefined], [
    "error",
    "assertEmpty",
  ]]);
  assert.throws(view.snapshot, /assertEmpty/);
});

Deno.test("an error that reaches no view is thrown, once, and one that cancels is not", () => {
  for (
    const end of [
      (rows) => rows.inspect(() => {}),
      (rows) => rows.probe(),
      (rows) => rows.arrangeBySelf().share(),
    ]
  ) {
    using worker = new Worker();
    const { input } = build(worker, (rows) => void end(rows.map(upper)));
    input.insert(BAD);
    input.remove(BAD);
    worker.commit();
    input.insert(BAD);
    assert.throws(() => worker.commit(), { operator: "map", row: BAD });
    input.insert({ name: "ash" });
    worker.commit();
  }
});

Deno.test("callbacks may throw on pairs that never coexisted", () => {
  for (const indexed of [false, true]) {
    const index = (rows) => (indexed && rows.arrangeByKey(), rows);
    using poll = new Query((polls, votes) =>
      index(polls).joinMap(votes, (_, options, i) => options[i].length)
    );
    poll.insert([["p", ["a"]]], [["p", 0]]);
    poll.left.remove(["p", ["a"]]);
    poll.right.remove(["p", 0]);
    assert.deepEqual(poll.insert([["p", ["a", "bb"]]], [["p", 1]]), [[2, 1]]);

    using orders = new Query((a, b) =>
      index(a).leftJoin(b).map(([, [, customer]]) => customer.name)
    );
    orders.insert([[1, "order"]], [[1, { name: "ash" }]]);
    assert.deepEqual(orders.remove([[1, "order"]], [[1, { name: "ash" }]]), []);
  }
});

Deno.test("a group that fails only in some rounds of a loop leaves no error", () => {
  const least = (_, values) =>
    values.length === 1 && values[0][0] === 9 ? assert.fail("alone") : [[values[0][0], 1]];
  using query = new Query((early, late) => {
    const loop = early.scope.iterative();
    return early.enter(loop).concat(late.enterAt(loop, () => 3)).reduce(least).leave(early.scope);
  });
  assert.deepEqual(query.insert([["k", 9]], [["k", 2]]), [[["k", 2], 1]]);
  assert.throws(() => query.remove([], [["k", 2]]), { row: "k", operator: "reduce" });
  assert.deepEqual(query.insert([["k", 5]]), [[["k", 5], 1]]);
  assert.throws(() => query.remove([["k", 5]]), /alone/);
  assert.deepEqual(query.remove([["k", 9]]), []);
});

Deno.test("a group that throws has no output, at every time of a partial order", () => {
  const odd = (values) => values.reduce((n, [, weight]) => n + weight, 0) % 2 === 1;
  check({
    positive: true,
    build(a, _b, scope) {
      const result = a.reduce((_, values) =>
        odd(values) ? assert.fail("odd") : [[values.length, 1]]
      );
      scope.dataflow.plan.lower();
      scope.dataflow.errors.throws = false;
      return result;
    },
    model: (a) =>
      [...Map.groupBy(a, ([[key]]) => key)].flatMap(([key, rows]) =>
        odd(rows) ? [] : [[[key, rows.length], 1]]
      ),
  });
});

Deno.test("a delete that arrives twice never restores access", () => {
  const queries = [
    (edges, roots) =>
      roots.iterate((nodes, loop) =>
        edges.enter(loop).semijoin(nodes).map(([, to]) => to).concat(nodes).distinct()
      ),
    (edges, roots) =>
      roots.iterate((nodes, loop) =>
        edges.enter(loop).semijoin(nodes).map(([, to]) => to).union(roots.enter(loop))
      ),
    (edges, roots) => roots.whereExists(edges, (root) => root, 0),
    (edges) => edges.distinct(),
    (edges) => edges.topK({ by: (to) => to, limit: 1 }),
    (edges) => edges.groupBy(0, { n: count() }),
    (edges) => edges.reduce(() => [["some", 1]]),
    (edges) => edges,
  ];
  for (const build of queries) {
    using query = new Query(build);
    query.insert([["m", "admins"], ["admins", "secrets"]], ["m"]);
    const revoked = query.remove([["m", "admins"]]);
    assert.throws(
      () => query.remove([["m", "admins"]]),
      /removed more often than it was inserted.*"(m|admins)"/,
    );
    assert.equal(query.view.status, "error");
    assert.deepEqual(query.insert([["m", "admins"]]), revoked);
  }
});

Deno.test("totals may go below zero where they are signed", () => {
  const ghost = [["ghost", 1]];
  using signed = signedQuery((rows) => rows.distinct());
  assert.deepEqual(signed.remove(["ghost"]), ghost);
  using negated = new Query((rows) => rows.negate().distinct());
  assert.deepEqual(negated.insert(["ghost"]), ghost);
  using exploded = new Query((rows) => rows.explode((row) => [[row, -2]]).count());
  assert.deepEqual(exploded.insert(["debt"]), [[["debt", -2], 1]]);
  const debit = (options) => (rows) => rows.reduce(() => [["debit", -1]], options);
  using declared = new Query(debit({ signed: true })), undeclared = new Query(debit({}));
  assert.deepEqual(declared.insert([[1, 1]]), [[[1, "debit"], -1]]);
  assert.throws(() => undeclared.insert([[1, 1]]), /signed: true/);
});

Deno.test("an importer sees only the rows that are present", () => {
  using worker = new Worker();
  const { input, shared } = build(
    worker,
    (rows) => ({ shared: rows.keyBy("id").arrangeByKey().share() }),
  );
  for (let id = 0; id < 500; id++) input.insert({ id, name: "kept" });
  for (const weight of [1, -1]) input.update({ id: -1, ...BAD }, weight), worker.commit();
  input.insert({ id: 500, name: "kept" });
  worker.commit();
  const seen = [];
  const view = worker.dataflow((scope) =>
    shared.import(scope).asCollection().inspect(([id]) => seen.push(id)).map(([, row]) =>
      upper(row)
    ).view()
  );
  worker.commit();
  assert.deepEqual([[...view.entries()], seen.length, seen.includes(-1)], [
    [["KEPT", 501]],
    501,
    false,
  ]);
});

Deno.test("a capture records no time at which an error stands", async () => {
  using worker = new Worker();
  const { input, messages } = build(worker, (rows) => ({ messages: capture(rows.map(upper)) }));
  const commit = (
    ...changes
  ) => (changes.forEach(([row, n]) => input.update(row, n)), worker.commit());
  commit([{ name: "ash" }, 1]);
  assert.throws(() => commit([BAD, 1], [{ name: "elm" }, 1], [{ name: "oak" }, 1]), /"map"/);
  commit([{ name: "elm" }, -1]);
  commit([BAD, -1]);
  input.insert(BAD);
  input.close();
  assert.throws(() => worker.commit(), /"map"/);
  const recorded = [], reader = messages.getReader();
  await assert.rejects(async () => {
    while (true) {
      const { value } = await reader.read();
      recorded.push(value.kind === "updates" ? [...value.updates] : value.upper);
    }
  }, /Cannot finish a capture.*"map"/);
  assert.deepEqual(recorded, [[["ASH", 0, 1]], [1], [["OAK", 3, 1]], [4]]);
});

Deno.test("an error on any worker reaches every copy of a view, with its cause's fields", () => {
  using group = new Group(3, { seed: 5 });
  const fail = () => {
    throw Object.assign(new RangeError("too large"), { code: "22003" });
  };
  const copies = group.workers.map((worker) =>
    build(worker, (rows) => ({ view: rows.map(fail).view() }))
  );
  copies[2].input.insert(1);
  assert.throws(() => group.commit(), /too large/);
  group.settle();
  for (const { view: { error } } of copies) {
    assert.deepEqual([error.row, error.cause.name, error.cause.code], [1, "RangeError", "22003"]);
  }
  copies[1].input.remove(1);
  group.commit();
  assert.deepEqual(copies.map(({ view }) => view.status), ["ready", "ready", "ready"]);
});

Deno.test("selectors, aggregates and lookups fail by row", () => {
  const queries = [
    (rows) => rows.explode((row) => [[upper(row), 1]]),
    (rows) => rows.joinOn(rows, upper, "name"),
    (rows) => rows.groupBy(upper, {}),
    (rows) => rows.groupBy(() => 0, { n: max(upper) }),
    (rows) => rows.groupBy(() => 0, { n: sum((row) => row.name === null ? "text" : 1) }),
    (rows) => rows.nest(rows, { as: "all", on: [() => 0, () => 0], by: upper }),
    (rows) => rows.keyBy(() => 0).arrangeByKey().flatMap((_, row) => [upper(row)]),
    (rows) =>
      propose(rows, rows.keyBy(() => "ASH").arrangeByKey(), upper).filter(([, row]) => row.name),
    (rows) =>
      propose(rows.keyBy(() => 0), rows.map(() => [0, 0]).distinct().arrangeByKey(), 0).map((
        [[, row]],
      ) => upper(row)),
    (rows) => rows.map((row) => row.name ? [1, 2] : null).reduce(() => [[0, 1]]),
  ];
  for (const build of queries) {
    using query = new Query(build);
    const before = query.insert([{ name: "ash" }]);
    assert.throws(() => query.insert([BAD]), (error) => "row" in error, `${build}`);
    assert.deepEqual(query.remove([BAD]), before, `${build}`);
  }
});

Deno.test("an async callback is refused, and so is a promise from a filter", () => {
  for (const name of ["filter", "map", "flatMap", "keyBy", "reduce", "threshold"]) {
    // deno-lint-ignore require-await
    assert.throws(() => new Query((rows) => rows[name](async () => true)), /its callback is async/);
  }
  using query = new Query((rows) => rows.filter((x) => Promise.resolve(x > 5)), {});
  assert.throws(() => query.insert([1]), /returned a promise/);
  using foreign = new Query((rows) => rows.filter(() => ({ then() {} })), {});
  assert.throws(() => foreign.insert([1]), /returned a promise/);
});

Deno.test("the checking mode names an operator whose callback is not pure", () => {
  let now = 0;
  for (
    const [name, build] of Object.entries({
      filter: (rows) => rows.filter((at) => at > now).count(),
      map: (rows) => rows.map((at) => at - now),
    })
  ) {
    using query = new Query(build);
    now = 0;
    query.insert([5]);
    now = 10;
    assert.throws(() => query.remove([5]), { operator: name, message: /is not pure/ });
  }
});

Deno.test("an unknown option is an error", () => {
  const by = "id", compare = () => 0;
  const queries = [
    (rows) => rows.orderedView({ by, compare }),
    (rows) => rows.orderedView({ by: [{ by, compare }] }),
    (rows) => rows.orderedView({ by }).moveTo({ compare }),
    (rows) => rows.topK({ by, limit: 1, compare }),
    (rows) => rows.nest(rows, { as: "all", on: [by, by], compare }),
    (rows) => rows.reduce(() => [], { compare }),
    (rows) => rows.threshold(() => 1, { compare }),
    (rows) => rows.arrangeByKey({ compare }),
    (rows) => rows.iterate((all) => all, { compare }),
    (rows) => upsert(rows, { compare }),
    (rows) => propagate(rows, rows, { compare }),
    (rows) => stronglyConnected(rows, { compare }),
    (rows) => scan(rows.arrangeByKey().reader(), { compare }),
    (rows) => explain(rows.scope.worker, { compare }),
    (rows) => replay(rows.scope, [], { compare }),
    (rows) => captureEvents(rows.stream, { compare }),
    (rows) => bidijkstra(rows, rows, { compare }),
    (rows) => unary(rows.stream, "own", () => () => {}, { compare }),
    () => readJournal("none", { compare }),
    () => spillToDisk({ memory: 1, compare }),
  ];
  for (const build of queries) assert.throws(() => new Query(build), /"compare" is not an option/);
});

Deno.test("a forgotten `rows` or `enter` gets an error that says so", () => {
  using worker = new Worker();
  const tried = (use) => () =>
    worker.dataflow((scope) => use(new Input(scope).collection, new KeyedInput(scope)));
  for (const name of ["join", "concat", "union", "semijoin", "joinOn", "whereExists", "nest"]) {
    const use = (rows, other) => rows[name](other, ...name === "concat" ? [] : ["id", "id"]);
    assert.throws(tried(use), /pass its `collection` or its `rows`/);
    assert.throws(tried((rows) => rows.iterate((inner) => use(inner, rows))), /use enter/);
  }
  assert.throws(tried((rows) => rows.iterate(() => rows)), /use enter/);
  assert.throws(tried((_, table) => table.filter(Boolean)), /call it on its `rows`/);
  assert.throws(tried((rows) => rows.arrangeByKey().join(rows)), /call arrangeByKey/);
  using pairs = new Query((rows) => rows.groupBy("team", {}));
  assert.throws(() => pairs.insert([[1, { team: "web" }]]), /no field "team".*use its `rows`/);
});

Deno.test("a delta query equals its join when a row is repeated", () => {
  const checked = (asks, pairs) => validate(asks, pairs.arrangeByKey(), (key) => key);
  using query = new Query(checked), signed = signedQuery(checked);
  const pair = ["a", "b"];
  assert.deepEqual(query.insert([pair], [pair, pair]), [[pair, 2]]);
  assert.deepEqual(signed.insert([pair], [pair, pair]), [[pair, 1]]);
});

Deno.test("a view is ready once its first time is complete, though rows wait for a later one", () => {
  using worker = new Worker();
  const { input, view } = build(worker, (rows) => ({ view: rows.view() }));
  input.updateAt("later", 5, 1);
  worker.commit();
  assert.equal(view.status, "ready");
});
