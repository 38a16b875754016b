import type { Lattice } from "../lattice/lattice.ts";
import {
  advanceBy,
  frontierLessEqual,
  isBeyond,
  joinFrontiers,
  type Minimal,
  minimalOf,
  NO_TIMES,
} from "../lattice/minimal.ts";
import type { Refinement } from "../lattice/summary.ts";
import { Batch, KeyWalk } from "./batch.ts";
import { KeyTable } from "../data/table/key_table.ts";
import type { Format } from "./layout.ts";
import type { PageRef } from "./page.ts";
import { PageBuilder } from "./page_builder.ts";
import type { TraceListener, TraceReader } from "./reader.ts";
import { Trace, type TraceFormat } from "./trace.ts";
import { Resource } from "../data/resource.ts";

/** Shows a trace with times of type `S` as one with times of type `T`, without copying its rows. */
export abstract class TraceView<K, V, S, T, W> {
  readonly #shown = new WeakMap<Batch<K, V, S, W>, Batch<K, V, T, W>>();
  readonly #readers = new Set<ViewReader<K, V, S, T, W>>();
  // Each listener, and how to stop it.
  readonly #listeners = new Map<TraceListener<K, V, T, W>, () => void>();

  /** A view whose times are ordered by `lattice`. */
  constructor(readonly lattice: Lattice<T>) {}

  /** How a bound of the trace, or the time of a message, appears. */
  abstract show(time: S): T;
  /** The bound of the trace that a bound of the view stands for. */
  abstract hide(time: T): S;
  /** How a batch appears; it is asked once for each. */
  protected abstract convert(batch: Batch<K, V, S, W>): Batch<K, V, T, W>;

  /** How far the trace may advance its times if the view is read only at `time` or later. */
  prior(time: T): S {
    return this.hide(time);
  }

  /** How a frontier appears. */
  frontier(frontier: Minimal<S>): Minimal<T> {
    return mapFrontier(this.lattice, frontier, (time) => this.show(time));
  }

  /** How a batch appears. */
  batch(batch: Batch<K, V, S, W>): Batch<K, V, T, W> {
    let shown = this.#shown.get(batch);
    if (shown === undefined) this.#shown.set(batch, shown = this.convert(batch));
    return shown;
  }

