/** The join of `basics.ts` on other kinds of key, row and input order. */
import { Input } from "@tideline/dataflow";
import { countBy, dbIvm, dbIvmSession, ivm, type Stream } from "../engines/db_ivm.ts";
import { tideline, watch, withArranged, workerFor } from "../engines/tideline.ts";
import { draw } from "../harness/digest.ts";
import { type Session, slide, type Table, type Tables } from "../harness/window.ts";
import { rust, type Workload } from "../harness/workload.ts";
import { graph, keysOf, orderPairs, type Pair } from "./_tables.ts";
import { degreesQuery, ivmDegrees, ivmJoin, joinQuery } from "./basics.ts";

const common = { sizes: [200_000], seconds: 0.25 };

interface Shape<Key> {
  /** The key of a customer. */
  key?: (id: number) => Key;
  /** What db-ivm needs in the place of a key that it would match by reference. */
  primitive?: (key: Key) => unknown;
  /** Order number `i`, among `keys` customers. */
  order?: (i: number, keys: number) => Pair;
  /** What an order holds. */
  value?: (id: number) => unknown;
}

function join<Key = number>(name: string, about: string, shape: Shape<Key>): Workload {
  const { key = (id) => id as Key, value = (id) => id, order, primitive } = shape;
  const tables: Tables<[[Key, unknown], [Key, number]]> = (run) => {
    const [orders, customers] = orderPairs(run);
    const row = order ? (i: number) => order(i, keysOf(run.size)) : orders.row;
    return [reshape({ ...orders, row }, key, value), reshape(customers, key, (region) => region)];
  };
  const theirs = dbIvm(tables, (orders, customers) => {
    if (primitive) {
      orders = orders.pipe(ivm.map((row) => [primitive(row[0]) as Key, row[1]]));
      customers = customers.pipe(ivm.map((row) => [primitive(row[0]) as Key, row[1]]));
    }
    return ivmJoin(orders as Stream<Pair>, customers as Stream<Pair>);
  });
  const contenders = {
    tideline: tideline(tables, joinQuery),
    "db-ivm": theirs,
    rust: rust("shapes", name),
  };
  return { ...common, name, about, contenders };
}

function reshape<K, V>(
  table: Table<Pair>,
  key: (id: number) => K,
  value: (id: number) => V,
): Table<[K, V]> {
  return {
    rows: table.rows,
    row(i) {
      const pair = table.row(i);
      return [key(pair[0]), value(pair[1])];
    },
  };
}

/** Twenty fields, behind the id that db-ivm indexes them by. */
function wideRow(id: number): unknown {
  const [n, s] = [(field: number) => draw(field, id, 1e6), (field: number) => `text ${n(field)}`];
  // deno-fmt-ignore
  return [id, {
    a: n(1), b: s(2), c: n(3), d: s(4), e: n(5), f: s(6), g: n(7), h: s(8), i: n(9), j: s(10),
    k: n(11), l: n(12) / 8, m: n(13), n: n(14) > 5e5, o: n(15), p: null, q: n(17), r: n(18),
    s: n(19), t: "the same",
  }];
}

/** Five orders a customer in turn. Each lap starts one further on, so that changes have an effect. */
function inTurn(i: number, keys: number): number {
  const turn = Math.floor(i / 5);
  return (turn + Math.floor(turn / keys)) % keys;
}

/** `session`, with `tick` called after each change that follows the load. */
function eachAtItsOwnTime({ inputs: [input], commit }: Session, tick: () => unknown): Session {
  let loaded = false;
  const update = (row: unknown, weight: number): void => {
    input.update(row, weight);
    if (loaded) tick();
  };
  return { inputs: [{ update }], commit: () => (loaded = true, commit()) };
}

const manyTimes: Workload = {
  ...common,
  name: "many-times",
  about:
    "Degrees, with an output for every change: 2,000 times in flight. db-ivm runs each in turn.",
  batches: [1000],
  contenders: {
    tideline: (run) =>
      slide(run, graph(run), () => {
        const worker = workerFor(run);
        const input = worker.dataflow((scope) => {
          const input = new Input<Pair>(scope);
          watch(run, degreesQuery(input.collection));
          return input;
        });
        const session = { inputs: [input], commit: () => worker.commit() };
        return eachAtItsOwnTime(session, () => input.advanceTo(input.time + 1));
      }),
    "db-ivm": (run) =>
      slide(run, graph(run), () => {
        const session = dbIvmSession<[Pair]>(run, 1, ivmDegrees);
        return eachAtItsOwnTime(session, session.commit);
      }),
    rust: rust("shapes", "many-times"),
  },
};

/** Orders, customers, and tickets `[customer, priority]`. */
const withTickets: Tables<[Pair, Pair, Pair]> = (run) => {
  const keys = keysOf(run.size);
  return [...orderPairs(run), { rows: keys, row: (i) => [draw(4, i, keys), draw(5, i, 4)] }];
};

const sharedIndexes: Workload = {
  ...common,
  name: "shared-indexes",
  about: "Joins each two of three tables, so each index serves two joins. db-ivm cannot share one.",
  contenders: {
    tideline: tideline(withTickets, (orders, customers, tickets) => [
      joinQuery(orders, customers),
      joinQuery(orders, tickets),
      tickets.joinMap(customers, (_customer, priority, region) => 4 * region + priority).count(),
    ]),
    "db-ivm": dbIvm(withTickets, (orders, customers, tickets) => [
      ivmJoin(orders, customers),
      ivmJoin(orders, tickets),
      countBy(tickets.pipe(ivm.join(customers)), (joined) => 4 * joined[1][1]! + joined[1][0]!),
    ]),
    rust: rust("shapes", "shared-indexes"),
  },
};

const LONG = "/a/long/path".repeat(16);

export default [
  join("wide-rows", "Orders of twenty fields.", { value: wideRow }),
  join("long-strings", "Keys of about 200 characters that differ only at the end.", {
    // Unlike `+`, `join` makes a flat string, as parsing would.
    key: (id) => [LONG, id].join(""),
  }),
  join("composite-keys", "Keys that are a string and a number.", {
    key: (id) => [`tenant-${id % 50}`, Math.floor(id / 50)],
    primitive: (key) => `${key[0]}|${key[1]}`,
  }),
  join("floats", "Keys and values with fractions; in Rust, their bits.", {
    key: (id) => id * 0.37 + 0.1,
    value: (id) => id / 7,
  }),
  join("dates", "Keys that are dates; in Rust, 64-bit integers.", {
    key: (id) => new Date(1.7e12 + 60_000 * id),
    primitive: (date) => date.getTime(),
  }),
  join("bigints", "Keys beyond 2^53; in Rust, 64-bit integers.", {
    key: (id) => 2n ** 60n + BigInt(id),
  }),
  join("sorted", "Orders arrive by rising key.", { order: (i, keys) => [inTurn(i, keys), i] }),
  join("reversed", "Orders arrive by falling key.", {
    order: (i, keys) => [keys - 1 - inTurn(i, keys), i],
  }),
  join("all-equal", "Every order is the same row.", { order: () => [0, 0] }),
  join("hot-key", "Half the orders have one key.", {
    order: (i, keys) => [draw(3, i, 2) * draw(0, i, keys), i],
  }),
  sharedIndexes,
  manyTimes,
].map(withArranged);
