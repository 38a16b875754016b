import { thresholds } from "../../data/thresholds.ts";
import { partOf, tableHash } from "../../data/table/key_table.ts";
import { CHUNK, type Column, touch } from "../../data/columns/column.ts";
import { groupRows, selectRows, type Updates } from "../../trace/updates.ts";

type Rows = Updates<unknown, unknown, number>;
type Range = readonly [rows: Rows, start: number, end: number];

/** The rows that one side of a join has been sent at the open time, handed out a range at a time. */
export class Backlog {
  /** How many rows it has been given since it was last `reset`. */
  length = 0;
  /** The messages that have not been handed out in full. */
  readonly messages: Rows[] = [];
  /** The message of the current range. */
  rows: Rows | undefined = undefined;
  /** The first row of the range, which its reader moves on. */
  start = 0;
  /** The row after its last. */
  end = 0;
  #next = 0;
  #regrouped: Generator<Range, undefined> | undefined = undefined;

  /** Adds a message. */
  add(rows: Rows): void {
    // The first is about to be used, where a load keeps the rest for long.
    this.messages.push(this.length > 0 ? rows.packed() : rows);
    this.length += rows.length;
    if (this.length >= CHUNK && typeof rows.keys[0] === "string") flatten(rows);
  }

  /**
   * Moves to the next range, for a table of so many `keys`, and tells whether there is one. An empty
   * range is a chance to pause.
   */
  advance(keys: number): boolean {
    const { messages, length } = this, many = thresholds.regroup;
    if (this.#next === 0 && length >= many && length + 2 * keys >= 8 * many) {
      this.#regrouped ??= regroup(messages, length);
    }
    if (this.#regrouped !== undefined) {
      const range = this.#regrouped.next().value;
      if (range !== undefined) [this.rows, this.start, this.end] = range;
      return range !== undefined;
    }
    if (this.#next === messages.length) return false;
    this.end = (this.rows = messages[this.#next++]).length;
    this.start = 0;
    return true;
  }

  /** Forgets the rows, once all have been handed out. */
  reset(): void {
    for (; this.#next > 0; this.#next--) this.messages.pop();
    this.rows = this.#regrouped = undefined;
    this.length = 0;
  }
}

// V8 joins the parts of a concatenated string when it is first read. Read early in a load, they die
// young, where the collector would otherwise copy them twice.
function flatten({ length, keys }: Rows): void {
  for (let i = 0; i < length; i++) touch(keys[i]);
}

// Takes the rows out of `messages`, and yields them in an order that fills one part of a large table
// after another, each within the cache.
function* regroup(messages: Rows[], length: number): Generator<Range, undefined> {
  const bits = Math.min(7, Math.max(5, 17 - Math.clz32(length))), dealt: [Rows, number[]][] = [];
  messages.reverse();
  for (let rows; (rows = messages.pop());) {
    const { length, keys } = rows, parts = new Uint8Array(length);
    // Keys on the heap lie in the order they came, and runs of one key are in a good order too.
    if (Array.isArray(keys) || 2 * findParts(keys, parts, bits) > length) yield [rows, 0, length];
    else {
      const ends = new Array<number>(1 << bits).fill(0);
      dealt.push([selectRows(rows, groupRows(parts, length, ends), 0, length), ends]);
      yield [rows, 0, 0];
    }
  }
  for (let part = 0; part < 1 << bits; part++) {
    for (const [rows, ends] of dealt) {
      const start = part === 0 ? 0 : ends[part - 1];
      if (start < ends[part]) yield [rows, start, ends[part]];
    }
  }
}

// Returns how many keys are the same as the one before.
function findParts(keys: Column, parts: Uint8Array, bits: number): number {
  let repeats = 0;
  for (let i = 0, last = -1; i < parts.length; i++) {
    const code = tableHash(keys[i]);
    parts[i] = partOf(code, bits);
    repeats += code === last ? 1 : 0;
    last = code;
  }
  return repeats;
}
