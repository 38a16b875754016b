/**
 * Random queries with one right answer and no errors: a limit or a numbering sorts by every column,
 * and a subquery that stands for a value has at most one row.
 */
import type { Random } from "../oracle/random.ts";
import { literal, TABLES, type Type, VIEWS } from "./histories.ts";

interface Value {
  readonly sql: string;
  readonly type: Type;
}

/** What an expression may name: its own query's columns, and those of the queries around it. */
interface Names {
  readonly own: readonly Value[];
  readonly outer: readonly Value[];
}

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
const COMPARISONS = ["=", "=", "<>", "<", "<=", ">", ">="];
const NUMBERS: Type[] = ["int", "numeric", "float8"];

export class Generator {
  readonly #random: Random;
  #names = 0;
  #relations: typeof TABLES = {};

  constructor(random: Random) {
    this.#random = random;
  }

  /** A query, and whether its rows have one right order. */
  query(): { text: string; ordered: boolean } {
    const random = this.#random, depth = 1 + random.below(2), types = this.#types();
    this.#names = 0;
    this.#relations = { ...TABLES, ...VIEWS };
    const start = random.chance(0.2) ? this.#with(depth - 1) : "";
    const ordered = random.chance(0.25), end = ordered ? this.#orderAll(types) : "";
    return { text: `${start}${this.#query(types, [], depth)}${end}`, ordered };
  }

