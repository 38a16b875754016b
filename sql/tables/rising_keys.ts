/**
 * The part of a unique index that holds keys of integers which come in rising order, such as serial
 * numbers, or an order's number and a line's. Each is appended to a sorted list: that takes no hash,
 * no cache miss and half of a hash table's memory. Any other key is left to the hash table.
 *
 * Invariant: the entries of the pages rise throughout. An entry is a key and then its row, or `GONE`
 * once that is removed, so an update uses its entry again. Only the last page grows or is sparse;
 * any other may be closed, and is then empty.
 *
 * @module
 */

const SIZE = 1024;
// A page with fewer rows gives them up.
const SPARSE = 64;
// So many keys at the end are given up for a lower one, lest a stray high key keep all others out.
const STRAYS = 8;
const GONE = -1;

class Page {
  length = 0;
  live = 0;

  constructor(public cells: Int32Array) {}
}

const NO_PAGE = /* @__PURE__ */ new Page(new Int32Array(0));

export class RisingKeys {
  /** The rows that it has given up, which the caller must take. */
  readonly evicted: number[] = [];
  readonly #width: number;
  // The key that is being sought.
  readonly #key: Int32Array;
  #pages: Page[] = [];
  #closed = 0;
  #last = NO_PAGE;
  // The last key of each page but the last, laid out as entries.
  #bounds = NO_PAGE.cells;
  // Where the last search ended: a page, and the first cell of an entry or the page's end.
  #page = NO_PAGE;
  #at = 0;

  constructor(width: number) {
    this.#width = width;
    this.#key = new Int32Array(width);
  }

