/** The tables, views and types of a database, as the planner sees them. */

import type { RangeVar } from "../parse/tree.ts";
import type { Catalogue, Table as Scannable, View as Expandable } from "../plan/catalogue.ts";
import type { Named } from "../tables/objects.ts";
import type { Table } from "../tables/table.ts";
import { notSupported, SqlError } from "../types/error.ts";
import { suggest } from "../types/suggest.ts";
import type { SqlType } from "../types/type.ts";

export interface View extends Expandable {
  readonly sql: string;
  readonly outputs: readonly Named[];
  /** The tables and views that it names, with how many columns each had when it was made. */
  readonly widths: ReadonlyMap<string, number>;
  /** The enums that it mentions. */
  readonly types: readonly string[];
  readonly materialized: boolean;
  /** Whether live queries read one copy of its rows, and do not each work them out. */
  readonly shared: boolean;
}

export type Relation = Table | View;

export class Schema implements Catalogue {
  readonly relations: Map<string, Relation> = new Map();
  readonly enums: Map<string, SqlType> = new Map();
  /** Moves on with each change or undoing of one, so that what was planned before is not used. */
  version = 0;
  /** The enums that have been looked up since it was last cleared. */
  readonly mentioned: Set<string> = new Set();

  constructor(readonly collation: string | undefined) {}

  relation(name: string): Relation | undefined {
    return this.relations.get(name);
  }

  names(): Iterable<string> {
    return this.relations.keys();
  }

  type(name: string): SqlType | undefined {
    const type = this.enums.get(name);
    if (type) this.mentioned.add(name);
    return type;
  }

  get tables(): Table[] {
    return [...this.relations.values()].filter((relation) => relation.kind === "table");
  }

  get views(): View[] {
    return [...this.relations.values()].filter((relation) => relation.kind === "view");
  }

  /** The views, each after those that it reads. */
  get viewsInOrder(): View[] {
    const all = this.views, views = new Set<View>();
    const add = (view: View) => {
      if (views.has(view)) return;
      for (const read of all) if (view.widths.has(read.name)) add(read);
      views.add(view);
    };
    all.forEach(add);
    return [...views];
  }

  /** The name that these parts mean. A followed table of another schema is called `schema.table`. */
  known(parts: readonly string[], location?: number): string {
    const whole = parts.join(".");
    return parts[0] !== "public" && this.relations.has(whole)
      ? whole
      : unqualified(parts, location);
  }

  /** The table of that name. */
  table(name: string, location?: number): Table {
    const found = this.relations.get(name);
    if (found?.kind === "table") return found;
    if (found) {
      throw new SqlError("42809", `Cannot use "${name}" as a table: it is a view`, { location });
    }
    const hint = suggest(name, [...this.names()]);
    throw new SqlError("42P01", `Cannot find table "${name}"`, { location, hint });
  }

  /** The table that a statement names. */
  target(range: RangeVar): Table {
    return this.table(this.known(partsOf(range), range.location), range.location);
  }

  /** The table on which `CREATE INDEX` made an index of that name. */
  indexed(name: string): Table | undefined {
    return this.tables.find(({ definition }) => definition.origins.some((o) => o.index === name));
  }

  /** Whether a table, view or index has that name. */
  has(name: string): boolean {
    return this.relations.has(name) || this.indexed(name) !== undefined;
  }

  /** The tables and views behind some names, through views too. */
  sourcesOf(names: Iterable<string>, found: Set<Relation> = new Set()): Set<Relation> {
    for (const name of names) {
      const relation = this.relations.get(name);
      if (relation === undefined || found.has(relation)) continue;
      found.add(relation);
      if (relation.kind === "view") this.sourcesOf(relation.widths.keys(), found);
    }
    return found;
  }

  /** The same schema, but with each relation as `replace` gives it. */
  seenAs(replace: (relation: Relation) => Scannable | Expandable): Catalogue {
    return {
      relation: (name) => {
        const found = this.relations.get(name);
        return found && replace(found);
      },
      names: () => this.names(),
      type: (name) => this.type(name),
      collation: this.collation,
    };
  }
}

/** The name of an object in the one schema that there is. */
export function nameOf(range: RangeVar): string {
  return unqualified(partsOf(range), range.location);
}

function partsOf({ catalogname, schemaname, relname }: RangeVar): string[] {
  return [catalogname, schemaname, relname].filter((part) => part !== undefined);
}

/** The same for the parts of a name. */
export function unqualified(parts: readonly string[], location?: number): string {
  if (parts.length === 1 || (parts.length === 2 && parts[0] === "public")) return parts.at(-1)!;
  throw notSupported(`the schema "${parts.at(-2)}"`, location);
}
