import type { Lattice } from "../lattice/lattice.ts";
import {
  frontierLessEqual,
  isBeyond,
  keepIfMinimal,
  type Minimal,
  NO_TIMES,
  upperBound,
  withTime,
} from "../lattice/minimal.ts";
import type { Updates } from "./updates.ts";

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
  // From `#head` on: distinct times in sort order, and the messages at each.
  #times: T[] = [];
  #filed: (Updates<D, T, W>[] | undefined)[] = [];
  #head = 0;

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
    return [this.#fresh, ...this.#filed].flatMap((list) => list ?? []);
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
    const times = this.#times, filed = this.#filed;
    if (lattice.total) {
      while (this.#head < times.length && !isBeyond(lattice, upper, times[this.#head])) {
        for (const updates of this.#takeFirst()) taken.push(updates);
      }
    } else if (times.length > 0) {
      let kept = 0;
      for (let i = this.#head; i < times.length; i++) {
        if (!isBeyond(lattice, upper, times[i])) {
          for (const updates of filed[i]!) taken.push(updates);
        } else [times[kept], filed[kept++]] = [times[i], filed[i]];
      }
      for (this.#head = 0; times.length > kept; filed.pop()) times.pop();
    }
    return this.#removed(taken);
  }

  /**
   * Removes and returns the updates at or before `frontier`, where times are totally ordered: as
   * messages of one time each, earliest first.
   */
  takeInOrder(frontier: Minimal<T>): Updates<D, T, W>[] {
    const lattice = this.#lattice, fresh = this.#fresh, times = this.#times;
    if (this.length === 0 || !frontierLessEqual(lattice, this.frontier, frontier)) return NONE;
    this.#fresh = NONE;
    if (fresh.length === 1 && fresh[0].length === this.length && fresh[0].times.length === 1) {
      return this.#removed(fresh);
    }
    const isDue = (time: T) => frontier.length === 0 || lattice.lessEqual(time, frontier[0]);
    const taken: Updates<D, T, W>[] = [];
    while (this.#head < times.length && isDue(times[this.#head])) {
      for (const updates of this.#takeFirst()) taken.push(updates);
    }
    for (const updates of fresh) {
      for (const part of updates.byTime()) {
        if (isDue(part.times[0])) taken.push(part);
        else this.#file(part);
      }
    }
    return this.#removed(taken.sort((a, b) => lattice.compare(a.times[0], b.times[0])));
  }

  #takeFirst(): Updates<D, T, W>[] {
    const messages = this.#filed[this.#head]!;
    this.#filed[this.#head++] = undefined;
    return messages;
  }

  #file(updates: Updates<D, T, W>): void {
    const lattice = this.#lattice, times = this.#times;
    for (const part of updates.byTime()) {
      const time = part.times[0];
      if (times.length === this.#head || lattice.compare(times[times.length - 1], time) < 0) {
        times.push(time);
        this.#filed.push([part]);
        continue;
      }
      const at = upperBound(lattice, times, time, this.#head);
      if (at > this.#head && lattice.compare(times[at - 1], time) === 0) {
        this.#filed[at - 1]!.push(part);
      } else {
        times.splice(at, 0, time);
        this.#filed.splice(at, 0, [part]);
      }
    }
  }

  #removed(taken: Updates<D, T, W>[]): Updates<D, T, W>[] {
    for (let i = 0; i < taken.length; i++) this.length -= taken[i].length;
    if (this.#head * 2 > this.#times.length) {
      this.#times = this.#times.slice(this.#head);
      this.#filed = this.#filed.slice(this.#head);
      this.#head = 0;
    }
    if (this.length === 0) this.frontier = NO_TIMES;
    else {
      const lattice = this.#lattice, times = this.#times, least = [times[this.#head]];
      for (let i = this.#head + 1; i < times.length && !lattice.total; i++) {
        keepIfMinimal(lattice, least, times[i]);
      }
      this.frontier = least;
    }
    return taken;
  }
}

// Never written to.
const NONE: never[] = [];

function isBefore<T>(lattice: Lattice<T>, times: readonly T[], upper: Minimal<T>): boolean {
  for (let i = 0; i < times.length; i++) if (isBeyond(lattice, upper, times[i])) return false;
  return true;
}
