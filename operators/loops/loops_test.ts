import assert from "node:assert/strict";
import { integers } from "../../lattice/mod.ts";
import { Collection, Input, Worker } from "../../mod.ts";
import { Updates } from "../../trace/mod.ts";
import { once, Query } from "../../specs/query.ts";
import { check, contents, ones } from "../_histories.ts";
import {
  ContainerCollection,
  dynamicScope,
  enterDynamic,
  feedbackSummary,
  leaveDynamic,
  Variable,
} from "../mod.ts";

/** The `[node, length % modulus]` of every walk from a root. */
function walks(edges, roots, modulus) {
  const found = new Map(roots.map(([[node]]) => [`${node} 0`, [node, 0]]));
  for (const [node, length] of found.values()) {
    const next = (length + 1) % modulus;
    for (const [[from, to]] of edges) if (from === node) found.set(`${to} ${next}`, [to, next]);
  }
  return [...found.values()];
}
const reached = (edges, roots) => ones(walks(edges, roots, 1).map(([node]) => node));
const nodesOf = (pairs) => pairs.map(([node]) => node);
const step = (nodes, edges) => edges.semijoin(nodes).map(([, to]) => to);

Deno.test("iterate gives the fixed point, also when nested", () => {
  const grow = (edges) => (nodes, loop) => step(nodes, edges.enter(loop)).concat(nodes).distinct();
  check({ positive: true, build: (a, b) => nodesOf(b).iterate(grow(a)), model: reached });
  const half = (edges, parity) => edges.filter(([from]) => from % 2 === parity);
  check({
    positive: true,
    build: (a, b) =>
      nodesOf(b).iterate((nodes, loop) =>
        nodes.iterate(grow(half(a.enter(loop), 0))).iterate(grow(half(a.enter(loop), 1)))
      ),
    model: reached,
  });
});

Deno.test("variables can refer to each other, and start empty or from a source", () => {
  check({
    positive: true,
    build(a, b, scope) {
      const loop = scope.iterative(), edges = a.enter(loop), roots = nodesOf(b).enter(loop);
      const even = Variable.from(roots), odd = new Variable(loop);
      even.set(step(odd.collection, edges).concat(roots).distinct());
      return odd.set(step(even.collection, edges).distinct()).leave(scope);
    },
    model: (a, b) => ones(walks(a, b, 2).filter(([, odd]) => odd).map(([node]) => node)),
  });
});

Deno.test("an empty variable takes weights that have no negation", () => {
  const weights = {
    name: "shortest",
    plus: Math.min,
    multiply: (a, b) => a + b,
    isZero: () => false,
  };
  const improve = (_, [[, best]], output) =>
    output.length === 0 || best < output[0][1] ? [[null, best]] : [];
  using worker = new Worker({ check: true });
  const { edges, roots, view } = worker.dataflow((scope) => {
    const edges = new Input(scope, { weights }), roots = new Input(scope, { weights });
    const loop = scope.iterative(), seeds = roots.collection.enter(loop);
    assert.throws(() => Variable.from(seeds), /"shortest" have no negate/);
    const found = new Variable(loop, { weights });
    const offers = found.collection.joinMap(
      edges.collection.enter(loop),
      (_k, _v, to) => [to, null],
    );
    const best = found.set(offers.concat(seeds).reduceCore(improve, { weights }));
    return { edges, roots, view: best.leave(scope).map(([node]) => node).view() };
  });
  roots.update(["a", null], 0);
  for (const [from, to, length] of ["ab9", "ac1", "cb2", "ba1"]) edges.update([from, to], +length);
  worker.commit();
  assert.deepEqual(contents(view), [["a", 0], ["b", 3], ["c", 1]]);
});

Deno.test("a misused variable is refused by name", () => {
  const attempt = (build) => () => new Query((a) => (build(a, a.scope.iterative()), a));
  assert.throws(
    attempt((_, loop) => new Variable(loop, { name: "paths" })),
    /"paths" was never set/,
  );
  assert.throws(attempt((a) => new Variable(a.scope)), /counts no rounds/);
  assert.throws(attempt((a, loop) => new Variable(loop).set(a)), /another scope/);
  assert.throws(
    attempt((a, loop) => {
      const variable = new Variable(loop);
      variable.set(variable.set(a.enter(loop)));
    }),
    /already connected/,
  );
  assert.throws(attempt((a) => feedbackSummary(dynamicScope(a.scope), 0)), /level 0/);
});

/** `iterate`, at a level of a dynamic scope. */
function iterateAt(level, source, body) {
  const step = feedbackSummary(source.scope, level);
  const variable = Variable.from(enterDynamic(source, level), { step });
  return leaveDynamic(variable.set(body(variable.collection)), level);
}

Deno.test("dynamic loops nest to a depth chosen at run time", () => {
  for (const depth of [1, 3]) {
    check({
      positive: true,
      build(a, b, scope) {
        const inner = dynamicScope(scope), edges = a.enter(inner);
        // Each level adds the edges of its own share of the nodes to what the deeper ones reach.
        const close = (level, nodes) =>
          level > depth ? nodes : iterateAt(level, nodes, (found) => {
            const own = edges.filter(([from]) => from % depth === level - 1);
            return close(level + 1, step(found, own).concat(found).distinct());
          });
        return close(1, nodesOf(b).enter(inner)).leave(scope);
      },
      model: reached,
    });
  }
});

Deno.test("leaving a dynamic loop cuts times, and a runaway one fails", () => {
  const times = new Set();
  using query = new Query((a) => {
    const halve = (n) => n.map((x) => x % 2 === 0 ? x / 2 : x);
    const note = (c) => c.inspect((_, time) => times.add(time[1].length));
    return iterateAt(1, a.enter(dynamicScope(a.scope)), (n) => note(iterateAt(2, n, halve))).leave(
      a.scope,
    );
  }, { maxRounds: 20 });
  assert.deepEqual(query.insert([12]), once(3));
  assert.ok(times.has(0) && !times.has(2));
  assert.throws(() => query.insert([2 ** 40]), /no fixed point after 20 rounds/);
});

Deno.test("scopes and loops work over a container of the caller's own", () => {
  const kind = {
    negate: ({ list }) => ({ list: list.map(([d, t, w]) => [d, t, -w]) }),
    mapTimes: ({ list }, map) => ({ list: list.map(([d, t, w]) => [d, map(t), w]) }),
  };
  const wrap = ({ stream }) =>
    new ContainerCollection(
      stream.stage("wrap", (rows, time, out) => out.emit(time, { list: [...rows] })),
      kind,
    );
  const unwrap = ({ stream }) =>
    new Collection({
      weights: integers,
      stream: stream.stage("unwrap", ({ list }, time, out) => {
        for (const rows of Updates.from(stream.scope.lattice, list)) out.emit(time, rows);
      }),
    });
  const grow = (nodes, edges) => wrap(step(unwrap(nodes), edges).concat(unwrap(nodes)).distinct());
  check({
    positive: true,
    build: (a, b) => unwrap(wrap(nodesOf(b)).iterate((nodes, loop) => grow(nodes, a.enter(loop)))),
    model: reached,
  });
});
