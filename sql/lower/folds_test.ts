import assert from "node:assert/strict";
import fc from "fast-check";
import { decimalOf } from "../types/decimal.ts";
import { whole } from "../types/integers.ts";
import { bitwise, decimalSum, extreme, FLOAT_SUM, WHOLE_SUM } from "./folds.ts";

const floats = fc.tuple(fc.integer(), fc.integer({ min: -70, max: 70 })).map(([n, e]) =>
  n * 2 ** e
);
const wholes = fc.oneof(
  fc.integer(),
  fc.maxSafeInteger(),
  fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map(whole),
);
const rarely = (usual, ...rare) =>
  fc.oneof({ arbitrary: usual, weight: 30 }, fc.constantFrom(...rare));
const texts = rarely(fc.constantFrom("1", "1.0", "-2.50", "0.001"), "NaN", "Infinity", "-Infinity");

const FOLDS = {
  "float sums": [FLOAT_SUM, rarely(floats, NaN, Infinity, -Infinity)],
  "float sums that overflow": [
    FLOAT_SUM,
    rarely(fc.constantFrom(1e308, -1e308, Number.MAX_VALUE, 0.5), Infinity),
  ],
  "whole sums": [WHOLE_SUM, rarely(wholes, NaN, Infinity, -Infinity)],
  "decimal sums": [decimalSum((cell) => decimalOf(cell, undefined)), texts],
  "greatest decimals": [extreme(1, { kind: "numeric" }), texts],
  "least wholes": [extreme(-1, { kind: "int8" }), wholes],
  "exclusive ors": [bitwise((ones) => ones % 2 === 1, (a, b) => a ^ b), wholes],
};

for (const [name, [fold, cell]] of Object.entries(FOLDS)) {
  Deno.test(`${name} depend neither on grouping nor on cells that came and went`, () => {
    const { add, result, combine, of = (x) => x, read = (x) => x } = fold;
    const property = fc.property(fc.array(cell, { minLength: 1 }), fc.array(cell), (kept, gone) => {
      const summary = kept.map(of).reduce(combine);
      assert.deepEqual(kept.map(of).reduceRight((rest, first) => combine(first, rest)), summary);
      const change = (state, cells, weight) => cells.reduce((s, x) => add(s, x, weight), state);
      const state = change(change(undefined, [...gone, ...kept], 1), gone, -1);
      assert.deepEqual(result(state, kept.length), read(summary));
      assert.equal(change(state, kept, -1), undefined);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
}
