import assert from "node:assert/strict";
import fc from "fast-check";
import { damaged } from "../codec/_fuzz.ts";
import { DecodeError } from "../codec/reader.ts";

/** Checks that `decode` ends soon on damaged `samples`, refuses many, and throws nothing else. */
export function checkDamaged(
  samples: fc.Arbitrary<Uint8Array>,
  decode: (bytes: Uint8Array) => unknown,
): void {
  let refused = 0;
  const property = fc.property(damaged(samples), (bytes) => {
    try {
      decode(bytes);
    } catch (error) {
      assert(error instanceof DecodeError, String(error));
      refused++;
    }
  });
  const limit = { interruptAfterTimeLimit: 60_000, markInterruptAsFailure: true };
  fc.assert(property, { seed: 1, numRuns: 1000, ...limit });
  assert(refused > 200);
}
