/** The failure of a dataflow: it names the operator, and its `cause` is what was thrown there. */
export class DataflowError extends Error {
  /** Always "DataflowError". */
  override readonly name = "DataflowError";

  /** Describes `cause`, thrown in the operator called `operator`. */
  constructor(readonly operator: string, where: string, cause: unknown) {
    super(
      `Cannot run operator "${operator}" in ${where}: ${
        cause instanceof Error ? cause.message : String(cause)
      }`,
      { cause },
    );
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
