/**
 * The one operator behind lookups and half joins.
 *
 * Invariant: a request waits until no update that it would see can still reach the index, and is
 * then answered once. The index is compacted only as far as keeps apart the updates that waiting
 * and future requests see from those that they do not.
 *
 * @module
 */

import { meetFrontiers, type Minimal, minimalOf, NO_TIMES } from "../../lattice/minimal.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import { Operator } from "../../timely/graph/operator.ts";
import type { Batch } from "../../trace/batch.ts";
import type { TraceReader } from "../../trace/reader.ts";
import { PendingUpdates } from "../../trace/pending_updates.ts";
import { type Updates, UpdatesBuilder } from "../../trace/updates.ts";
import { ownerOf } from "../../timely/operators/exchange.ts";
import type { Arrangement, Flow } from "../plan/flow.ts";
import { Finder } from "./finder.ts";
import { ErrorSite, markDelta } from "../errors/site.ts";
import { requireOptions } from "../../data/options.ts";
import type { InputPort, OutputPort } from "../../timely/graph/port.ts";

/** Which updates of an index a request sees. */
export interface LookupOptions<T> {
  /** The operator's name in errors and diagnostics. */
  readonly name?: string;
  /** Leaves out the updates at the request's own time; by default they count. */
  readonly strict?: boolean;
  /**
   * A time that the index may be compacted to while requests can still come at `time`: one step back
   * in every coordinate. It is needed only where times are partially ordered, by strict lookups and
   * by half joins.
   */
  readonly prior?: (time: T) => T;
}

/** How one kind of request is read and answered. A request is a `row` of a message. */
export interface Question<D, K, V, E, T, W, X, Y> {
  /** The operator's name, unless the options give one. */
  readonly name: string;
  /** How output weights add up. */
  readonly weights: Algebra<Y>;
  /** Whether "earlier" is meant in sort order, not in the partial order. */
  readonly sortOrder?: boolean;
  /** The key to look up. */
  key(requests: Updates<D, T, W>, row: number): K;
  /** The row after those, from `row` on, that are answered together; by default each is alone. */
  end?(requests: Updates<D, T, W>, row: number): number;
  /** Asks `finder`, which is at the key, about the rows from `row` to `end`; counts the matches. */
  find(finder: Finder<K, V, T, X>, requests: Updates<D, T, W>, row: number, end: number): number;
  /**
   * Writes the output for the matches from `from` to `to`; `out` is at the request's time. What a
   * callback throws goes to `errors`.
   */
  write(
    out: UpdatesBuilder<E, T, Y>,
    requests: Updates<D, T, W>,
    row: number,
    finder: Finder<K, V, T, X>,
    from: number,
    to: number,
    errors: ErrorSite<T, W>,
  ): void;
}

// Matches written between looks at the budget.
const SLICE = 1024;
// Work in one run, so that what follows can consume the output before more piles up.
const BURST = 1 << 16;

const OPTIONS = ["name", "strict", "prior", "weights"];
const FAILED: readonly never[] = [];

class Requests<D, K, V, E, T, W, X, Y> extends Operator<T> {
  readonly output: OutputPort<Updates<E, T, Y>, T>;
  readonly #requests: InputPort<Updates<D, T, W>, T>;
  readonly #index: InputPort<Batch<K, V, T, X>, T>;
  readonly #reader: TraceReader<K, V, T, X>;
  readonly #question: Question<D, K, V, E, T, W, X, Y>;
  readonly #options: LookupOptions<T>;
  readonly #errors: ErrorSite<T, W>;
  readonly #finder: Finder<K, V, T, X>;
  readonly #pending: PendingUpdates<D, T, W>;
  readonly #out: UpdatesBuilder<E, T, Y>;
  // The requests being answered, last first, their least times, and how far the next has got.
  #ready: Updates<D, T, W>[] = [];
  #working: Minimal<T> = NO_TIMES;
  #row = 0;
  #match = 0;
  #matches = 0;
  #sendAt: T;
  // The least times of the requests to come, as last seen.
  #due: Minimal<T>;

