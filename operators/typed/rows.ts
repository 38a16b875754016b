import { type Column, select } from "../../data/columns/column.ts";
import { box, type RowBatch, split } from "../../data/columns/tuples.ts";
import { compare } from "../../data/values/mod.ts";
import { integers } from "../../data/weights/algebra.ts";
import type { LoopTime, Scope } from "../../timely/graph/scope.ts";
import { Updates } from "../../trace/updates.ts";
import type { Direction } from "../aggregates/order.ts";
import { edges, type WindowBounds } from "../aggregates/window.ts";
import { Collection } from "../collection.ts";
import { Input } from "../inputs/input.ts";
import { Variable } from "../loops/variable.ts";
import type { View } from "../views/view.ts";
import type { FieldAggregate } from "./aggregates.ts";

type Row = readonly unknown[];

/** The rows that a stage makes of a batch. */
export interface StageResult extends RowBatch {
  /** The row of the batch that each came from; by default the one in the same place. */
  readonly rows?: Column<number>;
}

/** Makes rows of a batch. It reports a row that fails to `raise`, and leaves it out. */
export type StageLogic = (
  batch: RowBatch,
  raise: (row: number, cause: unknown) => void,
) => StageResult | undefined;

/** What a join matches and gives. */
export interface JoinOptions {
  /** `left` pads lone rows with null; `semi` and `anti` keep left rows with and without a match. */
  readonly kind: "inner" | "left" | "semi" | "anti";
  /** The key's fields on the left. */
  readonly leftKey: readonly number[];
  /** The key's fields on the right. */
  readonly rightKey: readonly number[];
  /** The fields of the result, counting those of the left and then those of the right. */
  readonly output: readonly number[];
  /** Whether null matches null, in all of the key or field by field; by default it does not. */
  readonly nullsMatch?: boolean | readonly boolean[];
}

/** One field of an order. */
export interface FieldOrder extends Direction {
  /** The field. */
  readonly field: number;
  /** Compares two cells that are not null; by default in the order of all data. */
  compare?(a: unknown, b: unknown): number;
}

/** Which rows of each key to keep. */
export interface RankOptions extends WindowBounds {
  /** The key's fields. */
  readonly key: readonly number[];
  /** The order. Rows that tie go by the whole row. */
  readonly order: readonly FieldOrder[];
}

/** A handle that lets later dataflows use indexed rows. */
export interface SharedRows<T = number> extends Disposable {
  /** The rows, with their index, in a dataflow that is being built. */
  import(scope: Scope<T>): Rows<T>;
  /** Gives up the handle. */
  dispose(): void;
}

function pick(row: Row, fields: readonly number[]): unknown[] {
  return fields.map((field) => row[field]);
}

/** A multiset of rows of `width` cells that changes over time. */
export class Rows<T = number> {
  /** The scope that it lies in. */
  readonly scope: Scope<T>;
  readonly #rows: Collection<Row, T>;
  #key: readonly number[] | undefined = undefined;

  private constructor(rows: Collection<Row, T>, readonly width: number) {
    this.scope = rows.scope;
    this.#rows = rows;
  }

  /** The rows that are the arrays of a collection. */
  static of<R extends Row, T>(rows: Collection<R, T>, width: number): Rows<T> {
    return new Rows(rows as unknown as Collection<Row, T>, width);
  }

  /** Rows that never change. */
  static constant<T>(scope: Scope<T>, width: number, rows: readonly Row[]): Rows<T> {
    if (scope.parent) return Rows.constant(scope.parent, width, rows).enter(scope);
    const input = new Input<Row, T>(scope, { name: "constant" });
    if (scope.worker.index === 0) { for (const row of rows) input.insert(row); }
    input.close();
    return new Rows(input.collection, width);
  }

  /** Its rows, as arrays of cells. */
  boxed(): Collection<unknown[], T> {
    return this.#rows as unknown as Collection<unknown[], T>;
  }

  /** Its contents as of the last complete time, and their changes. */
  view(): View<unknown[]> {
    return this.boxed().view();
  }

