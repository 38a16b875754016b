import type { Lattice } from "../../lattice/lattice.ts";
import type { Minimal } from "../../lattice/minimal.ts";
import { natural } from "../../lattice/natural.ts";
import { product } from "../../lattice/product.ts";
import type { Refinement, Summary } from "../../lattice/summary.ts";
import type { Dataflow } from "./dataflow.ts";
import type { Operator } from "./operator.ts";
import { Relay } from "./relay.ts";
import type { Stream } from "./stream.ts";
import type { Worker } from "../worker.ts";

/** An operator or a stateless stage, as errors and diagnostics show it. */
export interface GraphNode {
  /** Its position in `dataflow.nodes`. */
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
    this.dataflow.requireBuilding(`add scope "${name}"`);
    const erased = refinement as Refinement<unknown, U>;
    return new Scope(this.dataflow, name, refinement.lattice, this as Scope<unknown>, erased);
  }

  /** A scope inside this one whose times also count rounds. */
  iterative(name = "iterate"): Scope<LoopTime<T>> {
    return this.nested<LoopTime<T>>({
      lattice: product(this.lattice, natural),
      toInner: (time) => [time, 0],
      toOuter: (time) => time[0],
    }, name);
  }

  /** A scope inside this one with the same times, to group operators. */
  region(name = "region"): Scope<T> {
    const same = (time: T) => time;
    return this.nested({ lattice: this.lattice, toInner: same, toOuter: same }, name);
  }

  /** Opens a loop: what is given to `connect` comes out of `stream`, advanced by `summary`. */
  feedback<C>(summary: Summary<T>, name = "feedback"): Relay<C, T> {
    const relay = new Relay<C, T>(this, name, summary);
    relay.input.closesLoop = true;
    this.dataflow.feedback.push(relay as Relay<unknown, unknown>);
    return relay;
  }

  /** The same messages, after a queue. */
  buffer<C>(stream: Stream<C, T>): Stream<C, T> {
    const relay = new Relay<C, T>(this, "buffer");
    relay.connect(stream);
    return relay.stream;
  }

  /** The time of the outermost scope that `time` belongs to. */
  rootTime(time: T): unknown {
    return this.parent ? this.parent.rootTime(this.refinement!.toOuter(time)) : time;
  }

  /** Records an operator or stage in the dataflow's graph. */
  addNode(name: string, inputs: GraphNode[], operator?: Operator<T>): GraphNode {
    const { dataflow } = this;
    dataflow.requireBuilding(`add operator "${name}"`);
    const node = {
      id: dataflow.nodes.length,
      name,
      scope: this,
      inputs,
      streams: [],
      elapsed: 0,
      operator,
    } as GraphNode;
    dataflow.nodes.push(node);
    dataflow.plan?.added(node);
    return node;
  }

  /** Throws unless `other`, where an input of `operator` lies, is this scope. */
  require(other: Scope<T>, operator: string): void {
    if (other === this) return;
    if (!(other instanceof Scope)) {
      throw new TypeError(
        `Cannot connect "${operator}" in ${this.description}: it was given something that is not a collection or stream (for an input, pass its \`collection\`)`,
      );
    }
    const cure = other.dataflow === this.dataflow
      ? "use enter or leave"
      : "share it and import it there";
    throw new TypeError(
      `Cannot connect "${operator}" in ${this.description}: its input belongs to another scope, ${other.description} (${cure})`,
    );
  }

  /** How its times refine those of `outer`; throws unless that is its parent. */
  refinementOf<S>(outer: Scope<S>, action: string): Refinement<S, T> {
    if (this.parent !== outer) {
      throw new TypeError(
        `Cannot ${action} ${this.description}: it does not lie directly inside ${outer.description}`,
      );
    }
    return this.refinement as Refinement<S, T>;
  }
}
