import { compare } from "../../data/values/mod.ts";
import { check, net, ones } from "../_histories.ts";
import { countOf, maxOf, minOf, Rows, RowVariable, sumOf } from "./mod.ts";

// Each pair of the histories becomes a wider row, with nulls, strings and fractions.
const widen = ([k, v]) => [k === 4 ? null : k, v % 2 ? "odd" : "even", v === 3 ? null : v / 2, v];
const pick = (row, fields) => fields.map((field) => row[field]);
const same = (a, b) => compare(a, b) === 0;
const total = (entries) => entries.reduce((sum, [, weight]) => sum + weight, 0);

function typed(name, build, model, options = {}) {
  const rows = (pairs) => Rows.of(pairs.map(widen), 4).project([0, 1, 2, 3]);
  const entries = (pairs) => pairs.map(([pair, weight]) => [widen(pair), weight]);
  Deno.test(`typed rows: ${name}`, () =>
    check({
      build: (a, b) => build(rows(a), rows(b)).boxed(),
      model: (a, b) => model(entries(a), entries(b)),
      ...options,
    }));
}

function groups(entries, key) {
  return net(ones(entries.map(([row]) => pick(row, key))))
    .map(([cells]) => [cells, entries.filter(([row]) => same(pick(row, key), cells))]);
}

function joined(a, b, { kind, leftKey, rightKey, output, nullsMatch = false }) {
  return a.flatMap(([x, weight]) => {
    const matches = b.filter(([y]) =>
      leftKey.every((field, i) =>
        same(x[field], y[rightKey[i]]) && (x[field] !== null || (nullsMatch[i] ?? nullsMatch))
      )
    );
    const pairs = matches.map(([y, w]) => [pick([...x, ...y], output), weight * w]);
    const lone = [[pick([...x, null, null, null, null], output), weight]],
      any = total(matches) !== 0;
    if (kind === "inner" || kind === "left") {
      return kind === "inner" || any ? pairs : [...pairs, ...lone];
    }
    return any === (kind === "semi") ? lone : [];
  });
}

const JOINS = [
  { kind: "inner", leftKey: [0], rightKey: [0], output: [0, 1, 2, 7, 5] },
  { kind: "inner", leftKey: [0, 2], rightKey: [0, 2], output: [6, 3], nullsMatch: [false, true] },
  { kind: "inner", leftKey: [], rightKey: [], output: [] },
  { kind: "left", leftKey: [1, 0], rightKey: [1, 0], output: [0, 4, 3, 6, 7] },
  { kind: "left", leftKey: [0], rightKey: [2], output: [2, 6], nullsMatch: true },
  { kind: "semi", leftKey: [0], rightKey: [0], output: [3, 1, 0] },
  { kind: "anti", leftKey: [0, 1], rightKey: [2, 1], output: [2] },
  { kind: "anti", leftKey: [], rightKey: [], output: [0, 1] },
];

for (const options of JOINS) {
  const { kind, leftKey, rightKey } = options, model = (a, b) => joined(a, b, options);
  typed(`${kind} join on [${leftKey}]`, (a, b) => a.join(b, options), model);
  typed(
    `${kind} join of indexes on [${leftKey}]`,
    (a, b) => a.arrange(leftKey).join(b.arrange(rightKey), options),
    model,
  );
}

const CROSSED = {
  kind: "inner",
  leftKey: [0, 3],
  rightKey: [0, 3],
  output: [0, 3, 5],
  nullsMatch: true,
};
typed(
  "a join of indexes whose keys are in different orders",
  (a, b) => a.arrange([3, 0]).join(b.arrange([0, 3]), CROSSED),
  (a, b) => joined(a, b, CROSSED),
);

for (const key of [[], [0], [1, 0]]) {
  typed(
    `groupBy [${key}]`,
    (a) => a.groupBy(key, [countOf(), countOf(2), sumOf(2), sumOf(3), minOf(2), maxOf(1)]),
    (a) =>
      ones(
        groups(a, key).map(([cells, rows]) => {
          const values = (field) =>
            rows.flatMap(([row, n]) => Array(n).fill(row[field])).filter((x) => x !== null).sort();
          const sum = (field) => values(field).reduce((x, y) => x + y, null);
          const figures = [
            values(2).length,
            sum(2),
            sum(3),
            values(2)[0] ?? null,
            values(1).at(-1),
          ];
          return [...cells, total(rows), ...figures];
        }),
      ),
    { positive: true },
  );
  const byLength = (x, y) => x.length - y.length;
  const order = [{ field: 1, compare: byLength }, { field: 2, descending: true, nulls: "first" }];
  typed(
    `topK by [${key}]`,
    (a) => a.topK({ key, order, offset: 1, limit: 2 }),
    (a) =>
      ones(
        groups(a, key).flatMap(([, rows]) =>
          rows.flatMap(([row, n]) => Array(n).fill(row))
            .sort((x, y) => byLength(x[1], y[1]) || (y[2] ?? 9) - (x[2] ?? 9) || compare(x, y))
            .slice(1, 3)
        ),
      ),
    { positive: true },
  );
}

for (const fields of [[], [1], [1, 0], [2, 1, 0]]) {
  typed(
    `threshold of [${fields}]`,
    (a, b) => a.concat(b.negate()).project(fields).threshold((n) => n * n),
    (a, b) =>
      net([...a, ...b.map(([row, w]) => [row, -w])].map(([row, w]) => [pick(row, fields), w]))
        .map(([row, n]) => [row, n * n]),
  );
}

typed(
  "distinct cells that are pairs",
  (a) => Rows.of(a.boxed().map(([k, , , v]) => [v % 2 ? [k, v] : k]), 1).distinct(),
  (a) => ones(net(a.map(([[k, , , v], w]) => [[v % 2 ? [k, v] : k], w])).map(([row]) => row)),
);

typed(
  "a stage drops and repeats rows",
  (a) =>
    a.stage("repeat", 2, ({ length, columns }) => {
      const rows = Array.from({ length }, (_, row) => Array(columns[3][row]).fill(row)).flat();
      return {
        length: rows.length,
        columns: [0, 1].map((f) => rows.map((i) => columns[f][i])),
        rows,
      };
    }),
  (a) => a.map(([row, weight]) => [pick(row, [0, 1]), weight * row[3]]),
);

typed(
  "constants",
  (a) => a.project([0, 1]).concat(Rows.constant(a.scope, 2, [[1, "odd"], [7, null]])),
  (a) => [...a.map(([row, w]) => [pick(row, [0, 1]), w]), [[1, "odd"], 1], [[7, null], 1]],
);

for (const indexed of [false, true]) {
  typed(
    `transitive closure${indexed ? " over an index" : ""}`,
    (a) => {
      const edges = a.project([0, 3]), loop = a.scope.iterative(), paths = new RowVariable(loop, 2);
      const step = { kind: "inner", leftKey: [1], rightKey: [0], output: [0, 3] };
      const longer = paths.rows.join((indexed ? edges.arrange([0]) : edges).enter(loop), step);
      const all = longer.concat(edges.enter(loop)).distinct();
      paths.set(all);
      return all.leave(a.scope);
    },
    (a) => {
      const edges = a.map(([row]) => pick(row, [0, 3]));
      let paths = edges;
      for (let round = 0; round < 5; round++) {
        const longer = paths.flatMap(([x, y]) =>
          edges.filter(([z]) => z === y).map(([, z]) => [x, z])
        );
        paths = net(ones([...edges, ...longer])).map(([row]) => row);
      }
      return ones(paths);
    },
    { positive: true },
  );
}
