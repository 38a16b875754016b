/** One dataflow of a database, and what it reads: tables, and the indexes and views that it shares. */

import { ErrorLog } from "../../operators/errors/log.ts";
import { RowInput, type Rows, type SharedRows } from "../../operators/typed/mod.ts";
import type { Dataflow } from "../../timely/graph/dataflow.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import type { Batch, Reader, Table } from "../tables/table.ts";

/** A table, or the part of one that is in demand. */
type Source = Pick<Table, "name" | "readers">;

/** Rows that several dataflows import, for as long as any does. */
export interface Shared {
  readonly rows: SharedRows<number>;
  /** The columns that it is indexed by. */
  readonly key: readonly number[];
  readonly width: number;
  readonly pipeline: Pipeline;
  users: number;
  /** Keeps later dataflows from finding it. */
  forget(): void;
}

/** The errors with which pipelines have failed, also those that have been disposed of since. */
export class Failures {
  readonly running: Set<Pipeline> = new Set();
  readonly past: WeakSet<Error> = new WeakSet();

  has(error: Error): boolean {
    return this.past.has(error) || [...this.running].some((one) => one.dataflow.failure === error);
  }
}

export class Pipeline {
  readonly dataflow: Dataflow;
  /** Set if it reads the clock, and stops that. */
  leaveClock: (() => void) | undefined = undefined;
  readonly #readers: [Source, Reader][] = [];
  readonly #imports: Shared[] = [];

  /** Is made while its dataflow is being built. */
  constructor(readonly scope: Scope<number>, readonly failures: Failures) {
    failures.running.add(this);
    this.dataflow = scope.dataflow;
    ErrorLog.of(this.dataflow).throws = false;
  }

  /** Some columns of a table: first the rows of `start`, and then the changes of each commit. */
  read(table: Source, columns: readonly number[], start: readonly Batch[]): Rows<number> {
    const input = new RowInput(this.scope, columns.length, table.name), { dataflow } = this;
    const reader = {
      send(rows: Batch) {
        if (!dataflow.failure) input.send(rows.length, rows.columns(columns), rows.weights);
      },
    };
    for (const rows of start) reader.send(rows);
    this.follow(table, reader);
    return input.rows;
  }

  /** Gives `reader` the changes of a table, for as long as the pipeline runs. */
  follow(table: Source, reader: Reader): void {
    table.readers.add(reader);
    this.#readers.push([table, reader]);
  }

  import(shared: Shared): Rows<number> {
    shared.users++;
    this.#imports.push(shared);
    return shared.rows.import(this.scope);
  }

  dispose(): void {
    this.failures.running.delete(this);
    if (this.dataflow.failure) this.failures.past.add(this.dataflow.failure);
    for (const [table, reader] of this.#readers.splice(0)) table.readers.delete(reader);
    this.leaveClock?.();
    this.dataflow.dispose();
    for (const shared of this.#imports.splice(0)) release(shared);
  }
}

/** Ends one use of shared rows. */
export function release(shared: Shared): void {
  if (--shared.users > 0) return;
  shared.forget();
  shared.rows.dispose();
  shared.pipeline.dispose();
}
