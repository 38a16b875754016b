import type { Lattice } from "../lattice/lattice.ts";
import {
  frontierLessEqual,
  isBeyond,
  type Minimal,
  NO_TIMES,
  withTime,
} from "../lattice/minimal.ts";
import type { Updates } from "./updates.ts";
import { TimeQueue } from "../lattice/time_queue.ts";

interface Filed<D, T, W> {
  readonly time: T;
  readonly messages: Updates<D, T, W>[];
}

/**
 * Updates that wait for their times to complete. Those that are passed over once are filed by time,
 * so a later call does not read their rows again.
 */
export class PendingUpdates<D, T, W> {
  /** The least times that it holds. */
  frontier: Minimal<T> = NO_TIMES;
  /** How many rows it holds. */
  length = 0;
  readonly #lattice: Lattice<T>;
  #fresh: Updates<D, T, W>[] = [];
  // The messages at each time, once any has been passed over.
  #filed: TimeQueue<T, Filed<D, T, W>> | undefined = undefined;

  /** Starts empty. */
  constructor(lattice: Lattice<T>) {
    this.#lattice = lattice;
  }

  /** Adds a message. */
  push(updates: Updates<D, T, W>): void {
    if (updates.length === 0) return;
    if (this.#fresh.length === 0) this.#fresh = [updates];
    else this.#fresh.push(updates);
    const { times } = updates;
    if (this.length === 0 && times.length === 1) this.frontier = times;
    else {
      for (let i = 0; i < times.length; i++) {
        this.frontier = withTime(this.#lattice, this.frontier, times[i]);
      }
    }
    this.length += updates.length;
  }

  /** Its messages. */
  get messages(): Updates<D, T, W>[] {
    return this.#fresh.concat(this.#filed?.items().flatMap(({ messages }) => messages) ?? []);
  }

  /** Whether it holds a time that is not beyond `upper`. */
  hasBefore(upper: Minimal<T>): boolean {
    return !frontierLessEqual(this.#lattice, upper, this.frontier);
  }

  /** Removes and returns the updates whose times are not beyond `upper`. */
  take(upper: Minimal<T>): Updates<D, T, W>[] {
    const lattice = this.#lattice;
    let taken = this.#fresh === NONE ? [] : this.#fresh;
    this.#fresh = NONE;
    if (!taken.every(({ times }) => isBefore(lattice, times, upper))) {
      const fresh = taken;
      taken = [];
      for (const updates of fresh) {
        if (isBefore(lattice, updates.times, upper)) taken.push(updates);
        else this.#file(updates);
      }
    }
    if (this.#filed?.size) this.#unfile((time) => !isBeyond(lattice, upper, time), taken);
    return this.#removed(taken);
  }

  /**
   * Removes and returns the updates at or before `frontier`, where times are totally ordered: as
   * messages of one time each, earliest first.
   */
  takeInOrder(frontier: Minimal<T>): Updates<D, T, W>[] {
    const lattice = this.#lattice, fresh = this.#fresh;
    if (this.length === 0 || !frontierLessEqual(lattice, this.frontier, frontier)) return NONE;
    this.#fresh = NONE;
    if (fresh.length === 1 && fresh[0].length === this.length && fresh[0].times.length === 1) {
      return this.#removed(fresh);
    }
    const isDue = (time: T) => frontier.length === 0 || lattice.lessEqual(time, frontier[0]);
    const taken: Updates<D, T, W>[] = [];
    if (this.#filed?.size) this.#unfile(isDue, taken);
    for (const updates of fresh) {
      for (const part of updates.byTime()) {
        if (isDue(part.times[0])) taken.push(part);
        else this.#file(part);
      }
    }
    return this.#removed(taken.sort((a, b) => lattice.compare(a.times[0], b.times[0])));
  }

  #unfile(isDue: (time: T) => boolean, taken: Updates<D, T, W>[]): void {
    for (const { messages } of this.#filed!.take(isDue)) {
      for (const updates of messages) taken.push(updates);
    }
  }

  #file(updates: Updates<D, T, W>): void {
    const filed = this.#filed ??= new TimeQueue(this.#lattice);
    for (const part of updates.byTime()) {
      const time = part.times[0], known = filed.find(time);
      if (known) known.messages.push(part);
      else filed.insert({ time, messages: [part] });
    }
  }

  #removed(taken: Updates<D, T, W>[]): Updates<D, T, W>[] {
    for (let i = 0; i < taken.length; i++) this.length -= taken[i].length;
    this.frontier = this.length === 0 ? NO_TIMES : this.#filed!.frontier;
    return taken;
  }
}

// Never written to.
const NONE: never[] = [];

function isBefore<T>(lattice: Lattice<T>, times: readonly T[], upper: Minimal<T>): boolean {
  for (let i = 0; i < times.length; i++) if (isBeyond(lattice, upper, times[i])) return false;
  return true;
}
