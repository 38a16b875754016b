/**
 * Random queries with one right answer and no errors: a limit or a numbering sorts by every column,
 * and a subquery that stands for a value has at most one row.
 */
import { COMPARISONS, Expressions, type Value } from "./expressions.ts";
import { TABLES, type Type, VIEWS } from "./histories.ts";

const TYPES: Type[] = [
  "int",
  "int",
  "int",
  "int",
  "text",
  "text",
  "bool",
  "numeric",
  "float8",
  "date",
];

export class Generator extends Expressions {
  #relations: typeof TABLES = {};

  /** A query, and whether its rows have one right order. */
  next(): { text: string; ordered: boolean } {
    const random = this.random, depth = random.pick([1, 1, 2, 2, 3]), types = this.#types();
    this.names = 0;
    this.#relations = { ...TABLES, ...VIEWS };
    const start = random.chance(0.2) ? this.#with([], depth - 1) : "";
    const ordered = random.chance(0.25), end = ordered ? this.#orderAll(types) : "";
    return { text: `${start}${this.query(types, [], depth)}${end}`, ordered };
  }

  #types(): Type[] {
    return this.some(3, () => this.random.pick(TYPES));
  }

  #orderAll(types: readonly Type[]): string {
    return ` ORDER BY ${this.sortKeys(types.map((_, i) => `${i + 1}`))}`;
  }

  #with(outer: readonly Value[], depth: number): string {
    const random = this.random, name = this.alias();
    if (random.chance(0.35)) {
      const types = this.#types(), query = this.query(types, outer, depth);
      this.#relations = { ...this.#relations, [name]: columnsOf(types) };
      return `WITH ${name} AS (${query}) `;
    }
    // Paths multiply, and the query may join them many times, so there are few to start with.
    const all = random.chance(0.4), few = all ? " ORDER BY 2 DESC NULLS LAST, 1 LIMIT 2" : "";
    const base = this.query(["int", "int"], outer, 0) + few;
    const table = random.pick(["e", "e", "q", "totals"]);
    const own = ["w.c0", "w.c1", "t.a", "t.b"].map((sql) => ({ sql, type: "int" as const }));
    const join = `${random.pick(["JOIN", "JOIN", "LEFT JOIN"])} ${table} t ON t.a = w.c0`;
    const second = all ? "w.c1 + 1" : random.pick(["w.c1", "(w.c1 + t.b) % 3"]);
    const test = this.maybe(0.4, () => ` AND ${this.test({ own, outer }, depth)}`);
    this.#relations = { [name]: columnsOf(["int", "int"]), ...random.chance(0.5) && TABLES };
    return `WITH RECURSIVE ${name} AS ((${base}) UNION${all ? " ALL" : ""} SELECT t.b, ${second} ` +
      `FROM ${name} w ${join} WHERE ${all ? "w.c1 BETWEEN 1 AND 2" : "true"}${test}) `;
  }

  protected query(types: readonly Type[], outer: readonly Value[], depth: number): string {
    const random = this.random, part = () => this.query(types, outer, depth - 1);
    if (depth <= 0 || random.chance(0.7)) return this.#select(types, outer, depth);
    const limit = () => random.pick(["0", "1", "1", "2", "3", "NULL"]);
    return this.any(
      () => {
        const around = this.#relations, text = `${this.#with(outer, depth - 1)}${part()}`;
        this.#relations = around;
        return `SELECT * FROM (${text}) ${this.alias()}`;
      },
      () => {
        const operator = random.pick(["UNION", "INTERSECT", "EXCEPT"]) + random.pick(["", " ALL"]);
        return `(${part()}) ${operator} (${part()})`;
      },
      () => {
        const cut = this.any(
          () => ` LIMIT ${limit()}`,
          () => ` LIMIT ${limit()} OFFSET ${limit()}`,
          () => ` OFFSET ${limit()}`,
        );
        return `SELECT * FROM (${part()}${this.#orderAll(types)}${cut}) ${this.alias()}`;
      },
      () => {
        const cut = `ORDER BY ${this.sortKey("1")} FETCH FIRST ${
          1 + random.below(2)
        } ROWS WITH TIES`;
        return `SELECT * FROM (${part()} ${cut}) ${this.alias()}`;
      },
      () => {
        const rest = types.map((_, i) => this.sortKey(`c${i}`)).join(", ");
        const first = `SELECT DISTINCT ON (c0) * FROM (${part()}) ${this.alias()} ORDER BY ${rest}`;
        return `SELECT * FROM (${first}) ${this.alias()}`;
      },
      () => {
        const all = types.map((_, i) => `c${i}`),
          kind = random.pick(["row_number", "rank", "dense_rank"]);
        const order = kind === "row_number" ? this.sortKeys(all) : this.sortKey(all.at(-1)!);
        const over = `${this.maybe(0.6, () => "PARTITION BY c0 ")}ORDER BY ${order}`;
        const ranked = `SELECT *, ${kind}() OVER (${over}) AS k FROM (${part()}) ${this.alias()}`;
        const test = `k ${random.pick(["<=", "<", "=", ">"])} ${1 + random.below(2)}`;
        return `SELECT ${all.join(", ")} FROM (${ranked}) ${this.alias()} WHERE ${test}`;
      },
    );
  }

  #select(types: readonly Type[], outer: readonly Value[], depth: number): string {
    const random = this.random, [from, own] = this.from(outer, depth, random.below(depth + 2));
    const names = { own, outer };
    const tests = [
      this.maybe(outer.length > 0 ? 0.6 : 0, () => this.link(own, outer)),
      this.maybe(0.4, () => this.test(names, depth)),
    ].filter(Boolean);
    let rest = tests.length > 0 ? ` WHERE ${tests.join(" AND ")}` : "";
    let item = (type: Type) => this.value(type, names, depth);
    const shape = random.below(10);
    if (shape < 3) {
      const keys = random.chance(0.3) ? [] : this.some(2, () => random.pick(own));
      item = (type) =>
        keys.some((key) => key.type === type) && random.chance(0.5)
          ? this.value(type, { own: keys, outer }, depth)
          : this.aggregate(type, names, false, depth - 1);
      if (keys.length > 0) rest += ` GROUP BY ${keys.map(({ sql }) => sql).join(", ")}`;
      rest += this.maybe(0.3, () => ` HAVING ${item("int")} ${random.pick(COMPARISONS)} 1`);
      if (keys.length > 0 && random.chance(0.2)) {
        const window = this.window([...keys, { sql: "count(*)::int", type: "int" }]), plain = item;
        item = (type) => random.chance(0.6) ? window(type) : plain(type);
      }
    } else if (shape < 5) {
      const window = this.window(own), plain = item;
      item = (type) => random.chance(0.6) ? window(type) : plain(type);
    }
    const series = () => `generate_series(1, ${this.value("int", names, -1)} % 3)`;
    const expands = (type: Type) => shape >= 5 && type === "int" && random.chance(0.05);
    const items = types.map((type, i) => `${expands(type) ? series() : item(type)} AS c${i}`).join(
      ", ",
    );
    return `SELECT ${this.maybe(0.12, () => "DISTINCT ")}${items} FROM ${from}${rest}`;
  }

  protected from(outer: readonly Value[], depth: number, joins: number): [string, Value[]] {
    const random = this.random;
    if (joins > 0 && random.chance(0.08)) return this.#joinUsing();
    if (joins <= 0 || random.chance(0.3)) return this.#relation(outer, depth, "");
    const [left, a] = this.from(outer, depth, joins - 1);
    const kind = random.pick(["INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL", "CROSS"]);
    const [right, b] = kind !== "RIGHT" && kind !== "FULL" && random.chance(0.25)
      ? this.#relation([...outer, ...a], Math.max(depth, 1), "LATERAL ")
      : this.from(outer, depth - 1, joins - 2);
    const own = [...a, ...b];
    if (kind === "CROSS") return [`(${left} CROSS JOIN ${right})`, own];
    // PostgreSQL needs an equality for a full join.
    const link = this.link(a, b, kind === "FULL" ? ["="] : undefined);
    const isFree = kind !== "FULL" || link !== "true";
    const more = this.maybe(
      isFree ? 0.35 : 0,
      () => ` AND ${this.test({ own, outer }, depth - 1)}`,
    );
    return [`(${left} ${kind} JOIN ${right} ON ${link}${more})`, own];
  }

  #joinUsing(): [string, Value[]] {
    const random = this.random, alias = this.alias();
    const kind = random.pick(["INNER", "LEFT", "RIGHT", "FULL"]),
      left = random.pick(["e", "q", "totals"]);
    const joined = random.chance(0.5)
      ? `${left} NATURAL ${kind} JOIN p`
      : `${left} ${kind} JOIN r USING (a)`;
    const own = ["a", "b", "id"].map((name) => ({ sql: `${alias}.${name}`, type: "int" as const }));
    return [`(${joined}) ${alias}`, own];
  }

  #relation(outer: readonly Value[], depth: number, lateral: string): [string, Value[]] {
    const random = this.random, alias = this.alias();
    const named = (text: string, columns: Record<string, Type>): [string, Value[]] => [
      text,
      Object.entries(columns).map(([name, type]) => ({ sql: `${alias}.${name}`, type })),
    ];
    const types = this.#types(), list = types.map((_, i) => `c${i}`).join(", ");
    const value = (type: Type) => this.value(type, { own: outer, outer: [] }, 0);
    if (random.chance(lateral ? 0.25 : 0.05)) {
      const call = this.any(
        () => `generate_series(${value("int")} % 3, ${value("int")} % 4)`,
        () => `unnest(ARRAY[${this.some(3, () => value("int")).join(", ")}])`,
      );
      const numbered = this.maybe(0.4, () => " WITH ORDINALITY");
      const text = `${lateral}${call}${numbered} ${alias}(c0${numbered && ", c1"})`;
      return named(text, columnsOf(["int"]));
    }
    if (random.chance(0.05)) {
      const rows = this.some(3, () => `(${types.map(value).join(", ")})`).join(", ");
      return named(`${lateral}(VALUES ${rows}) ${alias}(${list})`, columnsOf(types));
    }
    if (depth > 0 && (lateral || random.chance(0.3))) {
      const query = this.query(types, outer, depth - 1);
      return named(`${lateral}(${query}) ${alias}`, columnsOf(types));
    }
    const table = random.pick(Object.keys(this.#relations));
    return named(`${table} ${alias}`, this.#relations[table]);
  }
}

function columnsOf(types: readonly Type[]): Record<string, Type> {
  return Object.fromEntries(types.map((type, i) => [`c${i}`, type]));
}
