// Typed rows fed as columns: long messages, errors, shared indexes and bytes.
import assert from "node:assert/strict";
import fc from "fast-check";
import { lower, lowThresholds } from "../../data/_thresholds.ts";
import { box, hashTuples, Tuples } from "../../data/columns/tuples.ts";
import { hash } from "../../data/values/mod.ts";
import { Worker } from "../../mod.ts";
import { Group } from "../../timely/mod.ts";
import { contents, net, ones } from "../_histories.ts";
import { addTerm, valueOfSum } from "../aggregates/exact_sum.ts";
import { countOf, minOf, RowInput, sumOf } from "./mod.ts";

function send(input, rows, weights = 1) {
  const columns = Array.from({ length: input.rows.width }, (_, f) => rows.map((row) => row[f]));
  input.send(rows.length, columns, weights);
}

const cell = fc.oneof(
  fc.constantFrom(null, true, "a", NaN, 2n ** 70n, [1]),
  fc.integer(),
  fc.double(),
);

Deno.test("fields hash as their arrays do", () => {
  fc.assert(
    fc.property(
      fc.array(fc.tuple(cell, cell, cell), { minLength: 1 }),
      fc.nat(3),
      (rows, width) => {
        const columns = Array.from({ length: width }, (_, field) => rows.map((row) => row[field]));
        const hashes = new Int32Array(rows.length);
        hashTuples(columns, 0, rows.length, hashes);
        assert.deepEqual([...hashes], box(new Tuples(rows.length, columns), rows.length).map(hash));
      },
    ),
    { seed: 1 },
  );
});

Deno.test("sums of long messages are exact, whatever the terms and weights", () => {
  const terms = fc.constantFrom(
    fc.integer(),
    fc.maxSafeInteger(),
    fc.option(fc.integer().map((n) => n / 100 + 0)),
    fc.double().map((x) => x + 0),
    fc.bigInt(),
  );
  const batches = terms.chain((term) => {
    const row = fc.tuple(fc.nat(2), term);
    const batch = fc.tuple(
      fc.array(row, { minLength: 12, maxLength: 30 }),
      fc.constantFrom(1, 1, 3),
    );
    return fc.array(batch, { minLength: 2, maxLength: 3 });
  });
  const property = fc.property(batches, fc.boolean(), (batches, inLoop) => {
    using _ = lower({ typed: 2 });
    using worker = new Worker();
    const [input, view] = worker.dataflow((scope) => {
      const input = new RowInput(scope, 2);
      const rows = inLoop ? input.rows.enter(scope.iterative()) : input.rows;
      const sums = rows.groupBy([0], [countOf(), sumOf(1), countOf(1)]);
      return [input, (inLoop ? sums.leave(scope) : sums).view()];
    });
    const check = (live) => {
      worker.commit();
      const all = live.flatMap(([rows, weight]) => Array(weight).fill(rows).flat());
      const wanted = [...Map.groupBy(all, ([key]) => key)].map(([key, rows]) => {
        const terms = rows.map(([, term]) => term).filter((term) => term !== null);
        const sum = terms.reduce((sum, term) => addTerm(sum, term, 1), undefined);
        return [
          key,
          rows.length,
          terms.length ? valueOfSum(sum, terms.length) : null,
          terms.length,
        ];
      });
      assert.deepEqual(contents(view), net(ones(wanted)));
    };
    for (const [rows, weight] of batches) send(input, rows, rows.map(() => weight));
    check(batches);
    batches.forEach(([rows, weight], i) => {
      send(input, rows, rows.map(() => -weight));
      check(batches.slice(i + 1));
    });
  });
  fc.assert(property, { seed: 1, numRuns: 100, unbiased: true });
});

Deno.test("one message may bring more groups than subtotals have room for", () => {
  using worker = new Worker();
  const [input, view] = worker.dataflow((scope) => {
    const input = new RowInput(scope, 2);
    return [input, input.rows.groupBy([0], [sumOf(1)]).view()];
  });
  const rows = Array.from({ length: 2000 }, (_, n) => [n, 2 * n]);
  send(input, rows);
  worker.commit();
  assert.deepEqual(view.snapshot(), rows);
});

Deno.test("a packed row of a join takes any cell in any of its fields", () => {
  using _ = lower({ blockBits: 1, plainBlocks: 1 });
  for (const odd of [[20, 0.5, 1], [20, 1, null], [20, 1, 2 ** 40]]) {
    using worker = new Worker();
    const [left, right, view] = worker.dataflow((scope) => {
      const left = new RowInput(scope, 3), right = new RowInput(scope, 1);
      const on = { kind: "inner", leftKey: [0], rightKey: [0], output: [0, 1, 2] };
      return [left, right, left.rows.join(right.rows, on).view()];
    });
    send(left, [...Array.from({ length: 20 }, (_, n) => [n, n, n]), odd]);
    worker.commit();
    send(right, [[20]]);
    worker.commit();
    assert.deepEqual(view.snapshot(), [odd]);
  }
});

