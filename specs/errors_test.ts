// Random queries over histories with poisoned rows, repeated deletes and aborted transactions,
// beside recomputation from scratch. RUNS and SEED in the environment give more, and others.
import assert from "node:assert/strict";
import fc from "fast-check";
import { compare } from "../data/values/mod.ts";
import { memoryFile } from "../io/spill/_testing.ts";
import { FileStore } from "../io/spill/file_store.ts";
import { aggregate, DataflowError, Input, sum } from "../mod.ts";
import { net } from "../operators/_histories.ts";
import { bfs } from "../operators/algorithms/mod.ts";
import { Spill } from "../operators/mod.ts";
import { Group } from "../timely/mod.ts";

const POISON = 4;
const safe = (n) => n === POISON ? assert.fail("poison") : n;
// Does not throw, but gives what is not data.
const opaque = (n) => n === POISON ? { poison: safe } : n;
const total = (values) => values.reduce((sum, [value, weight]) => sum + value * weight, 0);
const groups = (rows) =>
  [...Map.groupBy(rows, ([[key]]) => key)].map((
    [key, rows],
  ) => [key, rows.map(([[, value], weight]) => [value, weight])]);
const matches = (a, b, write) =>
  a.flatMap(([[k, x], v]) =>
    b.filter(([[key]]) => key === k).map(([[, y], w]) => [write(k, x, y), v * w])
  );
const once = (rows) => net(rows).map(([row]) => [row, 1]);
const step = (key, x, y) => [key, safe((x + y) % 6)];
const hop = (_key, from, to) => [safe(to), from];
const swap = ([key, value]) => [value, key];

// Each operator on collections of pairs, and the same on `[pair, weight]` entries.
const OPERATORS = {
  map: [(a) => a.map(([k, v]) => [safe(v), k]), (a) => a.map(([[k, v], w]) => [[safe(v), k], w])],
  filter: [
    (a) => a.filter(([k, v]) => safe(k) !== v),
    (a) => a.filter(([[k, v]]) => safe(k) !== v),
  ],
  flatMap: [
    (a) =>
      a.flatMap(function* ([k, v]) {
        yield [k, 0];
        yield [safe(v), 1];
      }),
    (a) => a.flatMap(([[k, v], w]) => [[[k, 0], w], [[safe(v), 1], w]]),
  ],
  keyBy: [
    (a) => a.keyBy(([, v]) => safe(v)).map(([k, [v]]) => [k, v]),
    (a) => a.map(([[k, v], w]) => [[safe(v), k], w]),
  ],
  concat: [(a, b) => a.concat(b), (a, b) => [...a, ...b]],
  distinct: [(a) => a.distinct(), once],
  threshold: [
    (a) => a.threshold((_, n) => safe(2 * n) % 4 + 1),
    (a) => a.map(([row, n]) => [row, safe(2 * n) % 4 + 1]),
  ],
  joinMap: [(a, b) => a.joinMap(b, step), (a, b) => matches(a, b, step)],
  whereExists: [
    (a, b) => a.whereExists(b, 0, 1),
    (a, b) => a.filter(([[k]]) => b.some(([[, v]]) => v === k)),
  ],
  reduce: [
    (a) => a.reduce((_, values) => [[safe(total(values) % 6), 1]]),
    (a) => groups(a).map(([k, values]) => [[k, safe(total(values) % 6)], 1]),
  ],
  groupKey: [
    (a) =>
      a.groupBy(([k]) => safe(k), { n: sum(([, v]) => safe(v + 1)) }).map((
        [k, { n }],
      ) => [k, n % 6]),
    (a) =>
      groups(a).map((
        [k, values],
      ) => [[safe(k), total(values.map(([v, w]) => [safe(v + 1), w])) % 6], 1]),
  ],
  groupResult: [
    (a) =>
      a.groupBy(0, { n: aggregate(1, (values) => safe(total(values) % 6)) }).map((
        [k, { n }],
      ) => [k, n]),
    (a) => groups(a).map(([k, values]) => [[k, safe(total(values) % 6)], 1]),
  ],
  topK: [
    (a) => a.topK({ by: safe, limit: 1 }),
    (a) => groups(a).map(([k, values]) => [[k, Math.min(...values.map(([v]) => safe(v)))], 1]),
  ],
  notData: [
    (a, b) => a.joinMap(b, (k, x, y) => [k, opaque((x + y) % 6)]),
    (a, b) => matches(a, b, step),
  ],
  notDataGroup: [
    (a) => a.reduce((_, values) => [[opaque(values.length + 2), 1]]),
    (a) => groups(a).map(([k, values]) => [[k, safe(values.length + 2)], 1]),
  ],
  leftJoin: [
    (a, b) => a.leftJoin(b).inspect(() => {}).map(([k, [x, y]]) => [k, y ?? safe(x)]),
    (a, b) => [
      ...matches(a, b, (k, _x, y) => [k, y]),
      ...a.filter(([[k]]) => !b.some(([[key]]) => key === k)).map((
        [[k, x], w],
      ) => [[k, safe(x)], w]),
    ],
  ],
  difference: [
    (a, b) => a.difference(b),
    (a, b) => once(a).filter(([row]) => !b.some(([other]) => compare(row, other) === 0)),
  ],
  enterAt: [
    (a) =>
      a.arrangeByKey().enterAt(a.scope.iterative(), (_, v, t) => [t, safe(v)], ([t]) => t)
        .asCollection().leave(a.scope),
    (a) => a.map(([[k, v], w]) => [[k, safe(v)], w]),
  ],
  bfs: [
    (a, b) => bfs(a, b.map(([k]) => safe(k))),
    (a, b) => {
      const hops = new Map(b.map(([[k]]) => [safe(k), 0]));
      for (const [node, n] of hops) {
        for (const [[from, to]] of a) if (from === node && !hops.has(to)) hops.set(to, n + 1);
      }
      return [...hops].map((row) => [row, 1]);
    },
  ],
  closure: [
    (a, b) =>
      a.iterate((paths, loop) => paths.joinMap(b.enter(loop), hop).concat(paths).distinct()),
    (a, b) => {
      for (let paths = once(a), size = -1;; paths = once([...matches(paths, b, hop), ...paths])) {
        if (size === (size = paths.length)) return paths;
      }
    },
  ],
};
const NAMES = Object.keys(OPERATORS);
const LINEAR = new Set([
  "map",
  "filter",
  "flatMap",
  "keyBy",
  "concat",
  "joinMap",
  "notData",
  "enterAt",
]);

