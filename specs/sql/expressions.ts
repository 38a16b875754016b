/** Random expressions that cannot fail: tests, values, aggregates and window functions. */
import type { Random } from "../oracle/random.ts";
import { literal, type Type } from "./histories.ts";

export interface Value {
  readonly sql: string;
  readonly type: Type;
}

/** What an expression may name: its own query's columns, and those of the queries around it. */
interface Names {
  readonly own: readonly Value[];
  readonly outer: readonly Value[];
}

export const COMPARISONS = ["=", "=", "<>", "<", "<=", ">", ">="];
const NUMBERS: Type[] = ["int", "numeric", "float8"];
const BY_KEY: Partial<Record<Type, string>> = { int: "b", text: "s", numeric: "n" };

export abstract class Expressions {
  protected readonly random: Random;
  protected names = 0;

  constructor(random: Random) {
    this.random = random;
  }

  protected abstract query(types: readonly Type[], outer: readonly Value[], depth: number): string;
  protected abstract from(outer: readonly Value[], depth: number, joins: number): [string, Value[]];

  protected alias(): string {
    return `t${this.names++}`;
  }

  protected any(...choices: (false | (() => string))[]): string {
    return this.random.pick(choices.filter((choice) => choice !== false))();
  }

  protected maybe(probability: number, text: () => string): string {
    return this.random.chance(probability) ? text() : "";
  }

  protected some<X>(most: number, make: () => X): X[] {
    return Array.from({ length: 1 + this.random.below(most) }, make);
  }

  protected sortKey(sql: string): string {
    const random = this.random;
    return sql + random.pick(["", "", " DESC"]) +
      random.pick(["", "", " NULLS FIRST", " NULLS LAST"]);
  }

  protected sortKeys(keys: readonly string[]): string {
    const start = this.random.below(keys.length);
    return [...keys.slice(start), ...keys.slice(0, start)].map((key) => this.sortKey(key)).join(
      ", ",
    );
  }

  // A comparison of a column of one list with one of the other.
  protected link(left: readonly Value[], right: readonly Value[], operators?: string[]): string {
    const random = this.random;
    const pairs = left.flatMap((a) =>
      right.filter((b) => a.type === b.type || (a.type === "int" && b.type === "numeric"))
        .map((b) => [a.sql, b.sql])
    );
    operators ??= ["=", "=", "=", "=", "=", "<", "<>", "IS NOT DISTINCT FROM"];
    return pairs.length === 0 ? "true" : random.pick(pairs).join(` ${random.pick(operators)} `);
  }

  protected test(names: Names, depth: number): string {
    const random = this.random, type = random.pick([...names.own, { type: "int" as Type }]).type;
    const value = () => this.value(type, names, depth - 1), not = random.pick(["", "NOT "]);
    const test = () => this.test(names, depth - Number(random.chance(0.7)));
    const query = () => this.query([type], [...names.own, ...names.outer], depth - 1);
    const comparison = random.pick(COMPARISONS), nests = depth > 0;
    return `(${
      this.any(
        () => `${value()} ${comparison} ${value()}`,
        () => `${value()} ${comparison} ${literal(random, type, 0.02)}`,
        () => `${value()} IS ${not}NULL`,
        () => `${value()} IS ${not}DISTINCT FROM ${value()}`,
        () => `${value()} ${not}IN (${this.some(3, () => literal(random, type)).join(", ")})`,
        () => `${value()} ${not}BETWEEN ${value()} AND ${value()}`,
        type === "text" && (() => `${value()} ${not}${random.pick(["LIKE", "ILIKE"])} '%b'`),
        nests && (() => `${not}${test()} ${random.pick(["AND", "OR", "OR"])} ${test()}`),
        nests && (() => `${test()} IS ${not}${random.pick(["TRUE", "FALSE", "UNKNOWN"])}`),
        nests && (() => {
          const [from, own] = this.from([], 0, 0),
            link = this.maybe(0.5, () => ` WHERE ${this.link(own, names.own)}`);
          return `${value()} ${comparison} (SELECT ${
            this.aggregate(type, { own, outer: [] }, false, 0)
          } FROM ${from}${link})`;
        }),
        nests && (() => {
          const [from, own] = this.from([], 0, 0),
            other = this.link(own, names.own, ["<>", "<>", "<", ">="]);
          return `${not}EXISTS (SELECT FROM ${from} WHERE ${
            this.link(own, names.own)
          } AND ${other})`;
        }),
        nests && (() => `${not}EXISTS (${query()})`),
        nests && (() => `${value()} ${not}IN (${query()})`),
        nests && (() => `${value()} ${comparison} ${random.pick(["ANY", "ALL"])} (${query()})`),
        nests && (() => {
          const pair = this.query([type, "int"], [...names.own, ...names.outer], depth - 1);
          return `(${value()}, ${this.value("int", names, 0)}) ${not}IN (${pair})`;
        }),
      )
    })`;
  }

