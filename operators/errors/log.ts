/**
 * Errors as data. A failure on a row is a record with that row's time and weight, so it goes when the
 * row goes. The records do not travel through ports, and so cost nothing until there is one: they go
 * to their dataflow's log, which hands them to whatever follows an operator downstream.
 *
 * Invariant: an operator raises a record while it still holds the record's time, and peers are told
 * before they hear that it has let go. So when a time completes at any operator on any worker, the
 * log there has every record of that time from upstream.
 *
 * @module
 */

import { KeyTable, VALUE } from "../../data/table/key_table.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import { isBeyond } from "../../lattice/minimal.ts";
import { DataflowError } from "../../timely/errors.ts";
import { type Dataflow, graphOf } from "../../timely/graph/dataflow.ts";
import type { GraphNode } from "../../timely/graph/scope.ts";
import { messageOf } from "../../data/values/show.ts";
import { copy } from "../../data/values/mod.ts";
import type { Graph } from "../../timely/graph/graph.ts";
import { upstream } from "../../data/walk.ts";

/** Where records are raised. */
export interface Origin {
  /** The numbers of its dataflow, and of the origin within that. */
  readonly id: readonly [dataflow: number, origin: number];
  /** The operator or stage that fails. */
  readonly node: GraphNode;
  /** What errors call it. */
  readonly name: string;
  /** How its records add up. */
  readonly weights: Algebra<unknown>;
  /** Whether another origin may take its errors back, as another path of a delta query does. */
  readonly isPartial: boolean;
  /** Hears each of its records, from any worker. */
  readonly hear?: (row: unknown, weight: unknown) => void;
}

/** A change to the total of one error. */
export interface ErrorRecord {
  /** With `row`, what makes it the same error. */
  readonly origin: Origin;
  /** Where it comes into this dataflow: at its origin, or at an import. */
  readonly node: GraphNode;
  /** The row, or the key of the group. */
  readonly row: unknown;
  /** A time of the outermost scope, so the rounds of a loop are summed over. */
  readonly time: unknown;
  /** The change. */
  readonly weight: unknown;
  /** What was thrown. */
  readonly cause: unknown;
  /** The error that users are given, once one has been. */
  error?: DataflowError;
  /** Set once a commit has thrown it. */
  thrown?: boolean;
}

/** The error that users are given for a record. */
export function errorOf(record: ErrorRecord): DataflowError {
  const { origin: { name, node }, cause, row } = record;
  return record.error ??= new DataflowError(name, node.scope.description, cause, [copy(row)]);
}

// What makes two records the same error. The paths of a delta query meet one result in different
// operators and shapes, so there only the cause is the same.
function identityOf({ origin: { id, isPartial }, row, cause }: ErrorRecord): unknown {
  return isPartial ? [id[0], messageOf(cause)] : [id, row];
}

/** Error records, added up as their times complete. */
export class ErrorSet {
  /** The records whose times are not complete. */
  pending: ErrorRecord[] = [];
  readonly #standing = new KeyTable<unknown, { record: ErrorRecord; total: unknown }>();

  /** How many errors stand. */
  get size(): number {
    return this.#standing.size;
  }

  /** A record for each error that stands, with its total, and then those that are pending. */
  get records(): ErrorRecord[] {
    const all: ErrorRecord[] = [];
    this.#standing.forEach((_, { record, total }) => all.push({ ...record, weight: total }));
    return all.concat(this.pending);
  }

  /** The record that an error stands by now, if it does. */
  find(record: ErrorRecord): ErrorRecord | undefined {
    return this.#standing.get(identityOf(record))?.record;
  }

  /** One of the errors that stand, from as far upstream as any of the first few. */
  any(): ErrorRecord | undefined {
    return earliest(this.first(64));
  }

  /** The records of up to `count` errors that stand. */
  first(count: number): ErrorRecord[] {
    const recordAt = (entry: number) =>
      (this.#standing.read(entry, VALUE) as { record: ErrorRecord }).record;
    return Array.from({ length: Math.min(this.size, count) }, (_, entry) => recordAt(entry));
  }

  /** Adds up the records that are due. Returns those whose errors stand now and did not before. */
  advance(isDue: (record: ErrorRecord) => boolean): ErrorRecord[] {
    const standing = this.#standing,
      touched = new KeyTable<unknown, boolean>(),
      due: ErrorRecord[] = [];
    this.pending = this.pending.filter((record) => !(isDue(record) && due.push(record)));
    for (const record of due) {
      const { origin: { weights }, weight } = record, key = identityOf(record);
      const entry = standing.get(key);
      if (touched.get(key) === undefined) touched.set(key, entry === undefined);
      if (entry === undefined) standing.set(key, { record, total: weight });
      else {
        entry.total = weights.plus(entry.total, weight);
        // A group that goes on failing may do so for another reason.
        if (weights.isZero(weight) && messageOf(record.cause) !== messageOf(entry.record.cause)) {
          entry.record = record;
        }
      }
    }
    const fresh: ErrorRecord[] = [];
    touched.forEach((key, isNew) => {
      const { record, total } = standing.get(key)!;
      if (record.origin.weights.isZero(total)) standing.delete(key);
      else if (isNew) fresh.push(record);
    });
    return fresh;
  }
}

/** The record that is furthest upstream: it may be what caused the others. */
export function earliest(records: readonly ErrorRecord[]): ErrorRecord | undefined {
  return records.reduce((a, b) => b.node.id < a.node.id ? b : a, records[0]);
}

const withheld = /* @__PURE__ */ new WeakMap<object, (() => void)[] | undefined>();

/**
 * Until it is called again with no `list`, `worker` throws no error of a row. It adds to `list` a
 * function for each, which throws it if it still stands.
 */
export function withholdErrors(worker: object, list?: (() => void)[]): void {
  withheld.set(worker, list);
}

interface Follower {
  readonly node: GraphNode;
  hear(record: ErrorRecord): void;
}

/** The error records of one dataflow. */
export class ErrorLog {
  /** Whether a commit throws an error that nothing listens for. */
  throws = true;
  /** Its origins, by number. Every worker has the same. */
  readonly origins: Origin[] = [];
  readonly #dataflow: Graph;
  /** All its errors, as of the times that are complete where they arise. */
  readonly standing: ErrorSet = new ErrorSet();
  readonly #followers = new Set<Follower>();
  readonly #upstream = new Map<GraphNode, Set<GraphNode>>();

