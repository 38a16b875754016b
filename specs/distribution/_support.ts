import assert from "node:assert/strict";
import { expectedHops } from "../../timely/group/_programs.ts";
import { Worker } from "../../timely/worker.ts";
import tour, { EDGES, NODES, ROUNDS, SEED, STRIDE } from "./_tour.ts";

export const TOUR = new URL("./_tour.ts", import.meta.url);
export const CASES = new URL("./_cases.ts", import.meta.url);

export type Tour = Awaited<ReturnType<typeof tour>>;

export function valuesOf<R>(outcomes: PromiseSettledResult<R>[]): R[] {
  return outcomes.map((outcome) => {
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  });
}

/** Checks that every worker failed, with a message that fits `pattern`. */
export function assertAllFail(outcomes: PromiseSettledResult<unknown>[], pattern: RegExp): void {
  assert(outcomes.length > 0);
  for (const outcome of outcomes) {
    assert.match(outcome.status === "rejected" ? outcome.reason.message : "no failure", pattern);
  }
}

let alone: Promise<Tour> | undefined;

/** Checks the tours of all workers against a search from scratch, and the tour of a lone worker. */
export async function checkTours(tours: Tour[]): Promise<void> {
  const { answers, replayed } = tours[0].queries;
  const hops = Array.from(
    { length: ROUNDS },
    (_, round) =>
      expectedHops(SEED, round * STRIDE, round * STRIDE + EDGES, NODES).map((pair) => [pair, 1]),
  );
  assert(hops[0].length > 5 && answers[0][1].length > 5);
  assert.deepEqual(answers.map(([found]) => found), hops);
  assert.deepEqual(replayed, hops.at(-1));
  assert.deepEqual(answers, (await (alone ??= tour(new Worker(), "commit"))).queries.answers);
  for (const [index, { queries, keepsOrder, cancelled, sequence }] of tours.entries()) {
    assert.deepEqual([queries.closed, keepsOrder, cancelled], [true, true, "disposed"]);
    assert.deepEqual(sequence, tours[0].sequence);
    assert.deepEqual(sequence.filter(([from]) => from === index).map(([, i]) => i), [0, 1, 2]);
  }
}

/** Loopback addresses that were free a moment ago. */
export function freeAddresses(count: number): string[] {
  const listeners = Array.from(
    { length: count },
    () => Deno.listen({ hostname: "127.0.0.1", port: 0 }),
  );
  const addresses = listeners.map(({ addr }) => `127.0.0.1:${addr.port}`);
  for (const listener of listeners) listener.close();
  return addresses;
}

/** A self-signed certificate for `names`, such as "IP:127.0.0.1". Needs `openssl`. */
export async function certificate(names: string): Promise<{ key: string; cert: string }> {
  const args = [
    ..."req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=test"
      .split(" "),
    ...["-addext", `subjectAltName=${names}`, "-addext", "basicConstraints=CA:FALSE"],
  ];
  const { stdout } = await new Deno.Command("openssl", { args }).output();
  const [key, cert] = new TextDecoder().decode(stdout).split(/(?=-----BEGIN)/);
  return { key, cert };
}
