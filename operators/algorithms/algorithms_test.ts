import assert from "node:assert/strict";
import { bigIntegers } from "../../lattice/mod.ts";
import { once, Query } from "../../specs/query.ts";
import { check, net, ones } from "../_histories.ts";
import { consolidateStream, dynamicScope, leaveDynamic } from "../mod.ts";
import {
  aggregate,
  bfs,
  bidijkstra,
  identifiers,
  prefixSum,
  prefixSumAt,
  propagate,
  sequence,
  stronglyConnected,
} from "./mod.ts";

function hops(edges, roots) {
  const found = new Map(roots.map((root) => [root, 0]));
  for (const [node, n] of found) {
    for (const [[from, to]] of edges) if (from === node && !found.has(to)) found.set(to, n + 1);
  }
  return found;
}
const graph = (test) => check({ positive: true, ...test });
const cyclic = (edges) => edges.filter(([[from, to]]) => hops(edges, [to]).has(from));
const joinText = (_key, left, right) => left + right;

Deno.test("bfs gives the hops from the nearest root, also over an existing index", () => {
  graph({
    build: (a, b) =>
      bfs(a.arrangeByKey().asCollection(), b.map(([node]) => node).filter((n) => n < 2)),
    model: (a, b) => ones(hops(a, b.map(([[node]]) => node).filter((n) => n < 2))),
  });
});

Deno.test("bidijkstra gives the hops of each goal that has a path", () => {
  graph({
    build: (a, b) => bidijkstra(a, b),
    model: (a, b) =>
      b.map(([goal, w]) => [[goal, hops(a, [goal[0]]).get(goal[1])], w]).filter(([[, n]]) =>
        n !== undefined
      ),
  });
});

Deno.test("propagate gives the least label that reaches each node, whatever the priority", () => {
  for (const priority of [undefined, (label) => 4 - label]) {
    graph({
      build: (a, b) => propagate(a, b, { priority }),
      model(a, b) {
        const best = new Map();
        for (const [[root, label]] of b) {
          for (const node of hops(a, [root]).keys()) {
            best.set(node, Math.min(label, best.get(node) ?? 9));
          }
        }
        return ones(best);
      },
    });
  }
});

Deno.test("a priority is any whole number, and its wait does not count as rounds", () => {
  for (const priority of [0, 5, 2 ** 40, 2n ** 63n]) {
    using query = new Query((a, b) => propagate(a, b, { priority: () => priority }), {
      maxRounds: 3,
    });
    assert.deepEqual(query.insert([[1, 2]], [[1, "x"]]), once([1, "x"], [2, "x"]));
  }
  using query = new Query((a, b) => propagate(a, b, { priority: () => -1 }));
  assert.throws(() => query.insert([], [[1, "x"]]), /priority -1 of "x"/);
});

Deno.test("stronglyConnected keeps the edges on cycles, whatever the priority", () => {
  for (const priority of [undefined, () => 0, (node) => 4 - node]) {
    graph({
      build: (a, b) => stronglyConnected(a.concat(b), { priority }),
      model: (a, b) => cyclic([...a, ...b]),
    });
  }
});

Deno.test("stronglyConnected takes any nodes and any ring of weights", () => {
  const product = { weights: bigIntegers, multiply: (a, b) => a * BigInt(b) };
  using query = new Query((a) => stronglyConnected(a.explode((edge) => [[edge, 2n]], product)));
  const [p, q, r] = [{ id: 1 }, "q", [3]];
  assert.deepEqual(query.insert([[p, q], [q, p], [q, r]]), [[[q, p], 2n], [[p, q], 2n]]);
});

Deno.test("sequence passes new states up and old states down", () => {
  const mix = (node, states) =>
    states.reduce((sum, [state, weight]) => (sum * 7 + state * weight) % 101, node);
  graph({
    build: (a, b) => sequence(b, a, mix),
    model(a, b) {
      const fresh = new Map();
      for (let node = 0; node < 5; node++) {
        const states = a.filter(([[from, to]]) => to === node && from !== node).flatMap((
          [[from], w],
        ) =>
          (from < node ? ones(fresh) : b).filter(([[n]]) => n === from).map((
            [[, state], u],
          ) => [state, w * u])
        );
        if (states.length > 0) fresh.set(node, mix(node, net(states)));
      }
      return ones(fresh);
    },
  });
});

