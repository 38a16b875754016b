/**
 * Progress of a group, with no coordinator.
 *
 * Each member's frontier only moves forward, by join, and a retired id stays retired, so replicas
 * converge whatever is lost, repeated or reordered. The group's frontier is the meet over members.
 *
 * Invariant: `#tree` is a complete binary tree in an array. Its second half holds the members'
 * frontiers (empty in unused slots) and every other node is the meet of its two children, so node 1
 * is the group's frontier and a report recomputes one path.
 *
 * @module
 */
import { type Frontier, frontierLattice, frontierOf, timesOf } from "./frontier.ts";
import { decodeText, parseJson, stringifyJson, type TextLimits } from "./json.ts";
import type { Lattice } from "./lattice.ts";
import {
  frontierLessEqual,
  isBeyond,
  joinFrontiers,
  meetFrontiers,
  type Minimal,
  NO_TIMES,
} from "./minimal.ts";
import { text as ids } from "./scalars.ts";
import { decodeValue, entriesOf, field, items, PathError } from "./shape.ts";
import { show } from "../data/values/show.ts";

const FORMAT_VERSION = 1;

/**
 * One replica's knowledge of how far each member of a group has come.
 *
 * ```ts
 * import assert from "node:assert/strict";
 * import { Frontier, natural, Watermarks } from "@tideline/dataflow/lattice";
 *
 * const here = new Watermarks(natural, ["a", "b"]);
 * const there = new Watermarks(natural, ["a", "b"]);
 * here.report("a", Frontier.of(natural, 10));
 * there.report("b", Frontier.of(natural, 7));
 * assert.deepEqual(here.frontier.elements, [0]);
 *
 * here.merge(Watermarks.fromText(natural, there.toText()));
 * assert.deepEqual(here.frontier.elements, [7]);
 * assert.deepEqual(here.laggards(), ["b"]);
 * ```
 */
export class Watermarks<T> {
  /** The order of the times. */
  readonly lattice: Lattice<T>;
  readonly #slots = new Map<string, number>();
  readonly #idAt: string[] = [];
  readonly #freeSlots: number[] = [];
  readonly #retired = new Set<string>();
  #tree: Minimal<T>[] = [NO_TIMES, NO_TIMES];

  /** Starts every member at the minimum. All replicas of a group start with the same members. */
  constructor(lattice: Lattice<T>, members: Iterable<string>) {
    this.lattice = lattice;
    if (typeof members === "string") {
      throw new TypeError(`Cannot track ${show(members)}: members are a list of ids`);
    }
    const bottom = [lattice.minimum];
    for (const member of members) {
      this.#checkNew(member);
      this.#add(member, bottom);
    }
    if (this.#slots.size === 0) {
      throw new RangeError("Cannot track a group without members: everything would be complete");
    }
  }

  /** Reads `toText`'s output. Bad text throws a `SyntaxError` that says what is wrong and where. */
  static fromText<T>(lattice: Lattice<T>, text: string, limits?: TextLimits): Watermarks<T> {
    return decodeText(`watermarks of ${lattice.name}`, text, limits, (json) => {
      for (const [key, expected] of [["version", FORMAT_VERSION], ["lattice", lattice.name]]) {
        field(json, key as string, (found) => {
          if (found === expected) return;
          throw new PathError(`expected ${show(expected)}, found ${show(found)}`);
        });
      }
      const frontiers = frontierLattice(lattice);
      const readMember = (id: string, part: unknown): [string, Frontier<T>] => [
        id,
        decodeValue(frontiers, part),
      ];
      const members = field(json, "members", (all) => entriesOf(all, readMember));
      const retired = field(json, "retired", (all) => items(all, (id) => decodeValue(ids, id)));
      const marks = new Watermarks(lattice, [...members.map(([id]) => id), ...retired]);
      for (const [id, frontier] of members) marks.report(id, frontier);
      for (const id of retired) marks.retire(id);
      return marks;
    });
  }

