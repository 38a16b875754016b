/**
 * The joins, as nodes of the plan.
 *
 * @module
 */

import { type Algebra, integers } from "../../data/weights/algebra.ts";
import { joinTraces, type MatchWriter, writeBoth, writeLeft } from "../arranged/join.ts";
import { keysOf, withoutNulls } from "../linear/keying.ts";
import { concat, ownProduct, requireSameWeights } from "../linear/linear.ts";
import { RunningJoin } from "../running/join.ts";
import { boxedWriter, BoxWriter, type JoinOutputs } from "../running/join_output.ts";
import { type Flow, inColumns, keyed, type Keying, requireWeights } from "./flow.ts";
import type { FlowNode, IndexNode } from "./flow_node.ts";
import { keyedNode } from "./keyed.ts";
import { threshold } from "./reductions.ts";

/** Which rows with no match a join keeps. */
export type JoinKind = "inner" | "left" | "right" | "full";

/** The `[a, b]` of a join of kind `J`. */
export type Joined<A, B, J extends JoinKind> = [
  J extends "right" | "full" ? A | null : A,
  J extends "left" | "full" ? B | null : B,
];

type Side<T, W> = FlowNode<unknown, T, W>;
type Writer<T, W> = MatchWriter<unknown, unknown, unknown, unknown, T, W>;

// `outputs` is for the running form, if there is one. It keeps the right rows only to pair them.
// In a `strict` join, as under SQL's `=`, a key that is or holds null matches nothing.
function join<R, T, W, X>(
  name: string,
  left: Side<T, W>,
  right: Side<T, X>,
  keying: Keying,
  outputs: JoinOutputs<T> | undefined,
  arranged: () => Flow<unknown, T, W>,
  strict = false,
): FlowNode<R, T, W> {
  const { scope, weights } = left, keepsRight = !outputs || outputs.pair;

  const counts = weights as unknown === integers && right.weights as unknown === integers;
  const running = () => {
    const [a, b] = [left.flow, right.flow] as Flow<unknown, T, unknown>[] as Flow<R, T, number>[];
    const others = inColumns(b.stream, keying, name);
    const inputs = [keyed(a.stream, name), strict ? withoutNulls(others, name) : others];
    const { stream, errors } = new RunningJoin(inputs, name, outputs!);
    errors.inputs = [right];
    return { stream, weights, settled: a.settled && b.settled } as Flow<R, T, W>;
  };
  return keyedNode({ name, scope, weights, inputs: keepsRight ? [] : [right] }, {
    copies: keepsRight ? [[left, "key"], [right, keying]] : [[left, "key"]],
    running: counts && outputs ? running : undefined,
    arranged: arranged as () => Flow<R, T, W>,
  });
}

function plain<T>(
  pair?: Writer<T, number>,
  lone?: Writer<T, number>,
  present = false,
): JoinOutputs<T> {
  const widths = [1, 1, 1] as const;
  return { pair: pair && new BoxWriter(pair), lone: lone && new BoxWriter(lone), present, widths };
}

function pairs<T, W>(
  name: string,
  left: Side<T, W>,
  right: Side<T, W>,
  keying: Keying,
  write: Writer<T, W>,
  strict = false,
): Flow<unknown, T, W> {
  const product = ownProduct(left.weights, name);
  const a = left.index("key").lowered, b = right.index(keying).lowered;
  return joinTraces(a, b, product, write, name, undefined, strict);
}

/** What `write` gives for each `[key, a]` of `left` and each record of `right` with that key. */
export function innerJoin<R, T, W>(
  name: string,
  left: Side<T, W>,
  right: Side<T, W>,
  keying: Keying,
  write: Writer<T, W>,
  strict = false,
): FlowNode<R, T, W> {
  requireSameWeights(name, left.weights, right.weights);
  const arranged = () => pairs(name, left, right, keying, write, strict);
  return join(name, left, right, keying, plain(write as AnyWriter), arranged, strict);
}

// The keys whose total is not zero, each with weight one. All joins with `side` share them.
function present<T, W, X>(
  name: string,
  side: Side<T, X>,
  keying: Keying,
  weights: Algebra<W>,
): IndexNode<unknown, unknown, T, W> {
  const { one } = requireWeights(weights, name, "one"), part = { lazy: true, implicit: true };
  return side.shared(`present by ${keying} in ${weights.name}`, () => {
    const keys = keying === "self" ? side : side.derive(name, (flow) => keysOf(flow, name), part);
    return threshold(keys, () => one, { name, weights, ...part }).index("self");
  });
}

