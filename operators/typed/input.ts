import { type Column, ONES } from "../../data/columns/column.ts";
import { Tuples } from "../../data/columns/tuples.ts";
import { integers } from "../../data/weights/algebra.ts";
import { NO_TIMES } from "../../lattice/minimal.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import { TimedInput } from "../../timely/inputs/clock.ts";
import { Updates } from "../../trace/updates.ts";
import { Collection } from "../collection.ts";
import { UpdatesSource } from "../inputs/source.ts";
import { Rows } from "./rows.ts";

const MINUS_ONES = /* @__PURE__ */ new Int32Array(ONES.length).fill(-1);

/** Feeds whole columns to a dataflow, with no copy and no check. */
export class RowInput<T = number> extends TimedInput<T> {
  /** The rows that have been sent. */
  readonly rows: Rows<T>;
  readonly #source: UpdatesSource<unknown[], T, number>;

  /** Adds an input of `width` fields to a dataflow that is being built. */
  constructor(scope: Scope<T>, width: number, name?: string) {
    const source = new UpdatesSource<unknown[], T, number>(scope, name);
    super(source.clock);
    this.#source = source;
    const flow = { stream: source.output.stream, weights: integers, settled: true };
    this.rows = Rows.of(new Collection(flow), width);
  }

  /** Adds up to `CHUNK` rows. The columns become the engine's, and must never change. */
  send(length: number, columns: readonly Column[], weights: Column<number> | 1 | -1): void {
    const own = typeof weights !== "number" ? weights : weights > 0 ? ONES : MINUS_ONES;
    this.#source.load(new Updates(length, new Tuples(length, columns), null, own, NO_TIMES, null));
  }
}
