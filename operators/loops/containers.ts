import type { Summary } from "../../lattice/summary.ts";
import { type LoopTime, refinementOf, type Scope } from "../../timely/graph/scope.ts";
import { Stream } from "../../timely/graph/stream.ts";
import { checked, countChanges, nextRound } from "./recursion.ts";

/** What scopes and loops need to know about a container of updates. Neither may change its input. */
export interface ContainerKind<C> {
  /** The same updates with their weights negated. */
  negate(container: C): C;
  /** The same updates with each time mapped, without those for which `map` gives `undefined`. */
  mapTimes(container: C, map: (time: unknown) => unknown): C;
}

/** A collection whose updates travel in containers of the caller's own type. */
export class ContainerCollection<C, T = number> {
  /** Wraps a stream in which each message's time is at or before those of its updates. */
  constructor(readonly stream: Stream<C, T>, readonly kind: ContainerKind<C>) {}

  /** Negates every weight. */
  negate(): ContainerCollection<C, T> {
    return this.#each("negate", (container) => this.kind.negate(container));
  }

  /** Adds the updates of other collections to its own. */
  concat(...others: ContainerCollection<C, T>[]): ContainerCollection<C, T> {
    const streams = [this, ...others].map(({ stream }) => stream);
    return new ContainerCollection(Stream.concat(this.stream.scope, streams), this.kind);
  }

  /** Advances the times of updates, but not of messages, and drops those that overflow. */
  resultsIn(summary: Summary<T>): ContainerCollection<C, T> {
    return this.#each(
      "resultsIn",
      (c) => this.kind.mapTimes(c, (time) => summary.resultsIn(time as T)),
    );
  }

  /** The same collection in a scope nested in its own. */
  enter<U>(inner: Scope<U>): ContainerCollection<C, U> {
    const { stream, kind } = this, refinement = refinementOf(inner, stream.scope, "enter");
    const lift = (container: C) =>
      kind.mapTimes(container, (time) => refinement.toInner(time as T));
    return new ContainerCollection(stream.enter(inner, lift), kind);
  }

  /** The same collection in `outer`, the scope around its own. */
  leave<S>(outer: Scope<S>): ContainerCollection<C, S> {
    const { stream, kind } = this, refinement = refinementOf(stream.scope, outer, "leave");
    const drop = (container: C) =>
      kind.mapTimes(container, (time) => refinement.toOuter(time as T));
    return new ContainerCollection(stream.leave(outer, drop), kind);
  }

  /** Applies `body` until nothing changes. It must add up updates, and send no empty container. */
  iterate(
    body: (
      variable: ContainerCollection<C, LoopTime<T>>,
      loop: Scope<LoopTime<T>>,
    ) => ContainerCollection<C, LoopTime<T>>,
  ): ContainerCollection<C, T> {
    const { scope } = this.stream, loop = scope.iterative(), step = nextRound(loop);
    const source = this.enter(loop), relay = loop.feedback<C>(step);
    const result = body(source.concat(new ContainerCollection(relay.stream, this.kind)), loop);
    const change = result.concat(source.negate());
    countChanges(step, change.stream);
    relay.connect(change.resultsIn(checked(step)).stream);
    return result.leave(scope);
  }

  #each(name: string, logic: (container: C) => C): ContainerCollection<C, T> {
    const stream = this.stream.stage<C>(name, (data, time, out) => out.emit(time, logic(data)));
    return new ContainerCollection(stream, this.kind);
  }
}