  /** A reader of the view, which takes over `base`. */
  reader(base: TraceReader<K, V, S, W>): TraceReader<K, V, T, W> {
    return new ViewReader(this, base, this.#readers);
  }

  /** Tells `listener` what is added to the trace of `base`, until the returned function is called. */
  listen(base: TraceReader<K, V, S, W>, listener: TraceListener<K, V, T, W>): () => void {
    const stop = base.listen({
      batch: (batch, time) => {
        if (!this.#listeners.has(listener)) return;
        const shown = this.batch(batch);
        if (shown.length > 0) listener.batch(shown, this.show(time));
      },
      upper: (upper) => {
        if (this.#listeners.has(listener)) listener.upper(this.frontier(upper));
      },
      pause: listener.pause && ((resume) => listener.pause!(resume)),
      fail: (error) => listener.fail(error),
    });
    this.#listeners.set(listener, stop);
    return () => {
      stop();
      this.#listeners.delete(listener);
    };
  }

  /** Ends the view where it is. Its readers move to a copy of the batch list, and pin nothing. */
  detach(): void {
    this.#moveReaders();
    const listeners = [...this.#listeners];
    this.#listeners.clear();
    for (const [listener, stop] of listeners) {
      stop();
      listener.upper(NO_TIMES);
    }
  }

  #moveReaders(): void {
    const readers = [...this.#readers];
    const witness = readers.find(({ base }) => base.logical.length > 0)?.base;
    if (witness === undefined) return;
    const format: TraceFormat<S, W> = witness.format, batches = witness.batchesThrough();
    const copy = format.newTrace<K, V, S, W>?.(format) ?? new Trace<K, V, S, W>(format);
    const bases = readers.map(({ base }) => base);
    for (const reader of readers) {
      const { base } = reader;
      reader.base = copy.reader();
      reader.base.setLogicalCompaction(base.logical);
      reader.base.setPhysicalCompaction(base.physical);
    }
    for (const batch of batches) {
      copy.seal(batch.lower);
      copy.insert(batch, undefined, { spend: () => true });
    }
    copy.seal(NO_TIMES);
    // Last, so that batches kept outside memory have a holder at every moment.
    for (const base of bases) base.dispose();
  }
}

function mapFrontier<S, T>(lattice: Lattice<T>, frontier: Minimal<S>, map: (time: S) => T) {
  return frontier.length === 1 ? [map(frontier[0])] : minimalOf(lattice, frontier.map(map));
}

/** A trace as seen from a nested scope. */
export class EnteredView<K, V, S, T, W> extends TraceView<K, V, S, T, W> {
  /** Lifts times by `refinement`. */
  constructor(readonly refinement: Refinement<S, T>) {
    super(refinement.lattice);
  }

  /** The time on entering. */
  show(time: S): T {
    return this.refinement.toInner(time);
  }

  /** The time outside. */
  hide(time: T): S {
    return this.refinement.toOuter(time);
  }

  /** Lifts the table and the bounds, and shares the pages. */
  protected convert({ lower, upper, since, times, pages }: Batch<K, V, S, W>): Batch<K, V, T, W> {
    const lifted = times.map((time) => this.show(time));
    return new Batch(
      this.frontier(lower),
      this.frontier(upper),
      this.frontier(since),
      lifted,
      pages,
    );
  }
}

/** A trace as seen from a nested scope, in which each update picks the time that it enters at. */
export class EnteredAtView<K, V, S, T, W> extends EnteredView<K, V, S, T, W> {
  readonly #timeOf: (key: K, value: V, time: S) => T;
  readonly #prior: (time: T) => S;

  /** `timeOf` places each update; `prior` is how far the trace may compact for reads at a time. */
  constructor(
    refinement: Refinement<S, T>,
    timeOf: (key: K, value: V, time: S) => T,
    prior: (time: T) => S = (time) => refinement.toOuter(time),
  ) {
    super(refinement);
    this.#timeOf = timeOf;
    this.#prior = prior;
  }

  /** The caller's `prior`. */
  override prior(time: T): S {
    return this.#prior(time);
  }

  /** Shares keys and values, in pages of its own. A batch is read once, when it is first asked for. */
  protected override convert(batch: Batch<K, V, S, W>): Batch<K, V, T, W> {
    const { lower, upper, since } = super.convert(batch);
    const times: T[] = [], positions = new KeyTable<T, number>();
    const pages = rebuilt(batch, {}, (key, value, position) => {
      const time = this.#timeOf(key, value, batch.times[position]);
      let found = positions.get(time);
      if (found === undefined) positions.set(time, found = times.push(time) - 1);
      return found;
    });
    return new Batch(lower, upper, since, times, pages);
  }
}

/**
 * A trace with every time advanced by `since`, however far its batches happen to be compacted, and
 * then without the updates beyond `until`. An empty frontier turns either off.
 */
export class FrontierView<K, V, T, W> extends TraceView<K, V, T, T, W> {
  /** A view of a trace that has `format`. */
  constructor(
    readonly format: Format<T, W>,
    readonly since: Minimal<T>,
    readonly until: Minimal<T> = NO_TIMES,
  ) {
    super(format.lattice);
  }

  /** Bounds are unchanged. */
  show(time: T): T {
    return time;
  }

  /** Bounds are unchanged. */
  hide(time: T): T {
    return time;
  }

  /** Bounds are unchanged. */
  override frontier(frontier: Minimal<T>): Minimal<T> {
    return frontier;
  }

  /** Holds compaction back wherever it could carry a time past `until`, and so hide it. */
  override prior(time: T): T {
    const { lattice, until } = this;
    const safe = until.length === 0 || (lattice.total && !isBeyond(lattice, until, time));
    return safe ? time : lattice.minimum;
  }

  /** How a batch appears; one that starts after `since` is most often itself. */
  override batch(batch: Batch<K, V, T, W>): Batch<K, V, T, W> {
    const { lattice, since, until } = this;
    const late = since.length === 0 || frontierLessEqual(lattice, since, batch.lower);
    return late && until.length === 0 ? batch : super.batch(batch);
  }

  /** Advances the table. It shares the pages, unless `until` hides some of their rows. */
  protected convert(batch: Batch<K, V, T, W>): Batch<K, V, T, W> {
    const { lattice, since, until } = this;
    const times = batch.times.map((time) => advanceBy(lattice, time, since));
    const shown = times.map((time) => !isBeyond(lattice, until, time));
    const pages = !shown.includes(false)
      ? batch.pages
      : shown.includes(true)
      ? rebuilt(batch, this.format, (_key, _value, position) => shown[position] ? position : -1)
      : [];
    const exact = since.length === 0 ? batch.since : joinFrontiers(lattice, batch.since, since);
    return new Batch(batch.lower, batch.upper, exact, times, pages);
  }
}

// The pages of a batch with each row's time at another position, or without the row if that is -1.
function rebuilt<K, V, T, W>(
  batch: Batch<K, V, T, W>,
  format: Pick<Format<T, W>, "store">,
  place: (key: K, value: V, position: number) => number,
): PageRef<K, V, W>[] {
  const builder = PageBuilder.borrow<K, V, W>(), pages: PageRef<K, V, W>[] = [];
  for (const walk = new KeyWalk(batch); !walk.done; walk.step()) {
    const { page, key, end } = walk;
    for (let row = walk.start; row < end; row++) {
      const value = page.value(row), position = place(key, value, page.time(row));
      if (position >= 0) builder.add(value, position, page.weight(row));
    }
    builder.endKey(walk.prefix, key);
    if (builder.isFull) builder.flush(pages, format);
  }
  builder.flush(pages, format);
  builder.release();
  return pages;
}

class ViewReader<K, V, S, T, W> extends Resource implements TraceReader<K, V, T, W> {
  readonly format: Format<T, W>;
  readonly #view: TraceView<K, V, S, T, W>;
  readonly #siblings: Set<ViewReader<K, V, S, T, W>>;

  constructor(
    view: TraceView<K, V, S, T, W>,
    public base: TraceReader<K, V, S, W>,
    siblings: Set<ViewReader<K, V, S, T, W>>,
  ) {
    super();
    this.#view = view;
    this.#siblings = siblings.add(this);
    this.format = { ...base.format, lattice: view.lattice };
  }

  get upper(): Minimal<T> {
    return this.#view.frontier(this.base.upper);
  }

  get logical(): Minimal<T> {
    return this.#view.frontier(this.base.logical);
  }

  get physical(): Minimal<T> {
    return this.#view.frontier(this.base.physical);
  }

  setLogicalCompaction(frontier: Minimal<T>): void {
    const base = this.base, view = this.#view;
    base.setLogicalCompaction(mapFrontier(base.format.lattice, frontier, (t) => view.prior(t)));
  }

  setPhysicalCompaction(frontier: Minimal<T>): void {
    this.base.setPhysicalCompaction(this.#hide(frontier));
  }

  batchesThrough(cut?: Minimal<T>): Batch<K, V, T, W>[] {
    const batches = this.base.batchesThrough(cut && this.#hide(cut)), shown = [];
    for (let i = 0; i < batches.length; i++) {
      const batch = this.#view.batch(batches[i]);
      if (batch.length > 0) shown.push(batch);
    }
    return shown;
  }

  clone(cutAtUpper?: boolean): TraceReader<K, V, T, W> {
    return this.#view.reader(this.base.clone(cutAtUpper));
  }

  listen(listener: TraceListener<K, V, T, W>): () => void {
    return this.#view.listen(this.base, listener);
  }

  dispose(): void {
    this.#siblings.delete(this);
    this.base.dispose();
  }

  #hide(frontier: Minimal<T>): Minimal<S> {
    return mapFrontier(this.base.format.lattice, frontier, (time) => this.#view.hide(time));
  }
}
