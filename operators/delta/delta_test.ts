import assert from "node:assert/strict";
import { checkLattice, natural, product } from "../../lattice/mod.ts";
import { Worker } from "../../mod.ts";
import { once, Query } from "../../specs/query.ts";
import { UnorderedCollectionInput } from "../inputs/unordered.ts";
import { at, atOrBefore, check } from "../_histories.ts";
import { altNeu } from "./moments.ts";
import {
  alt,
  altNeuScope,
  atTimes,
  CollectionIndex,
  differentiate,
  extend,
  halfJoin,
  integrate,
  lookupMap,
  neu,
  propose,
  proposeDistinct,
  validate,
  withTimes,
} from "../mod.ts";

const from = (edge) => edge[0], to = (edge) => edge[1];
const flip = (edges) => edges.map(([a, b]) => [b, a]);
const back = (time) => Array.isArray(time) ? time.map(back) : Math.max(0, time - 1);
const under = (updates, time, key) =>
  at(updates, time).filter(([[k]]) => k === key).map(([[, v], w]) => [v, w]);
const triangles = (edges) =>
  edges.flatMap(([[a, b], u]) =>
    edges.flatMap(([[b2, c], v]) =>
      edges.filter(([[a2, c2]]) => b2 === b && a2 === a && c2 === c).map((
        [, w],
      ) => [[a, b, c], u * v * w])
    )
  );

Deno.test("a lookup reads the sum at its own time, and ignores later changes", () => {
  const cases = [
    [(a, index) => propose(a, index, to), (w, sum) => w * sum],
    [(a, index) => proposeDistinct(a, index, to), (w) => w],
    [
      (a, index) => lookupMap(a, index, to, (p, w, v, sum) => [[p, v], w * (sum - 1)]),
      (w, sum) => w * (sum - 1),
    ],
  ];
  for (const [lookup, weigh] of cases) {
    check({
      build: (a, b) => lookup(a, b.arrangeByKey()),
      changes: (a, b) =>
        a.flatMap(([p, t, w]) => under(b, t, p[1]).map(([v, sum]) => [[p, v], t, weigh(w, sum)])),
    });
  }
});

Deno.test("validate keeps the weights of what it finds; strict leaves out its own time", () => {
  for (const strict of [false, true]) {
    const seen = (b, time) => strict ? b.filter(([, t]) => !atOrBefore(time, t)) : b;
    check({
      build: (a, b, { lattice }) =>
        validate(a, b.arrangeByKey(), (k) => k, {
          strict,
          prior: lattice.total ? undefined : back,
        }),
      changes: (a, b) => a.filter(([[k, v], t]) => under(seen(b, t), t, k).some(([x]) => x === v)),
    });
  }
});

Deno.test("validate finds values in any order, among few or many, across batches", () => {
  using query = new Query((a, b) => validate(a, b.arrangeByKey(), (k) => k));
  const under = (key, values) => values.map((value) => [key, value]);
  query.insert([], [...under("few", [1, 3, 5]), ...under("many", [...Array(99).keys()])]);
  query.remove([], [["few", 3], ["many", 3]]);
  const asked = [[5, 3, 1, 1, 200], [1, 1, 3, 5, 200]].flatMap((
    values,
  ) => [...under("few", values), ...under("many", values)]);
  assert.deepEqual(query.insert(asked), [[["few", 1], 4], [["few", 5], 2], [["many", 1], 4], [[
    "many",
    5,
  ], 2]]);
});

Deno.test("extend proposes from the smallest index and validates with the rest", () => {
  check({
    build: (a, b) =>
      extend(a, [CollectionIndex.of(a).extendUsing(from), CollectionIndex.of(b).extendUsing(to)]),
    changes: (a, b) =>
      a.flatMap(([p, t, w]) => {
        const first = under(a, t, p[0]), second = under(b, t, p[1]);
        const [few, many] = first.length < second.length ? [first, second] : [second, first];
        return few.filter(([v]) => many.some(([x]) => x === v)).map((
          [v, sum],
        ) => [[p, v], t, w * sum]);
      }),
  });
  assert.throws(() => new Query((a) => extend(a, [])), /no extenders/);
});

