import assert from "node:assert/strict";
import fc from "fast-check";
import { Collection, Input, Worker } from "../../mod.ts";
import { check, net } from "../_histories.ts";
import { sortingBy } from "./order.ts";
import { over } from "./over.ts";
import * as w from "./window_functions.ts";
import { nodeOf } from "../collection.ts";

// A row is [sort key, value].
const sorting = sortingBy([{ field: 0 }]);
const value = (row) => row[1];
const SUM = { of: value, combine: (a, b) => a + b }, MAX = { of: value, combine: Math.max };
const ALL = { unit: "partition" };

function bound(unit, offset) {
  if (offset === null) return { ...ALL };
  if (unit !== "range") return { unit, offset };
  return { unit, offset, locate: offset ? (key) => (other) => other - key - offset : undefined };
}

function frameRows(rows, i, { start, end, exclude }) {
  const keys = [...new Set(rows.map((row) => row[0]))];
  const place = (unit, j) =>
    unit === "rows" ? j : unit === "range" ? rows[j][0] : keys.indexOf(rows[j][0]);
  const side = ({ unit, offset }, j) =>
    unit === "partition" ? 0 : place(unit, j) - place(unit, i) - offset;
  const isOut = (j) =>
    j === i ? exclude === "row" || exclude === "group" : (
      rows[j][0] === rows[i][0] && (exclude === "group" || exclude === "ties")
    );
  return rows.filter((_, j) => side(start, j) >= 0 && side(end, j) <= 0 && !isOut(j)).map(value);
}

// Each function, with its definition.
function functions(frame, n) {
  const inFrame = (logic) => (rows, i) => logic(frameRows(rows, i, frame));
  const nth = (n) => inFrame((all) => all.at(n) === undefined ? null : [all.at(n)]);
  const bucket = (size, i) => {
    const sizes = Array.from({ length: n }, (_, b) => Math.ceil((size - b) / n));
    return sizes.flatMap((count, b) => Array(count).fill(b + 1))[i];
  };
  return [
    [w.rowNumber(), (_, i) => i + 1],
    [w.rank(), (rows, i) => rows.findIndex((row) => row[0] === rows[i][0]) + 1],
    [w.denseRank(), (rows, i) => new Set(rows.slice(0, i + 1).map((row) => row[0])).size],
    [w.ntile(n), (rows, i) => bucket(rows.length, i)],
    [w.shifted(value, -n, () => -1), (rows, i) => rows[i - n]?.[1] ?? -1],
    [w.shifted(value, n, () => -1), (rows, i) => rows[i + n]?.[1] ?? -1],
    [w.shifted(value, value, () => -1), (rows, i) => rows[i + rows[i][1]]?.[1] ?? -1],
    [w.frameSize(frame), inFrame((all) => all.length)],
    [w.nthValue(value, n, frame), nth(n - 1)],
    [w.nthValue(value, -n, frame), nth(-n)],
    [w.overFrame(SUM, frame, 0), inFrame((all) => all.length ? all.reduce(SUM.combine) : null)],
    [w.overFrame(MAX, frame, 1), inFrame((all) => all.length ? Math.max(...all) : null)],
  ];
}

function expected(entries, definitions) {
  const rows = net(entries).flatMap(([row, weight]) => Array(Math.max(weight, 0)).fill(row));
  return rows.map((row, i) => [...row, ...definitions.map(([, define]) => define(rows, i))]);
}

function windowed(rows, logic) {
  const worker = new Worker();
  return worker.dataflow((scope) => {
    const input = new Input(scope, { signed: true });
    const result = new Collection(
      over(nodeOf(input.collection.map((row) => [0, row])), sorting, logic),
    );
    for (const row of rows) input.insert(row);
    return { worker, input, view: result.map((pair) => pair[1]).view() };
  });
}

const offset = fc.option(fc.integer({ min: -3, max: 3 }), { freq: 3 });
const frames = fc.tuple(
  fc.constantFrom("rows", "range", "groups"),
  offset,
  offset,
  fc.constantFrom(undefined, undefined, undefined, "row", "group", "ties"),
).map(([unit, a, b, exclude]) => ({ start: bound(unit, a), end: bound(unit, b), exclude }));