  /** Some of its fields, in any order. */
  project(fields: readonly number[]): Rows<T> {
    return Rows.of(this.#rows.map((row) => pick(row, fields)), fields.length);
  }

  /** The rows of `width` fields that `logic` makes of each batch. */
  stage(name: string, width: number, logic: StageLogic): Rows<T> {
    const { stream, settled } = this.#rows;
    const staged = stream.stage<Updates<Row, T, number>>(name, (updates, time, output) => {
      const { length, keys, weights, times, timeOf } = updates.whole();
      const result = logic({ length, columns: split(keys, length, this.width) }, (_, cause) => {
        throw cause;
      });
      if (!result?.length) return;
      const { length: count, columns, rows } = result;
      const chosen = (column: Column<number>) => rows ? select(column, rows, 0, count) : column;
      output.emit(
        time,
        new Updates(
          count,
          box(columns, count),
          null,
          chosen(weights),
          times,
          timeOf && chosen(timeOf),
        ),
      );
    }, true);
    return new Rows(new Collection({ stream: staged, weights: integers, settled }), width);
  }

  /** Matches its rows with those of `right` that have an equal key. */
  join(right: Rows<T>, options: JoinOptions): Rows<T> {
    const { kind, leftKey, rightKey, output, nullsMatch = false } = options;
    const strict = rightKey.filter((_, i) =>
      !(typeof nullsMatch === "boolean" ? nullsMatch : nullsMatch[i])
    );
    const others = right.#rows.filter((row) => strict.every((field) => row[field] !== null));
    const own = this.#rows, { width } = this;
    const a = (row: Row) => pick(row, leftKey), b = (row: Row) => pick(row, rightKey);
    if (kind === "semi" || kind === "anti") {
      const kept = own[kind === "semi" ? "whereExists" : "whereNotExists"](others, a, b);
      return new Rows(kept, width).project(output);
    }
    const rows = own.joinOn(others, a, b, kind).map(([, [x, y]]) =>
      output.map((field) => field < width ? x[field] : y === null ? null : y[field - width])
    );
    return Rows.of(rows, output.length);
  }

  /** For each group of rows with one key: the key's fields, and then a figure for each aggregate. */
  groupBy(key: readonly number[], aggregates: readonly FieldAggregate[]): Rows<T> {
    const named = Object.fromEntries(aggregates.map(({ field, add, result }, i) => [i, {
      of: field === undefined ? undefined : (row: Row) => row[field],
      add,
      result,
    }]));
    const groups = this.#rows.groupBy((row) => pick(row, key), named);
    const rows = groups.map(([key, figures]) => [...key, ...Object.values(figures)]);
    return Rows.of(rows, key.length + aggregates.length);
  }

  /** Keeps a range of each key's rows, in order. */
  topK(options: RankOptions): Rows<T> {
    const [from, to] = edges('add operator "topK"', options);
    const byOrder = ([a]: readonly [Row, number], [b]: readonly [Row, number]) => {
      for (const { field, descending, nulls, compare: order = compare } of options.order) {
        const x = a[field], y = b[field], sign = descending ? -1 : 1;
        const last = nulls === undefined ? -sign : nulls === "last" ? 1 : -1;
        const side = x === y ? 0 : x === null ? last : y === null ? -last : sign * order(x, y);
        if (side !== 0) return side;
      }
      return 0;
    };
    const kept = this.#rows.keyBy((row) => pick(row, options.key)).reduce<Row>((_, rows) => {
      let end = 0;
      return [...rows].sort(byOrder).map(([row, weight]) => {
        const start = end;
        end += Math.max(weight, 0);
        return [row, Math.max(Math.min(end, to) - Math.max(start, from), 0)] as const;
      });
    });
    return Rows.of(kept.map(([, row]) => row), this.width);
  }

  /** Each row whose total is not zero, once. */
  distinct(): Rows<T> {
    return new Rows(this.#rows.distinct(), this.width);
  }

  /** Gives each row whose total is not zero the weight `logic(total)`. */
  threshold(logic: (total: number) => number): Rows<T> {
    return new Rows(this.#rows.threshold((_, total) => logic(total)), this.width);
  }

  /** Adds the weights of other rows to its own. */
  concat(...others: Rows<T>[]): Rows<T> {
    return new Rows(this.#rows.concat(...others.map((other) => other.#rows)), this.width);
  }

  /** Negates every weight. */
  negate(): Rows<T> {
    return new Rows(this.#rows.negate(), this.width);
  }

  /** The same rows in a scope nested in their own. */
  enter<U>(inner: Scope<U>): Rows<U> {
    return new Rows(this.#rows.enter(inner), this.width);
  }

  /** The same rows in `outer`, the scope around their own. */
  leave<S>(outer: Scope<S>): Rows<S> {
    return new Rows(this.#rows.leave(outer), this.width);
  }

  /** The same rows, with an index that joins on `key` use. */
  arrange(key: readonly number[]): Rows<T> {
    const indexed = new Rows(this.#rows, this.width);
    indexed.#key = key;
    return indexed;
  }

  /** A handle through which later dataflows import the result of `arrange`. */
  share(): SharedRows<T> {
    const key = this.#key!,
      shared = this.#rows.keyBy((row) => pick(row, key)).arrangeByKey().share();
    const dispose = () => shared.dispose();
    return {
      import: (scope) => Rows.of(shared.import(scope).flatMap((_, row) => [row]), this.width),
      dispose,
      [Symbol.dispose]: dispose,
    };
  }
}

/** Rows that are used before they are defined: each round has their definition's of the one before. */
export class RowVariable<T> {
  /** Its contents, round by round. */
  readonly rows: Rows<LoopTime<T>>;
  readonly #variable: Variable<unknown[], LoopTime<T>>;

  /** Opens a loop. It must be `set` before the dataflow is built. */
  constructor(loop: Scope<LoopTime<T>>, width: number, name?: string) {
    this.#variable = new Variable(loop, { name });
    this.rows = Rows.of(this.#variable.collection, width);
  }

  /** Defines it, once. */
  set(result: Rows<LoopTime<T>>): void {
    this.#variable.set(result.boxed());
  }
}
