import assert from "node:assert/strict";
import { PEER_VERSIONS } from "../engines/versions.ts";
import { chart } from "./chart.ts";
import { Digest } from "./digest.ts";
import { report } from "./report.ts";
import { type Case, checkAgreement, combine, merge, readResults, summarize } from "./results.ts";
import { Run } from "./run.ts";
import { breakEven, ratiosOf } from "./ratios.ts";
import { published, withFigures } from "./published.ts";
import { meansTable, meanVerdicts } from "./summary.ts";
import { judge } from "./targets.ts";
import { slide } from "./window.ts";

function result(seconds: Record<string, number>, checks: Record<string, number> = { load: 5 }) {
  const metrics = Object.entries(seconds).map(([name, s]) => [name, { unit: "s", samples: [s] }]);
  return summarize("now", { metrics: Object.fromEntries(metrics), checks });
}

function aCase(contenders: Case["contenders"], more: Partial<Case> = {}): Case {
  const names = { suite: "s", workload: "w", family: "w", about: "Work." };
  return { ...names, size: 100_000, runtime: "deno", targets: [], contenders, ...more };
}

Deno.test("a digest follows contents, not order, and tells near values apart", () => {
  const digestOf = (...changes: [unknown, number][]) => {
    const digest = new Digest();
    digest.addAll(changes);
    return digest.value;
  };
  assert.equal(digestOf(["a", 2], [[1, 2], 1], ["a", -1]), digestOf([[1, 2], 1], ["a", 1]));
  const values = [0, 1, -1, "1", 1.5, 2 ** 32, [], [1, 2], [2, 1], [[1], 2], { a: 1 }, { b: 1 }];
  assert.equal(new Set(values.map((value) => digestOf([value, 1]))).size, values.length);
});

Deno.test("each series of rounds starts from the loaded rows, and a drifting engine is caught", async () => {
  const slideWith = (weightOf: (weight: number) => number) => {
    const run = new Run({ size: 5, batches: [1, 2, 1], seconds: 0 });
    const update = (row: unknown, weight: number) => run.output.add(row, weightOf(weight));
    return slide(run, [{ rows: 5, row: (i) => i }], () => ({ inputs: [{ update }], commit() {} }));
  };
  await slideWith((weight) => weight);
  await assert.rejects(slideWith(Math.abs), /undoing the rounds gave another output/);
});

Deno.test("outputs that differ, are empty or have nothing in common fail a case", () => {
  const compare = (a: Record<string, number>, b: Record<string, number>) => () =>
    checkAgreement(aCase({ tideline: result({}, a), rust: result({}, b) }));
  compare({ load: 1, later: 2 }, { load: 1 })();
  assert.throws(compare({ load: 1, later: 2 }, { load: 1, later: 3 }), /differ at "later"/);
  assert.throws(compare({ load: 0 }, { load: 0 }), /no common output/);
  assert.throws(compare({ load: 1 }, { other: 1 }), /no common output/);
});

Deno.test("percentiles are by nearest rank", () => {
  const samples = Array.from({ length: 1000 }, (_, i) => 1000 - i);
  assert.deepEqual(
    summarize("now", { metrics: { m: { unit: "s", samples } }, checks: {} }).figures.m,
    {
      unit: "s",
      runs: [500],
      rounds: 1000,
      median: 500,
      mean: 500.5,
      p99: 990,
      p999: 999,
      max: 1000,
    },
  );
});

Deno.test("targets are met or missed by the peer's cost over ours", () => {
  const contenders = {
    tideline: result({ load: 1 }),
    "db-ivm": result({ load: 4 }),
    rust: result({ load: 0.5 }),
  };
  const verdicts = (...cases: Case[]) => judge(cases).map(({ value, met }) => [value, met]);
  assert.deepEqual(verdicts(aCase(contenders)), [[4, false], [0.5, true]]);
  assert.deepEqual(verdicts(aCase(contenders, { size: 10 })), [[4, true]]);
  const tenfold = aCase({ tideline: result({ load: 40 }) }, {
    workload: "big",
    size: 1e6,
    targets: [
      { metric: "load", against: { workload: "w" }, perRow: true, atLeast: 0.5 },
      { metric: "load", atMost: 50 },
    ],
  });
  assert.deepEqual(verdicts(tenfold, aCase({ tideline: contenders.tideline })), [[0.25, false], [
    40,
    true,
  ]]);
});

Deno.test("the size that others are held to meets no target by equalling itself", () => {
  const targets = [{ metric: "load", against: { size: 10 }, atLeast: 0.5 }];
  const cases = [[10, 1], [100, 4]].map(([size, load]) =>
    aCase({ tideline: result({ load }) }, { size, targets })
  );
  assert.deepEqual(judge(cases).map((verdict) => [verdict.case.size, verdict.value]), [[
    100,
    0.25,
  ]]);
});

Deno.test("the break-even batch lies between the sizes around it", () => {
  const tideline = result({ "100 changes": 0.1, "10000 changes": 10 });
  const recompute = result({ "100 changes": 1, "10000 changes": 1 });
  assert.equal(Math.round(breakEven(aCase({ tideline, recompute }))!), 1000);
});