  private constructor(dataflow: Dataflow) {
    this.#dataflow = graphOf(dataflow);
  }

  /** The log of `dataflow`. */
  static of(dataflow: Dataflow): ErrorLog {
    return (graphOf(dataflow).errors ??= new ErrorLog(dataflow)) as ErrorLog;
  }

  /** Adds a record that was raised here, on every worker. */
  raise(origin: Origin, row: unknown, time: unknown, weight: unknown, cause: unknown): void {
    this.#arise(origin, row, time, weight, cause);
    this.#dataflow.peers?.announce(time, [origin.id[1], row, weight, describe(cause)]);
  }

  /** Adds a record that a peer raised. */
  receive(time: unknown, data: unknown): void {
    const [id, row, weight, fields] = data as [number, unknown, unknown, object];
    this.#arise(this.origins[id], row, time, weight, Object.assign(new Error(), fields));
  }

  /** Adds a record on this worker alone. */
  add(record: ErrorRecord): void {
    this.standing.pending.push(record);
    if (this.#dataflow.state === "building") return;
    for (const { node, hear } of this.#followers) if (this.#reaches(record, node)) hear(record);
  }

  /** Gives `hear` the records from `node` or before it, those so far first, until the result is called. */
  follow(node: GraphNode, hear: (record: ErrorRecord) => void): () => void {
    const follower = { node, hear };
    this.#followers.add(follower);
    // Until the graph is whole, what lies before `node` is not known.
    if (this.#dataflow.state !== "building") this.#catchUp(follower);
    return () => void this.#followers.delete(follower);
  }

  /** Has the current commit throw an error at its end, if by then it `stands`. */
  report(record: ErrorRecord, stands: () => boolean): void {
    const { worker } = this.#dataflow;
    if (!this.throws || worker.index > 0) return;
    const raise = () => {
      if (record.thrown || !stands()) return;
      record.thrown = true;
      throw errorOf(record);
    };
    const list = withheld.get(worker);
    if (list) list.push(raise);
    else this.#dataflow.scheduler.defer(raise);
  }

  /** Once the dataflow is built: hands on what its imports brought. */
  install(): void {
    for (const follower of this.#followers) this.#catchUp(follower);
  }

  /** After a step: adds up what is complete, and reports a new error that would go unnoticed. */
  settle(): void {
    const all = this.standing;
    if (all.pending.length === 0) return;
    const fresh = all.advance((record) => this.#isComplete(record));
    const unheard = [...new Set(fresh.map(({ node }) => node))].filter((node) =>
      this.#escapes(node)
    );
    const record = earliest(fresh.filter(({ node }) => unheard.includes(node)));
    if (record) this.report(record, () => all.find(record) !== undefined);
  }

  #arise(origin: Origin, row: unknown, time: unknown, weight: unknown, cause: unknown): void {
    origin.hear?.(row, weight);
    this.add({ origin, node: origin.node, row, time, weight, cause });
  }

  #catchUp({ node, hear }: Follower): void {
    for (const record of this.standing.records) if (this.#reaches(record, node)) hear(record);
  }

  // `node`, and all that lead to it.
  #before(node: GraphNode): Set<GraphNode> {
    if (!this.#upstream.has(node)) this.#upstream.set(node, upstream(node));
    return this.#upstream.get(node)!;
  }

  #reaches(record: Pick<ErrorRecord, "node">, node: GraphNode): boolean {
    return this.#before(node).has(record.node);
  }

  #isComplete({ node, time }: ErrorRecord): boolean {
    const { lattice } = this.#dataflow.root;
    for (const { operator, scope } of this.#before(node)) {
      for (const { frontier } of operator?.outputs ?? []) {
        if (isBeyond(lattice, frontier.map((held) => scope.rootTime(held)), time)) return false;
      }
    }
    return true;
  }

  // Whether rows from `node` reach no follower, or also end at an observer that has no status.
  #escapes(node: GraphNode): boolean {
    const { nodes } = this.#dataflow, followed = [...this.#followers].map(({ node }) => node);
    const passed = new Set([...followed, ...nodes.flatMap(({ inputs }) => inputs)]);
    const reached = (end: GraphNode) => this.#reaches({ node }, end);
    const observes = (end: GraphNode) => end.origin ? end.name === "inspect" : end.name !== "probe";
    return !followed.some(reached) ||
      nodes.some((end) => !passed.has(end) && observes(end) && reached(end));
  }
}

// What of a cause can be sent to a peer: its name, its message and its flat fields.
function describe(cause: unknown): object {
  if (!(cause instanceof Error)) return { message: messageOf(cause) };
  const flat = Object.entries(cause).filter(([, value]) => /string|number/.test(typeof value));
  return { ...Object.fromEntries(flat), name: cause.name, message: cause.message };
}