  constructor(
    { stream, weights }: Flow<D, T, W>,
    index: Arrangement<K, V, T, X>,
    question: Question<D, K, V, E, T, W, X, Y>,
    options: LookupOptions<T>,
  ) {
    const { lattice, description } = stream.scope, { name = question.name, strict } = options;
    if ((strict || question.sortOrder) && !lattice.total && !options.prior) {
      throw new TypeError(
        `Cannot add operator "${name}": the times of ${description} are not totally ordered, so it needs the option prior`,
      );
    }
    super(stream.scope, name, true);
    this.#errors = new ErrorSite(this, name, weights);
    markDelta(this.node);
    this.passive = true;
    this.#question = question;
    this.#options = options;
    this.#requests = this.addInput(stream, (updates, peers) => {
      // A request with no key fails at whichever worker gets it.
      const owners = Array.from(
        updates,
        (_, row) => ownerOf(this.#keyOf(updates, row, false), peers),
      );
      return updates.partition(peers, owners);
    });
    this.#index = this.addInput(index.stream);
    this.#reader = index.reader();
    this.#reader.setPhysicalCompaction(NO_TIMES);
    const tie = strict ? 0 : 1;
    const sees = question.sortOrder || lattice.total
      ? (indexed: T, asked: T) => lattice.compare(indexed, asked) < tie
      : (indexed: T, asked: T) =>
        lattice.lessEqual(indexed, asked) && !(strict && lattice.compare(indexed, asked) === 0);
    this.#finder = new Finder(lattice, index.weights, index.layout, sees);
    this.#pending = new PendingUpdates(lattice);
    this.#sendAt = lattice.minimum;
    this.#due = this.scope.start;
    const output = this.output = this.addOutput();
    this.#out = new UpdatesBuilder(lattice, (rows) => output.send(this.#sendAt, rows));
  }

  run(): void {
    const requests = this.#requests, pending = this.#pending, { lattice } = this.scope;
    for (let updates = requests.next(); updates; updates = requests.next()) pending.push(updates);
    while (this.#index.next() !== undefined);
    const resumed = this.#ready.length > 0;
    if (!this.#round() || (resumed && !this.#round())) this.activate();
    const held = meetFrontiers(lattice, pending.frontier, this.#working);
    this.output.hold(held);
    this.#compact(meetFrontiers(lattice, requests.frontier, held));
  }

  override release(): void {
    this.#reader?.dispose();
    this.#finder?.use([]);
  }

  override get rows(): number {
    return this.#pending.length;
  }

  #keyOf(
    requests: Updates<D, T, W>,
    row: number,
    raises: boolean,
    end = row + 1,
  ): K | typeof FAILED {
    try {
      return this.#question.key(requests, row);
    } catch (cause) {
      while (raises && row < end) this.#errors.raiseAt(requests, row++, cause);
      return FAILED;
    }
  }

  #compact(due: Minimal<T>): void {
    const last = this.#due, { lattice } = this.scope, { strict, prior } = this.#options;
    if (due === last) return;
    this.#due = due;
    if (due.length === 0) return this.release();
    if (prior) this.#reader.setLogicalCompaction(minimalOf(lattice, due.map((t) => prior(t))));
    else if (!strict) this.#reader.setLogicalCompaction(due);
    // In a total order, any earlier frontier is a step back.
    else if (lattice.compare(last[0], due[0]) < 0) this.#reader.setLogicalCompaction(last);
  }

  // Starts or resumes answering the requests that are ready. Returns false if it paused.
  #round(): boolean {
    if (this.#ready.length === 0 && !this.#takeReady()) return true;
    const ready = this.#ready, { total } = this.scope.lattice, finder = this.#finder;
    const stopAt = this.budget.spent + BURST;
    for (; ready.length > 0; ready.pop()) {
      const requests = ready[ready.length - 1], time = total ? this.#working[0] : requests.times[0];
      if (time !== this.#sendAt) this.#out.flush();
      this.#sendAt = time;
      if (!this.#answer(requests, stopAt)) break;
    }
    this.#out.flush();
    if (ready.length > 0) return false;
    this.#working = NO_TIMES;
    finder.use(NO_TIMES);
    finder.matches.shrink();
    return true;
  }

  #takeReady(): boolean {
    const pending = this.#pending, { frontier } = this.#index, { lattice } = this.scope;
    if (!pending.hasBefore(frontier)) return false;
    const least = pending.frontier;
    let ready = pending.take(frontier);
    if (!lattice.total) {
      // A message is sent at one time, so incomparable requests are answered apart.
      const parts = ready.flatMap((updates) => updates.byTime());
      const limited = this.#question.sortOrder && frontier.length > 0;
      ready = [];
      for (const part of parts) {
        if (limited && lattice.compare(part.times[0], frontier[0]) > 0) pending.push(part);
        else ready.push(part);
      }
    }
    if (ready.length === 0) return false;
    this.#working = least;
    this.#ready = ready.reverse();
    this.#finder.use(this.#reader.batchesThrough());
    return true;
  }

  #answer(requests: Updates<D, T, W>, stopAt: number): boolean {
    const question = this.#question, finder = this.#finder, out = this.#out, { budget } = this;
    for (let row = this.#row, from = this.#match; row < requests.length;) {
      const time = requests.time(row), end = question.end?.(requests, row) ?? row + 1;
      if (from === 0) {
        const key = this.#keyOf(requests, row, true, end),
          found = key !== FAILED && finder.seek(key as K, time);
        this.#matches = found ? question.find(finder, requests, row, end) : 0;
      }
      const to = Math.min(this.#matches, from + SLICE), work = end - row + to - from;
      if (to > from) question.write(out.at(time), requests, row, finder, from, to, this.#errors);
      from = to < this.#matches ? to : 0;
      if (from === 0) row = end;
      if (budget.spend(work) || budget.spent > stopAt) {
        this.#row = row;
        this.#match = from;
        return false;
      }
    }
    this.#row = this.#match = 0;
    return true;
  }
}

/** Answers each update of `requests` from `index`, and ignores later changes to the index. */
export function answer<D, K, V, E, T, W, X, Y>(
  requests: Flow<D, T, W>,
  index: Arrangement<K, V, T, X>,
  question: Question<D, K, V, E, T, W, X, Y>,
  options: LookupOptions<T> = {},
): Flow<E, T, Y> {
  requireOptions(`add operator "${question.name}"`, options, OPTIONS);
  const { stream } = new Requests(requests, index, question, options).output;
  return { stream, weights: question.weights, settled: requests.settled };
}
