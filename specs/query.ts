/** A query over two inputs on a worker of its own, for tests that change it and read the answer. */

import { compare } from "../data/values/mod.ts";
import { type Collection, Input, Worker, type WorkerOptions } from "../mod.ts";

type Rows = Collection<unknown>;

export class Query implements Disposable {
  readonly worker: Worker;
  readonly left: Input<unknown>;
  readonly right: Input<unknown>;
  readonly view: ReturnType<Rows["view"]>;

  constructor(
    build: (left: Rows, right: Rows) => Rows,
    options: WorkerOptions = { check: true },
    signed = false,
  ) {
    this.worker = new Worker(options);
    [this.left, this.right, this.view] = this.worker.dataflow((scope) => {
      const [left, right] = [
        new Input<unknown>(scope, { signed }),
        new Input<unknown>(scope, { signed }),
      ];
      return [left, right, build(left.collection, right.collection).view()] as const;
    });
  }

  /** Commits, and returns the `[record, weight]` entries in order. */
  commit(): unknown[] {
    this.worker.commit();
    return [...this.view.entries()].sort(compare);
  }

  /** Inserts into each input, and commits. */
  insert(left: readonly unknown[], right: readonly unknown[] = []): unknown[] {
    return this.#change(left, right, 1);
  }

  /** Removes from each input, and commits. */
  remove(left: readonly unknown[], right: readonly unknown[] = []): unknown[] {
    return this.#change(left, right, -1);
  }

  [Symbol.dispose](): void {
    this.worker.dispose();
  }

  #change(left: readonly unknown[], right: readonly unknown[], weight: number): unknown[] {
    for (const record of left) this.left.update(record, weight);
    for (const record of right) this.right.update(record, weight);
    return this.commit();
  }
}

/** The entries of a collection that holds each of `records` once. */
export function once(...records: unknown[]): unknown[] {
  return records.map((record) => [record, 1]).sort(compare);
}

/** A `Query` whose inputs may go below zero. */
export function signedQuery(
  build: (left: Rows, right: Rows) => Rows,
  options?: WorkerOptions,
): Query {
  return new Query(build, options, true);
}
