/**
 * The joins, as nodes of the plan.
 *
 * @module
 */

import { integers } from "../../data/weights/algebra.ts";
import {
  type AnyWriter,
  joinTraces,
  type MatchWriter,
  writeBoth,
  writeLeft,
  writeMapped,
} from "../arranged/join.ts";
import { keysOf, withoutNulls } from "../linear/keying.ts";
import { concat, ownProduct, requireSameWeights } from "../linear/linear.ts";
import { RunningJoin } from "../running/join.ts";
import { boxedWriter, BoxWriter, type JoinOutputs } from "../running/join_output.ts";
import { type Flow, type Keying, requireWeights } from "./flow.ts";
import { fallible, type FlowNode } from "./flow_node.ts";
import { keyedNode } from "./keyed.ts";
import { threshold } from "./reductions.ts";
import { inColumns, keyed } from "../linear/stages.ts";
import { pure } from "../errors/callbacks.ts";
import type { UpdatesBuilder } from "../../trace/updates.ts";

/** @internal Which rows with no match a join keeps. */
export type JoinKind = "inner" | "left" | "right" | "full";

/** @internal The `[a, b]` of a join of kind `J`. */
export type Joined<A, B, J extends JoinKind> = [
  J extends "right" | "full" ? A | null : A,
  J extends "left" | "full" ? B | null : B,
];

type Side<T, W> = FlowNode<unknown, T, W>;
type Writer<T, W> = MatchWriter<unknown, unknown, unknown, unknown, T, W>;

/** The inputs of a join, and how they match. The left has `[key, value]` records. */
export interface Match<T, W, X = W> {
  readonly name: string;
  readonly left: Side<T, W>;
  readonly right: Side<T, X>;
  /** What the right is matched by; by default its key. */
  readonly keying?: Keying;
  /** Set if, as under SQL's `=`, a key that is or holds null matches nothing. */
  readonly strict?: boolean;
}