  protected value(type: Type, names: Names, depth: number): string {
    const random = this.random, { own, outer } = names;
    const columns = [...own, ...random.chance(0.3) ? outer : []].filter((c) => c.type === type);
    if (depth < 0 || random.chance(0.6)) {
      if (columns.length > 0 && random.chance(0.93)) return random.pick(columns).sql;
      if (depth < 0 || random.chance(0.5)) return literal(random, type);
    }
    if (type === "bool") return this.test(names, depth);
    const of = (kind = type) => this.value(kind, names, depth - 1), around = [...own, ...outer];
    return this.any(
      () => `coalesce(${of()}, ${of()})`,
      () => `${random.pick(["nullif", "greatest", "least"])}(${of()}, ${of()})`,
      () => `CASE WHEN ${this.test(names, depth - 1)} THEN ${of()} ELSE ${of()} END`,
      NUMBERS.includes(type) && (() => `(${of()} ${random.pick(["+", "-", "*"])} ${of()})`),
      NUMBERS.includes(type) && (() => `${of("int")}::${type}`),
      type === "int" && (() => `(${of()} ${random.pick(["/", "%"])} nullif(${of()}, 0))`),
      type === "int" && (() => `length(${of("text")})`),
      type === "text" && (() => `(${of()} || ${of(random.pick(["text", "int"] as const))})`),
      type === "date" && (() => `(${of()} + ${of("int")})`),
      depth > 0 && (() => {
        const query = this.query([type], around, depth - 1);
        return `(${query} ORDER BY ${this.sortKey("1")} LIMIT 1)`;
      }),
      depth > 0 && (() => {
        const [from, inner] = this.from(around, depth - 1, 1), link = this.link(inner, around);
        return `(SELECT ${
          this.aggregate(type, { own: inner, outer: around }, false, depth - 2)
        } FROM ${from} WHERE ${link})`;
      }),
      depth > 0 && type === "text" && (() => {
        const query = this.query([random.pick(["int", "text"] as const)], around, depth - 1);
        return `ARRAY(${query} ORDER BY ${this.sortKey("1")})::text`;
      }),
      depth > 0 && type in BY_KEY && (() => {
        const alias = this.alias(), key = this.value("int", names, -1);
        return `(SELECT ${alias}.${BY_KEY[type]} FROM p ${alias} WHERE ${alias}.id = ${key})`;
      }),
    );
  }

