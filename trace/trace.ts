import {
  frontierLessEqual,
  joinFrontiers,
  meetFrontiers,
  type Minimal,
  NO_TIMES,
  sameFrontier,
} from "../lattice/minimal.ts";
import { show } from "../data/values/mod.ts";
import type { Batch } from "./batch.ts";
import type { Format, Fuel } from "./layout.ts";
import type { TraceListener, TraceReader } from "./reader.ts";
import { type Holds, Spine, type Storage } from "./spine.ts";
import { Resource } from "../data/resource.ts";

/** A format, with what the engine notes of the trace that has it. */
export interface TraceFormat<T, W> extends Format<T, W> {
  /** The worker whose share of a collection the trace holds, if it has one. */
  readonly worker?: { readonly peers: number };
  /** The node of the operator that writes the trace, whose errors its importers share. */
  readonly origin?: object;
  /** Makes a trace that can take over batches of this one; by default a plain `Trace`. */
  readonly newTrace?: <K, V, S, X>(format: Format<S, X>) => Trace<K, V, S, X>;
}

interface Following<K, V, T, W> {
  readonly listener: TraceListener<K, V, T, W>;
  readonly resume: () => void;
}

/** The history of a collection, with one writer and many readers. With no reader it keeps nothing. */
export class Trace<K, V, T, W> implements Holds<T> {
  /** Every update not beyond this has been added. */
  upper: Minimal<T>;
  /** Why it will stay incomplete, if its writer failed. */
  failure: Error | undefined = undefined;
  /** Called when `exert` may have new work. */
  onChange: (() => void) | undefined = undefined;
  /** Whether a reader has taken its batches since the last insert. */
  read = false;
  /** Its readers. */
  readonly readers: (Holds<T> & { position: number })[] = [];
  readonly #following = new Set<Following<K, V, T, W>>();
  readonly #paused = new Set<Following<K, V, T, W>>();
  // A copy of `#following`, so that one who listens during a report does not hear it.
  #copy: readonly Following<K, V, T, W>[] | undefined = undefined;

  /** Starts empty, at the minimum time. */
  constructor(
    readonly format: Format<T, W>,
    readonly storage: Storage<K, V, T, W> = new Spine(format),
  ) {
    this.upper = [format.lattice.minimum];
  }

  /** The meet of the readers' logical holds. */
  get logical(): Minimal<T> {
    return this.#meetOf("logical");
  }

  /** The meet of the readers' physical holds. */
  get physical(): Minimal<T> {
    return this.#meetOf("physical");
  }

  /** How many updates it stores. */
  get length(): number {
    return this.storage.batches.reduce((sum, batch) => sum + batch.length, 0);
  }

  /** A reader that holds everything. It must be made before anything is added; later, clone one. */
  reader(): TraceReader<K, V, T, W> {
    const start = [this.format.lattice.minimum];
    if (!sameFrontier(this.format.lattice, start, this.upper)) {
      throw new Error(`Cannot read a trace from its start: it is already at ${show(this.upper)}`);
    }
    return this.readerAt(start, start);
  }

  /** For a reader's `clone`: one with these holds, which the trace must obey already. */
  readerAt(logical: Minimal<T>, physical: Minimal<T>): TraceReader<K, V, T, W> {
    return new Reader(this, logical, physical);
  }

  /** Adds the batch that starts at `upper`. `time` is at or before all of its times. */
  insert(batch: Batch<K, V, T, W>, time: T = this.format.lattice.minimum, fuel?: Fuel): void {
    const { lattice } = this.format;
    if (!sameFrontier(lattice, batch.lower, this.upper)) {
      throw new RangeError(
        `Cannot insert a batch that starts at ${show(batch.lower)}: the trace ends at ${
          show(this.upper)
        }`,
      );
    }
    if (sameFrontier(lattice, batch.lower, batch.upper)) {
      throw new RangeError(`Cannot insert a batch: it starts and ends at ${show(batch.lower)}`);
    }
    this.#requireForward(batch.upper);
    if (batch.length > 0) {
      if (this.readers.length > 0) this.storage.insert(batch, this, fuel);
      this.read = false;
      this.changed();
      for (const { listener } of this.#everyone()) listener.batch(batch, time);
    }
    this.#move(batch.upper, batch.length > 0);
  }

  /** Declares that there are no further updates up to `upper`. The empty frontier closes it. */
  seal(upper: Minimal<T>): void {
    if (sameFrontier(this.format.lattice, upper, this.upper)) return;
    this.#requireForward(upper);
    this.#move(upper, false);
  }

  /** Merges about `rows` rows, and returns how many: 0 if nothing is worth doing. */
  exert(rows: number, idle = true): number {
    return this.storage.exert(rows, this, idle);
  }

  /** Calls `onChange`, unless the batches leave nothing to merge. */
  changed(): void {
    const { batches } = this.storage;
    if (batches.length > 1 || (batches.length === 1 && batches[0].times.length > 1)) {
      this.onChange?.();
    }
  }

  /** Whether anything reads it or listens to it. If not, nothing ever will. */
  get isFollowed(): boolean {
    return this.readers.length > 0 || this.#following.size + this.#paused.size > 0;
  }

  /** Tells listeners, present and future, that it will stay incomplete. */
  fail(error: Error): void {
    this.failure = error;
    for (const { listener } of this.#everyone()) listener.fail(error);
  }

  /** Reports what is added from now on, until the returned function is called. */
  listen(listener: TraceListener<K, V, T, W>): () => void {
    const resume = () => {
      if (!this.#paused.has(following)) return;
      this.#add(following);
      listener.upper(this.upper);
    };
    const following = { listener, resume };
    this.#add(following);
    if (this.failure) listener.fail(this.failure);
    return () => {
      this.#following.delete(following);
      this.#paused.delete(following);
      this.#copy = undefined;
    };
  }

  #meetOf(hold: "logical" | "physical"): Minimal<T> {
    const { readers, format: { lattice } } = this;
    let meet: Minimal<T> = NO_TIMES;
    for (let i = 0; i < readers.length; i++) meet = meetFrontiers(lattice, readers[i][hold], meet);
    return meet;
  }

  #requireForward(upper: Minimal<T>): void {
    if (frontierLessEqual(this.format.lattice, this.upper, upper)) return;
    throw new RangeError(
      `Cannot move a trace to ${show(upper)}: it is already at ${show(this.upper)}`,
    );
  }

  #move(upper: Minimal<T>, hasBatch: boolean): void {
    this.upper = upper;
    const tellsAll = hasBatch || upper.length === 0;
    const all = tellsAll ? this.#everyone() : this.#copy ??= [...this.#following];
    for (let i = 0; i < all.length; i++) {
      const following = all[i], { listener, resume } = following;
      if (tellsAll || !listener.pause?.(resume)) listener.upper(upper);
      else if (this.#following.delete(following)) {
        this.#paused.add(following);
        this.#copy = undefined;
      }
    }
  }