Deno.test("prefixSumAt combines each key's earlier entries in order", () => {
  graph({
    total: true,
    build: (a, b) =>
      prefixSumAt(
        a.map(([i, v]) => [[3 * i, v % 2], `${v}`]),
        b.map(([i, v]) => [3 * i + v, v % 2]),
        ">",
        joinText,
      ),
    model: (a, b) =>
      b.map(([[i, v], w]) => {
        const earlier = a.filter(([[j, u]]) => 3 * j < 3 * i + v && u % 2 === v % 2);
        return [
          [[3 * i + v, v % 2], ">" + earlier.map(([[, u], n]) => `${u}`.repeat(n)).join("")],
          w,
        ];
      }),
  });
});

Deno.test("prefix sums reach over 64-bit positions, and refuse others", () => {
  const last = 2n ** 64n - 1n,
    entries = [[[0, "k"], "a"], [[2 ** 53 - 1, "k"], "b"], [[last, "k"], "c"]];
  using sums = new Query((a) => prefixSum(a, "", joinText));
  assert.deepEqual(
    sums.insert(entries),
    once([[0, "k"], ""], [[2 ** 53 - 1, "k"], "a"], [[last, "k"], "ab"]),
  );
  assert.throws(() => sums.insert([[[-1, "k"], "d"]]), /position -1/);
  using ranges = new Query((a) => aggregate(a, joinText).filter(([[, log]]) => log >= 63));
  assert.deepEqual(
    ranges.insert(entries),
    once([[0n, 63, "k"], "ab"], [[1n, 63, "k"], "c"], [[0n, 64, "k"], "abc"]),
  );
});

Deno.test("identifiers are unique even if nearly all collide, and depend only on the contents", () => {
  const idOf = (round, [k, v]) => Math.floor((round + k + v) / 2);
  graph({
    build: (a) => identifiers(a, idOf),
    model(a) {
      const rounds = a.map(() => 0), id = (i) => idOf(rounds[i], a[i][0]);
      const loses = (i) =>
        a.some((_, j) => id(j) === id(i) && (rounds[j] - rounds[i] || j - i) < 0);
      for (let losers; (losers = [...a.keys()].filter(loses)).length > 0;) {
        for (const i of losers) rounds[i]++;
      }
      return a.map(([record, w], i) => [[record, id(i)], w]);
    },
  });
  using query = new Query((a) => identifiers(a).map(([, id]) => id).distinct().map(() => "ids"));
  assert.deepEqual(query.insert(Array.from({ length: 500 }, (_, i) => `row ${i}`)), [["ids", 500]]);
});

Deno.test("an edge that is deleted twice is an error, and never a way through", () => {
  const labelled = (roots) => roots.map((root) => [root, 0]);
  const queries = [
    bfs,
    (edges, roots) => bfs(consolidateStream(edges), roots),
    (edges, roots) => propagate(edges, labelled(roots)),
    (edges, roots) => bidijkstra(edges, roots.map((root) => [root, "secrets"])),
    (edges, roots) => stronglyConnected(edges.concat(roots.map((root) => [root, root]))),
    (edges) => leaveDynamic(edges.enter(dynamicScope(edges.scope)), 1).leave(edges.scope),
  ];
  for (const build of queries) {
    using query = new Query(build);
    query.insert([["m", "admins"], ["admins", "secrets"], ["secrets", "m"]], ["m"]);
    const revoked = query.remove([["m", "admins"]]);
    assert.throws(() => query.remove([["m", "admins"]]), /removed more often/, `${build}`);
    assert.deepEqual(query.insert([["m", "admins"]]), revoked);
  }
  // Far along a chain, where labels wait for their phases, it is only absent.
  using far = new Query((edges, roots) => propagate(edges, labelled(roots)));
  far.insert(Array.from({ length: 30 }, (_, node) => [node, node + 1]), [0]);
  assert.deepEqual(far.remove([[24, 25]]), far.remove([[24, 25]]));
});
