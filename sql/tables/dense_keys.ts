/**
 * The part of a unique index that holds keys such as serial numbers: integers that come in order,
 * close together. They index pages of row numbers directly, which takes a quarter of a hash table's
 * memory, and has no cache miss from one to the next.
 *
 * Invariant: a page is made only in the course of a run of keys, and goes when it is nearly empty, so
 * scattered keys cost no memory here. Those that came before their page stay in the hash table.
 *
 * @module
 */

const SHIFT = 10, SIZE = 1 << SHIFT;
// A page holds a row's number plus one for each key, and last how many it has.
const COUNT = SIZE;
// A run is this many keys, each at most a step above the last.
const RUN = 64, STEP = 8;
// A page with fewer keys goes.
const SPARSE = 16;

export class DenseKeys {
  readonly #pages = new Map<number, Int32Array>();
  readonly #evict: (key: number, row: number) => void;
  #last = 0;
  #run = 0;
  // The page that was last looked for.
  #number = 0;
  #page: Int32Array | undefined = undefined;

  /** `evict` takes the keys of a page that goes. */
  constructor(evict: (key: number, row: number) => void) {
    this.#evict = evict;
  }

  /** The row of a key, or -1. */
  get(key: number): number {
    const page = this.#pageOf(key);
    return page === undefined ? -1 : page[key & SIZE - 1] - 1;
  }

  /** Adds a key that it lacks, and tells whether it had a place for it. */
  add(key: number, row: number): boolean {
    const step = key - this.#last;
    if (key >> SHIFT !== this.#last >> SHIFT) this.#closeIfSparse(this.#pageOf(this.#last));
    this.#last = key;
    this.#run = step > 0 && step <= STEP ? Math.min(this.#run + 1, RUN) : 0;
    const page = this.#pageOf(key) ?? this.#open();
    if (page === undefined) return false;
    page[key & SIZE - 1] = row + 1;
    page[COUNT]++;
    return true;
  }

  /** Removes a key if it has that row, and tells whether it did. */
  remove(key: number, row: number): boolean {
    const page = this.#pageOf(key);
    if (page === undefined || page[key & SIZE - 1] !== row + 1) return false;
    page[key & SIZE - 1] = 0;
    page[COUNT]--;
    // The page that a run is filling stays, or each update would make it anew.
    if (key >> SHIFT !== this.#last >> SHIFT) this.#closeIfSparse(page);
    return true;
  }

  #pageOf(key: number): Int32Array | undefined {
    if (key >> SHIFT !== this.#number) this.#page = this.#pages.get(this.#number = key >> SHIFT);
    return this.#page;
  }

  #open(): Int32Array | undefined {
    if (this.#run === RUN) this.#pages.set(this.#number, this.#page = new Int32Array(SIZE + 1));
    return this.#page;
  }

  #closeIfSparse(page: Int32Array | undefined): void {
    if (page === undefined || page[COUNT] >= SPARSE) return;
    const first = this.#number << SHIFT;
    this.#pages.delete(this.#number);
    this.#page = undefined;
    for (let i = 0; i < SIZE; i++) if (page[i] !== 0) this.#evict(first + i, page[i] - 1);
  }
}
