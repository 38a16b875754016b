/** A scenario's operators on Tideline's public API: those that may stand in any scope. */

import type { Data } from "../../data/values/mod.ts";
import { type Arranged, type Collection, count as size, max, min, sum } from "../../mod.ts";
import { consolidateStream } from "../../operators/mod.ts";
import { clamp, type Functions, type Weighted } from "./functions.ts";
import type { ANYWHERE, Row, Time } from "./scenario.ts";
import type { Values } from "./values.ts";

export type Pair = [Data, Data];
export type Rows = Collection<Pair, unknown>;

/** What the builder of one node works with. */
export interface Site extends Values {
  readonly inputs: Rows[];
  readonly f: Functions;
  readonly horizon: Time;
  /** The least time whose innermost coordinate is `round`. */
  at(round: number): unknown;
  /** An input by key: the index that all its readers share, or a new one in some layout. */
  index(rows: Rows): Arranged<Data, Data, unknown>;
  read(pair: unknown): Row;
  write(row: readonly number[]): Pair;
  /** Whether to use `index`, where the operator has a form that takes arrangements. */
  readonly indexed: boolean;
}

export type Builder = (site: Site) => Rows;

export const engineTime = (time: Time): unknown => time.length === 1 ? time[0] : time;
export const scenarioTime = (time: unknown): Time => [time].flat() as Time;

export const keys = (rows: Rows) => rows.map(([key]) => key as Data);

export const decoded = ({ decode }: Site, values: readonly (readonly [unknown, number])[]) =>
  values.map(([value, weight]): Weighted => [decode(value), weight]);

export const pairing = ({ f, decode, write }: Site) => (k: unknown, x: unknown, y: unknown) =>
  write(f.pair(decode(k), decode(x), decode(y)));

function reduced(site: Site, values: readonly (readonly [unknown, number])[]): [Data, number][] {
  return site.f.reduce(decoded(site, values)).map(([v, weight]) => [site.encode(v), weight]);
}

// The scenarios' functions may give negative weights, also for rows of a table, which is not signed.
const SIGNED = { signed: true };

const clamped = (rows: Rows) => rows.threshold((_, total) => clamp(total));
const distinct: Builder = ({ inputs: [a] }) => a.distinct();
const threshold: Builder = ({ inputs: [a], f }) =>
  a.threshold((_, total) => f.threshold(total), SIGNED);
const count: Builder = ({ inputs: [a], f, encode }) =>
  keys(a).count().map(([key, n]) => [key as Data, encode(f.wrap(n))]);

const operators: Record<keyof typeof ANYWHERE, Builder> = {
  map: ({ inputs: [a], f, read, write }) => a.map((row) => write(f.map(...read(row)))),
  filter: ({ inputs: [a], f, read }) => a.filter((row) => f.keep(...read(row))),
  flatMap: ({ inputs: [a], f, read, write, index, indexed }) => {
    const spread = (row: unknown) => f.spread(...read(row)).map(write);
    return indexed ? index(a).flatMap((k, v) => spread([k, v])) : a.flatMap(spread);
  },
  explode: ({ inputs: [a], f, read, write }) =>
    a.explode((row) => [[write(f.map(...read(row))), f.factor(read(row)[1])]]),
  joinFunction: ({ inputs: [a], f, read, at }) =>
    a.joinFunction((row) => [[row as Pair, at(f.round(...read(row))), f.factor(read(row)[1])]]),
  hold: ({ inputs: [a], f, at }) => a.delay((time) => a.scope.lattice.join(time, at(f.round()))),
  negate: ({ inputs: [a] }) => a.negate(),
  concat: ({ inputs: [a, b] }) => a.concat(b),
  consolidate: ({ inputs: [a], index, indexed }) =>
    indexed ? index(a).asCollection() : a.consolidate(),
  consolidateStream: ({ inputs: [a] }) => consolidateStream(a),
  join: (site) => {
    const { inputs: [a, b], f, index, indexed } = site, pair = pairing(site);
    if (indexed) return index(a).joinCore(index(b), (k, x, y) => [pair(k, x, y)]);
    return f.f < 8 ? a.joinMap(b, pair) : a.join(b).map(([k, [x, y]]) => pair(k, x, y));
  },
  semijoin: ({ inputs: [a, b], index, indexed }) =>
    indexed ? index(a).semijoin(index(b)) : a.semijoin(keys(b)),
  antijoin: ({ inputs: [a, b] }) => a.antijoin(keys(b)),
  antijoinWeighted: ({ inputs: [a, b] }) => a.antijoinWeighted(keys(b)),
  reduce: (site) => {
    const { inputs: [a], index, indexed } = site;
    if (indexed) {
      return index(a).reduce((_, values) => reduced(site, values), SIGNED).asCollection();
    }
    return a.reduce((_, values) => reduced(site, values), SIGNED);
  },
  reduceCore: (site) =>
    site.index(site.inputs[0]).reduceCore<Data>((_, values, output) => [
      ...output.map(([value, weight]) => [value as Data, -weight] as const),
      ...values.length > 0 ? reduced(site, values) : [],
    ], SIGNED).asCollection(),
  distinct,
  threshold,
  count,
  outerJoin: ({ inputs, f, decode, write }) => {
    // A value of its own could be null, which here means no match.
    const [a, b] = inputs.map((rows) => clamped(rows).map(([k, v]) => [k as Data, decode(v)]));
    const pairs = {
      left: () => a.leftJoin(b),
      right: () => a.rightJoin(b),
      full: () => a.fullJoin(b),
    }[f.kind]();
    return (pairs as Collection<[Data, [number | null, number | null]], unknown>)
      .map(([k, [x, y]]) => write(f.pair(decode(k), x ?? 0, y ?? 0)));
  },
  groupBy: ({ inputs: [a], f, decode, encode }) =>
    clamped(a).map(([key, v]) => ({ key: key as Data, v: decode(v) }))
      .groupBy("key", {
        n: size(),
        total: sum((r) => r.v),
        least: min((r) => r.v),
        most: max((r) => r.v),
      })
      .map(([k, g]) => [k as Data, encode(f.figures(g.n, g.total!, g.least!, g.most!))]),
  topK: ({ inputs: [a], f, decode }) => clamped(a).topK({ by: decode, ...f.window }),
};

/** Tideline picks the total-order form of an operator by itself. */
export const OPERATORS: Record<string, Builder> = {
  ...operators,
  countTotal: count,
  thresholdTotal: threshold,
  distinctTotal: distinct,
};
