import type { Lattice } from "../lattice/lattice.ts";
import { compare, hash } from "../data/values/mod.ts";
import type { Algebra } from "../data/weights/algebra.ts";
import type { Page, PageRef } from "./page.ts";

/** An order of keys: by a 30-bit prefix, and then by the key itself. */
export interface Layout {
  /** What errors call it. */
  readonly name: string;
  /** An integer from 0 to 2^30 - 1, the same for equal keys. */
  prefix(key: unknown): number;
}

/** The default layout. Keys are spread evenly, so a lookup can guess where its key is. */
export const hashed: Layout = { name: "hashed", prefix: (key) => hash(key) >>> 2 };

/** Compares two keys, each with its prefix. */
export function compareKeys(prefixA: number, a: unknown, prefixB: number, b: unknown): number {
  return prefixA - prefixB || (a === b ? 0 : compare(a, b));
}

/** What all batches of one trace have in common. */
export interface Format<T, W> {
  /** The order of times. */
  readonly lattice: Lattice<T>;
  /** How weights add up. */
  readonly weights: Algebra<W>;
  /** The order of keys. */
  readonly layout: Layout;
  /** Takes each new page into other storage; by default pages stay as they are. */
  readonly store?: <K, V>(page: Page<K, V, W>) => PageRef<K, V, W>;
  /** The rows that the next page should have, if fewer than usual. */
  readonly pageRows?: () => number;
  /** How many times longer than usual a batch waits for others to merge with. */
  readonly patience?: number;
  /** Called when a merge has replaced its batches, whose result a further merge may soon replace. */
  readonly merged?: () => void;
}

/** An allowance of work. */
export interface Fuel {
  /** Reports work done, in rows, and tells whether to pause. */
  spend(work: number): boolean;
}

/** The allowance that never runs out. */
export const UNLIMITED: Fuel = { spend: () => false };
