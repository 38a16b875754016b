/**
 * The scheduler of one graph. A pass visits the marked operators in index order, which carries data
 * and progress through an acyclic graph in one go; at the end of a loop's range it solves the loop
 * and goes back while there is work inside.
 *
 * @module
 */

import type { Lattice } from "../../lattice/lattice.ts";
import { natural } from "../../lattice/natural.ts";
import { show } from "../../data/values/mod.ts";
import { Checker } from "./checker.ts";
import { blame } from "../errors.ts";
import { Loop } from "../progress/loop.ts";
import type { Operator } from "./operator.ts";
import { DataflowPeers } from "../progress/peers.ts";
import { Relay } from "./relay.ts";
import { type GraphNode, Scope } from "./scope.ts";
import type { ScheduleEntry } from "./schedule_entry.ts";
import type { Scheduled } from "../scheduler/scheduled.ts";
import type { WorkerScheduler } from "../logging/events.ts";
import type { Worker } from "../worker.ts";
import { InputLocation, type Location, type OutputLocation } from "../progress/location.ts";
import type { Dataflow, DataflowState } from "./dataflow.ts";
import type { Port } from "./port.ts";
import type { Summary } from "../../lattice/summary.ts";
import { Stopwatch } from "../scheduler/stopwatch.ts";
import { Resource } from "../../data/resource.ts";

/** An input that `worker.commit` advances, or an import that keeps pace with such inputs. */
export interface Clocked {
  /** The port where it holds its time, if that is a number. */
  readonly port: Port<unknown> | undefined;
  /** Seals its writes and moves it to `time`, unless it is closed. */
  catchUp(time: number): void;
}

/** A message that an input sends before the step. */
export interface HeadStart {
  /** What waits for the step. */
  readonly calls: { push(call: () => void): void };
  /** Whether the message may yet be taken back, so that nothing may keep any of it. */
  readonly undoable: boolean;
}

// Turns of loops in one pass, so that a step ends even if a loop does not.
const TURNS = 64;

/** A dataflow, with all that it takes to run it. */
export class Graph extends Resource implements Dataflow, Scheduled {
  readonly operators: Operator<unknown>[] = [];
  /** Its operators and stateless stages. */
  readonly nodes: GraphNode[] = [];
  /** Its ports, by id. */
  readonly ports: Location<unknown>[] = [];
  /** The relays that close its loops. */
  readonly feedback: Relay<unknown, unknown>[] = [];
  /** The inputs that commits advance. */
  readonly clocked: Clocked[] = [];
  /** All that the program writes to; each can drop what no commit before `commit` has sealed. */
  readonly inputs: { discard(commit: number): void }[] = [];
  /** Present in checking mode. */
  readonly checker: Checker | undefined;
  /** What has been written and is not yet operators; the layer above makes it. */
  plan: { lower(): void; readonly current: unknown } | undefined = undefined;
  /** Its failures on rows, which the layer above keeps. `receive` hears what peers `announce`. */
  errors:
    | { install(): void; receive(time: unknown, data: unknown): void; settle(): void }
    | undefined = undefined;
  /** Its outermost scope. */
  readonly root: Scope<unknown>;
  /** Its copies on other workers, if there are any. */
  readonly peers: DataflowPeers | undefined;
  state: DataflowState = "building";
  failure: Error | undefined = undefined;
  /** The schedule entry of the operator that is running now. */
  running: ScheduleEntry | undefined = undefined;
  /** Set while an input sends outside a step. Whatever must wait for the step goes in `calls`. */
  headStart: HeadStart | undefined = undefined;
  /** Times its operators and stages. */
  readonly stopwatch: Stopwatch = new Stopwatch();
  /** The work that the operators in its loops have reported. */
  loopWork = 0;
  scheduled = false;
  asleep = false;
  touched = true;
  /** Set where something outside reads its progress, so that it never sleeps. */
  watched = false;

  readonly #entries: ScheduleEntry[] = [];
  // One bit an operator, and how many are set.
  #marks: number[] = [];
  #marked = 0;
  #resumeAt = 0;
  #turns = TURNS;
  #live = 0;
  #ends: Location<unknown>[] = [];
  #owned = new Set<Disposable>();

  /** Made by `worker.dataflow`. */
  constructor(
    readonly worker: Worker,
    readonly scheduler: WorkerScheduler,
    readonly id: number,
    readonly name: string,
    lattice: Lattice<unknown>,
  ) {
    super();
    this.root = new Scope(this, name, lattice);
    this.peers = scheduler.router && new DataflowPeers(this, scheduler.router);
    this.checker = worker.options.check ? new Checker(`dataflow "${name}"`) : undefined;
  }

