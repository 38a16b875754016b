import { Template } from "../../data/values/fields.ts";
import type { Column } from "../../data/columns/column.ts";
import { columnOf } from "../linear/keying.ts";
import { attempting } from "../linear/linear.ts";
import { Tuples } from "../../data/columns/tuples.ts";
import { equals, show } from "../../data/values/mod.ts";
import { integers } from "../../data/weights/algebra.ts";
import { withColumns } from "../../trace/updates.ts";
import { pick, requireObject } from "../linear/selector.ts";
import type { Flow } from "../plan/flow.ts";
import type { FlowNode } from "../plan/flow_node.ts";
import { keyedNode } from "../plan/keyed.ts";
import type { Aggregate } from "./aggregates.ts";
import { arrangedGroups } from "./arranged_groups.ts";
import { GroupLayout } from "./group_layout.ts";
import { type GroupOutput, type RowSink, RunningGroups } from "./groups.ts";

/** @internal Aggregates over rows of type `D`, by name. */
export type Aggregates<D> = Readonly<Record<string, Aggregate<D, unknown>>>;

/** @internal The figures that the aggregates `A` give. */
export type Figures<A> = {
  -readonly [N in keyof A]: A[N] extends Aggregate<never, infer R> ? R : never;
};

type Fields = Record<string, unknown>;
type Picker = (row: unknown) => unknown;

const NAME = "groupBy";

// Keeps a frozen object, so that what is taken back is the very one that was sent.
class ObjectOutput implements GroupOutput {
  readonly keyWidth = 1;
  readonly width = 1;
  readonly #template: Template;

  constructor(readonly names: readonly string[]) {
    this.#template = new Template(names);
  }

  has(cells: unknown[], at: number, figures: unknown[]): boolean {
    const { names } = this, sent = cells[at] as Fields;
    for (let i = 0; i < names.length; i++) if (!equals(figures[i], sent[names[i]])) return false;
    return true;
  }

  keep(cells: unknown[], at: number, figures: unknown[]): void {
    const template = this.#template, fields = template.blank();
    for (let i = 0; i < this.names.length; i++) template.set(fields, i, figures[i]);
    cells[at] = Object.freeze(fields);
  }

  write(out: RowSink, cells: unknown[], key: number, at: number, weight: number) {
    out.pushPair(cells[key], cells[at], weight);
  }
}

// Each row as its key and its arguments. One that a selector fails on becomes an error.
function argumentsOf<D, T>(
  flow: Flow<D, T, number>,
  keyOf: Picker,
  pickers: Picker[],
): Flow<unknown, T, number> {
  return attempting(flow, NAME, (updates, failed) => {
    const rows = updates.whole(), keys = columnOf(rows, keyOf, failed), columns: Column[] = [];
    for (let i = 0; i < pickers.length; i++) columns.push(columnOf(rows, pickers[i], failed));
    return withColumns(updates, keys, new Tuples(rows.length, columns));
  });
}

/** `[key, figures]` for each group of rows with one key, while their total weight is positive. */
export function groupBy<D, R, T>(
  rows: FlowNode<D, T, number>,
  key: unknown,
  aggregates: Aggregates<never>,
): FlowNode<R, T, number> {
  const { scope } = rows, { dataflow } = scope, weights = integers;
  requireObject(NAME, aggregates, "aggregates");
  const keyOf = pick(dataflow, NAME, key);
  const layout = new GroupLayout(
    Object.entries(aggregates).map(([name, aggregate]) => {
      if (typeof aggregate?.result !== "function") {
        throw new TypeError(
          `Cannot add operator "${NAME}": "${name}" is ${show(aggregate)}, not an aggregate`,
        );
      }
      const { of, add, result } = aggregate;
      if (add !== undefined) pick(dataflow, NAME, of);
      return { argument: of, add, result };
    }),
  );
  const pickers = layout.arguments.map((of) => pick(dataflow, NAME, of));
  const output = new ObjectOutput(Object.keys(aggregates));
  const input = () => argumentsOf(rows.flow, keyOf, pickers);
  const running = () => {
    const { stream } = new RunningGroups(input().stream, layout, output);
    return { stream, weights, settled: true, unique: true } as Flow<R, T, number>;
  };
  return keyedNode({ name: NAME, scope, weights, inputs: [rows], signed: false }, {
    running,
    arranged: () => arrangedGroups(input(), layout, output),
  });
}
