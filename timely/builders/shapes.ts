/**
 * The common shapes of an operator. Each calls `construct` once, with the ports and the builder,
 * and `construct` returns the logic.
 *
 * @module
 */

import type { Scope } from "../graph/scope.ts";
import { Stream } from "../graph/stream.ts";
import { OperatorBuilder, type OperatorInputOptions } from "./builder.ts";
import type { Capability } from "./capability.ts";
import type { OperatorInput, OperatorOutput } from "./ports.ts";

/** @internal How an input of a standard shape is shared out, and what wakes it. */
export type ShapeOptions<C, T> = Omit<OperatorInputOptions<C, T>, "connections">;

/** @internal The work of one run. Returning `true` keeps the operator alive although it holds nothing. */
export type Logic = () => unknown;

/**
 * An operator with one input and one output.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { inspect, type OperatorOutput, toStream, unary, Worker } from "@tideline/dataflow/timely";
 *
 * using worker = new Worker();
 * const sums: number[] = [];
 * worker.dataflow((scope) => {
 *   const numbers = toStream(scope, [1, 2, 3]);
 *   unary(numbers, "sum", (input, output: OperatorOutput<readonly number[]>, builder) => {
 *     const totals = builder.notificator<{ sum: number }>();
 *     return () => {
 *       input.forEach((capability, numbers) => {
 *         const total = totals.stateAt(capability, () => ({ sum: 0 }));
 *         for (const n of numbers) total.sum += n;
 *       });
 *       totals.forEach((capability, { sum }) => output.give(capability, sum));
 *     };
 *   }).pipe(inspect((sum) => sums.push(sum)));
 * });
 * worker.step();
 * assert.deepEqual(sums, [6]);
 * ```
 */
export function unary<C, D = C, T = number>(
  stream: Stream<C, T>,
  name: string,
  construct: (
    input: OperatorInput<C, T>,
    output: OperatorOutput<D, T>,
    builder: OperatorBuilder<T>,
  ) => Logic,
  options?: ShapeOptions<C, T>,
): Stream<D, T> {
  const builder = new OperatorBuilder(stream.scope, name);
  const input = builder.newInput(stream, options), output = builder.newOutput<D>();
  builder.build(construct(input, output, builder));
  return output.stream;
}

/** An operator with two inputs and one output. */
export function binary<A, B, D = A, T = number>(
  left: Stream<A, T>,
  right: Stream<B, T>,
  name: string,
  construct: (
    left: OperatorInput<A, T>,
    right: OperatorInput<B, T>,
    output: OperatorOutput<D, T>,
    builder: OperatorBuilder<T>,
  ) => Logic,
  options: { readonly left?: ShapeOptions<A, T>; readonly right?: ShapeOptions<B, T> } = {},
): Stream<D, T> {
  const builder = new OperatorBuilder(left.scope, name);
  const first = builder.newInput(left, options.left);
  const second = builder.newInput(right, options.right);
  const output = builder.newOutput<D>();
  builder.build(construct(first, second, output, builder));
  return output.stream;
}

/** An operator with no input. Its stream ends when `capability`, and all made from it, are released. */
export function source<C, T = number>(
  scope: Scope<T>,
  name: string,
  construct: (
    capability: Capability<T>,
    output: OperatorOutput<C, T>,
    builder: OperatorBuilder<T>,
  ) => Logic,
): Stream<C, T> {
  const builder = new OperatorBuilder(scope, name), output = builder.newOutput<C>();
  builder.build(construct(output.capability(), output, builder));
  return output.stream;
}

/** An operator with no output. */
export function sink<C, T>(
  stream: Stream<C, T>,
  name: string,
  construct: (input: OperatorInput<C, T>, builder: OperatorBuilder<T>) => Logic,
  options?: ShapeOptions<C, T>,
): void {
  const builder = new OperatorBuilder(stream.scope, name);
  builder.build(construct(builder.newInput(stream, options), builder));
}

/** A stream that is closed from the start. */
export function empty<C, T = number>(scope: Scope<T>): Stream<C, T> {
  return Stream.concat<C, T>(scope, []);
}
