import { blame } from "../errors.ts";
import { type GraphNode, refinementOf, requireScope, type Scope } from "./scope.ts";
import type { Link, Path } from "../progress/location.ts";
import { graphOf } from "./dataflow.ts";

/**
 * Handles one message of a stream. It must not change `data`, which other readers share. It is typed
 * as a method, so that a stream of some type is also a stream of a wider one.
 * @internal
 */
export type Listener<C, T> = { listen(time: T, data: C): void }["listen"];

// Stages call each other, so a longer run, or a wider fan-in, gets a queue in between.
const MAX_DEPTH = 64;
const MAX_LINKS = 32;

/** The stream of an operator's output, and the ways to a stream from the outputs before it. */
export let streamOf: <C, T>(
    scope: Scope<T>,
    node: GraphNode,
    links: readonly Link[],
  ) => Stream<C, T>,
  linksOf: <C, T>(stream: Stream<C, T>) => readonly Link[];

/**
 * Messages of type `C`, each with a time. Stateless stages run inside the sender's call: they have
 * no queue and cost progress tracking nothing.
 */
export class Stream<C, T> {
  #listeners: Listener<C, T>[] = [];
  readonly #links: readonly Link[];
  readonly #depth: number;

  static {
    streamOf = (scope, node, links) => new Stream(scope, node, links, 0);
    linksOf = (stream) => stream.#links;
  }

  private constructor(
    readonly scope: Scope<T>,
    readonly node: GraphNode,
    links: readonly Link[],
    depth: number,
  ) {
    this.#links = links;
    this.#depth = depth;
    node.streams.push(this);
  }

  /** Whether anything reads this stream. */
  get isRead(): boolean {
    return this.#listeners.length > 0;
  }

  /** Passes a message to every reader. */
  emit(time: T, data: C): void {
    const listeners = this.#listeners;
    for (let i = 0; i < listeners.length; i++) listeners[i](time, data);
  }

  /** Adds a reader. One that is `pure` has no effect that shows, and may be called between steps. */
  listen(listener: Listener<C, T>, pure = false): void {
    const dataflow = graphOf(this.scope.dataflow);
    this.#listeners.push(
      pure ? listener : (time, data) => {
        if (dataflow.headStart === undefined) listener(time, data);
        else dataflow.headStart.calls.push(() => listener(time, data));
      },
    );
  }

  /** Shows each message to `observer`, which may come at any time, until the result is called. */
  observe(observer: Listener<C, T>): () => void {
    this.#listeners = [...this.#listeners, observer];
    return () => void (this.#listeners = this.#listeners.filter((other) => other !== observer));
  }

  /** Calls `operator` with this stream and `args`, so that functions chain like methods. */
  pipe<A extends unknown[], R>(operator: (stream: this, ...args: A) => R, ...args: A): R {
    return operator(this, ...args);
  }

  /** A stateless stage: `logic` emits on `output`, at the message's time or later. See `listen` for `pure`. */
  stage<D>(
    name: string,
    logic: (data: C, time: T, output: Stream<D, T>) => void,
    pure = false,
  ): Stream<D, T> {
    return this.stageInto(name, this.scope, undefined, logic, pure);
  }

  /**
   * A stateless stage whose output lies in `scope`: `logic` emits at `path(time)` or later. The
   * path must be monotone.
   */
  stageInto<D, U>(
    name: string,
    scope: Scope<U>,
    path: ((time: T) => U | undefined) | undefined,
    logic: (data: C, time: T, output: Stream<D, U>) => void,
    pure = false,
  ): Stream<D, U> {
    const source = this.#shallow();
    const links = path ? source.#links.map((link) => link.extend(path as Path)) : source.#links;
    const node = graphOf(scope.dataflow).addNode(scope, name, [source.node]);
    const output = new Stream<D, U>(scope, node, links, source.#depth + 1);
    const { stopwatch } = graphOf(scope.dataflow);
    source.listen((time, data) => {
      try {
        const start = stopwatch.start((data as { length: number } | null)?.length ?? 0);
        logic(data, time, output);
        stopwatch.stop(start, node);
      } catch (error) {
        throw blame(node, error);
      }
    }, pure);
    return output;
  }

  /** Brings the stream into a scope nested directly in its own; `convert` maps each message. */
  enter<U, D = C>(inner: Scope<U>, convert?: (data: C) => D): Stream<D, U> {
    const refinement = refinementOf(inner, this.scope, "enter");
    return this.#cross("enter", inner, (time) => refinement.toInner(time), convert);
  }

  /** Takes the stream out to `outer`, the parent of its scope; `convert` maps each message. */
  leave<U, D = C>(outer: Scope<U>, convert?: (data: C) => D): Stream<D, U> {
    const refinement = refinementOf(this.scope, outer, "leave");
    return this.#cross("leave", outer, (time) => refinement.toOuter(time), convert);
  }

  /** The messages of all `streams`, which lie in `scope`. With none, a closed stream. */
  static concat<C, T>(scope: Scope<T>, streams: readonly Stream<C, T>[]): Stream<C, T> {
    for (const stream of streams) requireScope(scope, stream.scope, "concat");
    const sources = streams.map((stream) => stream.#shallow());
    const output = new Stream<C, T>(
      scope,
      graphOf(scope.dataflow).addNode(scope, "concat", sources.map((source) => source.node)),
      [...new Set(sources.flatMap((source) => source.#links))],
      sources.reduce((depth, source) => Math.max(depth, source.#depth), 0) + 1,
    );
    for (const source of sources) source.listen((time, data) => output.emit(time, data), true);
    return output;
  }

  #cross<U, D>(name: string, scope: Scope<U>, path: (time: T) => U, convert?: (data: C) => D) {
    return this.stageInto<D, U>(name, scope, path, (data, time, output) => {
      if (output.isRead) output.emit(path(time), convert ? convert(data) : data as unknown as D);
    }, true);
  }

  #shallow(): Stream<C, T> {
    if (this.#depth < MAX_DEPTH && this.#links.length <= MAX_LINKS) return this;
    const relay = graphOf(this.scope.dataflow).addRelay<C, T>(this.scope, "buffer");
    relay.connect(this);
    return relay.stream;
  }
}