// `outputs` is for the running form, if there is one. It keeps the right rows only to pair them.
function join<R, T, W, X>(
  { name, left, right, keying = "key", strict }: Match<T, W, X>,
  outputs: JoinOutputs<T> | undefined,
  arranged: () => Flow<unknown, T, W>,
): FlowNode<R, T, W> {
  const { scope, weights } = left, keepsRight = !outputs || outputs.pair;
  const counts = weights as unknown === integers && right.weights as unknown === integers;
  const running = () => {
    const [a, b] = [left.flow, right.flow] as Flow<unknown, T, unknown>[] as Flow<R, T, number>[];
    const others = inColumns(b, keying, name);
    const inputs = [keyed(a, name), strict ? withoutNulls(others, name) : others];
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
  { pair, lone, present }: { pair?: AnyWriter; lone?: AnyWriter; present?: boolean },
): JoinOutputs<T> {
  const widths = [1, 1, 1] as const;
  return { pair: pair && new BoxWriter(pair), lone: lone && new BoxWriter(lone), present, widths };
}

function pairs<T, W>(match: Match<T, W>, write: Writer<T, W>): Flow<unknown, T, W> {
  const { name, left, right, keying = "key", strict } = match;
  const product = ownProduct(left.weights, name);
  const a = left.index("key").lowered, b = right.index(keying).lowered;
  return joinTraces(a, b, product, write, name, { strict });
}

// The left rows whose key the right lacks or, with `present`, has.
function lone<T, W, X>(
  { name, left, right, keying = "key", strict }: Match<T, W, X>,
  write: Writer<T, W>,
  { present }: { readonly present?: boolean } = {},
): Flow<unknown, T, W> {
  const rows = left.index("key").lowered, part = { lazy: true, implicit: true };
  const { one } = requireWeights(left.weights, name, "one");
  // The keys whose total is not zero, each with weight one. All joins with `right` share them.
  const keys = right.shared(`present by ${keying} in ${left.weights.name}`, () => {
    const all = keying === "self" ? right : right.derive(name, (flow) => keysOf(flow, name), part);
    return threshold(all, () => one, { name, weights: left.weights, ...part }).index("self");
  }).lowered;
  if (present) {
    return joinTraces(rows, keys, ownProduct(left.weights, name), write, name, { strict });
  }
  // Every key is given a weight of -1 beside the 1 of those present, so matches cancel before any
  // row is written. What is left is negated.
  const weights = requireWeights(rows.weights, name, "negate", "multiply");
  const product = { weights, multiply: (a: W, b: W) => weights.negate(weights.multiply(a, b)) };
  return joinTraces(rows, keys, product, write, name, { everywhere: weights.negate(one), strict });
}

/** What `write` gives for each `[key, a]` on the left and each record on the right with that key. */
export function innerJoin<R, T, W>(match: Match<T, W>, write: Writer<T, W>): FlowNode<R, T, W> {
  requireSameWeights(match.name, match.left.weights, match.right.weights);
  return join(match, plain({ pair: write as AnyWriter }), () => pairs(match, write));
}

/** `logic(key, a, b)` for each match. */
export function joinMap<R, T, W>(
  match: Match<T, W>,
  logic: (...match: never[]) => R,
): FlowNode<R, T, W> {
  const apply = pure(match.left.scope.dataflow, match.name, logic as (...match: unknown[]) => R);
  return fallible((raise) => innerJoin(match, writeMapped(raise, apply)));
}

/** The left records while their key's total on the right is zero. */
export function antijoin<R, T, W, X>(match: Match<T, W, X>): FlowNode<R, T, W> {
  return join(match, plain({ lone: writeLeft }), () => lone(match, writeLeft));
}

const writeNoRight: AnyWriter = (out, key, a, _, w) => out.pushPair(key, [a, null], w);
const writeNoLeft: AnyWriter = (out, key, b, _, w) => out.pushPair(key, [null, b], w);
const writeSwapped: AnyWriter = (out, key, b, a, w) => out.pushPair(key, [a, b], w);

function writeValue<D, T, W>(
  out: UpdatesBuilder<D, T, W>,
  _: unknown,
  row: unknown,
  __: unknown,
  w: W,
) {
  out.push(row as D, w);
}

/** `[key, [a, b]]` for each match, and with null for the side that a kept row has no match on. */
export function outerJoin<R, T, W>(match: Match<T, W>, kind: JoinKind): FlowNode<R, T, W> {
  if (kind === "inner") return innerJoin(match, writeBoth);
  if (kind !== "left" && kind !== "right" && kind !== "full") {
    throw new RangeError(
      `Cannot add a join of kind "${kind}": it is not inner, left, right or full`,
    );
  }
  const { name, left, right } = match, swapped = { ...match, left: right, right: left };
  requireSameWeights(name, left.weights, right.weights);
  const arranged = () => {
    const unmatched = [];
    if (kind !== "right") unmatched.push(lone(match, writeNoRight));
    if (kind !== "left") unmatched.push(lone(swapped, writeNoLeft));
    return concat(pairs(match, writeBoth), unmatched);
  };
  if (kind === "full") return join(match, undefined, arranged);
  return kind === "left"
    ? join(match, plain({ pair: writeBoth, lone: writeNoRight }), arranged)
    : join(swapped, plain({ pair: writeSwapped, lone: writeNoLeft }), arranged);
}

/** The left values, at their own weights, whose key the right has or, unless `present`, lacks. */
export function whereExists<R, T, W>(
  match: Match<T, W>,
  wanted: { readonly present: boolean },
): FlowNode<R, T, W> {
  requireSameWeights(match.name, match.left.weights, match.right.weights);
  return join(match, plain({ lone: writeValue, ...wanted }), () => lone(match, writeValue, wanted));
}

/** What `outputs` writes of two collections of keys and values that are typed rows. */
export function joinRows<R, T>(
  match: Match<T, number>,
  outputs: JoinOutputs<T>,
): FlowNode<R, T, number> {
  return join(match, outputs, () => {
    const parts = [], { widths } = outputs;
    if (outputs.pair) parts.push(pairs(match, boxedWriter(outputs.pair, widths)));
    if (outputs.lone) parts.push(lone(match, boxedWriter(outputs.lone, widths), outputs));
    return parts.length === 1 ? parts[0] : concat(parts[0], [parts[1]]);
  });
}
