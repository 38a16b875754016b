/** Tries to and from the engine's own columns, which are what travels inside a dataflow. */
import type { Lattice } from "../../lattice/lattice.ts";
import { copy, show } from "../../data/values/mod.ts";
import { type Algebra, integers } from "../../data/weights/algebra.ts";
import { Collection } from "../../operators/collection.ts";
import type { Flow } from "../../operators/plan/flow.ts";
import { requireLater } from "../../operators/linear/linear.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import { isPair, type Updates, UpdatesBuilder } from "../../trace/updates.ts";
import type { RecordedUpdates } from "./bytes.ts";
import { ColumnTrie, Paths, type TrieLayout } from "./trie.ts";

/** A message of `[key, value]` records as a trie, in its own order. */
export function updatesToTrie<K, V, T, W>(
  layout: TrieLayout<K, V, T, W>,
  updates: Updates<readonly [K, V], T, W>,
): ColumnTrie<K, V, T, W> {
  const { length, vals } = updates;
  const keys: K[] = [], values: V[] = [], times: T[] = [], weights: W[] = [];
  for (let i = 0; i < length; i++) {
    const first = updates.keys[i];
    if (vals === null && !isPair(first)) {
      throw new TypeError(`Cannot make a trie: ${show(first)} is not a [key, value] pair`);
    }
    keys.push(vals === null ? (first as [K, V])[0] : first as K);
    values.push(vals === null ? (first as [K, V])[1] : vals[i] as V);
    times.push(updates.time(i));
    weights.push(updates.weights[i]);
  }
  return ColumnTrie.fromColumns(layout, keys, values, times, weights);
}

/** A trie as messages of `[key, value]` records, which share nothing with its bytes. */
export function trieToUpdates<K, V, T, W>(
  lattice: Lattice<T>,
  trie: ColumnTrie<K, V, T, W>,
): Updates<[K, V], T, W>[] {
  const messages: Updates<[K, V], T, W>[] = [], { keyOf, valueOf, timeOf } = new Paths(trie);
  const out = new UpdatesBuilder<[K, V], T, W>(lattice, (message) => messages.push(message));
  let key: K | undefined, value: V | undefined;
  for (let i = 0; i < trie.length; i++) {
    if (i === 0 || keyOf[i] !== keyOf[i - 1]) key = copy(trie.keys.items.get(keyOf[i]));
    if (i === 0 || valueOf[i] !== valueOf[i - 1]) value = copy(trie.values.items.get(valueOf[i]));
    const time = trie.times.items.get(timeOf[i]);
    lattice.validate?.(time);
    out.at(time).pushPair(key, value, copy(trie.weights.items.get(i)));
  }
  out.flush();
  return messages;
}

/** Each message of a collection as a consolidated trie, with its count from before that. */
export function toTries<K, V, T, W, D extends readonly [K, V]>(
  { stream, weights }: Flow<D, T, W>,
  layout: TrieLayout<K, V, T, W>,
): Stream<RecordedUpdates<K, V, T, W>, T> {
  return stream.stage("toTries", (message, time, out) => {
    const updates = updatesToTrie(layout, message).consolidate(weights);
    out.emit(time, { updates, records: message.length, consolidated: true });
  });
}

/** The collection of a stream of tries. An update before its message's time fails the dataflow. */
export function fromTries<K, V, T, W = number>(
  tries: Stream<RecordedUpdates<K, V, T, W>, T>,
  weights: Algebra<W> = integers as Algebra<unknown> as Algebra<W>,
): Collection<[K, V], T, W> {
  const { lattice } = tries.scope;
  const stream = tries.stage<Updates<[K, V], T, W>>("fromTries", ({ updates }, time, out) => {
    for (const message of trieToUpdates(lattice, updates)) {
      for (const own of message.times) requireLater(lattice, time, own);
      for (let i = 0; i < message.length; i++) weights.validate?.(message.weights[i]);
      out.emit(time, message);
    }
  });
  return new Collection({ stream, weights });
}