  // With `over`, it is a window function, which takes no `DISTINCT` or `ORDER BY`.
  protected aggregate(
    type: Type,
    { own, outer }: Names,
    over: string | false,
    depth: number,
    inOrder = true,
  ): string {
    const random = this.random, isMixed = !over && random.chance(0.3);
    const names = { own, outer: isMixed ? outer : [] };
    // A call that read only outer columns would belong to the outer query.
    const tied = (sql: string) => isMixed ? `CASE WHEN ${any()} IS NOT NULL THEN ${sql} END` : sql;
    const of = (kind = type) => tied(this.value(kind, names, over ? 0 : Math.max(depth, 0)));
    const any = () => random.pick(own).sql;
    const distinct = this.maybe(over ? 0 : 0.25, () => "DISTINCT ");
    const isFiltered = own.every(({ sql }) => !sql.startsWith("count"));
    const filter = this.maybe(
      isFiltered ? 0.2 : 0,
      () => ` FILTER (WHERE ${tied(this.test(names, 0))})`,
    );
    const call = (name: string, args: string) => `${name}(${args})${filter}${over || ""}`;
    const list = (name: string, first: string, rest = "") => {
      const keys = [...distinct ? [] : [any()], first].map((key) => this.sortKey(key)).join(", ");
      return call(name, `${distinct}${first}${rest}${over ? "" : ` ORDER BY ${keys}`}`);
    };
    const exact = () => of(random.pick(["int", "numeric"] as const)),
      lists = type === "text" && inOrder;
    const spread = random.pick(["var_samp", "var_pop", "stddev_samp", "stddev_pop"]);
    const listed = () => of(random.pick(["int", "text", "bool", "date"] as const));
    return this.any(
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
  protected window(own: readonly Value[]): (type: Type) => string {
    const random = this.random, names = { own, outer: [] };
    const partition = () => this.maybe(0.5, () => `PARTITION BY ${random.pick(own).sql} `);
    const total = `${partition()}ORDER BY ${this.sortKeys(own.map(({ sql }) => sql))}`;
    return (type) => {
      const isTotal = random.chance(0.5),
        key = random.pick(own),
        of = () => this.value(type, names, 0);
      const spec = isTotal ? total : `${partition()}ORDER BY ${this.sortKey(key.sql)}`;
      const unit = isTotal ? random.pick(["ROWS", "GROUPS"]) : random.pick(["RANGE", "GROUPS"]);
      const frame = this.maybe(0.7, () => this.#frame(unit, key.type));
      const over = ` OVER (${spec}${frame})`, n = 1 + random.below(3);
      const aggregate = () => this.aggregate(type, names, over, 0, isTotal);
      return this.any(
        aggregate,
        aggregate,
        () => this.aggregate(type, names, ` OVER (${partition()})`, 0, false),
        type === "int" && (() => `(${random.pick(["rank", "dense_rank"])}()${over})::int`),
        type === "int" && isTotal &&
          (() => `(${random.pick(["row_number()", `ntile(${n})`])}${over})::int`),
        type === "float8" &&
          (() => `round(${random.pick(["percent_rank", "cume_dist"])}()${over} * 64.01)`),
        isTotal && (() => {
          const offset = () => random.chance(0.8) ? n - 1 : this.value("int", names, -1);
          const rest = this.maybe(
            0.6,
            () => `, ${offset()}${this.maybe(0.5, () => `, ${of()}`)}`,
          );
          return `${random.pick(["lag", "lead"])}(${of()}${rest})${over}`;
        }),
        isTotal && (() => `${random.pick(["first_value", "last_value"])}(${of()})${over}`),
        isTotal && (() => `nth_value(${of()}, ${n})${over}`),
      );
    };
  }

  #frame(unit: string, key: Type): string {
    const random = this.random, n = () => random.below(3);
    const offset = () => unit === "RANGE" && key === "date" ? `INTERVAL '${n()} days'` : n();
    const near = unit !== "RANGE" || key === "date" || NUMBERS.includes(key)
      ? [`${offset()} PRECEDING`, "CURRENT ROW", `${offset()} FOLLOWING`]
      : ["CURRENT ROW"];
    const starts = ["UNBOUNDED PRECEDING", ...near], start = random.below(starts.length);
    const ends = [...near, "UNBOUNDED FOLLOWING"].slice(Math.max(start - 1, 0));
    const exclude = this.maybe(
      0.2,
      () => ` EXCLUDE ${random.pick(["CURRENT ROW", "GROUP", "TIES"])}`,
    );
    return ` ${unit} BETWEEN ${starts[start]} AND ${random.pick(ends)}${exclude}`;
  }
}