// The rows of `own` whose key `other` has or lacks.
function matching<T, W, X>(
  name: string,
  own: Side<T, W>,
  other: Side<T, X>,
  keying: Keying,
  matched: boolean,
  write: Writer<T, W>,
  strict = false,
): Flow<unknown, T, W> {
  const rows = own.index("key").lowered, keys = present(name, other, keying, own.weights).lowered;
  if (matched) {
    return joinTraces(rows, keys, ownProduct(own.weights, name), write, name, undefined, strict);
  }
  // Every key is given a weight of -1 beside the 1 of those present, so matches cancel before any
  // row is written. What is left is negated.
  const weights = requireWeights(rows.weights, name, "one", "negate", "multiply");
  const product = { weights, multiply: (a: W, b: W) => weights.negate(weights.multiply(a, b)) };
  return joinTraces(rows, keys, product, write, name, weights.negate(weights.one), strict);
}

/** The `[key, value]` records of `rows` while their key's total in `keys` is zero. */
export function antijoin<R, T, W, X>(rows: Side<T, W>, keys: Side<T, X>): FlowNode<R, T, W> {
  const arranged = () => matching("antijoin", rows, keys, "self", false, writeLeft);
  return join("antijoin", rows, keys, "self", plain(undefined, writeLeft), arranged);
}

type AnyWriter = <T, W>(...match: Parameters<Writer<T, W>>) => void;
const writeNoRight: AnyWriter = (out, key, a, _, w) => out.pushPair(key, [a, null], w);
const writeNoLeft: AnyWriter = (out, key, b, _, w) => out.pushPair(key, [null, b], w);
const writeSwapped: AnyWriter = (out, key, b, a, w) => out.pushPair(key, [a, b], w);
const writeValue: AnyWriter = (out, _key, row, _, weight) => out.push(row, weight);

/**
 * `[key, [a, b]]` for each match, and with null for the side that a kept row has no match on.
 * `onRows` is the name of a join of rows, in which null keys match nothing.
 */
export function outerJoin<R, T, W>(
  a: Side<T, W>,
  b: Side<T, W>,
  kind: JoinKind,
  onRows?: string,
): FlowNode<R, T, W> {
  const name = onRows ?? (kind === "inner" ? "join" : `${kind}Join`), strict = onRows !== undefined;
  if (kind === "inner") return innerJoin(name, a, b, "key", writeBoth, strict);
  if (kind !== "left" && kind !== "right" && kind !== "full") {
    throw new RangeError(
      `Cannot add a join of kind "${kind}": it is not inner, left, right or full`,
    );
  }
  requireSameWeights(name, a.weights, b.weights);
  const arranged = () => {
    const lone = [];
    if (kind !== "right") lone.push(matching(name, a, b, "key", false, writeNoRight, strict));
    if (kind !== "left") lone.push(matching(name, b, a, "key", false, writeNoLeft, strict));
    return concat(pairs(name, a, b, "key", writeBoth, strict), lone);
  };
  if (kind === "full") return join(name, a, b, "key", undefined, arranged);
  return kind === "left"
    ? join(name, a, b, "key", plain(writeBoth, writeNoRight), arranged, strict)
    : join(name, b, a, "key", plain(writeSwapped, writeNoLeft), arranged, strict);
}

/** The values of `rows`, at their own weights, whose key `other` has or, unless `wanted`, lacks. */
export function whereExists<R, T, W>(
  rows: Side<T, W>,
  other: Side<T, W>,
  wanted: boolean,
): FlowNode<R, T, W> {
  const name = wanted ? "whereExists" : "whereNotExists";
  requireSameWeights(name, rows.weights, other.weights);
  const arranged = () => matching(name, rows, other, "key", wanted, writeValue, true);
  return join(name, rows, other, "key", plain(undefined, writeValue, wanted), arranged, true);
}

/** What `outputs` writes of two collections of keys and values that are typed rows. */
export function joinRows<R, T>(
  name: string,
  left: Side<T, number>,
  right: Side<T, number>,
  outputs: JoinOutputs<T>,
): FlowNode<R, T, number> {
  const { pair, lone, present = false, widths } = outputs;
  return join(name, left, right, "key", outputs, () => {
    const parts = [];
    if (pair) parts.push(pairs(name, left, right, "key", boxedWriter(pair, widths)));
    if (lone) parts.push(matching(name, left, right, "key", present, boxedWriter(lone, widths)));
    return parts.length === 1 ? parts[0] : concat(parts[0], [parts[1]]);
  });
}