Deno.test("a stage may make more rows than a message holds", () => {
  using worker = new Worker();
  const [input, view] = worker.dataflow((scope) => {
    const input = new RowInput(scope, 0), length = 20_000;
    const series = input.rows.stage("series", 1, () => {
      return {
        length,
        columns: [Int32Array.from({ length }, (_, i) => i)],
        rows: new Int32Array(length),
      };
    });
    return [input, series.groupBy([], [countOf(), sumOf(0)]).view()];
  });
  input.send(1, [], 1);
  worker.commit();
  assert.deepEqual(view.snapshot(), [[20_000, 199_990_000]]);
});

Deno.test("a failure in a stage or an aggregate stands for as long as its row does", () => {
  const fail = () => {
    throw new RangeError("thirteen");
  };
  const queries = [
    (rows) =>
      rows.stage("check", 2, (batch, raise) => {
        const rows = [...Array(batch.length).keys()]
          .filter((row) => batch.columns[1][row] !== 13 || raise(row, new RangeError("thirteen")));
        return {
          length: rows.length,
          columns: batch.columns.map((c) => rows.map((i) => c[i])),
          rows,
        };
      }),
    (rows) =>
      rows.groupBy([0], [{ ...sumOf(1), add: (s, n, w) => n === 13 ? fail() : addTerm(s, n, w) }]),
    (rows) => rows.groupBy([0], [{ ...sumOf(1), result: (sum) => sum > 13 ? fail() : sum }]),
  ];
  for (const query of queries) {
    for (const [peers, inLoop] of [[1, false], [1, true], [2, false]]) {
      using group = new Group(peers);
      const [[input, view]] = group.dataflow((scope) => {
        const input = new RowInput(scope, 2), { rows } = input;
        return [
          input,
          (inLoop ? query(rows.enter(scope.iterative())).leave(scope) : query(rows)).view(),
        ];
      });
      view.subscribeStatus(() => {});
      send(input, [["a", 1], ["a", 13]]);
      group.commit();
      assert.equal(view.error.cause.message, "thirteen");
      send(input, [["a", 13]], -1);
      group.commit();
      assert.deepEqual(view.snapshot(), [["a", 1]]);
    }
  }
});

Deno.test("a later dataflow joins on a shared index without a copy of it", () => {
  const row = fc.tuple(fc.nat(2), fc.constantFrom("x", "y"), fc.nat(3), fc.option(fc.nat(3)));
  const rows = fc.array(row, { minLength: 1 });
  const property = fc.property(
    rows,
    rows,
    rows,
    fc.integer({ min: 1, max: 3 }),
    lowThresholds,
    (old, late, probes, peers, low) => {
      using _ = lower(low);
      using group = new Group(peers);
      const tables = group.dataflow((scope) => {
        const input = new RowInput(scope, 4);
        return { input, shared: input.rows.arrange([1, 0]).share() };
      });
      send(tables[0].input, old);
      group.commit();
      const queries = group.dataflow((scope) => {
        const input = new RowInput(scope, 2),
          table = tables[scope.worker.index].shared.import(scope);
        const on = { kind: "inner", leftKey: [0, 1], rightKey: [1, 2], output: [1, 2] };
        const joined = input.rows.join(table.project([3, 0, 1]), on);
        return { input, joined: joined.view(), least: table.groupBy([], [minOf(2)]).view() };
      });
      send(queries.at(-1).input, probes);
      send(tables.at(-1).input, late);
      group.commit();
      const all = [...old, ...late], [{ joined, least }] = queries;
      const matches = probes.flatMap(([a, b]) => all.filter(([x, y]) => x === a && y === b));
      assert.deepEqual(contents(joined), net(ones(matches.map((row) => [row[1], row[3]]))));
      assert.deepEqual(least.snapshot(), [[Math.min(...all.map((row) => row[2]))]]);
      const names = group.workers[0].dataflows[1].operators.map(({ name }) => name);
      assert.equal(names.filter((name) => name === "arrange").length, 1);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 15 });
});

function grouped(worker, width, key, aggregates) {
  return worker.dataflow((scope) => {
    const input = new RowInput(scope, width);
    return [input, input.rows.groupBy(key, aggregates).view()];
  });
}

Deno.test("a long message's sum is exact when its terms need more than two doubles", () => {
  using _ = lower({ typed: 2 });
  using worker = new Worker();
  const [input, view] = grouped(worker, 1, [], [sumOf(0)]);
  input.send(5, [[2 ** 200, 2 ** 100, 1, -(2 ** 200), -(2 ** 100)]], 1);
  worker.commit();
  assert.deepEqual(view.snapshot(), [[1]]);
});

Deno.test("the error of a group has all the fields of its key", () => {
  using worker = new Worker();
  const [input] = grouped(worker, 2, [0, 1], [{ result: () => assert.fail("no figure") }]);
  input.send(1, [["a"], ["b"]], 1);
  assert.throws(() => worker.commit(), { row: ["a", "b"] });
});