  /** Sets the key that the other methods use, and tells whether it is of the kind that it holds. */
  seek(key: readonly unknown[]): boolean {
    for (let i = 0; i < this.#width; i++) {
      const cell = key[i];
      if (typeof cell !== "number" || (this.#key[i] = cell | 0) !== cell) return false;
    }
    return true;
  }

  /** The row of the key, or -1. */
  get(): number {
    return this.#find() ? this.#page.cells[this.#at + this.#width] : GONE;
  }

  /** Gives a row to the key, for which `get` has just found none. Tells whether it had a place. */
  add(row: number): boolean {
    const page = this.#page, at = this.#at;
    if (at === page.length * (this.#width + 1) || this.#compare(page.cells, at) !== 0) {
      if (page !== this.#last || !this.#cut(at)) return false;
      this.#append();
    }
    this.#page.cells[this.#at + this.#width] = row;
    this.#page.live++;
    return true;
  }

  /**
   * Appends the keys in `columns` from `start` up to `end`, whose rows are numbered from `first` at 0,
   * for as long as they rise and the page has room. Returns where it stopped.
   */
  extend(columns: readonly Int32Array[], start: number, end: number, first: number): number {
    const page = this.#last, { cells } = page, width = this.#width, stride = width + 1;
    let row = start;
    for (let at = page.length * stride; row < end && at < cells.length; row++, at += stride) {
      let rise = 0;
      for (let i = 0; i < width; i++) {
        const cell = cells[at + i] = columns[i][row];
        if (rise === 0) rise = cell - cells[at + i - stride];
      }
      if (rise <= 0) break;
      cells[at + width] = first + row;
    }
    page.length += row - start;
    page.live += row - start;
    return row;
  }

  /** Removes `row` if the last search found it, and tells whether it did. */
  remove(row: number): boolean {
    const page = this.#page, at = this.#at + this.#width;
    if (at >= page.length * (this.#width + 1) || page.cells[at] !== row) return false;
    page.cells[at] = GONE;
    if (--page.live < SPARSE && page !== this.#last) this.#close(page);
    return true;
  }

  // The sign of the entry that starts at `at`, less the key.
  #compare(cells: Int32Array, at: number): number {
    const key = this.#key;
    for (let i = 0; i < key.length; i++) {
      if (cells[at + i] !== key[i]) return cells[at + i] < key[i] ? -1 : 1;
    }
    return 0;
  }

  // Goes to the first entry that is not below the key, and tells whether it has the key.
  #find(): boolean {
    const stride = this.#width + 1, last = this.#last, end = last.length * stride;
    if (end === 0 || this.#compare(last.cells, end - stride) < 0) {
      this.#page = last;
      this.#at = end;
      return false;
    }
    // A key often lies where the last did, or is the next.
    const { cells, length } = this.#page, at = this.#at;
    if (at < length * stride) {
      const order = this.#compare(cells, at), next = at + stride;
      if (order === 0 || (order > 0 && at > 0 && this.#compare(cells, at - stride) < 0)) {
        return order === 0;
      }
      if (next < length * stride && this.#compare(cells, next) === 0) {
        this.#at = next;
        return true;
      }
    }
    const page = this.#page = this.#pages[this.#search(this.#bounds, this.#pages.length - 1)];
    this.#at = this.#search(page.cells, page.length) * stride;
    return page.length > 0 && this.#compare(page.cells, this.#at) === 0;
  }

  // How many of `count` entries are below the key. It guesses as if they were evenly spaced.
  #search(cells: Int32Array, count: number): number {
    if (count === 0) return 0;
    const stride = this.#width + 1, least = cells[0], span = cells[(count - 1) * stride] - least;
    const guess = span === 0 ? 0 : (this.#key[0] - least) * (count - 1) / span;
    let low = 0, high = count, at = Math.max(0, Math.min(guess, count - 1)) | 0;
    for (let step = 1; low < high; step *= 2) {
      const order = this.#compare(cells, at * stride);
      if (order === 0) return at;
      if (order < 0) low = at + 1;
      else high = at;
      const middle = low + high >> 1;
      at = order < 0 ? Math.min(at + step, middle) : Math.max(at - step, middle);
    }
    return low;
  }

  // Ends the last page before `at`, unless too many rows lie beyond.
  #cut(at: number): boolean {
    const page = this.#last, { cells } = page, stride = this.#width + 1;
    let end = page.length * stride;
    for (; end > at && cells[end - 1] === GONE; end -= stride) page.length--;
    if (end - at > STRAYS * stride) return false;
    if (end > at) this.#evict(page, at / stride);
    return true;
  }

  #append(): void {
    const width = this.#width;
    if (this.#last === NO_PAGE || this.#last.length === SIZE) this.#open();
    const page = this.#page = this.#last, at = this.#at = page.length++ * (width + 1);
    for (let i = 0; i < width; i++) page.cells[at + i] = this.#key[i];
  }

  #open(): void {
    const full = this.#last, stride = this.#width + 1, at = (this.#pages.length - 1) * stride;
    if (full !== NO_PAGE && full.live < SPARSE) return this.#evict(full, 0);
    this.#pages.push(this.#last = new Page(new Int32Array(SIZE * stride)));
    if (full === NO_PAGE) return;
    const bounds = this.#bounds;
    if (at === bounds.length) (this.#bounds = new Int32Array(2 * at + stride)).set(bounds);
    this.#bounds.set(full.cells.subarray(-stride), at);
  }

  #close(page: Page): void {
    const pages = this.#pages, bounds = this.#bounds, stride = this.#width + 1;
    this.#evict(page, 0);
    page.cells = NO_PAGE.cells;
    // Taking each out of the list at once would cost a pass over it.
    if (2 * ++this.#closed < pages.length) return;
    this.#closed = 0;
    this.#pages = [];
    pages.forEach((open, i) => {
      if (open.length === 0) return;
      if (open !== this.#last) {
        bounds.copyWithin(this.#pages.length * stride, i * stride, (i + 1) * stride);
      }
      this.#pages.push(open);
    });
  }

  // Takes the entries from `first` on out of a page.
  #evict(page: Page, first: number): void {
    const stride = this.#width + 1;
    for (let at = (first + 1) * stride - 1; at < page.length * stride; at += stride) {
      if (page.cells[at] === GONE) continue;
      this.evicted.push(page.cells[at]);
      page.live--;
    }
    page.length = first;
  }
}
