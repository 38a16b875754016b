/** A scenario's stream operators and upserts on Tideline's public API. */

import { integers } from "../../lattice/mod.ts";
import type { Data } from "../../data/values/mod.ts";
import { upsert } from "../../operators/mod.ts";
import {
  aggregate,
  branch,
  broadcast,
  count,
  delay,
  map,
  reclock,
  type RecordStream,
  stateMachine,
} from "../../timely/mod.ts";
import { Updates } from "../../trace/mod.ts";
import {
  type Builder,
  engineTime,
  type Pair,
  type Rows,
  scenarioTime,
  type Site,
} from "./engine_operators.ts";
import { Collection } from "../../mod.ts";

type Event = [row: Pair, weight: number];
type Events = RecordStream<Event, unknown>;

/** Net changes, each in a message of its own time, so that results do not depend on batching. */
function events(rows: Rows): Events {
  type Update = [Pair, unknown, number];
  return rows.consolidate().stream
    .stage<readonly Update[]>("unpack", (updates, time, out) => out.emit(time, [...updates]))
    .pipe(delay(([, time]) => time))
    .pipe(map(([row, , weight]): Event => [row, weight]));
}

/** Turns each event into an update at the time of its message. */
function stamped(events: Events): Rows {
  const stream: Rows["stream"] = events.stage("pack", (records, time, out) => {
    const updates = records.map(([row, weight]) => [row, time, weight] as const);
    for (const message of Updates.from(events.scope.lattice, updates)) out.emit(time, message);
  });
  return new Collection({ stream, weights: integers });
}

function sums({ inputs: [a], f, decode }: Site): RecordStream<[Data, number], unknown> {
  return events(a)
    .pipe(map(([[k, v], weight]): [Data, number] => [k, (decode(v) + 1) * weight]))
    .pipe(aggregate(() => 0, (sum, v) => sum + v))
    .pipe(map(([k, sum]): [Data, number] => [k, f.wrap(sum)]));
}

export const STREAM_BUILDERS: Record<string, Builder> = {
  delay: ({ inputs: [a], f, horizon }) =>
    a.delay((time) => engineTime(f.delay(scenarioTime(time), horizon))),
  aggregate: (site) => stamped(sums(site).pipe(map(([k, n]): Event => [[k, site.encode(n)], 1]))),
  countEvents: ({ inputs: [a], write }) =>
    stamped(count(events(a)).pipe(map((n): Event => [write([0, 0]), n]))),
  branch: ({ inputs: [a], f, decode }) =>
    stamped(events(a).pipe(branch(([[k]], t) => f.keep(decode(k), scenarioTime(t)[0])))[1]),
  // Values travel in an array, since one of them may be `undefined`, which means a delete.
  upsert: ({ inputs: [a] }) => {
    const command = ([[k, v], weight]: Event): Event => [[k, weight > 0 ? [v] : undefined], 1];
    return upsert(stamped(events(a).pipe(map(command))))
      .map(([k, v]): Pair => [k as Data, (v as Data[])[0]]);
  },
  stateMachine: (site) =>
    stamped(
      sums(site).pipe(stateMachine((state: number | undefined, v, k) => {
        const next = site.f.digest([state ?? 0, v]);
        return [v === 0 ? undefined : next, [[[k, site.encode(next)], 1] as Event]];
      })),
    ),
  reclock: ({ inputs: [a, b] }) => stamped(reclock(events(a), broadcast(events(b)))),
};
