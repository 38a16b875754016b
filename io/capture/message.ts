import { mismatch } from "../../data/values/show.ts";
import type { Lattice } from "../../lattice/lattice.ts";
import { type Minimal, minimalOf } from "../../lattice/minimal.ts";
import { natural } from "../../lattice/natural.ts";
import { copy } from "../../data/values/copy.ts";
import { type Algebra, integers } from "../../data/weights/algebra.ts";
import { Updates } from "../../trace/updates.ts";

/** @internal Updates that are certain: each record changes at its time by exactly its weight. */
export interface UpdatesMessage<D, T, W> {
  /** Tells it from a statement. */
  readonly kind: "updates";
  /** The updates. A capture has at most one for each record and time, however often it is sent. */
  readonly updates: Updates<D, T, W>;
}

/** How many distinct updates each time has, of those beyond `lower` and not beyond `upper`. */
export interface Statement<T> {
  /** Tells it from updates. */
  readonly kind: "progress";
  /** The frontier where the interval starts. */
  readonly lower: readonly T[];
  /** The frontier where it ends. Empty means that the collection never changes again. */
  readonly upper: readonly T[];
  /** The times that have updates, and how many. It counts records, not weights. */
  readonly counts: readonly (readonly [time: T, count: number])[];
}

/** A fact about a collection. Messages stay true when they are repeated, reordered or rebatched. */
export type CaptureMessage<D, T = number, W = number> = UpdatesMessage<D, T, W> | Statement<T>;

/** Throws unless `message` is one. Bytes, and clones made by `postMessage`, are the usual slips. */
export function requireMessage<D, T, W>(message: CaptureMessage<D, T, W>): void {
  if (message?.kind === "progress" && Array.isArray(message.counts)) return;
  if (message?.kind === "updates" && message.updates instanceof Updates) return;
  const expected = "a statement or `Updates` (bytes need decodeCapture, and threads need bytes)";
  throw mismatch(message, "a message of a capture", expected);
}

/** The times and weights of a capture, where they are not the default ones. */
export interface Domains<T, W> {
  /** The order of times. Default: `natural`. */
  readonly lattice?: Lattice<T>;
  /** How weights combine. Default: `integers`. */
  readonly weights?: Algebra<W>;
}

/** `domains` with its defaults filled in. */
export function withDefaults<T, W>(domains: Domains<T, W>): Required<Domains<T, W>> {
  return {
    lattice: domains.lattice ?? natural as Lattice<unknown> as Lattice<T>,
    weights: domains.weights ?? integers as Algebra<unknown> as Algebra<W>,
  };
}

/** Times from outside as a frontier, checked and copied. By default, nothing is complete. */
export function frontierOf<T>(
  lattice: Lattice<T>,
  times: readonly T[] = [lattice.minimum],
): Minimal<T> {
  if (!Array.isArray(times)) throw mismatch(times, "a frontier", "an array of times");
  for (const time of times) lattice.validate?.(time);
  return minimalOf(lattice, copy(times));
}
