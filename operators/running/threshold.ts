import { type Algebra, integers } from "../../data/weights/algebra.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import type { Updates, UpdatesBuilder } from "../../trace/updates.ts";
import { summedByKey } from "../linear/exchange.ts";
import type { Flow } from "../plan/flow.ts";
import { Totals } from "./totals.ts";
import { ErrorSite, isNegative } from "../errors/site.ts";
import { inColumns } from "../linear/stages.ts";

/**
 * Writes the output for a record whose total has changed. A total of zero is `undefined`.
 * `fail` adds `change` to the record's error, which stands until the changes add up to zero.
 */
export type TotalWriter<D, E, T, W, X> = (
  out: UpdatesBuilder<E, T, X>,
  record: D,
  before: W | undefined,
  after: W | undefined,
  fail: (record: D, change: number, cause: unknown) => void,
) => void;

class RunningTotals<D, E, T, W, X> extends Totals<D, T, W> {
  readonly stream: Stream<Updates<E, T, X>, T>;
  readonly #out: UpdatesBuilder<E, T, X>;
  readonly #write: TotalWriter<D, E, T, W, X>;
  readonly #errors = new ErrorSite(this, this.name, integers);
  readonly #fail = (record: D, change: number, cause: unknown) =>
    this.#errors.raise(record, this.order.time, change, cause);

  constructor(flow: Flow<D, T, W>, name: string, write: TotalWriter<D, E, T, W, X>) {
    // An exchange routes by the `keys` column, so there it must hold whole records.
    const { stream, weights } = flow.stream.scope.worker.peers > 1
      ? inColumns(flow, "self", name)
      : flow;
    super(stream, weights, name, summedByKey(weights));
    this.#write = write;
    [this.stream, this.#out] = this.order.write<E, X>();
  }

  protected changed(record: D, before: W | undefined, after: W | undefined): void {
    if (isNegative(before) || isNegative(after)) {
      return this.#changedBelowZero(record, before, after);
    }
    this.#write(this.#out, record, before, after, this.#fail);
  }

  // Apart, so that the usual path is short enough to be inlined.
  #changedBelowZero(record: D, before: W | undefined, after: W | undefined): void {
    if (!this.#errors.signed) {
      this.#errors.checkTotal(record, this.order.time, Number(before ?? 0), Number(after ?? 0));
      if (isNegative(before)) before = undefined;
      if (isNegative(after)) after = undefined;
      if (before === after) return;
    }
    this.#write(this.#out, record, before, after, this.#fail);
  }
}

/** Calls `write` for each change of a record's total. Times must be totally ordered. */
export function onTotals<D, E, T, W, X>(
  flow: Flow<D, T, W>,
  name: string,
  weights: Algebra<X>,
  write: TotalWriter<D, E, T, W, X>,
): Flow<E, T, X> {
  return { stream: new RunningTotals(flow, name, write).stream, weights, settled: true };
}
