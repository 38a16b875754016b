/** Which indexes and views a live query shares with others. */

import type { Relation, Schema, View } from "../database/schema.ts";
import { indexesIn } from "../lower/indexes.ts";
import { planQuery } from "../optimise/optimise.ts";
import type { Subscribers } from "../optimise/parameters.ts";
import type { SelectStmt } from "../parse/tree.ts";
import type { Catalogue, Table as Scannable, View as Expandable } from "../plan/catalogue.ts";
import type { Plan, Query } from "../plan/plan.ts";
import { nodesOf } from "../statements/lookup.ts";
import type { Index, Table } from "../tables/table.ts";
import type { SqlType } from "../types/type.ts";

/** Plans a query in which each shared view is a table. */
export function planLive(
  select: SelectStmt,
  schema: Schema,
  base: Catalogue = schema,
  subscribers?: Subscribers,
): Query {
  return planQuery(select, sharing(base, schema, new Map()), { live: true, subscribers });
}

function sharing(
  base: Catalogue,
  schema: Schema,
  seen: Map<Expandable, Scannable | Expandable>,
): Catalogue {
  const standIn = (found: Expandable): Scannable | Expandable => {
    const view = schema.relation(found.name) as View;
    if (view !== found || !view.shared) {
      return { ...found, catalogue: sharing(found.catalogue!, schema, seen) };
    }
    const { plan, order } = planView(view, schema), { name, outputs } = view;
    // After its own columns come any that only its order needs.
    const columns = plan.types.map((type, i) => ({
      name: outputs[i]?.name ?? "",
      type,
      hidden: i >= outputs.length,
    }));
    return { kind: "table", name, columns, keys: plan.keys, order, rows: largest(plan, schema) };
  };
  return {
    relation(name) {
      const found = base.relation(name);
      if (found?.kind !== "view") return found;
      return seen.get(found) ?? seen.set(found, standIn(found)).get(found);
    },
    names: () => base.names(),
    type: (name) => base.type?.(name),
    collation: base.collation,
  };
}

const planned = new WeakMap<View, { readonly version: number; readonly query: Query }>();

/** The plan of a shared view. */
export function planView(view: View, schema: Schema): Query {
  const known = planned.get(view);
  if (known?.version === schema.version) return known.query;
  const query = planLive(view.query, schema, view.catalogue);
  planned.set(view, { version: schema.version, query });
  return query;
}

// A guess at the size of a view.
function largest(plan: Plan, schema: Schema): number {
  const sizes = [...nodesOf(plan)].map((node) => {
    const relation = node.kind === "scan" ? schema.relation(node.table) : undefined;
    return relation?.kind === "table" ? relation.rows : 0;
  });
  return Math.max(0, ...sizes);
}

/**
 * What a plan takes for granted: the tables and views that it reads, their unique indexes, and its
 * enums. Also that no table has gained a column, which may change what a name, a `*`, a whole row or a
 * `NATURAL JOIN` means.
 */
export class Premises {
  readonly relations: readonly Relation[];
  readonly #indexes: [Table, Index][];
  readonly #widths: [Table, number][];

  constructor(
    names: Iterable<string>,
    readonly schema: Schema,
    readonly enums: readonly SqlType[] = [],
  ) {
    this.relations = [...schema.sourcesOf(names)];
    const tables = this.relations.filter((relation) => relation.kind === "table");
    this.#widths = tables.map((table) => [table, table.heap.width]);
    this.#indexes = tables.flatMap((table) =>
      table.definition.indexes.filter(({ entries }) => entries.unique)
        .map((index): [Table, Index] => [table, index])
    );
  }

  /** The names of the definitions that it rests on. */
  get names(): string[] {
    return [...this.relations, ...this.enums].map(({ name }) => name!);
  }

  get hold(): boolean {
    return this.relations.every((relation) => this.schema.relation(relation.name) === relation) &&
      this.enums.every((type) => this.schema.enums.get(type.name!) === type) &&
      this.#widths.every(([table, width]) => table.heap.width === width) &&
      this.#indexes.every(([table, index]) => table.definition.indexes.includes(index));
  }
}

/** An index of `CREATE INDEX` that a join can use in place of state of its own. */
export interface JoinIndex {
  readonly name: string;
  readonly table: Table;
  /** Its columns, in the join's order. */
  readonly key: readonly number[];
}

/** The indexes that the joins of a plan ask for. */
export function indexesFor(plan: Plan, schema: Schema): JoinIndex[] {
  return indexesIn(plan, ({ table: name, key }) => {
    const table = schema.relation(name);
    if (table?.kind !== "table") return undefined;
    const index = table.definition.indexes.find(({ origin, plain, entries: { columns } }) =>
      origin === "statement" && plain && columns.length === key.length &&
      columns.every((column) => key.includes(column))
    );
    return index && { name: index.name, table, key };
  });
}
