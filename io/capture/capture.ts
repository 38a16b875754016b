import { requireOptions } from "../../data/options.ts";
import { show } from "../../data/values/mod.ts";
import { isBeyond, joinFrontiers, type Minimal, sameFrontier } from "../../lattice/minimal.ts";
import { MutableAntichain } from "../../lattice/mutable_antichain.ts";
import type { Collection } from "../../operators/collection.ts";
import { UpdatesSource } from "../../operators/inputs/source.ts";
import type { GraphNode } from "../../timely/graph/scope.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import type { Updates } from "../../trace/updates.ts";
import { type CaptureMessage, frontierOf } from "./message.ts";
import { type BacklogOptions, type Capture, Outlet } from "./outlet.ts";
import { ErrorWatch } from "../../operators/errors/watch.ts";
import { whileSound } from "../../operators/errors/gate.ts";
import { graphOf } from "../../timely/graph/dataflow.ts";
import { upstream } from "../../data/walk.ts";

/** Settings of {@linkcode capture}. */
export interface CaptureOptions<T> extends BacklogOptions {
  /** The frontier to start at, such as a resumed journal's. An earlier update fails the dataflow. */
  readonly from?: readonly T[];
  /** Whether to leave out updates before `from`, as when they repeat what is recorded already. */
  readonly skipEarlier?: boolean;
  /**
   * With peers, whether worker 0's stream gets every message, as a journal needs. By default each
   * worker's has a share of the updates, and worker 0's also has the statements.
   */
  readonly gather?: boolean;
}

/** Updates of one time for this worker's stream, or how many there are for worker 0's statement. */
type Part<D, T, W> = Updates<D, T, W> | number;

class Recorder<D, T, W> extends Outlet<CaptureMessage<D, T, W>, Part<D, T, W>, T> {
  readonly #counts: MutableAntichain<T> = new MutableAntichain(this.scope.lattice);
  readonly #errors = new ErrorWatch(this, () => {});
  #lower: Minimal<T>;

  constructor(parts: Stream<Part<D, T, W>, T>, from: Minimal<T>, options: CaptureOptions<T>) {
    const { index } = parts.scope.worker;
    const owner = (part: Part<D, T, W>) => options.gather || typeof part === "number" ? 0 : index;
    super(parts, options, (part) => [...new Array(owner(part)), part]);
    this.#lower = from;
  }

  protected accept(part: Part<D, T, W>, time: T): void {
    if (typeof part === "number") this.#counts.add(time, part);
    else this.enqueue({ kind: "updates", updates: part }, part.length);
  }

  protected advance(_from: Minimal<T>, to: Minimal<T>): void {
    const { lattice, worker } = this.scope;
    const lower = this.#lower, upper = joinFrontiers(lattice, lower, to);
    this.#errors.advance((time) => !isBeyond(lattice, to, time as T), false);
    const { error } = this.#errors;
    // Where times are totally ordered, a later statement covers the times that it leaves out.
    if (error && (!lattice.total || to.length === 0)) return this.fail(error);
    if (error || worker.index > 0 || sameFrontier(lattice, lower, upper)) return;
    const counts = this.#counts.entries().filter(([time]) => !isBeyond(lattice, upper, time));
    for (const [time, count] of counts) this.#counts.add(time, -count);
    this.#lower = upper;
    this.enqueue({ kind: "progress", lower, upper, counts }, counts.length);
  }
}

/**
 * The history of a collection, as a stream of messages for {@linkcode replay}. Each time's changes
 * are consolidated and sent once that time is complete. The stream ends when the collection is
 * closed, and fails if the dataflow fails or is disposed of first. Treat messages as read-only:
 * they share their records with the dataflow.
 */
export function capture<D, T, W>(
  collection: Collection<D, T, W>,
  options: CaptureOptions<T> = {},
): Capture<CaptureMessage<D, T, W>> {
  requireOptions("capture", options, ["from", "skipEarlier", "gather", "highWaterMark"]);
  const { lattice } = collection.scope;
  const from = frontierOf(lattice, options.from);
  const rows = collection.consolidate().stream;
  const parts = (lattice.total ? whileSound(rows, collection.weights) : rows).stage<Part<D, T, W>>(
    "capture",
    (updates, _, output) => {
      for (const part of updates.byTime()) {
        const time = part.times[0];
        if (!isBeyond(lattice, from, time)) {
          if (options.skipEarlier) continue;
          throw new RangeError(
            `Cannot capture time ${show(time)}: the capture starts at ${show(from)} ` +
              "(advance the inputs to there first, or set skipEarlier to leave such updates out)",
          );
        }
        output.emit(time, part);
        output.emit(time, part.length);
      }
    },
  );
  if (!options.skipEarlier) requireNoEmptyTable(collection.stream.node, from);
  return new Recorder(parts, from, options).capture;
}

/** A table that joins a recording part way would never take back the rows recorded before. */
function requireNoEmptyTable(node: GraphNode, from: Minimal<unknown>): void {
  const before = upstream(node, ({ operator }) => !operator);
  for (const input of graphOf(node.scope.dataflow).inputs) {
    if (!(input instanceof UpdatesSource) || !input.table || !before.has(input.table)) continue;
    if (input.scope !== node.scope || isBeyond(node.scope.lattice, from, input.clock.time)) {
      continue;
    }
    throw new Error(
      `Cannot capture ${input.name} from ${show(from)}: it does not know the keys that were ` +
        "recorded before (use persist, or restore its rows and set skipEarlier)",
    );
  }
}
