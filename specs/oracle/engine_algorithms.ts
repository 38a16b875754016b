/** A scenario's algorithms and lookups on Tideline's public API. */

import type { Data } from "../../data/values/mod.ts";
import {
  bfs,
  bidijkstra,
  identifiers,
  prefixSum,
  propagate,
  sequence,
  stronglyConnected,
} from "../../operators/algorithms/mod.ts";
import {
  altNeuScope,
  atTimes,
  CollectionIndex,
  differentiate,
  extend,
  halfJoin,
  integrate,
  propose,
  proposeDistinct,
  validate,
  withTimes,
} from "../../operators/mod.ts";
import {
  type Builder,
  decoded,
  engineTime,
  keys,
  type Pair,
  pairing,
  type Rows,
  scenarioTime,
  type Site,
} from "./engine_operators.ts";
import type { ALGORITHMS, LOOKUPS } from "./scenario.ts";
import type { Collection } from "../../mod.ts";

const least = (rows: Rows): Rows => rows.reduce((_, values) => [[values[0][0] as Data, 1]]);
const first = (pair: readonly unknown[]) => pair[0] as Data;

const priorities = ({ f, decode }: Site) =>
  f.f % 4 === 0 ? {} : { priority: (label: unknown) => f.priority(decode(label)) };

function extended(site: Site, extensions: Collection<[Pair, Data], unknown>): Rows {
  return extensions.map(([[k, x], y]) => pairing(site)(k, x, y));
}

export const ALGORITHM_BUILDERS: Record<keyof typeof ALGORITHMS | keyof typeof LOOKUPS, Builder> = {
  bfs: ({ inputs: [a, b], encode }) =>
    bfs(a.distinct(), keys(b.distinct())).map(([node, hops]) => [node as Data, encode(hops)]),
  bidijkstra: ({ inputs: [a, b], f, decode, write }) =>
    bidijkstra(a.distinct(), b.distinct())
      .map(([[from, to], hops]) => write([f.wrap(decode(from) + 2 * decode(to)), hops])),
  propagate: (site) =>
    propagate(site.inputs[0].distinct(), site.inputs[1].distinct(), priorities(site)),
  stronglyConnected: (site) => stronglyConnected(site.inputs[0].distinct(), priorities(site)),
  sequence: (site) =>
    sequence(
      least(site.inputs[1]),
      site.inputs[0].distinct(),
      (_, states) => site.encode(site.f.total(decoded(site, states))),
    ),
  prefixSum: ({ inputs: [a], f, read, write }) => {
    const entries = least(a).map(read).map((
      [k, v],
    ): [[number, number], number[]] => [[k, v % 2], [v]]);
    return prefixSum(entries, [], (_, x, y) => [...x, ...y])
      .map(([[index], before]) => write([index, f.digest(before)]));
  },
  identifiers: ({ inputs: [a] }) =>
    least(identifiers(a.distinct()).map(([row, id]): Pair => [id, row as Data]))
      .map(([, row]) => row as Pair),

  propose: (site) => extended(site, propose(site.inputs[0], site.index(site.inputs[1]), first)),
  proposeDistinct: (site) =>
    extended(site, proposeDistinct(site.inputs[0], site.index(site.inputs[1]), first)),
  validate: ({ inputs: [a, b], index }) => validate(a, index(b), (key) => key as Data),
  extend: (site) => {
    const [prefixes, ...indexed] = site.inputs;
    const extenders = indexed.map((rows, side) =>
      new CollectionIndex(site.index(rows)).extendUsing<Pair>((pair) => pair[side] as Data)
    );
    return extended(site, extend(prefixes, extenders));
  },
  halfJoin: (site) => {
    const { inputs: [a, b], f, index, horizon } = site;
    const prior = (time: unknown) => engineTime(scenarioTime(time).map((x) => Math.max(x - 1, 0)));
    const options = { strict: !f.sees(0), prior: horizon.length > 1 ? prior : undefined };
    return atTimes(halfJoin(withTimes(a), index(b), pairing(site), options));
  },
  differentiate: (site) => {
    const [a, b] = site.inputs, moments = altNeuScope(a.scope);
    return integrate(differentiate(a, moments).joinMap(b.enter(moments), pairing(site)), a.scope);
  },
};
