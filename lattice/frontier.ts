import { decodeText, parseJson, stringifyJson, type TextLimits } from "./json.ts";
import type { BoundedAbove, Lattice } from "./lattice.ts";
import {
  advanceBy,
  frontierLessEqual,
  isBeyond,
  joinFrontiers,
  meetFrontiers,
  type Minimal,
  minimalOf,
  NO_TIMES,
  sameFrontier,
} from "./minimal.ts";
import { adopt, decodeValue, detach, encodeValue, field, isRecord, items } from "./shape.ts";
import { mismatch, show } from "../data/values/show.ts";

/** The most elements decoded where minimising them takes quadratic time. */
const MAX_DECODED_WIDTH = 2048;

/** The shared array inside `frontier`, which must be a frontier of `lattice`. */
export let timesOf: <T>(lattice: Lattice<T>, frontier: Frontier<T>) => Minimal<T>;

/** Wraps times that are known to be valid, minimal, sorted and never changed. */
export let frontierOf: <T>(lattice: Lattice<T>, times: Minimal<T>) => Frontier<T>;

/**
 * A promise about the future: every time still to come is at or after one of the elements. It
 * never changes.
 *
 * ```ts
 * import assert from "node:assert/strict";
 * import { Frontier, natural } from "@tideline/dataflow/lattice";
 *
 * const safe = Frontier.of(natural, 120).meet(Frontier.of(natural, 95));
 * assert.deepEqual(safe.elements, [95]);
 * assert.equal(safe.isComplete(94), true);
 * assert.equal(safe.isComplete(95), false);
 * ```
 */
export class Frontier<T> {
  /** The order of the times. */
  readonly lattice: Lattice<T>;
  readonly #times: Minimal<T>;
  #elements: readonly T[] | undefined;

  static {
    frontierOf = (lattice, times) => new Frontier(lattice, times);
    timesOf = (lattice, frontier) => {
      if (!(frontier instanceof Frontier)) throw mismatch(frontier, "a frontier", "a Frontier");
      if (frontier.lattice !== lattice && frontier.lattice.name !== lattice.name) {
        throw new TypeError(
          `Cannot use ${frontier} as a frontier of ${lattice.name}: it is one of ${frontier.lattice.name}`,
        );
      }
      return frontier.#times;
    };
  }

  private constructor(lattice: Lattice<T>, times: Minimal<T>) {
    this.lattice = lattice;
    this.#times = times;
  }

  /** The frontier of the minimal ones among the given times. */
  static of<T>(lattice: Lattice<T>, time: NoInfer<T>, ...more: NoInfer<T>[]): Frontier<T> {
    if (!lattice?.lessEqual) throw mismatch(lattice, "a lattice", "one such as natural");
    if (more.length === 0) return new Frontier(lattice, [adopt(lattice, time)]);
    return Frontier.from(lattice, [time, ...more]);
  }

  /** The frontier of the minimal ones among `times`. With none, it is closed. */
  static from<T>(lattice: Lattice<T>, times: Iterable<NoInfer<T>>): Frontier<T> {
    return new Frontier(lattice, minimalOf(lattice, [...times].map((t) => adopt(lattice, t))));
  }

  /** No progress: nothing is complete. It is the identity of `join`. */
  static bottom<T>(lattice: Lattice<T>): Frontier<T> {
    return new Frontier(lattice, [lattice.minimum]);
  }

  /** The empty frontier: everything is complete. It is the identity of `meet`. */
  static closed<T>(lattice: Lattice<T>): Frontier<T> {
    return new Frontier(lattice, NO_TIMES);
  }

  /** Reads `toText`'s output, or a frontier or an antichain written by Rust's `antichain` crate. */
  static fromText<T>(lattice: Lattice<T>, text: string, limits?: TextLimits): Frontier<T> {
    const what = `a frontier of ${lattice.name}`;
    return decodeText(what, text, limits, (json) => decodeFrontier(lattice, json));
  }

  /** The mutually incomparable times, frozen and in sort order. */
  get elements(): readonly T[] {
    return this.#elements ??= detach(this.#times, Object.freeze);
  }

  /** Whether it has no elements, so that nothing more will come. */
  get isClosed(): boolean {
    return this.#times.length === 0;
  }

