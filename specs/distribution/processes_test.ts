import assert from "node:assert/strict";
import { startProcesses } from "./_processes.ts";
import {
  assertAllFail,
  CASES,
  checkTours,
  freeAddresses,
  TOUR,
  type Tour,
  valuesOf,
} from "./_support.ts";
import { execute } from "../../io/mod.ts";

Deno.test("two processes of two threads give one worker's answers, by commits", async () => {
  await using cluster = startProcesses(freeAddresses(2), [1, 0], TOUR, "commit", 30_000, "-w", 2);
  await checkTours(
    valuesOf([...await cluster.outcomes<Tour>(1), ...await cluster.outcomes<Tour>(0)]),
  );
});

Deno.test("three processes give one worker's answers, by polling", async () => {
  await using cluster = startProcesses(freeAddresses(3), [0, 1, 2], TOUR, "poll", 30_000);
  await checkTours(valuesOf((await Promise.all([0, 1, 2].map(cluster.outcomes<Tour>))).flat()));
});

for (
  const [what, signal, timeout, pattern] of [
    ["killed", "SIGKILL", 30_000, /worker 2 \(process 2 at 127.*\) (hung up|has a broken link)/],
    ["frozen", "SIGSTOP", 1500, /worker 2 \(process 2 at 127.*\) has been silent for 1500 ms/],
  ] as const
) {
  Deno.test(`a ${what} process stops the others`, async () => {
    const addresses = freeAddresses(3);
    await using victim = startProcesses(addresses, [2], CASES, "endless", timeout);
    const outcomes = await Promise.all([0, 1].map((process) =>
      execute(CASES, {
        addresses,
        process,
        timeout,
        secret: "a secret for a test",
        input: "endless",
        onPort: (port, worker) =>
          port.onmessage = () => worker === 0 && victim.children[0].kill(signal),
      })
    ));
    assertAllFail(outcomes.flat(), pattern);
    assert.equal(outcomes.flat().length, 2);
  });
}