  /** Throws unless the graph is still being built. */
  requireBuilding(action: string): void {
    if (this.state === "building") return;
    throw new Error(`Cannot ${action}: dataflow "${this.name}" is already built`);
  }

  /** Throws if it has failed or been disposed of. */
  requireUsable(action: string): void {
    if (this.state === "disposed") {
      throw new Error(`Cannot ${action}: dataflow "${this.name}" has been disposed of`);
    }
    if (this.failure) {
      const message =
        `Cannot ${action}: dataflow "${this.name}" has failed. ${this.failure.message}`;
      throw new Error(message, { cause: this.failure });
    }
  }

  /** The callback itself or, in checking mode, one that watches for mutation. */
  guard<A extends unknown[], R>(
    name: string,
    callback: (...args: A) => R,
    returnsData = true,
  ): (...args: A) => R {
    if (typeof callback !== "function") {
      throw new TypeError(`Cannot add operator "${name}": ${show(callback)} is not a function`);
    }
    return this.checker ? this.checker.wrap(name, callback, returnsData) : callback;
  }

  own(resource: Disposable): void {
    this.#owned.add(resource);
  }

  /** Records an operator or stage. */
  addNode<T>(
    scope: Scope<T>,
    name: string,
    inputs: GraphNode[],
    operator?: Operator<T>,
  ): GraphNode {
    this.requireBuilding(`add operator "${name}"`);
    const id = this.nodes.length, origin = this.plan?.current;
    const node = {
      id,
      name,
      scope,
      inputs,
      streams: [],
      elapsed: 0,
      operator,
      origin,
    } as GraphNode;
    this.nodes.push(node);
    return node;
  }

  /** Adds a relay. With a `summary` it closes a loop. */
  addRelay<C, T>(scope: Scope<T>, name: string, summary?: Summary<T>): Relay<C, T> {
    const relay = new Relay<C, T>(scope, name, summary);
    if (summary) this.feedback.push(relay as Relay<unknown, unknown>);
    return relay;
  }

  /** Adds an operator to the schedule, and returns its index. */
  add(entry: ScheduleEntry): number {
    this.operators.push(entry.operator);
    const index = this.#entries.push(entry) - 1;
    if (index % 16 === 0) this.#marks.push(0);
    this.#live++;
    this.mark(index);
    return index;
  }

