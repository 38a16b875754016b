/**
 * Operators on each record's total weight. Under totally ordered time they keep running totals;
 * otherwise they are reductions. Either way a total of zero counts as absent.
 *
 * @module
 */

import { type Algebra, integers } from "../../data/weights/algebra.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import type { Updates, UpdatesBuilder } from "../../trace/updates.ts";
import { arrangeBySelf, keysOf, pairsOf } from "../arranged/arrange.ts";
import { summedByKey } from "./combine.ts";
import { type Arrangement, type Flow, requireWeights, whole } from "../plan/flow.ts";
import { tables } from "../views/table.ts";
import { reduce } from "../arranged/reduce.ts";
import { Totals } from "./totals.ts";

/** Writes the output for a record whose total has changed. A total of zero is `undefined`. */
export type TotalWriter<D, E, T, W, X> = (
  out: UpdatesBuilder<E, T, X>,
  record: D,
  before: W | undefined,
  after: W | undefined,
) => void;

class RunningTotals<D, E, T, W, X> extends Totals<D, T, W> {
  readonly stream: Stream<Updates<E, T, X>, T>;
  readonly #out: UpdatesBuilder<E, T, X>;
  readonly #write: TotalWriter<D, E, T, W, X>;

  constructor({ stream, weights }: Flow<D, T, W>, name: string, write: TotalWriter<D, E, T, W, X>) {
    // An exchange routes by the `keys` column, so there it must hold whole records.
    super(
      stream.scope.dataflow.peers ? whole(stream, name) : stream,
      weights,
      name,
      summedByKey(weights),
    );
    this.#write = write;
    [this.stream, this.#out] = this.addRows<E, X>();
  }

  protected changed(record: D, before: W | undefined, after: W | undefined): void {
    this.#write(this.#out, record, before, after);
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

/** The records `[record, total]`. `arranged` gives the input by itself, if that is needed. */
export function count<D, T, W>(
  flow: Flow<D, T, W>,
  arranged: () => Arrangement<D, undefined, T, W> = () => arrangeBySelf(flow),
): Flow<[D, W], T, number> {
  if (!flow.stream.scope.lattice.total) {
    return pairsOf(
      reduce(arranged(), (_, input) => [[input[0][1], 1]], integers, { name: "count" }),
    );
  }
  const counts = onTotals<D, [D, W], T, W, number>(
    flow,
    "count",
    integers,
    (out, record, before, after) => {
      if (before !== undefined) out.pushPair(record, before, -1);
      if (after !== undefined) out.pushPair(record, after, 1);
    },
  );
  tables.add(counts.stream);
  return counts;
}

/** Gives each record with a non-zero total the weight `logic(record, total)`. */
export function threshold<D, T, W, X>(
  flow: Flow<D, T, W>,
  logic: (record: D, total: W) => X,
  weights: Algebra<X>,
  name = "threshold",
  arranged: () => Arrangement<D, undefined, T, W> = () => arrangeBySelf(flow),
): Flow<D, T, X> {
  const { lattice, dataflow } = flow.stream.scope;
  if (!lattice.total) {
    const each = (
      record: D,
      input: [undefined, W][],
    ) => [[undefined, logic(record, input[0][1])] as const];
    return keysOf(reduce(arranged(), each, weights, { name }));
  }
  const group = requireWeights(weights, name, "negate"), guarded = dataflow.guard(name, logic);
  const weigh = (record: D, total: W) => {
    const weight = guarded(record, total);
    weights.validate?.(weight);
    return weight;
  };
  return onTotals<D, D, T, W, X>(flow, name, weights, (out, record, before, after) => {
    let change = before === undefined ? weigh(record, after!) : group.negate(weigh(record, before));
    if (before !== undefined && after !== undefined) {
      change = group.plus(change, weigh(record, after));
    }
    if (!group.isZero(change)) out.push(record, change);
  });
}
