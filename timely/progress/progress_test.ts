// Frontiers on random cyclic, nested graphs, against a search over a plain list of edges.
import assert from "node:assert/strict";
import fc from "fast-check";
import {
  type Capability,
  OperatorBuilder,
  type OperatorInput,
  type OperatorOutput,
  type Scope,
  Stream,
  Worker,
} from "../mod.ts";
import type { Relay } from "../graph/relay.ts";

// The model writes a nested time as a flat list of coordinates.
type Vector = number[];
const flat = (time: unknown): Vector => [time].flat(Infinity) as Vector;
const nest = (vector: Vector): unknown =>
  (vector as unknown[]).reduce((outer, round) => [outer, round]);
const atOrBefore = (a: Vector, b: Vector) => a.every((x, i) => x <= b[i]);
const bump = (axis: number) => (vector: Vector) => vector.map((x, i) => i === axis ? x + 1 : x);
const same = (vector: Vector) => vector;

interface Place {
  /** A message crosses an edge by itself, unless the edge lies `inside` an operator. */
  edges: { to: Place; step: (time: Vector) => Vector; inside?: boolean }[];
  /** At an operator's input, the times of the unread messages. */
  unread?: Vector[];
}

function reach(starts: [Place, Vector][]): Map<Place, Vector[]> {
  const found = new Map<Place, Vector[]>();
  for (const [place, time] of starts) {
    const known = found.get(place) ?? [];
    if (known.some((other) => atOrBefore(other, time))) continue;
    found.set(place, [time, ...known.filter((other) => !atOrBefore(time, other))]);
    for (const { to, step } of place.edges) starts.push([to, step(time)]);
  }
  return found;
}

function post(place: Place, time: Vector): void {
  place.unread?.push(time);
  for (const { to, step, inside } of place.edges) if (!inside) post(to, step(time));
}

type Wire = { stream: Stream<string, unknown>; place: Place };
type Outlet = { output: OperatorOutput<string, unknown>; place: Place };
type Inlet = {
  input: OperatorInput<string, unknown>;
  place: Place;
  reads: number;
  outlets: [Outlet, (time: Vector) => Vector][];
};

class Trial {
  inlets: Inlet[] = [];
  held: [Outlet, Capability<unknown>][] = [];
  loops: { relay: Relay<string, unknown>; place: Place }[] = [];
  wakers = new Map<Inlet, () => void>();
  wires: Wire[] = [];

  constructor(readonly draw: (limit: number) => number) {}

  pick<X>(items: X[]): X {
    return items[this.draw(items.length)];
  }

  wireIn(scope: Scope<unknown>): Wire {
    const wires = this.wires.filter(({ stream }) => stream.scope === scope);
    return wires.length > 0 ? this.pick(wires.slice(-4)) : this.operator(scope, 0);
  }

  wire(stream: Stream<string, unknown>, from: Place[], step = same): Wire {
    const place = { edges: [] };
    for (const { edges } of from) edges.push({ to: place, step });
    this.wires.push({ stream, place });
    return { stream, place };
  }

  operator(scope: Scope<unknown>, arity: number): Wire {
    const sources = Array.from({ length: arity }, () => this.wireIn(scope));
    const builder = new OperatorBuilder(scope, "node"), depth = flat(scope.lattice.minimum).length;
    const inlets = sources.map((source): Inlet => {
      const place = { edges: [], unread: [] };
      source.place.edges.push({ to: place, step: same });
      const interest = this.pick(["always", "ifCapability", "never"] as const);
      return { input: builder.newInput(source.stream, { interest }), place, reads: 0, outlets: [] };
    });
    let last!: Wire;
    for (let count = 1 + this.draw(2); count > 0; count--) {
      const paths = [...inlets, ...inlets].filter(() => this.draw(3) > 0)
        .map((inlet) => ({ inlet, step: this.draw(3) > 0 ? same : bump(this.draw(depth)) }));
      const output = builder.newOutput<string>({
        connections: paths.map(({ inlet, step }) => ({
          input: inlet.input,
          summary: step === same ? undefined : { resultsIn: (time) => nest(step(flat(time))) },
        })),
      });
      const outlet = { output, place: (last = this.wire(output.stream, [])).place };
      for (const { inlet, step } of paths) {
        inlet.place.edges.push({ to: outlet.place, step, inside: true });
        inlet.outlets.push([outlet, step]);
      }
      if (arity === 0 || this.draw(4) === 0) this.held.push([outlet, output.capability()]);
    }
    for (const inlet of inlets) this.wakers.set(inlet, () => builder.activator().activate());
    this.inlets.push(...inlets);
    builder.build(() => {
      inlets.forEach((inlet) => this.read(inlet));
      this.compare(inlets, false);
    });
    return last;
  }

  read(inlet: Inlet): void {
    for (let message; inlet.reads > 0 && (message = inlet.input.next()); inlet.reads--) {
      const time = flat(message[0].time), unread = inlet.place.unread!;
      const at = unread.findIndex((other) => `${other}` === `${time}`);
      assert.notEqual(at, -1, `nobody sent a message at ${time}`);
      unread.splice(at, 1);
      if (inlet.reads > 9 || inlet.outlets.length === 0) continue;
      const [outlet, step] = this.pick(inlet.outlets);
      this.held.push([outlet, message[0].delayed(nest(step(time)), outlet.output)]);
    }
  }

