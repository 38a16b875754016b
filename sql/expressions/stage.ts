/** Filters and projects a batch of rows. */

import { type Column, newColumn, pack, select } from "../../data/columns/column.ts";
import { thresholds } from "../../data/thresholds.ts";
import { type Bindings, columnReader } from "./evaluate.ts";
import { type Expr, withoutRelabels } from "./expr.ts";
import { fold } from "./fold.ts";
import { type Batch, filterOf, valuesOf } from "./loops.ts";

interface Input {
  readonly length: number;
  readonly columns: readonly Column[];
}

/**
 * The rows that pass and do not fail, if any do, and unless all do, which of the batch each is.
 * A row that fails is passed to `raise`, once.
 */
export type Stage = (
  batch: Input,
  raise: (row: number, cause: unknown) => void,
) => (Input & { readonly rows?: Column<number> }) | undefined;

/** The stage that gives `outputs` for each row. A condition sees only rows that pass the earlier. */
export function compileStage(
  conditions: readonly Expr[],
  outputs: readonly Expr[],
  bindings: Bindings,
): Stage {
  const tests = conditions.flatMap((condition) => conjuncts(fold(condition, bindings.parameters)));
  const results = outputs.map((output) => withoutRelabels(fold(output, bindings.parameters)));
  const few = byRow(tests, results, bindings);
  let many: Stage | undefined;
  return (batch, raise) =>
    (batch.length < thresholds.loops ? few : many ??= byColumn(tests, results, bindings))(
      batch,
      raise,
    );
}

function conjuncts(condition: Expr): Expr[] {
  return condition.kind === "and" ? condition.args.flatMap(conjuncts) : [condition];
}

function byRow(conditions: Expr[], outputs: Expr[], bindings: Bindings): Stage {
  const tests = conditions.map((condition) => columnReader(condition, bindings));
  const reads = outputs.map((output) => columnReader(output, bindings));
  const rows: number[] = [];
  return ({ length, columns }, raise) => {
    let out: unknown[][] | undefined, size = 0;
    for (let row = 0; row < length; row++) {
      try {
        let passed = 0;
        while (passed < tests.length && tests[passed](columns, row) === true) passed++;
        if (passed < tests.length) continue;
        out ??= blankColumns(reads.length, length - row);
        for (let i = 0; i < reads.length; i++) out[i][size] = reads[i](columns, row);
        rows[size++] = row;
      } catch (cause) {
        raise(row, cause);
      }
    }
    return size === 0
      ? undefined
      : { length: size, columns: out!, rows: size < length ? rows : undefined };
  };
}

function blankColumns(width: number, length: number): unknown[][] {
  const columns = width === 0 ? [] : newColumn<unknown[]>(width);
  for (let i = 0; i < width; i++) columns[i] = newColumn(length);
  return columns;
}

// The selection of all rows, and room for any other. Its reader is done with it before the next run.
let counting = /* @__PURE__ */ new Int32Array(0), kept = counting;

function byColumn(conditions: Expr[], outputs: Expr[], bindings: Bindings): Stage {
  const filters = conditions.map((condition) => filterOf(condition, bindings));
  const loops = outputs.map((output) => valuesOf(output, bindings));
  return ({ length, columns }, raise) => {
    if (counting.length < length) {
      counting = new Int32Array(2 * length).map((_, i) => i);
      kept = new Int32Array(2 * length);
    }
    const batch: Batch = { columns, all: counting, failures: new Map() };

    let rows = counting, count = length;
    for (let i = 0; i < filters.length && count > 0; i++) {
      count = filters[i](batch, rows, count, kept);
      if (count < length) rows = kept;
    }
    let out = count === 0 ? [] : loops.map((loop, i) => {
      const values = loop(batch, rows, count);
      return outputs[i].kind === "column" ? values : pack(values, count);
    });
    if (batch.failures.size > 0) {
      for (const [row, cause] of batch.failures) raise(row, cause);
      const sound = counting.subarray(0, count).filter((place) => !batch.failures.has(rows[place]));
      count = sound.length;
      out = out.map((column) => select(column, sound, 0, count));
      rows = sound.map((place) => rows[place]);
    }
    return count === 0
      ? undefined
      : { length: count, columns: out, rows: count < length ? rows : undefined };
  };
}
