/** Live queries, shared indexes, algorithms and journals together. Any number of workers must agree. */
import * as tide from "../../mod.ts";
import { capture, Journal, readJournal, replay, spillToDisk } from "../../io/mod.ts";
import { compare } from "../../data/values/mod.ts";
import * as algorithms from "../../operators/algorithms/mod.ts";
import { edge, type Pair } from "../../timely/group/_programs.ts";

const { Input, KeyedInput } = tide;

class Room {
  constructor(readonly floor: bigint, readonly name: string) {}
  [tide.toData](): [bigint, string] {
    return [this.floor, this.name];
  }
}
tide.registerClass("Room", Room, ([floor, name]) => new Room(floor, name));

type Task = { id: number; room: Room; hours: number | null; due: Date };

const roomOf = (n: number) => new Room(BigInt(n % 3), `é${n % 5}`);
const sorted = <D, W>(view: tide.View<D, W>) => [...view.entries()].sort(compare).map(plain);
const plain = (x: unknown) => JSON.stringify(x, (_, v) => typeof v === "bigint" ? `${v}n` : v);

async function live(worker: tide.Worker): Promise<unknown[]> {
  const seen: unknown[] = [], isMine = (i: number) => i % worker.peers === worker.index;
  const { tasks, links, money, views, page, byRoom } = worker.dataflow((scope) => {
    const tasks = new KeyedInput<number, Task>(scope), links = new Input<Pair>(scope);
    const money = new Input<[Room, string], number, bigint>(scope, { weights: tide.bigIntegers });
    const { rows } = tasks, edges = links.collection, hours = (task: Task) => task.hours;
    const outputs = [
      rows.groupBy("room", { n: tide.count(), sum: tide.sum(hours), mid: tide.median(hours) }),
      rows.keyBy("room").topK({ by: "due", descending: true, limit: 2 }),
      rows.nest(edges, { as: "links", on: ["id", ([from]) => from], by: ([, to]) => to, limit: 2 }),
      rows.joinOn(edges, "id", ([, to]) => to, "full"),
      rows.whereNotExists(edges, "id", ([from]) => from),
      money.collection.join(money.collection),
      money.collection.count(),
      algorithms.stronglyConnected(edges),
    ] as tide.Collection<unknown>[];
    const page = rows.orderedView({ by: "due", key: "id", offset: 2, limit: 5 });
    const views = outputs.map((output) => output.view());
    return { tasks, links, money, views, page, byRoom: rows.keyBy("room").arrangeByKey().share() };
  });
  page.subscribe((edits) => seen.push(plain(edits)));
  for (let round = 0; round < 4; round++) {
    for (let id = 0; id < 30; id++) {
      if (!isMine(id + round)) continue;
      const [a, b] = edge(round, id, 20), due = new Date(a * b);
      if (round === 0 || a < 4) tasks.set(id, { id, room: roomOf(a), hours: b / 10 || null, due });
      if (a > 15) tasks.patch(id, { room: roomOf(b), due });
      if (b === 3) tasks.delete(id);
      links.insert([a, b]);
      if (round > 0) links.remove(edge(round - 1, id, 20));
      money.update([roomOf(a), `${b % 2}`], BigInt(b - 10) << 70n);
    }
    const query = worker.dataflow((scope) => {
      const wanted = new Input<Room>(scope);
      if (isMine(round)) wanted.insert(roomOf(round + 1));
      const view = byRoom.import(scope).asCollection().semijoin(wanted.collection).view();
      return { view, dataflow: scope.dataflow };
    });
    await worker.commitAsync();
    seen.push(views.map(sorted), sorted(query.view), plain(page.snapshot()));
    query.dataflow.dispose();
  }
  tasks.collection.scope.dataflow.dispose();
  return seen;
}

/** Restores a count from a journal that worker 0 owns, adds to it, and stops. */
async function journaled(worker: tide.Worker, path: string, fresh: boolean): Promise<unknown[]> {
  const journal = worker.index > 0
    ? undefined
    : await (fresh ? Journal.create<Room>(path) : Journal.open<Room>(path));
  const { past, rooms, messages, view } = worker.dataflow((scope) => {
    const past = replay(scope, journal ? [readJournal<Room>(path)] : []);
    const rooms = new Input<Room>(scope);
    const messages = capture(rooms.collection, { from: journal?.frontier, gather: true });
    return { past, rooms, messages, view: past.collection.concat(rooms.collection).count().view() };
  });
  await past.drain();
  const [restored] = past.frontier;
  past.close();
  rooms.advanceTo(Math.max(restored, worker.time));
  const recording = journal && messages.pipeTo(journal.writable);
  for (let i = worker.index; i < 40; i += worker.peers) rooms.insert(roomOf(i));
  await worker.commitAsync();
  messages.stop();
  await recording;
  const counts = sorted(view);
  rooms.collection.scope.dataflow.dispose();
  return [restored, counts];
}

export const workerOptions = { spill: spillToDisk({ memory: 1 }) };

/** What a later query finds in an index that is large enough to be paged out. */
async function paged(worker: tide.Worker) {
  const { index, peers } = worker;
  const { pairs, shared } = worker.dataflow((scope) => {
    const pairs = new Input<[number, Room]>(scope);
    return { pairs, shared: pairs.collection.arrangeByKey().share() };
  });
  for (let i = index; i < 3000; i += peers) pairs.insert([i, roomOf(i)]);
  await worker.commitAsync();
  const view = worker.dataflow((scope) =>
    shared.import(scope).asCollection().map(([, room]) => room).count().view()
  );
  await worker.commitAsync();
  return sorted(view);
}

export default async function features(worker: tide.Worker, path: string) {
  const answers = {
    live: await live(worker),
    first: await journaled(worker, path, true),
    second: await journaled(worker, path, false),
    paged: await paged(worker),
  };
  return { answers, pagesRead: workerOptions.spill.stats.pagesRead };
}
