import assert from "node:assert/strict";
import fc from "fast-check";
import { HashIndex } from "./hash_index.ts";
import { Heap, PLACE } from "./heap.ts";

// A heap of [id, group, anything], with a unique index on the first and another on the second.
function indexed() {
  const add = (row) => indexes.forEach((index) => assert.equal(index.add(row), -1));
  const dropping = (row) => indexes.forEach((index) => index.remove(row));
  const heap = new Heap({ dropping, revived: add, moved: (from, to) => (dropping(from), add(to)) });
  for (let i = 0; i < 3; i++) heap.addColumn();
  const indexes = [new HashIndex(heap, [0], [], true), new HashIndex(heap, [1], [], false)];
  const insert = (cells, expected) => {
    const row = heap.append(expected);
    cells.forEach((cell, i) => heap.tail.fields[i].set(row & PLACE, cell));
    add(row);
  };
  const remove = (id) => {
    const row = indexes[0].find([id]);
    dropping(row);
    heap.remove(row);
  };
  return { heap, indexes, insert, remove };
}

function apply(rows, selections) {
  for (const selection of selections) {
    const { length, weights } = selection, columns = selection.columns([0, 1, 2]);
    for (let i = 0; i < length; i++) {
      const row = columns.map((cells) => cells[i]);
      if ((typeof weights === "number" ? weights : weights[i]) > 0) {
        assert.ok(!rows.has(row[0]));
        rows.set(row[0], row);
      } else {
        assert.deepEqual(rows.get(row[0]), row);
        rows.delete(row[0]);
      }
    }
  }
  return rows;
}

const CELLS = [null, 1, 2 ** 31, 0.5, NaN, "a", "b", "long".repeat(20), true, 2n ** 70n, [1]];

Deno.test("a sample has about as many rows as asked for, all live, from all over", () => {
  const heap = new Heap({ dropping() {}, revived() {}, moved() {} });
  heap.addColumn();
  for (let i = 0; i < 30_000; i++) {
    const row = heap.append();
    heap.tail.fields[0].set(row & PLACE, i);
    if (i % 3 === 0) heap.remove(row);
  }
  const cells = [...heap.sample(1000).column(0)];
  assert.ok(Math.abs(cells.length - 1000) < 100 && new Set(cells).size === cells.length);
  assert.ok(cells.every((cell) => cell % 3 !== 0));
  assert.ok(Math.abs(cells.filter((cell) => cell < 10_000).length - 333) < 50);
  assert.equal(heap.sample(heap.size).length, heap.size);
});

Deno.test("a heap and its indexes agree with a map through commits and rollbacks", () => {
  const step = fc.record({
    kind: fc.constantFrom("insert", "insert", "remove", "remove", "mark", "undo", "commit"),
    count: fc.constantFrom(1, 1, 2, 40, 300, 5000),
    cells: fc.array(fc.constantFrom(...CELLS), { minLength: 1, maxLength: 3 }),
    stride: fc.integer({ min: 1, max: 3 }),
  });
  fc.assert(
    fc.property(fc.array(step, { minLength: 10, maxLength: 30 }), (steps) => {
      const { heap, indexes, insert, remove } = indexed(), heard = new Map();
      let rows = new Map(), marks = [], next = 0;
      for (const { kind, count, cells, stride } of [...steps, { kind: "commit" }]) {
        if (kind === "insert") {
          for (let i = 0; i < count; i++, next++) {
            const id = next % 5 ? (stride > 2 ? -next : next) : `${next}`;
            const row = [id, next % 7 || null, cells[i % cells.length]];
            rows.set(row[0], row);
            insert(row, count - i);
          }
        } else if (kind === "remove") {
          const ids = [...rows.keys()].filter((_, i) => i % stride === 0);
          for (const id of cells.length > 1 ? ids.slice(0, count) : ids.slice(-count)) {
            rows.delete(id);
            remove(id);
          }
        } else if (kind === "mark") marks.push([heap.appended, heap.removed.length, new Map(rows)]);
        else if (kind === "undo" && marks.length > 0) {
          const [appended, removals, before] = marks.pop();
          heap.rollBack(appended, removals);
          rows = before;
        } else if (kind === "commit") {
          assert.equal(apply(new Map(heard), heap.committed().map(negated)).size, 0);
          apply(heard, heap.changes());
          heap.settle();
          marks = [];
          assert.equal(heard.size, rows.size);
        }
        assert.equal(heap.size, rows.size);
      }
      assert.deepEqual(heard, rows);
      assert.deepEqual(apply(new Map(), heap.scan()), rows);
      for (const id of rows.keys()) assert.equal(heap.cell(indexes[0].find([id]), 0), id);
      assert.deepEqual(
        new Set(indexes[1].findAll([3]).map((row) => heap.cell(row, 0))),
        new Set([...rows.values()].filter((row) => row[1] === 3).map(([id]) => id)),
      );
    }),
    { seed: 1, numRuns: 25 },
  );
});

function negated(selection) {
  return { length: selection.length, weights: -1, columns: (all) => selection.columns(all) };
}

Deno.test("an index finds its keys as it grows into segments and shrinks again", () => {
  const { heap, indexes: [index], insert, remove } = indexed();
  for (let id = 0; id < 50_000; id++) insert([id * 9, null, null]);
  for (let id = 0; id < 50_000; id++) if (id % 1000 > 0) remove(id * 9);
  heap.settle();
  for (let id = 0; id < 50_000; id += 500) assert.equal(index.find([id * 9]) >= 0, id % 1000 === 0);
  assert.ok(heap.scan().length <= 2);
});

Deno.test("columns that were handed out keep their cells, whatever is written later", () => {
  const { heap, insert, remove } = indexed();
  for (let id = 0; id < 200; id++) insert([id, 1, id], 1000);
  const [first] = heap.changes(), cells = first.column(2);
  heap.settle();
  insert([-1, 1, "widens"]);
  heap.rollBack(0, 0);
  for (let id = 0; id < 199; id++) remove(id);
  heap.settle();
  insert([-2, 1, 7]);
  assert.deepEqual(Array.from(cells).slice(0, 200), Array.from({ length: 200 }, (_, i) => i));
});
