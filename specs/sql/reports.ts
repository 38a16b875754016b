/**
 * Random queries of the kind that reports are: tables joined on keys and then grouped, compared with
 * their own groups, or cut short. The optimiser rearranges these most, and `generate.ts` makes few.
 */
import { COMPARISONS, Expressions, type Value } from "./expressions.ts";
import { TABLES } from "./histories.ts";

interface Range {
  readonly table: string;
  readonly name: string;
  readonly columns: readonly Value[];
}

export class Reports extends Expressions {
  next(): { text: string } {
    this.names = 0;
    return { text: this.query() };
  }

  protected query(): string {
    const random = this.random, [first, ...others] = this.#ranges(2 + random.below(3));
    const keys = new Map([[first, this.#key(first)]]), tests: string[] = [];
    const outer = random.pick([0, 0, 0.3, 1]);
    let from = `${first.table} ${first.name}`;
    for (const range of others) {
      const [known, key] = random.pick([...keys]), own = this.#key(range);
      const equals = random.chance(0.9) ? "=" : "IS NOT DISTINCT FROM";
      const more = this.maybe(0.15, () => ` AND ${this.link(known.columns, range.columns)}`);
      from += ` ${random.chance(outer) ? "LEFT " : ""}JOIN ${range.table} ${range.name}` +
        ` ON ${random.chance(0.7) ? key : this.#key(known)} ${equals} ${own}${more}`;
      keys.set(range, own);
    }
    const ranges = [...keys.keys()], facts = random.pick(ranges), key = keys.get(facts)!;
    for (const range of ranges) if (random.chance(0.2)) tests.push(this.#filter(range));
    if (random.chance(0.5)) tests.push(this.#onGroups(facts, key, [...keys.values()]));
    const rows = `FROM ${from}${tests.length > 0 ? ` WHERE ${tests.join(" AND ")}` : ""}`;
    const columns = ranges.flatMap((range) => range.columns).map(({ sql }) => sql);
    if (random.chance(0.25)) {
      const shown = [...first.columns.map(({ sql }) => sql), random.pick(columns)];
      // Where the first table's rows have one match each, its own columns settle the order.
      const isLookup = others.every((range) => keys.get(range)!.endsWith(".id")) &&
        first.table !== "q" && first.table !== "e" && !from.includes("DISTINCT");
      const order = this.sortKeys(isLookup ? shown.slice(0, -1) : shown);
      return `SELECT ${shown.join(", ")} ${rows} ORDER BY ${order} LIMIT ${1 + random.below(4)}`;
    }
    const part = () =>
      this.any(
        () => random.pick([...keys.values()]),
        () => this.#key(random.pick(ranges)),
        () => random.pick(columns),
        () => `(${random.pick(columns)} IS NULL)`,
      );
    const group = random.chance(0.15) ? [] : this.some(2, part);
    const calls = this.some(2, () => this.#call(random.chance(0.9) ? facts : first));
    const end = group.length > 0 ? ` GROUP BY ${group.join(", ")}` : "";
    return `SELECT ${[...group, ...calls].join(", ")} ${rows}${end}`;
  }

  protected from(): [string, Value[]] {
    const [{ table, name, columns }] = this.#ranges(1);
    return [`${table} ${name}`, [...columns]];
  }

  #ranges(count: number, tables = Object.keys(TABLES)): Range[] {
    return Array.from({ length: count }, () => {
      const table = this.random.pick(tables), name = this.alias();
      const columns = Object.entries(TABLES[table])
        .map(([column, type]) => ({ sql: `${name}.${column}`, type }));
      return { table, name, columns };
    });
  }

  #key({ table, name, columns }: Range): string {
    if ("id" in TABLES[table] && this.random.chance(0.6)) return `${name}.id`;
    return this.random.pick(columns.filter(({ type }) => type === "int")).sql;
  }

  #filter({ table, name, columns }: Range): string {
    const random = this.random;
    if (table !== "r" || random.chance(0.5)) return this.test({ own: columns, outer: [] }, 0);
    const time = `DATE '2024-01-01' + INTERVAL '${12 * random.below(7)} hours'`;
    const sides = [`${name}.d`, random.chance(0.8) ? time : `(${time})::timestamptz`];
    return (random.chance(0.5) ? sides : sides.reverse()).join(` ${random.pick(COMPARISONS)} `);
  }

  #call({ columns }: Range): string {
    const random = this.random;
    const { sql } = random.pick(columns.filter(({ type }) => type === "int" || type === "numeric"));
    const name = random.pick(["count", "sum", "sum", "avg", "min", "max"]);
    return this.any(
      () => "count(*)",
      () => `${name}(${sql})`,
      () => `${name}(${sql})`,
      () => `${name}(coalesce(${sql}, 1))`,
      () =>
        `${name}(CASE WHEN ${this.test({ own: columns, outer: [] }, 0)} THEN ${sql} ELSE 0 END)`,
      () => this.aggregate(random.pick(columns).type, { own: columns, outer: [] }, false, 0),
    );
  }

  // A test on the groups that the rows of `facts`, or of another table, make by a key.
  #onGroups(facts: Range, key: string, keys: readonly string[]): string {
    const random = this.random;
    const [twin] = this.#ranges(1, random.chance(0.8) ? [facts.table] : undefined);
    const own = twin.table === facts.table ? key.replace(facts.name, twin.name) : this.#key(twin);
    const rows = `FROM ${twin.table} ${twin.name}`, comparison = random.pick(COMPARISONS);
    const figure = `${random.pick(["count", "sum", "avg", "max"])}(${this.#key(twin)})`;
    const sought = random.pick(keys), not = this.maybe(0.2, () => "NOT ");
    return this.any(
      () =>
        `${sought} ${not}IN (SELECT ${own} ${rows} GROUP BY 1 HAVING ${figure} ${comparison} 2)`,
      () => `${this.#key(facts)} ${comparison} (SELECT ${figure} ${rows} WHERE ${own} = ${sought})`,
      () =>
        `${not}EXISTS (SELECT ${rows} WHERE ${own} = ${sought} AND ` +
        `${this.link(twin.columns, facts.columns, ["<>"])})`,
    );
  }
}
