/**
 * The joins of collections, each in the form that suits it; see `forms.ts`.
 *
 * @module
 */

import { type Algebra, integers } from "../../data/weights/algebra.ts";
import { arrangeBySelf } from "../arranged/arrange.ts";
import { type Arrangement, type Flow, keyed, requireWeights, whole } from "./flow.ts";
import { canRun, type Indexable, indexOf, type Keying } from "./forms.ts";
import { concat, ownProduct, requireSameWeights } from "../linear/linear.ts";
import { keysOf } from "../linear/keying.ts";
import { RunningJoin } from "../running/join.ts";
import type { JoinOutputs } from "../running/join_table.ts";
import { threshold } from "../running/threshold.ts";
import { joinTraces, type MatchWriter, writeBoth, writeLeft } from "../arranged/join.ts";

/** Which rows with no match a join keeps. */
export type JoinKind = "inner" | "left" | "right" | "full";

/** The `[a, b]` of a join of kind `J`. */
export type Joined<A, B, J extends JoinKind> = [
  J extends "right" | "full" ? A | null : A,
  J extends "left" | "full" ? B | null : B,
];

type Side<T, W> = Indexable<T, W>;
type Keys<T, W> = Arrangement<unknown, undefined, T, W>;
type Writer<T, W> = MatchWriter<unknown, unknown, unknown, unknown, T, W>;

// `arranged` builds the join of arrangements.
function choose<R, T, W, X>(
  name: string,
  left: Side<T, W>,
  right: Side<T, X>,
  keying: Keying,
  outputs: JoinOutputs<T>,
  arranged: () => Flow<unknown, T, W>,
): Flow<R, T, W> {
  const { scope, weights } = left, { dataflow } = scope;
  scope.require(right.scope, name);
  const claims = outputs.pair ? [left.claim("key"), right.claim(keying)] : [left.claim("key")];
  const isAlone = () => claims.every((isSole) => isSole());
  const counts = weights as unknown === integers && right.weights as unknown === integers;
  if (!canRun(scope) || !counts || !isAlone()) return arranged() as never;
  const join = new RunningJoin(scope, name, outputs);
  const connect = () => {
    if (!isAlone()) return join.standFor(arranged().stream);
    const keys = (keying === "key" ? keyed : whole)(right.stream as never, name);
    join.connect(keyed(left.stream as never, name) as never, keys as never);
  };
  dataflow.postpone(connect);
  return { stream: join.stream as never, weights, settled: left.settled && right.settled };
}

function pairs<T, W>(
  name: string,
  left: Side<T, W>,
  right: Side<T, W>,
  keying: Keying,
  write: Writer<T, W>,
): Flow<unknown, T, W> {
  const product = ownProduct(left.weights, name);
  return joinTraces(indexOf(left, "key"), indexOf(right, keying), product, write, name);
}

function requireAlike<T, W>(name: string, left: Side<T, W>, right: Side<T, W>): void {
  left.scope.require(right.scope, name);
  requireSameWeights(name, left.weights, right.weights);
}

/** What `write` gives for each `[key, a]` of `left` and each record of `right` with that key. */
export function innerJoin<R, T, W>(
  name: string,
  left: Side<T, W>,
  right: Side<T, W>,
  keying: Keying,
  write: Writer<T, W>,
): Flow<R, T, W> {
  requireAlike(name, left, right);
  const arranged = () => pairs(name, left, right, keying, write);
  return choose(name, left, right, keying, { pair: write as never }, arranged);
}

const presence = new WeakMap<object, unknown>();

// The records whose total is not zero, each with weight one.
function present<K, T, W, X>(keys: Flow<K, T, X>, weights: Algebra<W>, name: string): Keys<T, W> {
  const { one } = requireWeights(weights, name, "one");
  return arrangeBySelf(threshold(keys, () => one, weights, "keys present")) as Keys<T, W>;
}

// The rows of `own` whose key `other` has or lacks. All share one index of the keys of `other`.
function matching<T, W>(
  name: string,
  own: Side<T, W>,
  other: Side<T, W>,
  matched: boolean,
  write: Writer<T, W>,
): Flow<unknown, T, W> {
  const rows = indexOf(own, "key");
  if (!presence.has(other)) {
    presence.set(other, present(keysOf(other as never, "keys"), own.weights, name));
  }
  const keys = presence.get(other) as Keys<T, W>;
  if (matched) return joinTraces(rows, keys, ownProduct(own.weights, name), write, name);
  return unmatched(name, rows, keys, write);
}

// Every key is given a weight of -1 beside the 1 of those present, so matches cancel before any row
// is written. What is left is negated.
function unmatched<T, W>(
  name: string,
  rows: Arrangement<unknown, unknown, T, W>,
  keys: Keys<T, W>,
  write: Writer<T, W>,
): Flow<unknown, T, W> {
  const weights = requireWeights(rows.weights, name, "one", "negate", "multiply");
  const product = { weights, multiply: (a: W, b: W) => weights.negate(weights.multiply(a, b)) };
  return joinTraces(rows, keys, product, write, name, weights.negate(weights.one));
}

/** The `[key, value]` records of `rows` while their key's total in `keys` is zero. */
export function antijoin<R, T, W, X>(rows: Side<T, W>, keys: Side<T, X>): Flow<R, T, W> {
  const name = "antijoin";
  const arranged = () =>
    unmatched(name, indexOf(rows, "key"), present(keys as never, rows.weights, name), writeLeft);
  return choose(name, rows, keys, "self", { lone: writeLeft }, arranged);
}

const writeNoRight: Writer<never, never> = (out, key, a, _, w) => out.pushPair(key, [a, null], w);
const writeNoLeft: Writer<never, never> = (out, key, b, _, w) => out.pushPair(key, [null, b], w);
const writeSwapped: Writer<never, never> = (out, key, b, a, w) => out.pushPair(key, [a, b], w);
const writeValue: Writer<never, never> = (out, _key, row, _, weight) => out.push(row, weight);

/** `[key, [a, b]]` for each match, and with null for the side that a kept row has no match on. */
export function outerJoin<R, T, W>(a: Side<T, W>, b: Side<T, W>, kind: JoinKind): Flow<R, T, W> {
  if (kind === "inner") return innerJoin("join", a, b, "key", writeBoth);
  if (kind !== "left" && kind !== "right" && kind !== "full") {
    throw new RangeError(
      `Cannot add a join of kind "${kind}": it is not inner, left, right or full`,
    );
  }
  const name = `${kind}Join`;
  requireAlike(name, a, b);
  const arranged = () => {
    const lone = [];
    if (kind !== "right") lone.push(matching(name, a, b, false, writeNoRight as never));
    if (kind !== "left") lone.push(matching(name, b, a, false, writeNoLeft as never));
    return concat(pairs("join", a, b, "key", writeBoth), lone);
  };
  if (kind === "full") return arranged() as never;
  return kind === "left"
    ? choose(name, a, b, "key", { pair: writeBoth, lone: writeNoRight as never }, arranged)
    : choose(name, b, a, "key", { pair: writeSwapped, lone: writeNoLeft } as never, arranged);
}

/** The values of `rows`, at their own weights, whose key `other` has or, unless `wanted`, lacks. */
export function whereExists<R, T, W>(
  rows: Side<T, W>,
  other: Side<T, W>,
  wanted: boolean,
): Flow<R, T, W> {
  const name = wanted ? "whereExists" : "whereNotExists", lone = writeValue as never;
  requireAlike(name, rows, other);
  const arranged = () => matching(name, rows, other, wanted, lone);
  return choose(name, rows, other, "key", { lone, present: wanted }, arranged);
}