  build(root: Scope<unknown>, size: number): void {
    const scopes = [root];
    while (size-- > 0) {
      const scope = this.pick(scopes.slice(-3)), depth = flat(scope.lattice.minimum).length;
      const { parent } = scope, deeper = parent && parent.lattice !== scope.lattice;
      const choice = this.draw(9);
      if (choice === 0 && depth < 3) {
        scopes.push((this.draw(4) > 0 ? scope.iterative() : scope.region()) as Scope<unknown>);
      } else if (choice <= 2 && parent) {
        const { stream, place } = this.wireIn(parent);
        this.wire(stream.enter(scope), [place], deeper ? (time) => [...time, 0] : same);
      } else if (choice === 3 && parent) {
        const { stream, place } = this.wireIn(scope);
        this.wire(stream.leave(parent), [place], deeper ? (time) => time.slice(0, -1) : same);
      } else if (choice === 4) {
        const wires = [this.wireIn(scope), this.wireIn(scope)];
        this.wire(Stream.concat(scope, wires.map((w) => w.stream)), wires.map((w) => w.place));
      } else if (choice === 5) {
        const step = this.draw(16) > 0 ? bump(depth - 1) : same, place = { edges: [] };
        const relay = scope.feedback<string>({ resultsIn: (time) => nest(step(flat(time))) });
        this.wire(relay.stream, [place], step);
        this.loops.push({ relay, place });
      } else this.operator(scope, 1 + this.draw(2));
      if (this.draw(4) === 0) this.closeLoop();
    }
    while (this.closeLoop());
  }

  closeLoop(): boolean {
    const open = this.loops.filter(({ relay }) => !relay.connected);
    if (open.length === 0) return false;
    const { relay, place } = this.pick(open), last = this.operator(relay.scope, 2);
    relay.connect(last.stream);
    last.place.edges.push({ to: place, step: same });
    return true;
  }

  hasStillCycle(): boolean {
    return this.loops.some(({ relay, place }) => {
      const zero = flat(relay.scope.lattice.minimum);
      const found = reach(place.edges.map(({ to, step }) => [to, step(zero)]));
      return found.get(place)?.some((time) => atOrBefore(time, zero));
    });
  }

  act(): void {
    const choice = this.draw(8);
    if (choice < 3 && this.inlets.length > 0) {
      const waiting = this.inlets.filter(({ place }) => place.unread!.length > 0);
      const inlet = this.pick(waiting.length > 0 ? waiting : this.inlets);
      inlet.reads = 1;
      return this.wakers.get(inlet)!();
    }
    if (this.held.length === 0) return;
    const at = this.draw(this.held.length), [outlet, capability] = this.held[at];
    const time = flat(capability.time), later = nest(bump(this.draw(time.length))(time));
    if (choice <= 3) {
      outlet.output.send(capability, "message");
      post(outlet.place, time);
    } else if (choice === 4) this.held.push([outlet, capability.delayed(later)]);
    else if (choice <= 6) capability.downgrade(later);
    else this.held.splice(at, 1)[0][1].release();
  }

  /** A frontier is never ahead of the model's and, when the worker is idle, never behind. */
  compare(inlets: Inlet[], exactly: boolean): void {
    const found = reach([
      ...this.held.map(([{ place }, { time }]): [Place, Vector] => [place, flat(time)]),
      ...this.inlets.flatMap(({ place }) => place.unread!.map((t): [Place, Vector] => [place, t])),
    ]);
    for (const { input, place } of inlets) {
      const actual = input.frontier.elements.map(flat), expected = found.get(place) ?? [];
      if (exactly) assert.deepEqual(actual.sort(), expected.sort());
      for (const time of expected) {
        assert(
          actual.some((least) => atOrBefore(least, time)),
          `${time} can pass ${input.frontier}`,
        );
      }
    }
  }
}

Deno.test("frontiers are exactly what capabilities and unread messages can reach", () => {
  const tally = { cyclic: 0, refused: 0 };
  const property = fc.property(fc.infiniteStream(fc.noBias(fc.nat())), (numbers) => {
    const trial = new Trial((limit) => numbers.next().value % limit);
    using worker = new Worker({ budget: trial.draw(2) ? { work: 1 + trial.draw(40) } : undefined });
    try {
      worker.dataflow((scope) => trial.build(scope as Scope<unknown>, 6 + trial.draw(30)));
    } catch (error) {
      assert.match((error as Error).message, /does not advance time/);
      assert(trial.hasStillCycle());
      return void tally.refused++;
    }
    assert(!trial.hasStillCycle());
    if (trial.loops.length > 0) tally.cyclic++;
    const settle = () => {
      for (let steps = 0; worker.busy; worker.step()) {
        assert(steps++ < 1e5, "it never comes to rest");
      }
      trial.compare(trial.inlets, true);
    };
    for (let round = 0; round < 12; round++) {
      for (let count = trial.draw(8); count >= 0; count--) trial.act();
      if (trial.draw(3) > 0) settle();
      else worker.step();
    }
    for (const [inlet, wake] of trial.wakers) inlet.reads = Infinity, wake();
    for (const [, capability] of trial.held.splice(0)) capability.release();
    settle();
    assert.equal(worker.step(), false, "every operator retires");
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
  assert(tally.cyclic > 100 && tally.refused > 5, JSON.stringify(tally));
});
