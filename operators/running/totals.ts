import { Tuples } from "../../data/columns/tuples.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import { isPair, type Updates, UpdatesBuilder } from "../../trace/updates.ts";
import { InOrder } from "./in_order.ts";
import { Tally, type TallyListener } from "./tally.ts";
import type { Exchange } from "../../timely/graph/port.ts";

/** Keeps each record's total weight, and tells a subclass how it changes from time to time. */
export abstract class Totals<D, T, W> extends InOrder<D, T, W> {
  /** How weights add up. */
  protected readonly weights: Algebra<W>;
  /** Set to keep `mayBeNegative`, which costs a little for each removal. */
  protected watches = false;
  // The records that are pairs or typed rows, and all others; each is made on first use.
  #tuples: Tally<D, W> | undefined = undefined;
  #others: Tally<D, W> | undefined = undefined;

  /** Reads `stream`, shared out by `exchange`. */
  constructor(
    stream: Stream<Updates<D, T, W>, T>,
    weights: Algebra<W>,
    name: string,
    exchange: Exchange<Updates<D, T, W>, T>,
  ) {
    super(stream.scope, name);
    this.order.read(stream, exchange);
    this.weights = weights;
  }

  /** A record's total has changed by `change`. A total of zero is given as `undefined`. */
  protected abstract changed(
    record: D,
    before: W | undefined,
    after: W | undefined,
    change: W,
  ): void;

  /** Adds to the changes at the open time. */
  protected absorb({ length, keys, vals, weights }: Updates<D, T, W>): void {
    if (vals !== null) keys = new Tuples(length, [keys, vals]);
    if (keys instanceof Tuples) {
      const tally = this.#tuples ??= new Tally(this.weights, this.watches, keys.columns.length);
      return tally.add(length, keys, weights);
    }
    let row = Array.isArray(keys) ? 0 : length;
    while (row < length && !isPair(keys[row])) row++;
    if (row === length) {
      return (this.#others ??= new Tally(this.weights, this.watches)).add(length, keys, weights);
    }
    // The builder splits pairs whenever a message has nothing else.
    const out = [false, true].map(() =>
      new UpdatesBuilder<D, T, W>(this.scope.lattice, (rows) => this.absorb(rows))
    );
    for (row = 0; row < length; row++) {
      out[Number(isPair(keys[row]))].push(keys[row] as D, weights[row]);
    }
    for (const builder of out) builder.flush();
  }

  /** Whether the open time may leave a total below zero. */
  protected get mayBeNegative(): boolean {
    return this.#tuples?.mayBeNegative === true || this.#others?.mayBeNegative === true;
  }

  /** Applies the changes to the totals. */
  protected finish(_time: T): boolean {
    const listener = this as unknown as TallyListener<D, W>, { budget } = this;
    return (this.#tuples?.apply(listener, budget) ?? true) &&
      (this.#others?.apply(listener, budget) ?? true);
  }

  /** Visits each record's total, leaving out changes that have not been applied. */
  each(visit: (record: D, total: W) => void): void {
    this.#tuples?.forEach(visit);
    this.#others?.forEach(visit);
  }

  /** Frees the totals. */
  override release(): void {
    this.#tuples = this.#others = undefined;
  }

  /** What it holds. */
  override get state(): unknown {
    return [this.#tuples, this.#others];
  }

  /** How many records it holds. */
  override get rows(): number {
    return (this.#tuples?.size ?? 0) + (this.#others?.size ?? 0);
  }
}
