import type { Lattice } from "../../lattice/lattice.ts";
import type { Minimal } from "../../lattice/minimal.ts";
import { natural } from "../../lattice/natural.ts";
import { product } from "../../lattice/product.ts";
import { pairRefinement, type Refinement, type Summary } from "../../lattice/summary.ts";
import { type Dataflow, graphOf } from "./dataflow.ts";
import type { Operator } from "./operator.ts";
import type { Stream } from "./stream.ts";
import type { Worker } from "../worker.ts";

/** @internal An operator or a stateless stage, as errors and diagnostics show it. */
export interface GraphNode {
  /** Its position among its dataflow's nodes. */
  readonly id: number;
  /** What it is called. */
  name: string;
  /** Where its output lies. */
  readonly scope: Scope<unknown>;
  /** The nodes that feed it. */
  readonly inputs: GraphNode[];
  /** What it sends. */
  readonly streams: Stream<unknown, unknown>[];
  /** Milliseconds spent in it, in the runs that were timed. */
  elapsed: number;
  /** The operator, unless it is a stateless stage. */
  readonly operator: Operator<unknown> | undefined;
  /** The step of a plan that it was lowered from, if any. */
  readonly origin: unknown;
}

/** The back edge of a loop. */
export interface Feedback<C, T> {
  /** The messages that have come round. */
  readonly stream: Stream<C, T>;
  /** Feeds `stream` back, once. */
  connect(stream: Stream<C, T>): void;
}

/** The time inside a loop: the time outside, and the round. */
export type LoopTime<T> = readonly [outer: T, round: number];

/** A part of a dataflow whose times are of one type. */
export class Scope<T = number> {
  /** The frontier at which nothing is complete. */
  readonly start: Minimal<T>;

  /** Made by `worker.dataflow` and by `nested`. */
  constructor(
    readonly dataflow: Dataflow,
    readonly name: string,
    readonly lattice: Lattice<T>,
    readonly parent?: Scope<unknown>,
    readonly refinement?: Refinement<unknown, T>,
  ) {
    this.start = [lattice.minimum];
  }

  /** The worker that runs it. */
  get worker(): Worker {
    return this.dataflow.worker;
  }

  /** Its name and those of the scopes around it, for messages. */
  get description(): string {
    return this.parent
      ? `scope "${this.name}" of ${this.parent.description}`
      : `dataflow "${this.name}"`;
  }

  /** A scope inside this one, whose times refine its times. */
  nested<U>(refinement: Refinement<T, U>, name = "scope"): Scope<U> {
    graphOf(this.dataflow).requireBuilding(`add scope "${name}"`);
    const erased = refinement as Refinement<unknown, U>;
    return new Scope(this.dataflow, name, refinement.lattice, this as Scope<unknown>, erased);
  }

  /** A scope inside this one whose times also count rounds. */
  iterative(name = "iterate"): Scope<LoopTime<T>> {
    return this.nested(pairRefinement(product(this.lattice, natural)), name);
  }

  /** A scope inside this one with the same times, to group operators. */
  region(name = "region"): Scope<T> {
    const same = (time: T) => time;
    return this.nested({ lattice: this.lattice, toInner: same, toOuter: same }, name);
  }

  /** Opens a loop: what is given to `connect` comes out of `stream`, advanced by `summary`. */
  feedback<C>(summary: Summary<T>, name = "feedback"): Feedback<C, T> {
    return graphOf(this.dataflow).addRelay(this, name, summary);
  }

  /** The time of the outermost scope that `time` belongs to. */
  rootTime(time: T): unknown {
    return this.parent ? this.parent.rootTime(this.refinement!.toOuter(time)) : time;
  }
}

/** Throws unless `other`, where an input of `operator` lies, is `scope`. */
export function requireScope<T>(scope: Scope<T>, other: Scope<T>, operator: string): void {
  if (other === scope) return;
  const action = `Cannot connect "${operator}" in ${scope.description}`;
  if (!(other instanceof Scope)) {
    throw new TypeError(
      `${action}: it was given something that is not a collection or stream (for an input, pass its \`collection\`)`,
    );
  }
  const cure = other.dataflow === scope.dataflow
    ? "use enter or leave"
    : "share it and import it there";
  throw new TypeError(
    `${action}: its input belongs to another scope, ${other.description} (${cure})`,
  );
}

/** How the times of `inner` refine those of `outer`; throws unless that is its parent. */
export function refinementOf<S, T>(
  inner: Scope<T>,
  outer: Scope<S>,
  action: string,
): Refinement<S, T> {
  if (inner.parent === outer) return inner.refinement as Refinement<S, T>;
  throw new TypeError(
    `Cannot ${action} ${inner.description}: it does not lie directly inside ${outer.description}`,
  );
}