function agrees(keys, rows, commits, numRuns) {
  const row = fc.tuple(fc.nat(keys), fc.nat(2));
  const change = fc.tuple(row, fc.nat(), fc.constantFrom(1, 1, 2, -1, 0, 0, 0));
  const history = fc.array(fc.array(change, { maxLength: 3 }), { minLength: commits });
  const start = fc.array(row, { maxLength: rows, size: "max" });
  const test = (frame, n, start, history) => {
    const definitions = functions(frame, n);
    const { worker, input, view } = windowed(start, definitions.map(([logic]) => logic));
    using _ = worker;
    let held = net(start.map((row) => [row, 1]));
    for (const changes of [[], ...history]) {
      for (const [row, pick, weight] of changes) {
        const entry = weight === 0 && held.length
          ? [held[pick % held.length][0], -1]
          : [row, weight];
        input.update(...entry);
        held = net([...held, entry]);
      }
      worker.commit();
      assert.deepEqual(net(view.entries()), net(expected(held, definitions).map((r) => [r, 1])));
    }
  };
  const property = fc.property(frames, fc.integer({ min: 1, max: 4 }), start, history, test);
  fc.assert(property, { seed: keys, numRuns, unbiased: true });
}

Deno.test("window functions equal their definitions over any frame", () => agrees(9, 14, 6, 200));

Deno.test("they do so in partitions that fill several nodes", () => agrees(40, 110, 2, 6));

Deno.test("they do so in loops, in small steps and on several workers", () => {
  const definitions = functions({ start: ALL, end: bound("groups", 1) }, 2);
  check({
    positive: true,
    build: (a) =>
      new Collection(
        over(
          nodeOf(a.map(([k, v]) => [k % 2, [v, k]])),
          sorting,
          definitions.map(([logic]) => logic),
        ),
      ),
    model: (a) =>
      [0, 1].flatMap((key) => {
        const own = a.filter(([[k]]) => k % 2 === key).map(([[k, v], weight]) => [[v, k], weight]);
        return expected(own, definitions).map((row) => [[key, row], 1]);
      }),
  });
});

Deno.test("a change works out few figures besides those that change", () => {
  const rows = Array.from({ length: 4000 }, (_, i) => [i >> 10 << 10 ? i : 0, i === 1 ? 9 : 1]);
  const running = { start: ALL, end: bound("range", 0) }, whole = { start: ALL, end: ALL };
  const logic = [
    w.rowNumber(),
    w.rank(),
    w.denseRank(),
    w.ntile(4),
    w.shifted(value, -1, () => null),
    w.nthValue(value, 1, whole),
    w.nthValue(value, -1, running),
    w.overFrame(SUM, running, 0),
    w.overFrame(MAX, whole, 1),
    w.overFrame(SUM, { start: bound("rows", -2), end: bound("rows", 2) }, 2),
  ];
  let figures = 0;
  const counted = logic.map((each) => ({
    ...each,
    figure: (rows, position) => (figures++, each.figure(rows, position)),
  }));
  const { worker, input } = windowed(rows, counted);
  using _ = worker;
  worker.commit();
  for (const [from, to] of [[[2000, 1], [2003.5, 1]], [[1024, 1], [1024.5, 1]]]) {
    figures = 0;
    input.remove(from);
    input.insert(to);
    worker.commit();
    assert.ok(figures > 0 && figures < 15 * logic.length, `${figures} figures`);
  }
});

Deno.test("a row that is removed too often is an error while it is so", () => {
  using worker = new Worker();
  const { input, view } = worker.dataflow((scope) => {
    const input = new Input(scope);
    return {
      input,
      view: new Collection(over(nodeOf(input.collection), sorting, [w.rank()])).view(),
    };
  });
  view.subscribeStatus(() => {});
  for (const [weight, status] of [[-2, "error"], [1, "error"], [2, "ready"]]) {
    input.update([0, [1, 1]], weight);
    worker.commit();
    assert.equal(view.status, status);
  }
  assert.deepEqual([...view.entries()], [[[0, [1, 1, 1]], 1]]);
});
