import type { KeyTable } from "../../data/table/key_table.ts";
import { copy } from "../../data/values/mod.ts";
import { upstream } from "../../data/walk.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import { DataflowError } from "../../timely/errors.ts";
import type { GraphNode, Scope } from "../../timely/graph/scope.ts";
import { selectRows, type Updates } from "../../trace/updates.ts";
import { type AnyNode, Plan } from "../plan/node.ts";
import { ErrorLog, type Origin } from "./log.ts";
import { graphOf } from "../../timely/graph/dataflow.ts";

/** The cause of an error for a total below zero, in a collection that is not signed. */
export const NEGATIVE: RangeError = /* @__PURE__ */ new RangeError(
  "It has been removed more often than it was inserted (if that is meant, the input needs signed: true)",
);

/** Whether a weight is a number below zero. */
export function isNegative(weight: unknown): boolean {
  return typeof weight === "number" && weight < 0;
}

/** Throws `cause` on if no row explains it: it is a fault further downstream, or of the checking mode. */
export function requireRowFault(cause: unknown): void {
  if (cause instanceof DataflowError && !("row" in cause)) throw cause;
}

/** Adds `weight` to the total of `record`. A total of zero is forgotten. */
export function addTo<D, W>(
  totals: KeyTable<D, W>,
  weights: Algebra<W>,
  record: D,
  weight: W,
): void {
  const before = totals.get(record);
  const total = before === undefined ? weight : weights.plus(before, weight);
  if (weights.isZero(total)) totals.delete(record);
  else totals.set(record, total);
}

const deltas = /* @__PURE__ */ new WeakSet<object>();

/**
 * Notes that `node` gives one path of a delta query: what it inserts, another path may remove. If that
 * is by `moments`, the path goes on through the scope's operators, and only first moments count.
 */
export function markDelta(node: GraphNode, { moments = false } = {}): void {
  deltas.add(node);
  if (moments) deltas.add(node.scope);
}

/** The `raise` of an `ErrorSite`. */
export type Raise<T, W> = (row: unknown, time: T, weight: W, cause: unknown) => void;

/** An operator, or the stream that a stage gives. */
interface Place<T> {
  readonly scope: Scope<T>;
  readonly node: GraphNode;
}

/** Where an operator or stage turns failures on rows into error records; see `log.ts`. */
export class ErrorSite<T, W = number> implements Origin {
  /** The numbers of its dataflow, and of the site within that. */
  readonly id: readonly [dataflow: number, origin: number];
  /** The nodes whose totals it checks; by default the inputs of the one that is being lowered. */
  inputs: readonly AnyNode[] | undefined;
  /** Hears each of its records, from any worker. */
  hear: Origin["hear"] = undefined;
  readonly #place: Place<T>;
  #isPartial: boolean | undefined = undefined;

  /** Makes a site, in a dataflow that is being built, for rows whose weights add up by `weights`. */
  constructor(place: Place<T>, readonly name: string, readonly weights: Algebra<W>) {
    const { dataflow } = (this.#place = place).scope;
    this.id = [dataflow.id, ErrorLog.of(dataflow).origins.push(this) - 1];
    this.inputs = Plan.of(dataflow).current?.inputs;
  }

  /** The operator or stage that fails. */
  get node(): GraphNode {
    return this.#place.node;
  }

  /** Whether it lies on a path of a delta query, with no state between. Ask once that is built. */
  get isPartial(): boolean {
    return this.#isPartial ??= [
      ...upstream(this.node, (node) => !node.operator || deltas.has(node.scope)),
    ]
      .some((node) => deltas.has(node));
  }

  /** Whether a total below zero is meant, and so is no error. Ask only on meeting one. */
  get signed(): boolean {
    return this.inputs?.some((input) => input.signed) ?? true;
  }

  /** Adds `weight` to the error of `row`. */
  raise(row: unknown, time: T, weight: W, cause: unknown): void {
    requireRowFault(cause);
    const { scope } = this.#place, { dataflow } = scope, own = copy(row);
    if (deltas.has(scope) && this.isPartial && (time as [unknown, number])[1] === 1) return;
    const add = () => ErrorLog.of(dataflow).raise(this, own, scope.rootTime(time), weight, cause);
    const { headStart } = graphOf(dataflow);
    if (headStart) headStart.calls.push(add);
    else add();
  }

  /** The same for a row of a message. */
  raiseAt(updates: Updates<unknown, T, W>, row: number, cause: unknown): void {
    this.raise(updates.record(row), updates.time(row), updates.weights[row], cause);
  }

  /** Notes a change of a total that is below zero `before` or `after`, unless the rows are signed. */
  checkTotal(this: ErrorSite<T>, row: unknown, time: T, before: number, after: number): void {
    if (before < 0 !== after < 0 && !this.signed) {
      this.raise(row, time, after < 0 ? 1 : -1, NEGATIVE);
    }
  }
}

/** The rows of the current message on which a stage's callbacks have thrown. */
export class FailedRows<T, W> {
  #rows: Set<number> | undefined = undefined;

  /** Raises their errors at `site`. */
  constructor(readonly site: ErrorSite<T, W>) {}

  /** Notes a throw. Only the first of a row is raised. */
  add(updates: Updates<unknown, T, W>, row: number, cause: unknown): void {
    if (!(this.#rows ??= new Set()).has(row)) this.site.raiseAt(updates, row, cause);
    this.#rows.add(row);
  }

  /** `results`, which match the rows of the message, without those that failed. It ends the message. */
  leaveOut<E>(results: Updates<E, T, W>): Updates<E, T, W> | undefined {
    const failed = this.#rows;
    if (failed === undefined) return results;
    this.#rows = undefined;
    const kept = [...Array(results.length).keys()].filter((row) => !failed.has(row));
    return kept.length > 0 ? selectRows(results, kept, 0, kept.length) : undefined;
  }
}
