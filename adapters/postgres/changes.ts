/**
 * The changes that `pgoutput` sends, from their arrival until they are applied.
 *
 * Invariant: the first `#whole` changes are all those of the transactions that end by `position`.
 * Only they are ever applied, so no transaction shows in part.
 *
 * @module
 */

import type { Buffer } from "node:buffer";
import { type Pgoutput, PgoutputPlugin } from "pg-logical-replication";
import type { Replica } from "../../sql/database/replica.ts";
import { HashIndex } from "../../sql/tables/hash_index.ts";
import type { Table } from "../../sql/tables/table.ts";
import type { Cell } from "../../sql/types/type.ts";
import type { Catalogue, Part, ServerTable } from "./catalogue.ts";
import { type CellReader, cellReader } from "./cells.ts";
import { Outdated } from "./errors.ts";

/** A large value that an update left alone is `undefined`. */
type Tuple = (Cell | undefined)[];

/** A followed table, and how to find its rows. */
class Target {
  readonly readers: readonly CellReader[];
  readonly #index: HashIndex;
  readonly #key: Tuple = [];

  constructor(readonly table: Table, readonly source: ServerTable) {
    this.readers = table.definition.columns.map(({ type }) => cellReader(type));
    this.#index = table.primary?.entries ?? wholeRows(table);
  }

  /** Inserts, deletes or updates a row. With neither tuple, it truncates. */
  apply(before: Tuple | undefined, after: Tuple | undefined): void {
    const { table } = this;
    if (before !== undefined) {
      const { columns } = this.#index, key = this.#key;
      for (let i = 0; i < columns.length; i++) key[i] = before[columns[i]];
      const row = this.#index.find(key);
      if (row < 0) throw new Outdated(`table "${table.name}" lacks a row that the server changed`);
      for (let i = 0; after !== undefined && i < after.length; i++) {
        if (after[i] === undefined) after[i] = table.heap.cell(row, i) as Cell;
      }
      table.remove(row);
    }
    if (after !== undefined) {
      table.append(after as Cell[]);
      table.admit(1);
    } else if (before === undefined) table.clear();
  }
}

const WHOLE_ROWS = "\0";

// An index of every column, in which NULL equals NULL.
function wholeRows(table: Table): HashIndex {
  const { definition } = table, known = definition.indexes.find(({ name }) => name === WHOLE_ROWS);
  if (known) return known.entries;
  const columns = definition.columns.map((_, i) => i);
  const entries = new HashIndex(table.heap, columns, columns.map(() => (cell) => [cell]), false);
  const index = {
    name: WHOLE_ROWS,
    origin: "constraint",
    entries,
    plain: false,
    signature: "",
  } as const;
  table.fill(index, table.heap.scan());
  table.define({ ...definition, indexes: [...definition.indexes, index] });
  return entries;
}

/** A table or partition on the server. */
interface Leaf {
  readonly part: Part;
  /** Absent while the table is in error. */
  readonly target: Target | undefined;
  /** The place in the table of each column that is sent, or -1. */
  places: readonly number[];
}

const BEGIN = 66, COMMIT = 67, DELETE = 68, INSERT = 73, RELATION = 82, TRUNCATE = 84, UPDATE = 85;
const NEW = 78, NULL = 110, TEXT = 116;

export class Changes {
  /** Where the last whole transaction ends in the server's log. */
  position: number;
  /** The ids of the transactions that have described a table anew, as they do after DDL. */
  readonly doubted: number[] = [];
  /** Whether a table has changed that is in error for one of its values. */
  mayHaveMended = false;
  readonly #leaves = new Map<number, Leaf>();
  readonly #parser = new PgoutputPlugin({ protoVersion: 1, publicationNames: [] });
  // Three entries for each change: the arguments of `apply`, after its target.
  #pending: (Target | Tuple | undefined)[] = [];
  #whole = 0;
  // The id of the transaction that is arriving, or 0.
  #transaction = 0;
  // Where the last tuple ended.
  #at = 0;

  constructor(
    catalogue: Catalogue,
    readonly replica: Replica,
    position: number,
  ) {
    this.position = position;
    for (const source of catalogue.tables) {
      if (source.fault ?? source.unpublished) continue;
      const table = replica.schema.table(source.name);
      const target = table.fault === undefined ? new Target(table, source) : undefined;
      for (const part of source.leaves) this.#leaves.set(part.oid, { part, target, places: [] });
    }
  }

  /** How many changes can be applied. */
  get ready(): number {
    return this.#whole / 3;
  }

