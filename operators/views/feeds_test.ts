import assert from "node:assert/strict";
import { Collection, Input, Worker } from "../../mod.ts";
import { Query } from "../../specs/query.ts";

function eventsOf({ view }) {
  const events = [];
  view.subscribeByKey((batch) =>
    events.push(batch.map(({ type, key }) => `${type} ${key}`).sort())
  );
  return events;
}

Deno.test("events by key pair up only within one commit", () => {
  using query = new Query((rows) => rows);
  const events = eventsOf(query), rows = [["a", 1], ["b", 1], ["c", 1]];
  query.insert(rows);
  for (const [key] of rows) query.left.insert([`${key}2`, 1]);
  query.remove(rows);
  assert.deepEqual(events[1], [
    "delete a",
    "delete b",
    "delete c",
    "insert a2",
    "insert b2",
    "insert c2",
  ]);
});

Deno.test("the changes that an error held back become events by key", () => {
  using query = new Query((rows) => rows.map(([key, value]) => [key, value.length]));
  const events = eventsOf(query);
  query.insert([["a", "x"]]);
  assert.throws(() => query.insert([["b", "x"], ["bad", null]]), /"map"/);
  query.remove([["a", "x"], ["bad", null]]);
  assert.deepEqual(events, [["insert a"], ["delete a", "insert b"]]);
});

Deno.test("a view of unique keys keeps a row that replaces one removed earlier in the message", () => {
  using worker = new Worker();
  const [input, view] = worker.dataflow((scope) => {
    const input = new Input(scope), { stream, weights } = input.collection;
    return [input, new Collection({ stream, weights, unique: true }).view()];
  });
  input.insert(["a", 1]);
  worker.commit();
  input.remove(["a", 1]);
  for (const row of [["b", 1], ["a", 2]]) input.insert(row);
  worker.commit();
  assert.deepEqual(view.snapshot(), [["a", 2], ["b", 1]]);
});