  #any(...choices: (false | (() => string))[]): string {
    return this.#random.pick(choices.filter((choice) => choice !== false))();
  }

  #maybe(probability: number, text: () => string): string {
    return this.#random.chance(probability) ? text() : "";
  }

  #some<X>(most: number, make: () => X): X[] {
    return Array.from({ length: 1 + this.#random.below(most) }, make);
  }

  #types(): Type[] {
    return this.#some(3, () => this.#random.pick(TYPES));
  }

  #sortKey(sql: string): string {
    const random = this.#random;
    return sql + random.pick(["", "", " DESC"]) +
      random.pick(["", "", " NULLS FIRST", " NULLS LAST"]);
  }

  #sortKeys(keys: readonly string[]): string {
    const start = this.#random.below(keys.length);
    return [...keys.slice(start), ...keys.slice(0, start)].map((key) => this.#sortKey(key)).join(
      ", ",
    );
  }

  #orderAll(types: readonly Type[]): string {
    return ` ORDER BY ${this.#sortKeys(types.map((_, i) => `${i + 1}`))}`;
  }

  #with(depth: number): string {
    const random = this.#random, name = `w${this.#names++}`;
    if (random.chance(0.35)) {
      const types = this.#types(), query = this.#query(types, [], depth);
      this.#relations = { ...this.#relations, [name]: columnsOf(types) };
      return `WITH ${name} AS (${query}) `;
    }
    const base = this.#query(["int", "int"], [], 0), all = random.chance(0.4);
    const table = random.pick(["e", "e", "q", "totals"]);
    const own = ["w.c0", "w.c1", "t.a", "t.b"].map((sql) => ({ sql, type: "int" as const }));
    const join = `${random.pick(["JOIN", "JOIN", "LEFT JOIN"])} ${table} t ON t.a = w.c0`;
    const second = all ? "w.c1 + 1" : random.pick(["w.c1", "(w.c1 + t.b) % 3"]);
    const test = this.#maybe(0.4, () => ` AND ${this.#test({ own, outer: [] }, depth)}`);
    this.#relations = { [name]: columnsOf(["int", "int"]), ...random.chance(0.5) && TABLES };
    return `WITH RECURSIVE ${name} AS ((${base}) UNION${all ? " ALL" : ""} SELECT t.b, ${second} ` +
      `FROM ${name} w ${join} WHERE ${all ? "w.c1 BETWEEN 0 AND 2" : "true"}${test}) `;
  }

  #query(types: readonly Type[], outer: readonly Value[], depth: number): string {
    const random = this.#random, part = () => this.#query(types, outer, depth - 1);
    if (depth <= 0 || random.chance(0.7)) return this.#select(types, outer, depth);
    const limit = () => random.pick(["0", "1", "1", "2", "3", "NULL"]);
    return this.#any(
      () => {
        const operator = random.pick(["UNION", "INTERSECT", "EXCEPT"]) + random.pick(["", " ALL"]);
        return `(${part()}) ${operator} (${part()})`;
      },
      () => {
        const cut = this.#any(
          () => ` LIMIT ${limit()}`,
          () => ` LIMIT ${limit()} OFFSET ${limit()}`,
          () => ` OFFSET ${limit()}`,
        );
        return `SELECT * FROM (${part()}${this.#orderAll(types)}${cut}) t${this.#names++}`;
      },
      () => {
        const cut = `ORDER BY ${this.#sortKey("1")} FETCH FIRST ${
          1 + random.below(2)
        } ROWS WITH TIES`;
        return `SELECT * FROM (${part()} ${cut}) t${this.#names++}`;
      },
      () => {
        const rest = types.map((_, i) => this.#sortKey(`c${i}`)).join(", ");
        const first = `SELECT DISTINCT ON (c0) * FROM (${part()}) t${this
          .#names++} ORDER BY ${rest}`;
        return `SELECT * FROM (${first}) t${this.#names++}`;
      },
      () => {
        const all = types.map((_, i) => `c${i}`),
          kind = random.pick(["row_number", "rank", "dense_rank"]);
        const order = kind === "row_number" ? this.#sortKeys(all) : this.#sortKey(all.at(-1)!);
        const over = `${this.#maybe(0.6, () => "PARTITION BY c0 ")}ORDER BY ${order}`;
        const ranked = `SELECT *, ${kind}() OVER (${over}) AS k FROM (${part()}) t${this.#names++}`;
        const test = `k ${random.pick(["<=", "<", "=", ">"])} ${1 + random.below(2)}`;
        return `SELECT ${all.join(", ")} FROM (${ranked}) t${this.#names++} WHERE ${test}`;
      },
    );
  }

  #select(types: readonly Type[], outer: readonly Value[], depth: number): string {
    const random = this.#random, [from, own] = this.#from(outer, depth, random.below(depth + 2));
    const names = { own, outer };
    const tests = [
      this.#maybe(outer.length > 0 ? 0.6 : 0, () => this.#link(own, outer)),
      this.#maybe(0.4, () => this.#test(names, depth)),
    ].filter(Boolean);
    let rest = tests.length > 0 ? ` WHERE ${tests.join(" AND ")}` : "";
    let item = (type: Type) => this.#value(type, names, depth);
    const shape = random.below(10);
    if (shape < 3) {
      const keys = random.chance(0.3) ? [] : this.#some(2, () => random.pick(own));
      item = (type) =>
        keys.some((key) => key.type === type) && random.chance(0.5)
          ? this.#value(type, { own: keys, outer: [] }, 0)
          : this.#aggregate(type, own, false);
      if (keys.length > 0) rest += ` GROUP BY ${keys.map(({ sql }) => sql).join(", ")}`;
      rest += this.#maybe(0.3, () => ` HAVING ${item("int")} ${random.pick(COMPARISONS)} 1`);
    } else if (shape < 5) {
      const window = this.#window(own), plain = item;
      item = (type) => random.chance(0.6) ? window(type) : plain(type);
    }
    const items = types.map((type, i) => `${item(type)} AS c${i}`).join(", ");
    return `SELECT ${this.#maybe(0.12, () => "DISTINCT ")}${items} FROM ${from}${rest}`;
  }

  // A comparison of a column of one list with one of the other.
  #link(left: readonly Value[], right: readonly Value[], operators?: string[]): string {
    const random = this.#random;
    const pairs = left.flatMap((a) =>
      right.filter((b) => a.type === b.type || (a.type === "int" && b.type === "numeric"))
        .map((b) => [a.sql, b.sql])
    );
    operators ??= ["=", "=", "=", "=", "=", "<", "<>", "IS NOT DISTINCT FROM"];
    return pairs.length === 0 ? "true" : random.pick(pairs).join(` ${random.pick(operators)} `);
  }

  #from(outer: readonly Value[], depth: number, joins: number): [string, Value[]] {
    const random = this.#random;
    if (joins <= 0 || random.chance(0.3)) return this.#relation(outer, depth, "");
    const [left, a] = this.#from(outer, depth, joins - 1);
    const kind = random.pick(["INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL", "CROSS"]);
    const [right, b] = kind !== "RIGHT" && kind !== "FULL" && random.chance(0.25)
      ? this.#relation([...outer, ...a], Math.max(depth, 1), "LATERAL ")
      : this.#from(outer, depth - 1, joins - 2);
    const own = [...a, ...b];
    if (kind === "CROSS") return [`(${left} CROSS JOIN ${right})`, own];
    // PostgreSQL needs an equality for a full join.
    const link = this.#link(a, b, kind === "FULL" ? ["="] : undefined);
    const isFree = kind !== "FULL" || link !== "true";
    const more = this.#maybe(
      isFree ? 0.35 : 0,
      () => ` AND ${this.#test({ own, outer }, depth - 1)}`,
    );
    return [`(${left} ${kind} JOIN ${right} ON ${link}${more})`, own];
  }

  #relation(outer: readonly Value[], depth: number, lateral: string): [string, Value[]] {
    const random = this.#random, alias = `t${this.#names++}`;
    const named = (text: string, columns: Record<string, Type>): [string, Value[]] => [
      text,
      Object.entries(columns).map(([name, type]) => ({ sql: `${alias}.${name}`, type })),
    ];
    const types = this.#types(), list = types.map((_, i) => `c${i}`).join(", ");
    const value = (type: Type) => this.#value(type, { own: outer, outer: [] }, 0);
    if (random.chance(lateral ? 0.25 : 0.05)) {
      const call = this.#any(
        () => `generate_series(${value("int")} % 3, ${value("int")} % 4)`,
        () => `unnest(ARRAY[${this.#some(3, () => value("int")).join(", ")}])`,
      );
      const numbered = this.#maybe(0.4, () => " WITH ORDINALITY");
      const text = `${lateral}${call}${numbered} ${alias}(c0${numbered && ", c1"})`;
      return named(text, columnsOf(["int"]));
    }
    if (random.chance(0.05)) {
      const rows = this.#some(3, () => `(${types.map(value).join(", ")})`).join(", ");
      return named(`${lateral}(VALUES ${rows}) ${alias}(${list})`, columnsOf(types));
    }
    if (depth > 0 && (lateral || random.chance(0.3))) {
      const query = this.#query(types, outer, depth - 1);
      return named(`${lateral}(${query}) ${alias}`, columnsOf(types));
    }
    const table = random.pick(Object.keys(this.#relations));
    return named(`${table} ${alias}`, this.#relations[table]);
  }

  #test(names: Names, depth: number): string {
    const random = this.#random, type = random.pick([...names.own, { type: "int" as Type }]).type;
    const value = () => this.#value(type, names, depth - 1), not = random.pick(["", "NOT "]);
    const test = () => this.#test(names, depth - Number(random.chance(0.7)));
    const query = () => this.#query([type], [...names.own, ...names.outer], depth - 1);
    const comparison = random.pick(COMPARISONS), nests = depth > 0;
    return `(${
      this.#any(
        () => `${value()} ${comparison} ${value()}`,
        () => `${value()} ${comparison} ${literal(random, type, 0.02)}`,
        () => `${value()} IS ${not}NULL`,
        () => `${value()} IS ${not}DISTINCT FROM ${value()}`,
        () => `${value()} ${not}IN (${this.#some(3, () => literal(random, type)).join(", ")})`,
        () => `${value()} ${not}BETWEEN ${value()} AND ${value()}`,
        type === "text" && (() => `${value()} ${not}${random.pick(["LIKE", "ILIKE"])} '%b'`),
        nests && (() => `${not}${test()} ${random.pick(["AND", "OR", "OR"])} ${test()}`),
        nests && (() => `${test()} IS ${not}${random.pick(["TRUE", "FALSE", "UNKNOWN"])}`),
        nests && (() => `${not}EXISTS (${query()})`),
        nests && (() => `${value()} ${not}IN (${query()})`),
        nests && (() => `${value()} ${comparison} ${random.pick(["ANY", "ALL"])} (${query()})`),
        nests && (() => {
          const pair = this.#query([type, "int"], [...names.own, ...names.outer], depth - 1);
          return `(${value()}, ${this.#value("int", names, 0)}) ${not}IN (${pair})`;
        }),
      )
    })`;
  }

  #value(type: Type, names: Names, depth: number): string {
    const random = this.#random, { own, outer } = names;
    const columns = [...own, ...random.chance(0.3) ? outer : []].filter((c) => c.type === type);
    if (depth < 0 || random.chance(0.6)) {
      if (columns.length > 0 && random.chance(0.93)) return random.pick(columns).sql;
      if (depth < 0 || random.chance(0.5)) return literal(random, type);
    }
    if (type === "bool") return this.#test(names, depth);
    const of = (kind = type) => this.#value(kind, names, depth - 1), around = [...own, ...outer];
    return this.#any(
      () => `coalesce(${of()}, ${of()})`,
      () => `${random.pick(["nullif", "greatest", "least"])}(${of()}, ${of()})`,
      () => `CASE WHEN ${this.#test(names, depth - 1)} THEN ${of()} ELSE ${of()} END`,
      NUMBERS.includes(type) && (() => `(${of()} ${random.pick(["+", "-", "*"])} ${of()})`),
      NUMBERS.includes(type) && (() => `${of("int")}::${type}`),
      type === "int" && (() => `(${of()} ${random.pick(["/", "%"])} nullif(${of()}, 0))`),
      type === "int" && (() => `length(${of("text")})`),
      type === "text" && (() => `(${of()} || ${of(random.pick(["text", "int"] as const))})`),
      type === "date" && (() => `(${of()} + ${of("int")})`),
      depth > 0 && (() => {
        const query = this.#query([type], around, depth - 1);
        return `(${query} ORDER BY ${this.#sortKey("1")} LIMIT 1)`;
      }),
      depth > 0 && (() => {
        const [from, inner] = this.#from(around, depth - 1, 1), link = this.#link(inner, around);
        return `(SELECT ${this.#aggregate(type, inner, false)} FROM ${from} WHERE ${link})`;
      }),
      depth > 0 && type in BY_KEY && (() => {
        const alias = `t${this.#names++}`, key = this.#value("int", names, -1);
        return `(SELECT ${alias}.${BY_KEY[type]} FROM p ${alias} WHERE ${alias}.id = ${key})`;
      }),
    );
  }

  // With `over`, it is a window function, which takes no `DISTINCT` or `ORDER BY`.
  #aggregate(type: Type, own: readonly Value[], over: string | false, inOrder = true): string {
    const random = this.#random, names = { own, outer: [] };
    const of = (kind = type) => this.#value(kind, names, 0), any = () => random.pick(own).sql;
    const distinct = this.#maybe(over ? 0 : 0.25, () => "DISTINCT ");
    const filter = this.#maybe(0.2, () => ` FILTER (WHERE ${this.#test(names, 0)})`);
    const call = (name: string, args: string) => `${name}(${args})${filter}${over || ""}`;
    const list = (name: string, first: string, rest = "") => {
      const keys = [...distinct ? [] : [any()], first].map((key) => this.#sortKey(key)).join(", ");
      return call(name, `${distinct}${first}${rest}${over ? "" : ` ORDER BY ${keys}`}`);
    };
    const exact = () => of(random.pick(["int", "numeric"] as const)),
      lists = type === "text" && inOrder;
    const spread = random.pick(["var_samp", "var_pop", "stddev_samp", "stddev_pop"]);
    const listed = () => of(random.pick(["int", "text", "bool", "date"] as const));
    return this.#any(
      type !== "bool" && (() => call(random.pick(["min", "max"]), of())),
      type === "bool" && (() => call(random.pick(["bool_and", "bool_or", "every"]), of())),
      NUMBERS.includes(type) && (() => `(${call("sum", distinct + of())})::${type}`),
      type === "int" && (() => `(${call("count", "*")})::int`),
      type === "int" && (() => `(${call("count", distinct + any())})::int`),
      type === "int" && (() => call(random.pick(["bit_and", "bit_or"]), of())),
      type === "numeric" && (() => `round(${call("avg", distinct + exact())}, 8)`),
      type === "numeric" && (() => `round(${call(spread, distinct + exact())}, 8)`),
      type === "float8" && (() => `(round(${call("avg", of())} * 64.01) / 64)`),
      lists && (() => list("string_agg", of(), ", ','")),
      lists &&
        (() => `(${list(random.pick(["array_agg", "json_agg", "jsonb_agg"]), listed())})::text`),
    );
  }

  // Calls that depend on the order of peers all share one order of every column.
  #window(own: readonly Value[]): (type: Type) => string {
    const random = this.#random, names = { own, outer: [] };
    const partition = () => this.#maybe(0.5, () => `PARTITION BY ${random.pick(own).sql} `);
    const total = `${partition()}ORDER BY ${this.#sortKeys(own.map(({ sql }) => sql))}`;
    return (type) => {
      const isTotal = random.chance(0.5),
        key = random.pick(own),
        of = () => this.#value(type, names, 0);
      const spec = isTotal ? total : `${partition()}ORDER BY ${this.#sortKey(key.sql)}`;
      const unit = isTotal ? random.pick(["ROWS", "GROUPS"]) : random.pick(["RANGE", "GROUPS"]);
      const frame = this.#maybe(0.7, () => this.#frame(unit, key.type));
      const over = ` OVER (${spec}${frame})`, n = 1 + random.below(3);
      const aggregate = () => this.#aggregate(type, own, over, isTotal);
      return this.#any(
        aggregate,
        aggregate,
        () => this.#aggregate(type, own, ` OVER (${partition()})`, false),
        type === "int" && (() => `(${random.pick(["rank", "dense_rank"])}()${over})::int`),
        type === "int" && isTotal &&
          (() => `(${random.pick(["row_number()", `ntile(${n})`])}${over})::int`),
        type === "float8" &&
          (() => `round(${random.pick(["percent_rank", "cume_dist"])}()${over} * 64.01)`),
        isTotal && (() => {
          const offset = () => random.chance(0.8) ? n - 1 : this.#value("int", names, -1);
          const rest = this.#maybe(
            0.6,
            () => `, ${offset()}${this.#maybe(0.5, () => `, ${of()}`)}`,
          );
          return `${random.pick(["lag", "lead"])}(${of()}${rest})${over}`;
        }),
        isTotal && (() => `${random.pick(["first_value", "last_value"])}(${of()})${over}`),
        isTotal && (() => `nth_value(${of()}, ${n})${over}`),
      );
    };
  }

  #frame(unit: string, key: Type): string {
    const random = this.#random, n = () => random.below(3);
    const offset = () => unit === "RANGE" && key === "date" ? `INTERVAL '${n()} days'` : n();
    const near = unit !== "RANGE" || key === "date" || NUMBERS.includes(key)
      ? [`${offset()} PRECEDING`, "CURRENT ROW", `${offset()} FOLLOWING`]
      : ["CURRENT ROW"];
    const starts = ["UNBOUNDED PRECEDING", ...near], start = random.below(starts.length);
    const ends = [...near, "UNBOUNDED FOLLOWING"].slice(Math.max(start - 1, 0));
    const exclude = this.#maybe(
      0.2,
      () => ` EXCLUDE ${random.pick(["CURRENT ROW", "GROUP", "TIES"])}`,
    );
    return ` ${unit} BETWEEN ${starts[start]} AND ${random.pick(ends)}${exclude}`;
  }
}

const BY_KEY: Partial<Record<Type, string>> = { int: "b", text: "s", numeric: "n" };

function columnsOf(types: readonly Type[]): Record<string, Type> {
  return Object.fromEntries(types.map((type, i) => [`c${i}`, type]));
}
