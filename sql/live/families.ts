/**
 * The families of a database. One that has lost its last member is kept for a while: the next query
 * with its text would otherwise have to read the tables again.
 *
 * @module
 */

import { KeyTable } from "../../data/table/key_table.ts";
import type { Cell } from "../types/type.ts";
import type { Family } from "./family.ts";

// How many families with no member are kept, and for how many commits.
const MOST_IDLE = 8, PATIENCE = 1000;

/** A query's text, and the parameters that all of a family must agree in. */
export type FamilyKey = readonly [text: string, ...fixed: Cell[]];

export class Families {
  // Those that take new members.
  readonly #byKey = new KeyTable<FamilyKey, Family>();
  readonly #keys = new Map<Family, FamilyKey>();
  // Oldest first, each with the number of commits at which it goes.
  readonly #idle = new Map<Family, number>();
  #commits = 0;

  /** The family for a new member. One with none is not used if it is not `current`. */
  take(key: FamilyKey, current: (family: Family) => boolean, make: () => Family): Family {
    let family = this.#byKey.get(key);
    if (family && (family.hasFailed || family.size === 0 && !current(family))) {
      this.#close(family);
      family = undefined;
    }
    if (family === undefined) {
      this.#byKey.set(key, family = make());
      this.#keys.set(family, key);
    }
    this.#idle.delete(family);
    return family;
  }

  /** Notes that a member has left. */
  release(family: Family): void {
    if (family.size > 0) return;
    const isBusy = family.pipeline.leaveClock !== undefined;
    if (isBusy || !this.#keys.has(family) || family.hasFailed) return this.#close(family);
    this.#idle.set(family, this.#commits + PATIENCE);
    if (this.#idle.size > MOST_IDLE) this.#close(this.#idle.keys().next().value!);
  }

  /** Notes that a commit has changed a table. */
  age(): void {
    if (this.#idle.size === 0) return;
    this.#commits++;
    for (const [family, end] of this.#idle) if (end <= this.#commits) this.#close(family);
  }

  /** Gives those that pass `test` no more members. */
  closeIf(test: (family: Family) => boolean): void {
    for (const family of this.#keys.keys()) if (test(family)) this.#close(family);
  }

  #close(family: Family): void {
    const key = this.#keys.get(family);
    if (key) this.#byKey.delete(key);
    this.#keys.delete(family);
    this.#idle.delete(family);
    if (family.size === 0) family.dispose();
  }
}