const small = fc.nat(5);
const graphs = fc.array(fc.tuple(fc.constantFrom(...NAMES), fc.nat(), fc.nat(), fc.boolean()), {
  minLength: 1,
  maxLength: 4,
});
const write = fc.tuple(
  fc.nat(1),
  fc.constantFrom("insert", "insert", "remove", "remove", "again"),
  small,
  small,
);
const histories = fc.array(fc.tuple(fc.array(write, { maxLength: 4 }), fc.nat(5)), {
  minLength: 6,
  maxLength: 12,
});

// The result of each node of the graph, or `undefined` where working it out throws.
function recompute(graph, tables, applies = (_name, _inputs) => true) {
  const results = tables.map(net);
  for (const [name, a, b] of graph) {
    const model = OPERATORS[name][1];
    const inputs = [a, b].slice(0, model.length).map((at) => results[at % results.length]);
    try {
      const isKnown = !inputs.includes(undefined) && applies(name, inputs);
      results.push(isKnown ? net(model(...inputs)) : undefined);
    } catch (error) {
      if (error.message !== "poison") throw error;
      results.push(undefined);
    }
  }
  return results;
}

function watch(rows) {
  const view = rows.view(), ordered = rows.orderedView({ by: 1, limit: 3 });
  const seen = { view, ordered, heard: [], statuses: [] };
  view.subscribeStatus((status) => seen.statuses.push(status));
  ordered.subscribeStatus(() => {});
  view.subscribe((changes) => {
    assert.deepEqual(net(changes).length, changes.length);
    seen.heard = net([...seen.heard, ...changes]);
  });
  return seen;
}

function build(group, graph) {
  return group.dataflow((scope) => {
    const inputs = [new Input(scope), new Input(scope)],
      nodes = inputs.map((input) => input.collection);
    for (const [name, a, b, isIndexed] of graph) {
      const [left, right] = [a, b].map((at) => nodes[at % nodes.length]);
      if (isIndexed) left.arrangeByKey();
      nodes.push(OPERATORS[name][0](left, right));
    }
    return { inputs, shared: nodes.at(-1).arrangeByKey().share(), views: nodes.map(watch) };
  });
}

