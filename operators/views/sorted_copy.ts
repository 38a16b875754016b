import { young } from "../../data/table/arrays.ts";
import { looksPlain } from "../../data/values/kind.ts";
import { compare, copy, show } from "../../data/values/mod.ts";
import { isPair } from "../../trace/updates.ts";
import { Bag, Place } from "../aggregates/bag.ts";
import { ASCENDING, type Sorting } from "../aggregates/order.ts";
import { noteEdited } from "./readable.ts";
import { readOnly } from "./read_only.ts";
import { held } from "../../data/size.ts";

/** A value for a reader: a copy, except for flat frozen objects, which no one can change. */
export function handOut<D>(value: D): D {
  if (typeof value !== "object" || value === null) return copy(value);
  if (isPair(value)) return young(handOut(value[0]), handOut(value[1])) as D;
  return isFlat(value) ? value : copy(value);
}

function isFlat(value: object): boolean {
  if (!looksPlain(value)) return false;
  for (const name in value) {
    const field = value[name];
    if (typeof field === "object" ? field !== null : Object.is(field, -0)) return false;
  }
  return Object.isFrozen(value);
}

function freezeArrays<D>(value: D): D {
  if (Array.isArray(value)) Object.freeze(value as unknown[]).forEach(freezeArrays);
  else if (typeof value === "object" && Object.isFrozen(value)) {
    for (const name in value) freezeArrays(value[name]);
  }
  return value;
}

const MOST_COPIES = 1_000_000;

/** Why a row cannot be listed once for each unit of its weight, if it cannot. */
export function unlistable(action: string, row: unknown, weight: number): RangeError | undefined {
  if (weight >= 0 && weight <= MOST_COPIES) return undefined;
  return new RangeError(
    `Cannot ${action}: the row ${show(row)} has weight ${weight}, not one from 1 to ${MOST_COPIES}`,
  );
}

/** The weight, if a row can be listed that often. */
export function timesListed(action: string, row: unknown, weight: number): number {
  const fault = unlistable(action, row, weight);
  if (fault) throw fault;
  return weight;
}

/** The shared copies in `rows`, each as often as its weight says; a negative one throws. */
export function listOf<D>(rows: Bag<D>, copies: (row: D) => D): D[] {
  const list: D[] = [];
  rows.each((_key, row, weight) => {
    timesListed("take a snapshot", row, weight);
    for (const shared = copies(row); weight > 0; weight--) list.push(shared);
  });
  return list;
}

/**
 * The copies that readers have been given of the engine's records. A copy is never compared or
 * hashed, so a reader who changes a `Date` or `Map` in one disturbs nothing else.
 */
export class Copies<D> {
  readonly #made = new WeakMap<object, D>();

  /** The one copy of a record, for as long as the engine holds that very record. */
  readonly of = (record: D): D => {
    if (typeof record !== "object" || record === null || isFlat(record)) return record;
    let shared = this.#made.get(record);
    if (shared !== undefined) return shared;
    // A lookup gives a pair's value alone, and should give the one that a snapshot has.
    shared = isPair(record)
      ? Object.freeze(young(this.of(record[0] as D), this.of(record[1] as D))) as D
      : freezeArrays(handOut(record));
    this.#made.set(record, shared);
    return shared;
  };
}

// Beyond this many edits, listing the records afresh is quicker than making them.
const MOST_EDITS = 128;

// At an index a row goes, or one comes, or both.
type Edit<D> = [index: number, goes: boolean, comes: boolean, record: D];

// A changed row mostly keeps its place, and then no other need move.
function addEdit<D>(edits: Edit<D>[], index: number, comes: boolean, record: D): void {
  const last = edits.at(-1);
  if (last !== undefined && last[1] === comes && last[2] !== comes) {
    const isBeside = comes ? index === last[0] : Math.abs(index - last[0]) === 1;
    if (isBeside) {
      edits[edits.length - 1] = [Math.min(index, last[0]), true, true, comes ? record : last[3]];
      return;
    }
  }
  edits.push([index, !comes, comes, record]);
}

const FIRST_NUMBER = [-Infinity];

// A number that never descends as records ascend. It settles most comparisons of numbered rows.
function sortKey(record: unknown): number {
  const first = Array.isArray(record) ? record[0] : undefined;
  if (typeof first === "number" && first === first) return first;
  return compare(record, FIRST_NUMBER) < 0 ? -Infinity : Infinity;
}

/** A view's records in order, for snapshots. */
export class SortedCopy<D> {
  readonly #records = new Bag<D>();
  readonly #place = new Place<D>(0, true);
  readonly #copies: Pick<Copies<D>, "of">;
  readonly #sorting: Sorting<D>;
  #snapshot: readonly D[] | undefined = undefined;
  #isStale = true;
  // The last snapshot, not frozen, while it is worth editing; and each row that has come or gone since.
  #list: D[] | undefined = undefined;
  #edits: Edit<D>[] = [];

  /** Starts empty, and lists the copies that `copies` makes. */
  constructor(copies: Pick<Copies<D>, "of">, sorting?: Sorting<D>) {
    this.#sorting = sorting ?? { order: ASCENDING, keyOf: sortKey };
    this.#copies = copies;
  }

  /** What it holds. */
  get [held](): unknown[] {
    return [this.#records];
  }

  /** Adds to a record's weight. */
  add(record: D, weight: number): void {
    const { order, keyOf } = this.#sorting;
    this.#records.add(order, keyOf(record), record, weight, this.#place);
    const { before, rank, value } = this.#place;
    this.#isStale = true;
    if (this.#list === undefined) return;
    const isEdit = Math.abs(weight) === 1 && !unlistable("", record, before + weight);
    if (isEdit) addEdit(this.#edits, rank, weight > 0, value as D);
    if (!isEdit || this.#edits.length > MOST_EDITS) this.#keep();
  }

  /** All records: the same array until one changes. */
  snapshot(): readonly D[] {
    if (!this.#isStale) return this.#snapshot!;
    const { of } = this.#copies, before = this.#snapshot;
    const list = this.#list ?? listOf(this.#records, of);
    let head = list.length, tail = list.length;
    for (const [index, goes, comes, record] of this.#edits) {
      if (comes) list.splice(index, Number(goes), of(record));
      else list.splice(index, 1);
      head = Math.min(head, index);
      tail = Math.min(tail, list.length - index - Number(comes));
    }
    this.#keep(list);
    this.#isStale = false;
    this.#snapshot = readOnly(list.slice());
    noteEdited(before, this.#snapshot, [head, tail]);
    return this.#snapshot;
  }

  #keep(list?: D[]): void {
    this.#list = list;
    if (list === undefined) this.#snapshot = undefined;
    this.#edits = [];
    // Positions cost time to count, so only edits get them.
    this.#place.bound = list ? Infinity : 0;
  }
}

/** The error for a record that has no key. */
export function notPair(action: string, record: unknown): TypeError {
  return new TypeError(`Cannot ${action}: ${show(record)} is not a [key, value] pair (see keyBy)`);
}
