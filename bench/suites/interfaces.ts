/** The other ways in and out, and the other runtimes. */
import { Input, KeyedInput, sum, Worker } from "@tideline/dataflow";
import { sumOf } from "../engines/buffer.ts";
import { countBy, dbIvmSession, ivm } from "../engines/db_ivm.ts";
import { tideline, watch, withArranged, workerFor } from "../engines/tideline.ts";
import type { Run } from "../harness/run.ts";
import { type Session, type Sink, sliding, type Tables } from "../harness/window.ts";
import { only, RUNTIMES, rust, type Workload } from "../harness/workload.ts";
import { type Order, orderPairs, orderRows, type Pair } from "./_tables.ts";
import { bfs, degrees, ivmJoin, join, joinQuery, rows } from "./basics.ts";

const common = { sizes: [100_000], seconds: 0.2, runtimes: RUNTIMES, targets: [] };

const elsewhere = [degrees, join, rows].map((workload) => only(workload, "tideline", "db-ivm"))
  .concat(bfs)
  .map((workload): Workload => ({ ...workload, ...common, runtimes: ["bun", "node"] }));

/** Only insertions reach `set`: each overwrites the row that leaves the window. */
function overwriting({ size }: Run, set: (key: number, row: Order) => void): Sink {
  return { update: (row, weight) => weight > 0 && set((row as Order).id % size, row as Order) };
}

const orders: Tables<[Order]> = (run) => [orderRows(run)[0]];

const keyed: Workload = {
  ...common,
  name: "keyed",
  about: "Sets object rows by key, and counts them by amount. The peers get old rows from a map.",
  contenders: {
    tideline: sliding(orders, (run) => {
      const worker = workerFor(run);
      const table = worker.dataflow((scope) => {
        const table = new KeyedInput<number, Order>(scope);
        watch(run, table.rows.map((order) => order.amount).count());
        return table;
      });
      const input = overwriting(run, (key, row) => table.set(key, row));
      return { inputs: [input], commit: () => worker.commit() };
    }),
    "db-ivm": sliding(orders, (run) => {
      const { inputs, commit } = dbIvmSession<[Order]>(
        run,
        1,
        (all) => countBy(all, (order) => order.amount),
      );
      const table = new Map<number, Order>();
      const input = overwriting(run, (key, row) => {
        const old = table.get(key);
        if (old) inputs[0].update(old, -1);
        inputs[0].update(row, 1);
        table.set(key, row);
      });
      return { inputs: [input], commit };
    }),
    rust: rust("interfaces", "keyed"),
  },
};

const commitAsync: Workload = {
  ...common,
  name: "commit-async",
  family: "join",
  about: "The workload `join` with `commitAsync`. db-ivm's run is awaited, but never yields.",
  contenders: {
    tideline: tideline(orderPairs, joinQuery, { async: true }),
    "db-ivm": sliding(orderPairs, (run, count) => {
      const { inputs, commit } = dbIvmSession<[Pair, Pair]>(run, count, ivmJoin);
      return { inputs, commit: () => Promise.resolve(commit()) };
    }),
  },
};

type Changes = [Pair, number][];
type Sum = readonly [customer: number, { readonly ids: number | null }];
const pairs: Tables<[Pair]> = (run) => [orderPairs(run)[0]];

/** Sums order ids by customer into a view. */
function sums() {
  const worker = new Worker();
  return worker.dataflow((scope) => {
    const input = new Input<Pair>(scope);
    const view = input.collection.groupBy((order) => order[0], { ids: sum((order) => order[1]) })
      .view();
    return { inputs: [input], commit: () => worker.commit(), view };
  });
}

function ivmSums(run: Run, listener: (changes: Changes) => void): Session {
  return dbIvmSession<[Pair]>(run, 1, (all) => {
    all.pipe(ivm.reduce(sumOf), ivm.output((changes) => listener(changes.getInner())));
    return [];
  });
}

/** A commit that then reads its changes. Ids rise, so every commit changes some sum of them. */
function thenRead<C>(commit: () => unknown, stream: ReadableStream<C>, use: (changes: C) => void) {
  const reader = stream.getReader();
  return async (): Promise<void> => {
    commit();
    use((await reader.read()).value!);
  };
}

