import type { RowSorting } from "../aggregates/order.ts";
import { over } from "../aggregates/over.ts";
import type { Row } from "../aggregates/partition.ts";
import type { WindowFunction } from "../aggregates/window_functions.ts";
import { valuesOf } from "../linear/keying.ts";
import type { FlowNode } from "../plan/flow_node.ts";
import { implicit } from "../plan/node.ts";
import { Rows } from "./rows.ts";
import { boxedBy } from "./stages.ts";

/** Each row, followed by the figure of each function among the rows of its key. */
export function withFigures<T>(
  { node, width }: Rows<T>,
  key: readonly number[],
  sorting: RowSorting,
  functions: readonly WindowFunction[],
): Rows<T> {
  const name = "window", keyed = implicit(node.derive(name, (flow) => boxedBy(flow, width, key)));
  const pairs = over(
    keyed as FlowNode<readonly [unknown, Row], T, number>,
    sorting,
    functions,
    name,
  );
  const rows = implicit(pairs as FlowNode<[unknown, unknown], T, number>).derive(
    name,
    (flow) => valuesOf(flow, name),
  );
  return new Rows(rows, width + functions.length);
}
