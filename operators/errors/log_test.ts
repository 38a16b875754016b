import assert from "node:assert/strict";
import { capture } from "../../io/mod.ts";
import { Input, Worker } from "../../mod.ts";
import { Query } from "../../specs/query.ts";
import { Group, Operator } from "../../timely/mod.ts";
import { GroupErrors } from "./groups.ts";

function sound(row) {
  if (row.startsWith("bad")) throw new Error(`${row} is unsound`);
  return row;
}

const checked = () => new Query((rows) => rows.map(sound), {});

function build(scope) {
  const input = new Input(scope);
  return { input, view: input.collection.map(sound).view() };
}

Deno.test("of several workers, only the first throws an error", () => {
  using group = new Group(3);
  const copies = group.dataflow(build), thrown = [];
  copies[2].input.insert("bad");
  for (const { input } of copies) input.advanceTo(1);
  for (let turn = 0; group.busy; turn++) {
    try {
      group.step();
    } catch {
      thrown.push(turn % 3);
    }
  }
  assert.deepEqual([thrown, copies.map(({ view }) => view.status)], [[0], Array(3).fill("error")]);
});

Deno.test("a commit throws no error that has gone again by its end", () => {
  using query = checked();
  query.left.insert("bad");
  query.left.updateAt("bad", 1, -1);
  query.left.advanceTo(2);
  assert.deepEqual(query.insert(["good"]), [["good", 1]]);
});

Deno.test("a view keeps its error while others come, and says so once", () => {
  using query = checked();
  const heard = [];
  query.view.subscribeStatus((status, error) => heard.push(error?.row ?? status));
  const changes = [["a", 1], ["b", 1], ["bad 1", 1], ["bad 2", 1], ["bad 1", -1], ["bad 2", -1]];
  for (const [row, weight] of changes) {
    query.left.update(row, weight);
    query.worker.commit();
    heard.push(".");
  }
  assert.equal(heard.join(" "), "ready . . bad 1 . . bad 2 . ready .");
});

Deno.test("the error of a group that goes on failing has its present cause", () => {
  using query = new Query((rows) => rows.reduce((_, values) => sound(`bad ${values.length}`)));
  assert.throws(() => query.insert([["key", 1]]), /bad 1/);
  assert.throws(() => query.insert([["key", 2]]), /bad 2/);
});

Deno.test("a view that is disposed of neither throws an error nor keeps one", () => {
  using query = checked();
  const operator = query.worker.dataflows[0].operators.at(-1);
  query.left.insert("bad");
  query.view.dispose();
  query.worker.commit();
  const { runs } = operator;
  query.left.insert("bad too");
  query.worker.commit();
  assert.equal(operator.runs, runs);
});

Deno.test("a large load that a transaction takes back leaves no error", () => {
  using query = checked();
  const load = () => {
    for (let i = 0; i < 10_000; i++) query.left.insert(i === 0 ? "bad" : "good");
    throw new Error("undone");
  };
  assert.throws(() => query.worker.transaction(load), /undone/);
  assert.deepEqual(query.insert(["kept"]), [["kept", 1]]);
});

Deno.test("a group that fails partway gives none of its output", () => {
  function* partly(_key, values) {
    for (const [value] of values) yield [sound(value), 1];
  }
  const seen = [];
  using query = new Query((rows) => rows.reduce(partly).inspect((row) => seen.push(row)), {});
  assert.throws(() => query.insert([["key", "a"], ["key", "bad"]]), /unsound/);
  assert.deepEqual(seen, []);
});

Deno.test("groups that have failed and recovered are forgotten", () => {
  using worker = new Worker();
  const errors = worker.dataflow((scope) =>
    new GroupErrors(
      new (class extends Operator {
        run() {}
      })(scope, "groups"),
    )
  );
  errors.note("key", 0, { cause: "unsound" });
  errors.note("key", 1);
  assert.equal(errors.size, 1);
  errors.settle([2]);
  assert.equal(errors.size, 0);
});

Deno.test("a capture nets what an error held back against the changes that end it", async () => {
  using worker = new Worker();
  const [input, messages] = worker.dataflow((scope) => {
    const input = new Input(scope);
    return [input, capture(input.collection.map(sound))];
  });
  for (const row of ["bad", "gone", "kept"]) input.insert(row);
  assert.throws(() => worker.commit(), /unsound/);
  for (const row of ["bad", "gone"]) input.remove(row);
  input.close();
  worker.commit();
  const updates = (await Array.fromAsync(messages)).flatMap(({ updates = [] }) => [...updates]);
  assert.deepEqual(updates, [["kept", 1, 1]]);
});