  /** Freezes the graph. */
  install(): void {
    this.plan?.lower();
    for (const { inputs, index } of this.#entries) {
      for (const input of inputs) {
        for (const { from } of input.links) {
          // A loop solves its own back edges.
          if (from.schedule.index < index) from.consumers.push(input);
        }
      }
    }
    if (this.feedback.length > 0) Loop.assign(this.#entries, this.feedback);
    for (const entry of this.#entries) {
      const { inputs, outputs } = entry;
      entry.install();
      if (outputs.length === 0) { for (const input of inputs) this.#ends.push(input); }
      for (const output of outputs) if (output.consumers.length === 0) this.#ends.push(output);
    }
    this.peers?.install();
    this.errors?.install();
    this.state = "running";
    this.scheduler.schedule(this);
  }

  /** Has the operator at `index` visited. */
  mark(index: number): void {
    const word = index >> 4, bit = 1 << (index & 15);
    if ((this.#marks[word] & bit) !== 0) return;
    this.#marks[word] |= bit;
    this.#marked++;
    if (!this.scheduled && this.state === "running") this.scheduler.schedule(this);
  }

  get busy(): boolean {
    return this.#marked > 0;
  }

  /** Notes that an input is in use, and brings a sleeping dataflow up to the worker's time. */
  wake(): void {
    this.touched = true;
    if (this.asleep) this.scheduler.wake(this);
  }

  catchUp(time: number): void {
    const { clocked } = this;
    for (let i = 0; i < clocked.length; i++) clocked[i].catchUp(time);
  }

  discard(commit: number): void {
    for (const input of this.inputs) input.discard(commit);
  }

  canSleep(time: number): boolean {
    if (this.touched || this.watched || this.busy || this.peers) return false;
    if (!this.operators.every((operator) => operator.passive && !operator.waiting)) return false;
    const inputs = new Set(this.clocked.map((input) => input.port));
    return this.ports.every((port) =>
      port.counts.isEmpty || (inputs.has(port) && port.counts.frontier[0] === time)
    );
  }

  hasReached(time: number): boolean {
    if (this.state !== "running") return true;
    if (this.root.lattice !== natural) return !this.busy;
    const ends = this.#ends;
    for (let i = 0; i < ends.length; i++) {
      const port = ends[i] as InputLocation<unknown, unknown> | OutputLocation<unknown, unknown>;
      const { frontier, schedule: entry } = port;
      // A sink must also have acted on its frontier; one that only polls is not waited for.
      const due = entry.outputs.length === 0 && this.#nextMarked(entry.index) === entry.index;
      if (due && (entry.operator.passive || !entry.activated)) return false;
      for (let j = 0; j < frontier.length; j++) {
        const held = port.scope.rootTime(frontier[j]);
        if ((held as number) < time) return false;
      }
    }
    return true;
  }

  holders(time: number): { cause: string; external: boolean }[] {
    return this.ports.flatMap(({ counts: { frontier }, operator: { node, scope, external } }) => {
      if (!frontier.some((held) => (scope.rootTime(held) as number) < time)) return [];
      const times = frontier.map(show).join(" and ");
      return { cause: `"${node.name}" in ${scope.description} holds ${times}`, external };
    });
  }

  step(): void {
    try {
      this.#pass();
      this.running = undefined;
      this.checker?.verify();
      if (this.state !== "running") return;
      this.errors?.settle();
      this.peers?.flush();
      if (this.#live === 0) this.#stop("finished");
    } catch (error) {
      const { running } = this;
      this.running = undefined;
      this.fail(running ? blame(running.operator.node, error) : error as Error);
    }
  }

  /** Stops it for good without completing its streams; the worker throws `error` after its step. */
  fail(error: Error): void {
    if (this.state !== "running") return;
    this.failure = error;
    this.scheduler.report(error);
    this.#stop("failed");
  }

  dispose(): void {
    if (this.state !== "disposed") this.#stop("disposed");
  }

  #pass(): void {
    const entries = this.#entries, { budget } = this.scheduler;
    let at = this.#nextMarked(this.#resumeAt);
    if (at < 0) at = this.#nextMarked(0);
    while (at >= 0 && this.state === "running") {
      let loop = entries[at].loop;
      this.#visit(entries[at]);
      if (this.peers && this.state === "running") this.peers.share();
      let next = this.#nextMarked(at + 1);
      for (; loop && (next < 0 || next > loop.end || budget.exhausted); loop = loop.parent) {
        // Messages come round first, so that one solution serves the whole next turn.
        for (const relay of loop.feedback) {
          if (relay.input.queued > 0) this.#visit(relay.input.schedule);
        }
        if (this.state !== "running") return;
        loop.solve();
        next = this.#nextMarked(at + 1);
        if (next >= 0 && next <= loop.end) continue;
        const first = this.#nextMarked(loop.start);
        if (first >= 0 && first <= loop.end && this.#turns > 0) {
          this.#turns--;
          next = first;
          if (!budget.exhausted) break;
        }
      }
      if (budget.exhausted && next >= 0) {
        this.#resumeAt = next;
        return;
      }
      at = next;
    }
    this.#resumeAt = 0;
    this.#turns = TURNS;
  }

  #visit(entry: ScheduleEntry): void {
    const word = entry.index >> 4, bit = 1 << (entry.index & 15);
    if ((this.#marks[word] & bit) !== 0) this.#marked--;
    this.#marks[word] &= ~bit;
    if (entry.retired) return;
    const isIdle = entry.idle && !entry.activated;
    if (isIdle && entry.passOn()) return;
    this.running = entry;
    if (!isIdle) entry.run();
    if (this.state === "running" && entry.settle()) this.#retire(entry);
  }

  #nextMarked(from: number): number {
    if (this.#marked === 0) return -1;
    const marks = this.#marks;
    let mask = -1 << (from & 15);
    for (let word = from >> 4; word < marks.length; word++, mask = -1) {
      const bits = marks[word] & mask;
      if (bits !== 0) return (word << 4) + 31 - Math.clz32(bits & -bits);
    }
    return -1;
  }

  #retire(entry: ScheduleEntry): void {
    if (entry.retired) return;
    const { operator } = entry;
    entry.retired = true;
    entry.activated = false;
    this.#live--;
    if (entry.body !== operator) entry.body.release();
    operator.release();
    this.scheduler.log?.({ kind: "shutdown", operator });
  }

  #stop(state: DataflowState): void {
    const wasLive = this.state === "building" || this.state === "running";
    this.state = state;
    if (wasLive) this.peers?.stop();
    const { scheduler } = this;
    // Last first, so that readers are gone before what they read.
    for (const entry of this.#entries.toReversed()) scheduler.attempt(() => this.#retire(entry));
    for (const port of this.ports) if (port instanceof InputLocation) port.clear();
    if (state === "disposed") {
      for (const resource of this.#owned) scheduler.attempt(() => resource[Symbol.dispose]());
      this.#owned.clear();
    }
    if (scheduler.remove(this)) scheduler.log?.({ kind: "remove", dataflow: this });
  }
}
