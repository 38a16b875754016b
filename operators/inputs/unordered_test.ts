import assert from "node:assert/strict";
import { natural, product } from "../../lattice/mod.ts";
import { Worker } from "../../mod.ts";
import { UnorderedCollectionInput } from "./unordered.ts";

Deno.test("changes at incomparable times join at their least upper bound", () => {
  using worker = new Worker({ check: true });
  const seen: unknown[] = [];
  const { left, right } = worker.dataflow((scope) => {
    const [left, right] = ["left", "right"].map((name) =>
      new UnorderedCollectionInput<[string, { n: number }], readonly [number, number]>(scope, {
        name,
      })
    );
    left.collection.join(right.collection).inspect((...update) => seen.push(update));
    return { left, right };
  }, { lattice: product(natural, natural) });
  const row = { n: 1 };
  left.capability.downgrade([1, 0]);
  left.update(left.capability, ["k", row], 2);
  row.n = 2;
  right.capability.downgrade([0, 1]);
  right.update(right.capability, ["k", row], 3);
  assert.throws(() => left.update(right.capability, ["k", row], 1), /"left": .* is for "right"/);
  assert.throws(() => left.update(left.capability, ["k", row], 0.5), /0\.5/);
  for (const input of [left, right]) input.capability.release(), input.dispose();
  while (worker.step());
  assert.deepEqual(seen, [[["k", [{ n: 1 }, { n: 2 }]], [1, 1], 6]]);
});
