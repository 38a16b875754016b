import assert from "node:assert/strict";
import { natural } from "../lattice/natural.ts";
import { integers } from "../data/weights/algebra.ts";
import { Batcher } from "./batcher.ts";
import { hashed } from "./layout.ts";
import { UpdatesBuilder } from "./updates.ts";

const ROWS = 1_200_000;

function flooded(keyOf) {
  const batcher = new Batcher({ lattice: natural, weights: integers, layout: hashed });
  const builder = new UpdatesBuilder(natural, (updates) => batcher.push(updates));
  for (let i = 0; i < ROWS; i++) builder.push(keyOf(i), 1);
  builder.flush();
  let pauses = 0;
  while (batcher.sealNext([0], { spend: () => true }), batcher.paused) {
    assert.deepEqual(batcher.frontier, [0]);
    pauses++;
  }
  return { batcher, pauses };
}

Deno.test("waiting rows that repeat are added up, with pauses and no loss", () => {
  const { batcher, pauses } = flooded((i) => i % (ROWS / 4));
  assert.ok(pauses > 100);
  assert.equal(batcher.length, ROWS / 4);
  const rows = [...batcher.seal([1])];
  assert.equal(rows.filter(([, , , weight]) => weight === 4).length, ROWS / 4);
});

Deno.test("waiting rows that all differ are not sorted before their time", () => {
  const { batcher, pauses } = flooded((i) => i);
  assert.deepEqual([pauses, batcher.length], [0, ROWS]);
});