Deno.test("merged results keep other contenders, and are reported with names as text", () => {
  const results = readResults(undefined);
  merge(
    results,
    aCase({ tideline: result({ load: 9 }), rust: result({ load: 1 }) }, { workload: "<b>" }),
  );
  merge(results, aCase({ tideline: result({ load: 4 }) }, { workload: "<b>" }));
  assert.match(report(results), /tideline, load +\| 0.5× rust +\| 0.25× +\| \*\*missed\*\*/);
  assert.match(chart(results), /s\/&#60;b&#62; \(100,000\)/);
});

Deno.test("the summary of two workers counts batches of every size", () => {
  const results = readResults(undefined);
  merge(
    results,
    aCase({
      "tideline-2": result({ load: 1, "1000 changes": 1, "100000 changes": 4 }),
      "rust-2": result({ load: 2, "1000 changes": 16, "100000 changes": 1 }),
    }),
  );
  const text = report(results).replaceAll(/ +/g, " ");
  assert.ok(text.includes("(100,000) | 2× | 16× | **0.25×** |"), text);
  assert.ok(text.includes("| Two workers, against Rust | 1 | 1 | 2× | 16× | 0.25× |\n"), text);
});

const runs = (...loads: number[]) => combine(loads.map((load) => result({ load })));
const squeezed = (text: string) => text.replaceAll(/ +/g, " ");

Deno.test("runs give a median, and a ratio's spread is that of the runs made in turn", () => {
  const tideline = runs(4, 1, 2, 100, 3), rust = runs(4, 8, 6, 50, 9);
  assert.deepEqual(tideline.figures.load, {
    unit: "s",
    runs: [4, 1, 2, 100, 3],
    rounds: 1,
    median: 3,
  });
  assert.equal(runs(1, 2, 4, 9).figures.load.median, 3);
  const [{ value, pairs }] = ratiosOf(aCase({ tideline, rust }));
  assert.deepEqual([value, pairs], [8 / 3, [1, 8, 3, 0.5, 3]]);
  assert.equal(
    ratiosOf(aCase({ tideline, rust: { ...rust, began: "before" } }))[0].pairs,
    undefined,
  );
  assert.throws(() => combine([result({}), result({}, { load: 6 })]), /differ at "load"/);
});

Deno.test("Rust is judged by the better of its forms in each figure", () => {
  const self = aCase({
    tideline: result({ load: 1, "1 change": 1 }),
    rust: result({ load: 4, "1 change": 2 }),
    "rust-flat": result({ load: 0.25, "1 change": 64 }),
    "rust-2": result({ load: 0.1, "1 change": 0.1 }),
  });
  const toRust = ratiosOf(self).filter(({ peer }) => peer === "rust");
  assert.deepEqual(toRust.map(({ value }) => value), [0.25, 2]);
  assert.deepEqual(judge([self]).map(({ value }) => value), [0.25, 2]);
});

Deno.test("a mean counts each family once, and blends no kinds of figure, forms or interfaces", () => {
  const ahead = (load: number, more: Partial<Case>) =>
    aCase({
      tideline: result({ load: 1, "1 change": 1 }),
      "tideline-arranged": result({ load: 2 }),
      rust: result({ load, "1 change": 5 }),
    }, more);
  const cases = [
    ...[8, 16, 32].map((load) => ahead(load, { size: load * 1e5 })),
    ahead(1, { family: "other" }),
    ahead(1000, { family: "small", size: 10 }),
    ahead(7, { family: "q1", suite: "tpch", size: 1_200_000 }),
  ];
  assert.deepEqual(squeezed(meansTable(cases)).split("\n").slice(2), [
    "| SQL against Rust | 1 | 1 | 7× | 5× |",
    "| Against Rust | 2 | 1 | 4× | 5× |",
    "| Arranged, against Rust | 2 | 1 | 2× | |",
  ]);
});

Deno.test("SQL meets the fastest peer in each figure, and a mean's spread is over whole passes", () => {
  const tpch = (family: string, contenders: Case["contenders"]) =>
    aCase(contenders, { suite: "tpch", family, size: 1_200_000 });
  const peers = tpch("q1", {
    tideline: result({ load: 1, "1 change": 1 }),
    "tideline-columns": result({ load: 0.5 }),
    "pg-ivm": result({ load: 4, "1 change": 90 }),
    "tanstack-db": result({ load: 8, "1 change": 30 }),
  });
  assert.match(squeezed(meansTable([peers])), /Wasm peer \| 1 \| 1 \| 4× \| 8× \| 30× \|$/);
  assert.deepEqual(meanVerdicts([peers]).match(/met|missed/g)!.slice(1), ["missed", "met"]);
  const passes = [
    tpch("q1", { tideline: runs(1, 1, 1), rust: runs(1, 4, 16) }),
    tpch("q2", { tideline: runs(1, 1, 1), rust: runs(9, 4, 1) }),
  ];
  assert.match(squeezed(meansTable(passes)), /Rust \| 2 \| 3 \| 4× \(3–4\) \|$/);
});

Deno.test("published tables show the runs, and replace only what is between a page's marks", () => {
  const results = readResults(undefined);
  assert.throws(() => published(results), /no case of 100,000 rows or more has a peer/);
  merge(results, aCase({ tideline: runs(1, 2, 3), rust: runs(4, 4, 9) }));
  const page = squeezed(published(results)["docs/performance.md"]);
  assert.ok(page.includes("| Against Rust | 1 | 3 | 2× (2–4) |"), page);
  assert.ok(page.includes("| `s/w` | rust | 2 s, 2× (2–4) |"), page);
  const marked = (figures: string) => `a\n<!-- figures -->\n\n${figures}\n\n<!-- /figures -->\nb`;
  assert.equal(withFigures(marked("old"), "$& new"), marked("$& new"));
  assert.throws(() => withFigures("a", "new"), /no marks/);
});

Deno.test("the peers' versions in the report are the ones imported", () => {
  const sources = ["db_ivm", "d2ts", "tanstack_db", "rindle"]
    .map((name) => Deno.readTextFileSync(new URL(`../engines/${name}.ts`, import.meta.url)));
  assert.deepEqual(
    sources.map((source) => source.match(/"npm:(.+)@(.+)"/)!.slice(1)),
    Object.entries(PEER_VERSIONS),
  );
});
