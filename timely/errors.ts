import { messageOf, show } from "../data/values/show.ts";

/** A failure on a row, or of a whole dataflow. It names the operator, and its `cause` is what was thrown. */
export class DataflowError extends Error {
  /** Always "DataflowError". */
  override readonly name = "DataflowError";

  /** The row, or the key of the group, that it stands for; absent if no row explains it. */
  declare readonly row?: unknown;

  /** Describes `cause`, thrown in the operator called `operator`, on a row if one is given. */
  constructor(readonly operator: string, where: string, cause: unknown, on?: [row: unknown]) {
    const row = on ? ` (on ${show(on[0])})` : "";
    super(`Cannot run operator "${operator}" in ${where}: ${messageOf(cause)}${row}`, { cause });
    if (on) this.row = on[0];
  }
}

/** Attributes an error to a node, unless a stage further downstream has claimed it. */
export function blame(
  node: { name: string; scope: { description: string } },
  error: unknown,
): DataflowError {
  return error instanceof DataflowError
    ? error
    : new DataflowError(node.name, node.scope.description, error);
}
