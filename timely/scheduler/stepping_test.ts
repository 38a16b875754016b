import assert from "node:assert/strict";
import {
  type Clock,
  InputHandle,
  OperatorBuilder,
  probe,
  source,
  stepOrPark,
  stepWhile,
  stepWhileAsync,
  Worker,
} from "../mod.ts";

/** A clock that moves only when told, and calls back only if `rings`. */
function manualClock(rings: boolean) {
  let now = 0;
  const alarms = new Set<{ at: number; callback(): void }>();
  const clock: Clock = {
    now: () => now,
    after(milliseconds, callback) {
      const alarm = { at: now + milliseconds, callback };
      alarms.add(alarm);
      return () => alarms.delete(alarm);
    },
  };
  const advance = (milliseconds: number) => {
    now += milliseconds;
    for (const alarm of alarms) if (rings && alarm.at <= now) alarm.callback();
  };
  return { clock, advance, alarms };
}

function sleeper(worker: Worker) {
  const state = { runs: 0 };
  const activator = worker.dataflow((scope) => {
    const builder = new OperatorBuilder(scope, "sleeper");
    builder.build(() => ++state.runs > 0);
    return builder.activator();
  });
  worker.step();
  state.runs = 0;
  return { state, activator };
}

Deno.test("timers follow the worker's clock, whether or not the event loop turns", () => {
  for (const rings of [false, true]) {
    const { clock, advance, alarms } = manualClock(rings), worker = new Worker({ clock });
    const { state, activator } = sleeper(worker);
    for (const delay of [30, 10, 10, 1000]) activator.activateAfter(delay);
    const runs = [9, 1, 19, 1, 1].map((by) => (advance(by), worker.step(), state.runs));
    assert.deepEqual(runs, [0, 1, 1, 2, 2]);
    for (const delay of [-1, NaN, 2 ** 31]) {
      assert.throws(() => activator.activateAfter(delay), /Cannot activate "sleeper" after/);
    }
    assert.equal(alarms.size, 1);
    worker.dispose();
    assert.equal(alarms.size, 0);
  }
});

Deno.test("an activation on disposal happens once", () => {
  using worker = new Worker();
  const { state, activator } = sleeper(worker), guard = activator.onDispose();
  worker.step();
  for (let i = 0; i < 2; i++) guard.dispose(), worker.step();
  assert.equal(state.runs, 1);
});

Deno.test("a parked worker wakes for a timer, a timeout, an abort or another thread", async () => {
  using worker = new Worker();
  const { state, activator } = sleeper(worker);
  activator.activateAfter(2);
  await stepWhileAsync(worker, () => state.runs < 1);
  assert.equal(await stepOrPark(worker, { milliseconds: 2 }), true);
  assert.equal(state.runs, 1);
  const controller = new AbortController();
  setTimeout(() => controller.abort(new Error("enough")), 2);
  await assert.rejects(stepOrPark(worker, controller), /enough/);
  const thread = new globalThis.Worker("data:text/javascript,postMessage(0)", { type: "module" });
  thread.onmessage = () => activator.activate();
  await stepOrPark(worker);
  thread.terminate();
  assert.equal(state.runs, 2);
});

Deno.test("a worker that is always busy lets the event loop turn", async () => {
  using worker = new Worker();
  worker.dataflow((scope) =>
    source(scope, "spins", (_c, _o, builder) => () => builder.activator().activate())
  );
  let turns = 0;
  const timer = setInterval(() => turns++, 1);
  await stepWhileAsync(worker, () => turns < 3);
  clearInterval(timer);
  assert(worker.busy);
});

Deno.test("commitAsync waits for a source that a timer drives; commit names it", async () => {
  using worker = new Worker();
  const seen = worker.dataflow((scope) =>
    source(scope, "ticks", (capability, _output, builder) => {
      let armed = false;
      return () => {
        if (armed) return capability.release();
        armed = true;
        builder.activator().activateAfter(200);
      };
    }).pipe(probe)
  );
  assert.throws(() => worker.commit(), /"ticks" in dataflow "0" holds 0/);
  await worker.commitAsync();
  assert(seen.done);
});

Deno.test("waiting for what no step can bring throws", async () => {
  using worker = new Worker();
  const input = new InputHandle(), seen = worker.dataflow((s) => input.toStream(s).pipe(probe));
  input.advanceTo(2);
  stepWhile(worker, () => seen.lessThan(2));
  assert.throws(() => stepWhile(worker, () => seen.lessEqual(2)), /the worker has no work/);
  worker.dataflows[0].dispose();
  await assert.rejects(stepWhileAsync(worker, () => !seen.done), /no dataflow is left/);
});