  #add(following: Following<K, V, T, W>): void {
    this.#paused.delete(following);
    this.#following.add(following);
    this.#copy = undefined;
  }

  // Ends every pause.
  #everyone(): readonly Following<K, V, T, W>[] {
    if (this.#paused.size > 0) { for (const following of this.#paused) this.#add(following); }
    return this.#copy ??= [...this.#following];
  }
}

/** A reader of a `Trace`. */
export class Reader<K, V, T, W> extends Resource implements TraceReader<K, V, T, W> {
  readonly format: Format<T, W>;
  position: number;
  #trace: Trace<K, V, T, W> | undefined;

  constructor(trace: Trace<K, V, T, W>, public logical: Minimal<T>, public physical: Minimal<T>) {
    super();
    this.#trace = trace;
    this.format = trace.format;
    this.position = trace.readers.push(this) - 1;
  }

  get upper(): Minimal<T> {
    return this.#open().upper;
  }

  setLogicalCompaction(frontier: Minimal<T>): void {
    const trace = this.#open();
    if (frontier === this.logical) return;
    this.logical = joinFrontiers(this.format.lattice, frontier, this.logical);
    trace.changed();
  }

  setPhysicalCompaction(frontier: Minimal<T>): void {
    const trace = this.#open();
    if (frontier === this.physical) return;
    this.physical = joinFrontiers(this.format.lattice, frontier, this.physical);
    trace.changed();
  }

  batchesThrough(cut: Minimal<T> = NO_TIMES): Batch<K, V, T, W>[] {
    const trace = this.#open(), { batches } = trace.storage, { lattice } = this.format;
    trace.read = true;
    if (this.logical.length === 0) {
      throw new RangeError("Cannot read a trace: the reader's logical hold is the empty frontier");
    }
    let count = batches.length;
    if (cut.length === 0) return batches.slice();
    if (lattice.compare(cut[0], lattice.minimum) === 0) return [];
    if (!frontierLessEqual(lattice, this.physical, cut)) {
      throw new RangeError(
        `Cannot cut a trace at ${show(cut)}: the reader's physical hold is at ${
          show(this.physical)
        }`,
      );
    }
    for (; count > 0 && !frontierLessEqual(lattice, batches[count - 1].upper, cut); count--) {
      const { lower, upper } = batches[count - 1];
      if (frontierLessEqual(lattice, cut, lower)) continue;
      throw new RangeError(
        `Cannot cut a trace at ${show(cut)}: a batch runs from ${show(lower)} to ${show(upper)}`,
      );
    }
    return batches.slice(0, count);
  }

  clone(cutAtUpper = false): TraceReader<K, V, T, W> {
    const trace = this.#open();
    const limit = cutAtUpper ? trace.upper : NO_TIMES;
    return trace.readerAt(this.logical, meetFrontiers(this.format.lattice, this.physical, limit));
  }

  listen(listener: TraceListener<K, V, T, W>): () => void {
    return this.#open().listen(listener);
  }

  dispose(): void {
    const trace = this.#trace;
    if (!trace) return;
    this.#trace = undefined;
    const last = trace.readers.pop()!;
    if (last !== this) trace.readers[last.position = this.position] = last;
    if (trace.readers.length === 0) trace.storage.clear();
    else trace.changed();
  }

  #open(): Trace<K, V, T, W> {
    if (this.#trace) return this.#trace;
    throw new Error("Cannot use a trace reader: it has been disposed of");
  }
}