  /** The greatest value that `reached` accepts: the meet of the elements. None if closed. */
  get common(): T | undefined {
    if (this.isClosed) return undefined;
    return detach(this.#times.reduce((a, b) => this.lattice.meet(a, b)));
  }

  /** Is it safe to act on `time`, because no element is at or before it? For timestamps only. */
  isComplete(time: T): boolean {
    if (this.lattice.recordsWork) {
      throw new TypeError(
        `Cannot ask isComplete of ${this.lattice.name}: its values record finished work, so ask reached`,
      );
    }
    this.lattice.validate?.(time);
    return !isBeyond(this.lattice, this.#times, time);
  }

  /** Has everyone finished `work`, because it is at or before every element? */
  reached(work: T): boolean {
    this.lattice.validate?.(work);
    return this.#times.every((element) => this.lattice.lessEqual(work, element));
  }

  /** Is `time` at or before some element? The crate's `less_equal`; it does not mean "safe". */
  covers(time: T): boolean {
    this.lattice.validate?.(time);
    return this.#times.some((element) => this.lattice.lessEqual(time, element));
  }

  /** What both have completed: use it to combine different sources. */
  meet(other: Frontier<T>): Frontier<T> {
    return this.#result(other, meetFrontiers(this.lattice, this.#times, this.#timesOf(other)));
  }

  /** What either has completed: use it to combine reports from one source. */
  join(other: Frontier<T>): Frontier<T> {
    return this.#result(other, joinFrontiers(this.lattice, this.#times, this.#timesOf(other)));
  }

  /** Has `other` completed all that this one has? */
  isAtOrBefore(other: Frontier<T>): boolean {
    return frontierLessEqual(this.lattice, this.#times, this.#timesOf(other));
  }

  /** Whether the two have the same elements. */
  equals(other: Frontier<T>): boolean {
    return sameFrontier(this.lattice, this.#times, this.#timesOf(other));
  }

  /** The latest time that compares as `time` does with every time still to come. */
  advance(time: T): T {
    return detach(advanceBy(this.lattice, adopt(this.lattice, time), this.#times));
  }

  /** Its one JSON text, `{"antichain":{"elements":[…]}}`, exact at any integer width. */
  toText(): string {
    return stringifyJson(encodeFrontier(this));
  }

  /** For `JSON.stringify`, which throws on an integer beyond 2^53: use `toText` for those. */
  toJSON(): unknown {
    return parseJson(this.toText());
  }

  /** Its elements in braces, such as `{95}`. */
  toString(): string {
    return `{${this.#times.map(show).join(", ")}}`;
  }

  /** Throws where a number is wanted, since `a < b` would compare the text of two frontiers. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint !== "number") return this.toString();
    throw new TypeError(`Cannot use ${this} as a number: ask isAtOrBefore or isComplete`);
  }

  /** Lets `console.log` show the elements. */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return `Frontier ${this}`;
  }

  #timesOf(other: Frontier<T>): Minimal<T> {
    return other?.lattice === this.lattice ? other.#times : timesOf(this.lattice, other);
  }

  #result(other: Frontier<T>, times: Minimal<T>): Frontier<T> {
    if (times === this.#times) return this;
    return times === other.#times ? other : new Frontier(this.lattice, times);
  }
}

/** The JSON shape of an antichain. */
export function encodeTimes<T>(lattice: Lattice<T>, times: Minimal<T>): unknown {
  return { elements: times.map((time) => encodeValue(lattice, time)) };
}

function encodeFrontier<T>(frontier: Frontier<T>): unknown {
  return { antichain: encodeTimes(frontier.lattice, timesOf(frontier.lattice, frontier)) };
}

function decodeFrontier<T>(lattice: Lattice<T>, json: unknown): Frontier<T> {
  const readTimes = (list: unknown): T[] => {
    const times = items(list, (time) => decodeValue(lattice, time));
    if (times.length <= MAX_DECODED_WIDTH || lattice.total || lattice.planar) return times;
    throw new RangeError(`it has ${times.length} elements, and the limit is ${MAX_DECODED_WIDTH}`);
  };
  const read = (antichain: unknown): T[] => field(antichain, "elements", readTimes);
  const times = isRecord(json) && "antichain" in json ? field(json, "antichain", read) : read(json);
  return frontierOf(lattice, minimalOf(lattice, times));
}

/** Frontiers as a lattice of their own, from `bottom` to `closed`, so that they nest. */
export function frontierLattice<T>(lattice: Lattice<T>): BoundedAbove<Frontier<T>> {
  return {
    name: `frontierLattice(${lattice.name})`,
    minimum: Frontier.bottom(lattice),
    maximum: Frontier.closed(lattice),
    total: lattice.total,
    recordsWork: lattice.recordsWork,
    lessEqual: (a, b) => a.isAtOrBefore(b),
    compare(a, b) {
      // A missing element counts as later than any other, which puts the closed frontier last.
      const xs = timesOf(lattice, a), ys = timesOf(lattice, b);
      const at = xs.findIndex((x, i) => i < ys.length && lattice.compare(x, ys[i]) !== 0);
      return at < 0 ? ys.length - xs.length : lattice.compare(xs[at], ys[at]);
    },
    join: (a, b) => a.join(b),
    meet: (a, b) => a.meet(b),
    validate: (x) => void timesOf(lattice, x as Frontier<T>),
    encode: encodeFrontier,
    decode: (json) => decodeFrontier(lattice, json),
  };
}