Deno.test("a delta query keeps the triangles of a graph, with strict lookups or with moments", () => {
  const query = (changes, using) => {
    const ab = extend(changes, [using(0, to, true), using(0, from, true)]).map((
      [[a, b], c],
    ) => [a, b, c]);
    const bc = extend(changes, [using(1, from, false), using(1, to, true)]).map((
      [[b, c], a],
    ) => [a, b, c]);
    const ac = extend(changes, [using(0, from, false), using(1, to, false)]).map((
      [[a, c], b],
    ) => [a, b, c]);
    return ab.concat(bc, ac);
  };
  const test = { total: true, positive: true, model: (a) => triangles(a.map(([d]) => [d, 1])) };
  const indexes = (edges) => [CollectionIndex.of(edges), CollectionIndex.of(flip(edges))];
  check({
    ...test,
    build(a) {
      const edges = a.distinct(), both = indexes(edges);
      return query(edges, (side, keyOf, strict) => both[side].extendUsing(keyOf, { strict }));
    },
  });
  check({
    ...test,
    build(a, _b, scope) {
      const edges = a.distinct(), both = indexes(edges), inner = altNeuScope(scope);
      const using = (side, keyOf, late) => {
        const enter = (index) =>
          index.enterAt(inner, (_k, _v, t) => late ? neu(t) : alt(t), ([t]) => back(t));
        return new CollectionIndex(enter(both[side].values), enter(both[side].counts)).extendUsing(
          keyOf,
        );
      };
      return query(edges.enter(inner), using).leave(scope);
    },
  });
});

Deno.test("half joins add up to a three-way join, under any order of times", () => {
  check({
    build(a, b, { lattice }) {
      const relations = [a, b, a.map(([k, v]) => [k, -v - 1])],
        prior = lattice.total ? undefined : back;
      const [first, ...rest] = relations.map((changes, i) => {
        let rows = withTimes(changes.map(([k, v]) => [k, [0, 0, 0].with(i, v)]));
        relations.forEach((other, j) => {
          if (j === i) return;
          rows = halfJoin(rows, other.arrangeByKey(), (k, row, v) => [k, row.with(j, v)], {
            strict: j > i,
            prior,
          });
        });
        return atTimes(rows);
      });
      return first.concat(...rest);
    },
    model: (a, b) =>
      a.flatMap(([[k, x], u]) =>
        b.flatMap(([[k2, y], v]) =>
          a.filter(([[k3]]) => k2 === k && k3 === k).map((
            [[, z], w],
          ) => [[k, [x, y, -z - 1]], u * v * w])
        )
      ),
  });
  const unordered = (a) => halfJoin(withTimes(a), a.arrangeByKey(), (k) => k);
  assert.throws(
    () => new Query((a) => unordered(a.enter(a.scope.iterative()))),
    /needs the option prior/,
  );
});

Deno.test("a half join waits for incomparable times that sort before its own", () => {
  using worker = new Worker();
  const seen = [];
  const [a, b] = worker.dataflow((scope) => {
    const [a, b] = [new UnorderedCollectionInput(scope), new UnorderedCollectionInput(scope)];
    const met = halfJoin(
      withTimes(a.collection),
      b.collection.arrangeByKey(),
      (_k, x, y) => x + y,
      { prior: back },
    );
    atTimes(met).inspect((...update) => seen.push(update));
    return [a, b];
  }, { lattice: product(natural, natural) });
  const [early, late] = [a.capability.delayed([1, 0]), b.capability.delayed([0, 5])];
  a.update(early, ["k", "a"], 1);
  for (const capability of [a.capability, b.capability, early]) capability.release();
  while (worker.busy) worker.step();
  b.update(late, ["k", "b"], 1);
  late.release();
  while (worker.step());
  assert.deepEqual(seen, [["ab", [1, 5], 1]]);
});

Deno.test("a lookup pauses within one large key, and lets its index compact", () => {
  let rows = 0, most = 0, index;
  using query = new Query((a, b) => {
    index = b.arrangeByKey();
    return propose(a, index, (k) => k, { strict: true }).inspectBatch(({ length }) =>
      rows += length
    ).map(() => 0);
  }, { budget: { work: 1000 } });
  const hub = Array.from({ length: 20_000 }, (_, i) => ["hub", i]);
  query.insert([], hub);
  query.left.insert("hub");
  for (const input of [query.left, query.right]) input.advanceTo(2);
  for (let before = 0; query.worker.busy; before = rows) {
    query.worker.step();
    most = Math.max(most, rows - before);
  }
  assert.ok(rows === 20_000 && most <= 2048, `${most} of ${rows} rows in one step`);
  query.remove([], hub);
  for (let i = 0; i < 200; i++) query.worker.step();
  assert.equal(index.stream.node.operator.rows, 0);
});

Deno.test("a differentiated change meets only what is there at its moment", () => {
  checkLattice(
    altNeu(product(natural, natural)),
    [[0, 0], [0, 1], [1, 0], [1, 1]].flatMap((t) => [alt(t), neu(t)]),
  );
  check({
    build: (a, _b, scope) => integrate(differentiate(a, altNeuScope(scope)), scope),
    model: (a) => a,
  });
  using query = new Query((a, b) => {
    const inner = altNeuScope(a.scope);
    return integrate(differentiate(a, inner).join(b.enter(inner)), a.scope);
  });
  query.insert([["k", "early"]]);
  assert.deepEqual(query.insert([["k", "late"]], [["k", 0]]), once(["k", ["late", 0]]));
});
