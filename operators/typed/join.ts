import type { FlowNode } from "../plan/flow_node.ts";
import { joinRows } from "../plan/joins.ts";
import { FieldWriter, FROM_KEY, FROM_LEFT, FROM_NULL, FROM_RIGHT } from "../running/join_output.ts";
import type { Place } from "./stages.ts";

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
  /**
   * Whether null matches null, in all of the key or field by field; by default it does not. Say that
   * it does where a side has no nulls: an index cannot be shared if its nulls must be left out.
   */
  readonly nullsMatch?: boolean | readonly boolean[];
}

/** Rows in the form of keys and values. */
export interface Keyed<T> {
  /** Their place in the plan. */
  readonly node: FlowNode<unknown, T, number>;
  /** How many cells a key has, and a value. */
  readonly cells: readonly [key: number, value: number];
  /** Where each field lies that it has. */
  readonly places: readonly Place[];
}

/** One input of a join. */
export interface JoinSide<T> {
  /** How many fields it has. */
  readonly width: number;
  /** Its shared index, if it has one. */
  readonly index: Keyed<T> | undefined;
  /** Its rows by `key`, with the fields `wanted`, but for those with a null in `required`. */
  keyBy(key: readonly number[], wanted: readonly number[], required: readonly number[]): Keyed<T>;
}

// For each cell of an index's key, the position in `key` of its field, if they are the same fields.
function orderIn<T>(index: Keyed<T> | undefined, key: readonly number[]): number[] | undefined {
  if (index?.cells[0] !== key.length) return undefined;
  const order = key.map((_, cell) =>
    key.findIndex((field) => index.places[field][0] === 0 && index.places[field][1] === cell)
  );
  return order.includes(-1) ? undefined : order;
}

/** Adds a join to the plan. It stores only the fields that it gives, unless it shares an index. */
export function join<T>(
  left: JoinSide<T>,
  right: JoinSide<T>,
  { kind, leftKey, rightKey, output, nullsMatch = false }: JoinOptions,
): FlowNode<unknown, T, number> {
  const { width } = left, keepsLone = kind === "left" || kind === "anti";
  const strict = [...leftKey.keys()].filter((i) =>
    !(typeof nullsMatch === "boolean" ? nullsMatch : nullsMatch[i])
  );
  // Dropping the null keys of one side is enough, and it cannot be the left if that keeps lone rows.
  const rightOrder = keepsLone && strict.length > 0 ? undefined : orderIn(right.index, rightKey);
  const leftOrder = rightOrder && strict.length > 0 ? undefined : orderIn(left.index, leftKey);
  const order = rightOrder ?? leftOrder ?? [...leftKey.keys()];
  const at = (key: readonly number[], positions: number[]) => positions.map((i) => key[i]);
  const a = leftOrder?.every((i, cell) => i === order[cell]) ? left.index! : left.keyBy(
    at(leftKey, order),
    output.filter((field) => field < width),
    keepsLone ? [] : at(leftKey, strict),
  );
  const b = rightOrder ? right.index! : right.keyBy(
    at(rightKey, order),
    output.filter((field) => field >= width).map((field) => field - width),
    at(rightKey, strict),
  );
  const writer = (matched: boolean) =>
    new FieldWriter<T>(output.map((field) => {
      if (field >= width && !matched) return [FROM_NULL, 0];
      const [part, cell] = field < width ? a.places[field] : b.places[field - width];
      return [part === 0 ? FROM_KEY : field < width ? FROM_LEFT : FROM_RIGHT, cell];
    }));
  const name = kind === "inner" ? "join" : `${kind}Join`;
  return joinRows({ name, left: a.node, right: b.node }, {
    pair: kind === "inner" || kind === "left" ? writer(true) : undefined,
    lone: kind === "inner" ? undefined : writer(false),
    present: kind === "semi",
    widths: [a.cells[0] || 1, a.cells[1] || 1, b.cells[1] || 1],
  });
}
