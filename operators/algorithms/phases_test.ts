import assert from "node:assert/strict";
import fc from "fast-check";
import { Input, Worker } from "../../mod.ts";
import { propagate, stronglyConnected } from "./mod.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";

const PRIORITIES = [undefined, (label) => label, () => 7];

function build(worker, query) {
  return worker.dataflow((scope) => {
    const edges = new Input(scope), labels = new Input(scope);
    return { edges, labels, view: query(edges.collection, labels.collection).view() };
  });
}

function leastLabels(edges, labels) {
  const best = new Map();
  for (const [root, label] of labels.toSorted((a, b) => a[1] - b[1])) {
    const reached = new Set(best.has(root) ? [] : [root]);
    for (const node of reached) {
      best.set(node, label);
      for (const [from, to] of edges) if (from === node && !best.has(to)) reached.add(to);
    }
  }
  return [...best].sort((a, b) => a[0] - b[0]);
}

Deno.test("propagate is right on a deep graph as its edges and labels come and go", () => {
  const size = 60, node = fc.nat(size - 1);
  const change = fc.tuple(fc.constantFrom("cut", "link", "label"), node, node);
  const history = fc.array(fc.array(change, { maxLength: 3 }), { minLength: 3, maxLength: 6 });
  const property = fc.property(history, fc.constantFrom(...PRIORITIES), (commits, priority) => {
    using worker = new Worker();
    const inputs = build(worker, (edges, labels) => propagate(edges, labels, { priority }));
    const present = { edges: new Map(), labels: new Map() };
    const toggle = (table, pair) => {
      const was = present[table].delete(`${pair}`);
      if (!was) present[table].set(`${pair}`, pair);
      inputs[table].update(pair, was ? -1 : 1);
    };
    for (let n = 0; n < size; n++) toggle("edges", [n, (n + 1) % size]), toggle("labels", [n, n]);
    for (const changes of [[], ...commits]) {
      for (const [kind, a, b] of changes) {
        if (kind === "label") toggle("labels", [a % 4, b % 4]);
        else toggle("edges", [a, kind === "cut" ? (a + 1) % size : b]);
      }
      worker.commit();
      const [edges, labels] = [present.edges, present.labels].map((map) => [...map.values()]);
      assert.deepEqual(inputs.view.snapshot(), leastLabels(edges, labels));
    }
  });
  fc.assert(property, { seed: 15, numRuns: 15 });
});

function workOnRing(size, query) {
  using worker = new Worker();
  const { edges, labels } = build(worker, query);
  for (let n = 0; n < size; n++) edges.insert([n, (n + 1) % size]), labels.insert([n, n]);
  worker.commit();
  return schedulerOf(worker).budget.spent;
}

Deno.test("the work on a long ring of ascending nodes is about linear", () => {
  const queries = [
    ...PRIORITIES.map((priority) => (edges, labels) => propagate(edges, labels, { priority })),
    (edges) => stronglyConnected(edges, { priority: () => 7 }),
  ];
  // If every label went all the way, each node would take several hundred thousand.
  for (const query of queries) assert.ok(workOnRing(500, query) < 500 * 10_000);
});