const stream: Workload = {
  ...common,
  name: "stream",
  about: "Sums order ids by customer, and reads each commit's changes from a `ReadableStream`.",
  contenders: {
    tideline: sliding(pairs, (run) => {
      const { inputs, commit, view } = sums();
      return {
        inputs,
        commit: thenRead(commit, view.stream(), (changes) => {
          for (const [row, weight] of changes) run.output.add([row[0], row[1].ids], weight);
        }),
      };
    }),
    "db-ivm": sliding(pairs, (run) => {
      let controller: ReadableStreamDefaultController<Changes>;
      const stream = new ReadableStream<Changes>({ start: (given) => void (controller = given) });
      const { inputs, commit } = ivmSums(run, (changes) => controller.enqueue(changes));
      return { inputs, commit: thenRead(commit, stream, (changes) => run.output.addAll(changes)) };
    }),
  },
};

interface SumEvent {
  type: "insert" | "update" | "delete";
  key: number;
  value?: Sum[1];
  previous?: Sum[1];
}

/** An event for each key. db-ivm's `reduce` gives a key's old row just before its new one. */
function eventsOf(changes: Changes): SumEvent[] {
  const events: SumEvent[] = [];
  let last: SumEvent | undefined;
  for (const [[key, ids], weight] of changes) {
    if (last?.key === key) {
      last.type = "update";
      last.value = { ids };
    } else if (weight > 0) {
      events.push(last = { type: "insert", key, value: { ids }, previous: undefined });
    } else events.push(last = { type: "delete", key, value: undefined, previous: { ids } });
  }
  return events;
}

const digestEvents = ({ output }: Run) => (events: SumEvent[]): void => {
  for (const { type, key, value, previous } of events) {
    if (type !== "insert") output.add([key, previous!.ids], -1);
    if (type !== "delete") output.add([key, value!.ids], 1);
  }
};

const byKey: Workload = {
  ...common,
  name: "by-key",
  about: "The same sums through `subscribeByKey`. db-ivm's changes are paired into events by hand.",
  contenders: {
    tideline: sliding(pairs, (run) => {
      const session = sums();
      session.view.subscribeByKey(digestEvents(run));
      return session;
    }),
    "db-ivm": sliding(pairs, (run) => {
      const listener = digestEvents(run);
      return ivmSums(run, (changes) => listener(eventsOf(changes)));
    }),
  },
};

/** Takes a snapshot after each commit. Its digest is worked out when asked for, which is untimed. */
function thenSnapshot(run: Run, { inputs, commit }: Session, take: () => readonly Sum[]): Session {
  let rows: readonly Sum[] = [];
  const fold = (hash: number, row: Sum): number => Math.imul(hash ^ row[0], 31) + row[1].ids! | 0;
  Object.defineProperty(run.output, "value", { get: () => rows.reduce(fold, 0) });
  return { inputs, commit: () => (commit(), rows = take()) };
}

/** Keeps `rows` in order of key. */
function applyInOrder(rows: Sum[], events: SumEvent[]): void {
  // In order, so that a load only appends.
  if (rows.length === 0) events.sort((a, b) => a.key - b.key);
  for (const { type, key, value } of events) {
    let low = 0;
    for (let high = rows.length; low < high;) {
      const middle = low + high >>> 1;
      if (rows[middle][0] < key) low = middle + 1;
      else high = middle;
    }
    if (type === "update") rows[low] = [key, value!];
    else if (type === "insert") rows.splice(low, 0, [key, value!]);
    else rows.splice(low, 1);
  }
}

const snapshot: Workload = {
  ...common,
  name: "snapshot",
  about: "The same sums as a new sorted array after each commit. db-ivm's is kept by hand.",
  contenders: {
    tideline: sliding(pairs, (run) => {
      const session = sums();
      return thenSnapshot(run, session, session.view.snapshot);
    }),
    "db-ivm": sliding(pairs, (run) => {
      const rows: Sum[] = [];
      const session = ivmSums(run, (changes) => applyInOrder(rows, eventsOf(changes)));
      return thenSnapshot(run, session, () => rows.slice());
    }),
  },
};

export default [
  ...elsewhere,
  withArranged(keyed),
  commitAsync,
  stream,
  byKey,
  snapshot,
] satisfies Workload[];