  /** Takes one message, and tells whether it ends a transaction. */
  read(bytes: Buffer): boolean {
    const tag = bytes[0];
    if (tag === INSERT || tag === UPDATE || tag === DELETE) this.#row(tag, bytes);
    else if (tag === BEGIN) this.#transaction = bytes.readUInt32BE(17);
    else if (tag === RELATION) this.#relation(bytes);
    else if (tag === TRUNCATE) this.#truncate(bytes);
    else if (tag === COMMIT) {
      this.#transaction = 0;
      this.#whole = this.#pending.length;
      this.sentUpTo(bytes.readUInt32BE(10) * 2 ** 32 + bytes.readUInt32BE(14));
    }
    return tag === COMMIT;
  }

  /** Notes that the server has sent all that committed before a position. */
  sentUpTo(position: number): void {
    if (this.#transaction === 0 && position > this.position) this.position = position;
  }

  /** In a commit: writes the whole transactions to the tables. */
  apply(): void {
    const changes = this.#pending;
    this.#pending = changes.splice(this.#whole);
    this.#whole = 0;
    for (let i = 0; i < changes.length; i += 3) {
      const target = changes[i] as Target;
      this.replica.touch(target.table);
      target.apply(changes[i + 1] as Tuple | undefined, changes[i + 2] as Tuple | undefined);
    }
  }

  #leafAt(bytes: Buffer, at: number): Leaf | undefined {
    const leaf = this.#leaves.get(bytes.readUInt32BE(at));
    if (leaf === undefined || leaf.target !== undefined) return leaf;
    this.mayHaveMended = true;
  }

  #row(tag: number, bytes: Buffer): void {
    const leaf = this.#leafAt(bytes, 1);
    if (leaf === undefined) return;
    const first = this.#tuple(leaf, bytes, 6);
    if (tag === INSERT) this.#pending.push(leaf.target, undefined, first);
    else if (tag === DELETE) this.#pending.push(leaf.target, first, undefined);
    // An update that keeps its key has no old row.
    else if (bytes[5] === NEW) this.#pending.push(leaf.target, first, first);
    else this.#pending.push(leaf.target, first, this.#tuple(leaf, bytes, this.#at + 1));
  }

  #tuple({ target, places }: Leaf, bytes: Buffer, at: number): Tuple {
    const { readers } = target!, cells: Tuple = new Array(readers.length);
    at += 2;
    for (let i = 0; i < places.length; i++) {
      const kind = bytes[at++], place = places[i];
      if (kind === TEXT) {
        const start = at + 4;
        at = start + (bytes[at] << 24 | bytes[at + 1] << 16 | bytes[at + 2] << 8 | bytes[at + 3]);
        if (place >= 0) cells[place] = readers[place](bytes, start, at);
      } else if (kind === NULL && place >= 0) cells[place] = null;
    }
    this.#at = at;
    return cells;
  }

  #truncate(bytes: Buffer): void {
    const leaves = Array.from(
      { length: bytes.readUInt32BE(1) },
      (_, i) => this.#leafAt(bytes, 6 + 4 * i),
    );
    for (const target of new Set(leaves.map((leaf) => leaf?.target))) {
      if (target === undefined) continue;
      // Nothing here says which rows were in which partition.
      if (leaves.filter((leaf) => leaf?.target === target).length < target.source.leaves.length) {
        throw new Outdated(`a partition of table "${target.table.name}" was truncated`);
      }
      this.#pending.push(target, undefined, undefined);
    }
  }

  #relation(bytes: Buffer): void {
    const { relationOid, columns, keyColumns } = this.#parser.parse(
      bytes,
    ) as Pgoutput.MessageRelation;
    this.doubted.push(this.#transaction);
    const leaf = this.#leaves.get(relationOid >>> 0);
    if (leaf?.target === undefined) return;
    const { source } = leaf.target, names = source.columns.map(({ name }) => name);
    const isKnown = ({ name, typeOid, typeMod }: Pgoutput.RelationColumn) =>
      leaf.part.columns!.some((c) =>
        c.name === name && c.type === typeOid >>> 0 && c.modifier === typeMod
      );
    const fits = columns.every(isKnown) &&
      names.every((name) => columns.some((column) => column.name === name)) &&
      (source.key ?? names).every((name) => keyColumns.includes(name));
    if (!fits) throw new Outdated(`the columns of table "${source.name}" have changed`);
    leaf.places = columns.map(({ name }) => names.indexOf(name));
  }
}