  /** What every member has completed. It never moves back. */
  get frontier(): Frontier<T> {
    return frontierOf(this.lattice, this.#tree[1]);
  }

  /** The ids of the members, finished ones included and retired ones not, in order. */
  get members(): string[] {
    return [...this.#slots.keys()].sort(ids.compare);
  }

  /** The ids that have been retired, in order. */
  get retired(): string[] {
    return [...this.#retired].sort(ids.compare);
  }

  /** How far `member` is known to have come. A retired member is closed. */
  frontierOf(member: string): Frontier<T> {
    return frontierOf(this.lattice, this.#timesOf(member, "read the progress of"));
  }

  /**
   * Records that `member` has reached `frontier`, in O(log members), and says whether that was
   * news. Old and repeated reports, and those of retired members, change nothing.
   */
  report(member: string, frontier: Frontier<T>): boolean {
    return this.#advance(member, timesOf(this.lattice, frontier));
  }

  /** Records that `member` will send nothing more, so that it holds nothing back. */
  finish(member: string): boolean {
    return this.#advance(member, NO_TIMES);
  }

  /**
   * Adds `newcomer` at the frontier of the unfinished member `sponsor`, and returns that frontier.
   * Call it on the replica that the sponsor reports to: then whoever learns of the sponsor's later
   * progress learns of the newcomer too.
   */
  admit(newcomer: string, sponsor: string): Frontier<T> {
    this.#checkNew(newcomer);
    const start = this.#timesOf(sponsor, "admit a member through");
    if (start.length === 0) {
      throw new RangeError(
        `Cannot admit ${show(newcomer)}: its sponsor ${show(sponsor)} has finished`,
      );
    }
    this.#add(newcomer, start);
    return frontierOf(this.lattice, start);
  }

  /**
   * Removes `member` for good and keeps only its id. Retiring an unfinished member gives up on its
   * remaining work, so make sure first that it has stopped.
   */
  retire(member: string): boolean {
    this.#timesOf(member, "retire");
    return this.#bury(member);
  }

  /**
   * Takes in all that `other` knows, and says whether any of it was news. It throws, and changes
   * nothing, if `other` has a member unknown here that is behind what was already declared complete.
   */
  merge(other: Watermarks<T>): boolean {
    if (!(other instanceof Watermarks) || other.lattice.name !== this.lattice.name) {
      const found = other instanceof Watermarks ? `those of ${other.lattice.name}` : show(other);
      throw new TypeError(`Cannot merge watermarks of ${this.lattice.name} with ${found}`);
    }
    const newcomers = [...other.#slots.keys()].filter((member) => !this.#knows(member));
    for (const member of newcomers) {
      if (frontierLessEqual(this.lattice, this.#tree[1], other.#timesOf(member))) continue;
      throw new RangeError(
        `Cannot merge watermarks: the new member ${show(member)} is at ` +
          `${other.frontierOf(member)}, behind the frontier ${this.frontier}; ` +
          "admit members on their sponsor's own replica",
      );
    }
    let changed = newcomers.length > 0;
    for (const member of newcomers) this.#add(member, other.#timesOf(member));
    for (const member of other.#slots.keys()) {
      changed = this.#advance(member, other.#timesOf(member)) || changed;
    }
    for (const member of other.#retired) changed = this.#bury(member) || changed;
    return changed;
  }

  /**
   * Who holds the frontier back: the members that sit on one of its elements. Given `time`, the
   * members that have not completed it (or not reached it, if values record work). In order of id.
   */
  laggards(time?: T): string[] {
    const lattice = this.lattice, tree = this.#tree, found: string[] = [];
    if (time !== undefined) lattice.validate?.(time);
    const lags = (times: Minimal<T>): boolean => {
      if (time === undefined) return tree[1].some((t) => isBeyond(lattice, times, t));
      if (!lattice.recordsWork) return isBeyond(lattice, times, time);
      return times.some((done) => !lattice.lessEqual(time, done));
    };
    const visit = (node: number): void => {
      if (!lags(tree[node])) return;
      if (node >= tree.length / 2) return void found.push(this.#idAt[node - tree.length / 2]);
      visit(2 * node);
      visit(2 * node + 1);
    };
    visit(1);
    return found.sort(ids.compare);
  }

  /** An independent copy, such as a newcomer's first replica. */
  clone(): Watermarks<T> {
    const copy = new Watermarks(this.lattice, [...this.#slots.keys(), ...this.#retired]);
    copy.merge(this);
    return copy;
  }

  /** Its one JSON text, to gossip or store. Replicas that know the same write the same text. */
  toText(): string {
    const { encode } = frontierLattice(this.lattice);
    return stringifyJson({
      version: FORMAT_VERSION,
      lattice: this.lattice.name,
      members: new Map(this.members.map((member) => [member, encode!(this.frontierOf(member))])),
      retired: this.retired,
    });
  }

  /** For `JSON.stringify`, which throws on an integer beyond 2^53: use `toText` for those. */
  toJSON(): unknown {
    return parseJson(this.toText());
  }

  #knows(member: string): boolean {
    return this.#slots.has(member) || this.#retired.has(member);
  }

  #checkNew(member: string): void {
    ids.validate!(member);
    if (!this.#knows(member)) return;
    const cause = this.#slots.has(member) ? "it is a member already" : "retired ids are not reused";
    throw new RangeError(`Cannot add ${show(member)}: ${cause}`);
  }

  #timesOf(member: string, action = "find"): Minimal<T> {
    const slot = this.#slots.get(member);
    if (slot !== undefined) return this.#tree[this.#tree.length / 2 + slot];
    if (this.#retired.has(member)) return NO_TIMES;
    throw new RangeError(`Cannot ${action} ${show(member)}: it is not a member`);
  }

  #advance(member: string, times: Minimal<T>): boolean {
    const known = this.#timesOf(member, "record progress for");
    const joined = joinFrontiers(this.lattice, known, times);
    if (joined !== known) this.#set(this.#slots.get(member)!, joined);
    return joined !== known;
  }

  #add(member: string, times: Minimal<T>): void {
    const slot = this.#freeSlots.pop() ?? this.#idAt.length;
    if (slot === this.#tree.length / 2) {
      const leaves = this.#tree.slice(slot);
      this.#tree = new Array(4 * slot).fill(NO_TIMES);
      leaves.forEach((leaf, i) => this.#set(i, leaf));
    }
    this.#idAt[slot] = member;
    this.#slots.set(member, slot);
    this.#set(slot, times);
  }

  #bury(member: string): boolean {
    if (this.#retired.has(member)) return false;
    this.#retired.add(member);
    const slot = this.#slots.get(member);
    if (slot !== undefined) {
      this.#slots.delete(member);
      this.#freeSlots.push(slot);
      this.#set(slot, NO_TIMES);
    }
    return true;
  }

  #set(slot: number, times: Minimal<T>): void {
    const tree = this.#tree;
    for (let node = tree.length / 2 + slot; tree[node] !== times; node >>= 1) {
      tree[node] = times;
      if (node === 1) return;
      times = meetFrontiers(this.lattice, tree[node & ~1], tree[node | 1]);
    }
  }
}
