import { show } from "../../data/values/mod.ts";
import { readValue } from "../codec/value.ts";
import type { Work } from "../journal/disk.ts";
import type { FrameReader } from "../journal/frames.ts";
import {
  COMMIT,
  readChanges,
  type StoredChange,
  SUMMARY,
  SUMMARY_END,
  type TableShape,
} from "./changes.ts";

/** A table in a store's file. */
export class StoredTable implements Required<TableShape> {
  /** The changes to its rows since it was last empty, for as long as they are kept. */
  changes: StoredChange[] | undefined;
  /** How many rows those changes add, and in how many bytes. */
  rows = 0;
  bytes = 0;

  constructor(readonly key: readonly number[] | null, readonly weights: string) {}
}

/** The tables and notes of a store, and how much of its file is no longer needed. */
export class Catalogue {
  readonly tables = new Map<string, StoredTable>();
  readonly notes = new Map<string, unknown>();
  /** Where the compacted state ends, plus what has been added since that it could not improve on. */
  compacted = 0;
  /** About how many bytes hold rows that commits since then have removed. */
  removed = 0;
  #keepsChanges = false;
  #hasDeleted = false;

  /** Reads a whole file. It keeps the bytes of the changes, and decodes no row. */
  static *read(frames: FrameReader): Work<Catalogue> {
    const catalogue = new Catalogue();
    catalogue.#keepsChanges = true;
    let kind = COMMIT;
    for (let frame; (frame = yield* frames.next());) {
      kind = frame.u8();
      if (kind < COMMIT || kind > SUMMARY_END) {
        throw frame.error(`the frame kind ${kind} is unknown`);
      }
      const changes = readChanges(frame), problem = catalogue.check(changes);
      if (problem) throw frame.error(problem);
      catalogue.apply(changes);
      if (kind !== COMMIT) catalogue.restart(frames.position.offset);
    }
    // It was whole when it got its name, so no crash explains this.
    if (kind === SUMMARY) throw frames.damage("it is cut short inside its compacted state");
    return catalogue;
  }

  /** Why `changes` cannot be applied, if they cannot. */
  check(changes: readonly StoredChange[]): string | undefined {
    let made: Map<string, TableShape | undefined> | undefined;
    for (const change of changes) {
      const { kind, name } = change;
      if (kind === "note") continue;
      const table = made?.has(name) ? made.get(name) : this.tables.get(name);
      if (kind === "create") (made ??= new Map()).set(name, tableOf(change));
      else if (!table) return `there is no table ${show(name)}`;
      else if (kind === "drop") (made ??= new Map()).set(name, undefined);
      else if (kind !== "clear" && (kind === "update") !== (table.key === null)) {
        return `the table ${show(name)} has ${table.key ? "a" : "no"} key, and takes no ${kind}`;
      }
    }
  }

  /** Takes in checked changes. */
  apply(changes: readonly StoredChange[]): void {
    for (const change of changes) {
      const { kind, name, length, bytes } = change, table = this.tables.get(name)!;
      if (kind === "note") {
        const value = change.decode(readValue);
        if (value === undefined) this.notes.delete(name);
        else this.notes.set(name, value);
      } else if (kind === "create" || kind === "drop" || kind === "clear") {
        this.removed += table?.bytes ?? 0;
        if (kind === "drop") this.tables.delete(name);
        else if (kind === "create") this.tables.set(name, tableOf(change));
        else this.tables.set(name, new StoredTable(table.key, table.weights));
        if (kind !== "drop" && this.#keepsChanges) this.tables.get(name)!.changes = [];
      } else {
        table.changes?.push(change);
        if (kind === "delete") {
          this.removed += bytes.length + length * table.bytes / (table.rows || 1);
          this.#hasDeleted = true;
          continue;
        }
        if (kind === "insert" && change.isFull && !this.#hasDeleted) this.compacted += bytes.length;
        table.rows += length;
        table.bytes += bytes.length;
        // A removal by weight repeats its row, and so stands for as many bytes again.
        if (change.weighted) this.removed += 2 * bytes.length;
      }
    }
  }

  /** Counts from a compacted state that ends at `size`. */
  restart(size: number): void {
    this.compacted = size;
    this.removed = 0;
    this.#hasDeleted = false;
  }

  /** Lets go of the bytes that `read` kept, and keeps no more. */
  forgetChanges(): void {
    if (!this.#keepsChanges) return;
    this.#keepsChanges = false;
    for (const table of this.tables.values()) table.changes = undefined;
  }
}

function tableOf(create: StoredChange): StoredTable {
  return create.decode((body) => {
    const shape = readValue(body), [key, weights] = Array.isArray(shape) ? shape : [];
    const isKey = key === null || (Array.isArray(key) && key.every(Number.isSafeInteger));
    if (isKey && typeof weights === "string") return new StoredTable(key, weights);
    throw body.error(`${show(shape)} does not describe a table`);
  });
}
