/**
 * The dataflows that have work. A pass takes them oldest first. An importer is younger than its
 * source, so it can still join the pass under way; any other waits for the next.
 *
 * Invariant: `#pass` and `#later` are binary heaps by id.
 *
 * @module
 */

interface Numbered {
  readonly id: number;
}

/** Hands out items in passes, each in order of id. */
export class RunQueue<X extends Numbered> {
  #pass: X[] = [];
  #later: X[] = [];
  // The id last taken, while a pass is under way.
  #position = Infinity;

  /** Whether anything is queued. */
  get isEmpty(): boolean {
    return this.#pass.length === 0 && this.#later.length === 0;
  }

  /** Adds an item that is not queued. */
  add(item: X): void {
    const heap = item.id > this.#position ? this.#pass : this.#later;
    let at = heap.length;
    for (; at > 0 && heap[at - 1 >> 1].id > item.id; at = at - 1 >> 1) heap[at] = heap[at - 1 >> 1];
    heap[at] = item;
  }

  /** Drops the items that fail `test`. */
  retain(test: (item: X) => boolean): void {
    // A sorted array is a heap.
    const kept = (heap: X[]) => heap.filter(test).sort((a, b) => a.id - b.id);
    this.#pass = kept(this.#pass);
    this.#later = kept(this.#later);
  }

  /** Starts a pass, unless one is under way. */
  begin(): void {
    const pass = this.#pass;
    if (pass.length > 0) return;
    this.#pass = this.#later;
    this.#later = pass;
  }

  /** Ends the pass, unless items are left in it. */
  end(): void {
    if (this.#pass.length === 0) this.#position = Infinity;
  }

  /** The next item of the pass, if it has any more. */
  take(): X | undefined {
    const heap = this.#pass;
    if (heap.length === 0) return undefined;
    const first = heap[0], last = heap.pop()!, { length } = heap;
    let at = 0;
    for (let child = 1; child < length; at = child, child = 2 * at + 1) {
      if (child + 1 < length && heap[child + 1].id < heap[child].id) child++;
      if (heap[child].id > last.id) break;
      heap[at] = heap[child];
    }
    if (length > 0) heap[at] = last;
    this.#position = first.id;
    return first;
  }
}
