/** What threads must do in any runtime, by the name of its test. */
import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { PeerError } from "../../timely/mod.ts";
import type { Case } from "./_cases.ts";
import { assertAllFail, CASES, checkTours, TOUR, type Tour, valuesOf } from "./_support.ts";
import { execute, type ExecuteOptions, Journal } from "../../io/mod.ts";

const run = (input: Case, options?: ExecuteOptions) =>
  execute(CASES, { threads: 2, input, ...options });

/** Lets worker 0 send all it can before worker 1 reads any, and returns how many blocks that was. */
async function sentToSleeper(options: ExecuteOptions): Promise<number> {
  const ports: MessagePort[] = [];
  let sent = 0;
  const onPort = (port: MessagePort) => {
    ports.push(port);
    port.onmessage = ({ data }) => (sent = data, ports[1].postMessage("wake"));
  };
  const results = valuesOf(await run("floodSleeper", { ...options, onPort }));
  assert.deepEqual(results.map((result) => (result as { received: number }).received), [1, 1]);
  return sent;
}

const faults: [Case, RegExp][] = [
  ["callbackThrows", /^(.*worker 0 failed: )?Cannot run operator "map".*unlucky/],
  ["timerThrows", /unlucky/],
  ["exits", /ended its thread/],
  ["otherGraph", /worker \d built a different graph/],
  ["leavesInputOpen", /worker 1 has returned with an input open/],
  ["cutEvents", /worker 1 has returned with an input open/],
  ["keepsCapability", /Cannot commit time 0: "unordered input" .* holds 0/],
  ["buildsNothing", /worker 1 has returned without building it/],
  ["missesBarrier", /worker 1 has returned without arriving/],
  ["sendsNoData", /Cannot encode a value/],
];

export const threadTests: Record<string, () => Promise<void>> = {
  async "threads give one worker's answers, by commits and by polling"() {
    await checkTours(valuesOf(await execute<Tour>(TOUR, { threads: 2, input: "commit" })));
    const worker = { progress: "eager", budget: { work: 50 } } as const;
    await checkTours(valuesOf(await execute<Tour>(TOUR, { threads: 3, input: "poll", worker })));
  },

  async "workers that have returned go on serving the others"() {
    assert.deepEqual(valuesOf(await run("oneFeeder")), [[[[0, 25], 1], [[1, 25], 1]], undefined]);
    assert.deepEqual(valuesOf(await run("unattended")), [[0, 2, 0, 2], [1, 1]]);
    assert.deepEqual(valuesOf(await run("unattended", { threads: 1 })), [[0, 1, 2]]);
  },

  async "waiting threads sleep, until another thread wakes an operator"() {
    const onPort = (port: MessagePort, worker: number) =>
      port.onmessage = () => worker === 0 && setTimeout(() => port.postMessage("wake"), 300);
    for (const waits of valuesOf(await run("woken", { onPort }))) assert(waits as number < 10);
  },

  async "threads agree on the time of a commit"() {
    assert.deepEqual(valuesOf(await run("jump")), [[42, 43], [42, 43]]);
  },

  async "a commit past a cut replay throws on every worker, which can then carry on"() {
    const results = valuesOf(await run("cutReplay", { threads: 3 })) as [string, number[]][];
    for (const [refusal, frontier] of results) {
      assert.match(refusal, /^Cannot commit time 1: "replay" .* holds 1/);
      assert.deepEqual(frontier, [1]);
    }
  },

  async "a peer's dispose never overtakes the commit before it"() {
    assert.deepEqual(valuesOf(await run("shortLived", { threads: 3 })), [600, 0, 0]);
  },

  async "threads that flood each other do not deadlock"() {
    const results = valuesOf(await run("flood", { backlog: 0 })) as { received: number }[];
    assert.deepEqual(results.map(({ received }) => received), [1, 1]);
  },

  async "a sender pauses for a slow peer, or spills in order"() {
    assert(await sentToSleeper({ backlog: 1 << 20 }) < 40);
    const spill = mkdtempSync(`${tmpdir()}/tideline-`);
    try {
      assert.equal(await sentToSleeper({ backlog: 1 << 20, spill }), 200);
      assert.deepEqual(readdirSync(spill), []);
    } finally {
      rmSync(spill, { recursive: true });
    }
    assertAllFail(
      await run("floodSleeper", { backlog: 0, spill }),
      /worker 0 could not spill its backlog/,
    );
  },

  ...Object.fromEntries(faults.map(([name, pattern]) => [
    `a fault stops every thread: ${name}`,
    async () => assertAllFail(await run(name), pattern),
  ])),

  async "a program that throws stops even a thread in an endless loop"() {
    const outcomes = await run("programThrows", { threads: 3 }) as PromiseRejectedResult[];
    assertAllFail(outcomes.slice(0, 2), /^Cannot go on: worker 2 failed: unlucky$/);
    assert(
      outcomes.slice(0, 2).every(({ reason }) =>
        reason instanceof PeerError && reason.worker === 2
      ),
    );
    assert.equal(String(outcomes[2].reason), "RangeError: unlucky");
  },

  async "a signal stops threads"() {
    const stop = new AbortController();
    const onPort = (port: MessagePort) => port.onmessage = () => stop.abort(new Error("enough"));
    assertAllFail(await run("endless", { signal: stop.signal, onPort }), /was stopped: enough/);
  },

  async "a program that fails leaves no journal's lock in the way"() {
    const folder = mkdtempSync(`${tmpdir()}/tideline-`), path = `${folder}/journal`;
    try {
      const onPort = (port: MessagePort) => port.postMessage(path);
      assertAllFail(await run("failsWriting", { threads: 1, onPort }), /unlucky/);
      assert.deepEqual(readdirSync(folder), ["journal"]);
      const journal = await Journal.open(path);
      await journal.dispose();
      assert.deepEqual(journal.frontier, [1]);
    } finally {
      rmSync(folder, { recursive: true });
    }
  },

  async "a start that fails is each worker's failure, and nothing else's"() {
    assertAllFail(await run("count", { input: () => {} }), /cloned/);
    assertAllFail(await run("count", { onPort: () => assert.fail("unlucky") }), /unlucky/);
  },

  async "a module that is no program is refused"() {
    assertAllFail(await execute(new URL("./_support.ts", import.meta.url)), /is not a function/);
    assertAllFail(await execute(new URL("./absent.ts", import.meta.url)), /absent\.ts/);
    await assert.rejects(execute("./_cases.ts"), /not a whole URL/);
    await assert.rejects(execute(CASES, { threads: 0 }), /threads is 0/);
  },
};

if (import.meta.main) {
  for (const [name, test] of Object.entries(threadTests)) {
    await test();
    console.log(name);
  }
}