function expect({ view, ordered, heard, statuses }, wanted) {
  const status = wanted ? "ready" : "error";
  assert.deepEqual([view.status, ordered.status, statuses.at(-1)], [status, status, status]);
  if (!wanted) {
    assert.ok(view.error instanceof DataflowError && /poison/.test(view.error.cause.message));
    for (const read of [view.snapshot, ordered.snapshot]) assert.throws(read, /poison/);
    return;
  }
  assert.deepEqual([[...view.entries()].sort(compare), heard], [wanted, wanted]);
  const rows = wanted.flatMap(([row, n]) => Array(Math.min(n, 3)).fill(row));
  assert.deepEqual(ordered.snapshot(), rows.sort((a, b) => compare(swap(a), swap(b))).slice(0, 3));
}

function run(options, peers, graph, history, repeats) {
  using group = new Group(peers, options);
  const copies = build(group, graph);
  let tables = [[], []], imported;
  history.forEach(([writes, luck], round) => {
    if (round === 3) {
      [imported] = group.dataflow((scope) =>
        watch(copies[scope.worker.index].shared.import(scope).asCollection())
      );
    }
    const next = tables.map((rows) => [...rows]);
    const apply = () => {
      for (const [side, kind, key, value] of writes) {
        const live = net(next[side]).filter(([, n]) => n > 0);
        const isBlind = kind === "insert" || (kind === "again" && repeats);
        if (!isBlind && live.length === 0) continue;
        const row = isBlind ? [key, value] : live[(key + 6 * value) % live.length][0];
        copies[value % peers].inputs[side].update(row, kind === "insert" ? 1 : -1);
        next[side].push([row, kind === "insert" ? 1 : -1]);
      }
    };
    if (luck === 0) {
      assert.throws(() => group.transaction(() => (apply(), assert.fail("abort"))), /abort/);
      group.commit();
    } else {
      group.transaction(apply);
      tables = next;
    }
    const { views } = copies[0];
    const isSound = tables.every((rows) => net(rows).every(([, n]) => n > 0));
    if (isSound) {
      const results = recompute(graph, tables);
      results.forEach((wanted, node) => expect(views[node], wanted));
      if (imported) expect(imported, results.at(-1));
      return;
    }
    // A row that was deleted twice is never shown, and its own table's view says so.
    tables.forEach((rows, side) =>
      assert.equal(views[side].view.status === "error", net(rows).some(([, n]) => n < 0))
    );
    // Any other is in error, or shows what the signed totals give, if they mean anything to it.
    const signed = recompute(
      graph,
      tables,
      (name, inputs) => LINEAR.has(name) || inputs.flat().every(([, n]) => n > 0),
    );
    views.forEach(({ view }, node) => {
      if (view.status === "error") return;
      const entries = [...view.entries()].sort(compare);
      assert.ok(entries.every(([, n]) => n > 0));
      if (signed[node]) assert.deepEqual(entries, signed[node]);
    });
  });
  // Whatever went wrong, taking every write back leaves nothing.
  tables.forEach((rows, side) =>
    rows.forEach(([row, n]) => copies[0].inputs[side].update(row, -n))
  );
  group.commit();
  for (const seen of [...copies[0].views, imported]) expect(seen, []);
}

const spill = () => new Spill({ memory: 0, store: () => new FileStore(memoryFile()) });
const SETTINGS = {
  "on one worker": [1, () => ({ check: true })],
  "in tiny steps": [1, () => ({ budget: { work: 3 } })],
  "under spilling": [1, () => ({ spill: spill() })],
  "on two workers": [2, () => ({ seed: 1 })],
  "on three workers": [3, () => ({ seed: 2, budget: { work: 20 } })],
};
const RUNS = Number(Deno.env.get("RUNS") ?? 40), SEED = Number(Deno.env.get("SEED") ?? 0);

for (const [seed, [name, [peers, options]]] of Object.entries(SETTINGS).entries()) {
  Deno.test(`a view is in error exactly when recomputing it throws, ${name}`, () => {
    const property = fc.property(graphs, histories, fc.boolean(), (graph, history, repeats) => {
      run(options(), peers, graph, history, repeats);
    });
    fc.assert(property, {
      seed: SEED + Number(seed),
      numRuns: Math.ceil(RUNS / peers),
      unbiased: true,
    });
  });
}
