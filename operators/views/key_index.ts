import { KeyTable } from "../../data/table/key_table.ts";
import { show } from "../../data/values/mod.ts";
import { isPair } from "../../trace/updates.ts";
import { Bag, Place } from "../aggregates/bag.ts";
import { ASCENDING } from "../aggregates/order.ts";
import type { Feed } from "./feeds.ts";
import { notPair, timesListed } from "./sorted_copy.ts";
import { held } from "../../data/size.ts";

const place = /* @__PURE__ */ new Place<unknown>(0);

/** The values of a view's `[key, value]` records by key, where a key may have several. */
export class KeyIndex implements Feed<unknown, number> {
  // A key's one value of weight 1, or else a bag of them.
  readonly #keys = new KeyTable<unknown, unknown>();
  readonly #unkeyed = new Bag<unknown>();

  /** What it holds. */
  get [held](): unknown[] {
    return [this.#keys];
  }

  /** Adds to a record's weight. */
  changed(record: unknown, weight: number): void {
    if (!isPair(record)) return void this.#unkeyed.add(ASCENDING, null, record, weight, place);
    const [key, value] = record, keys = this.#keys;
    let values = keys.get(key);
    if (values === undefined && weight === 1 && value !== undefined) return keys.set(key, value);
    if (!(values instanceof Bag)) {
      const bag = new Bag<unknown>();
      if (values !== undefined) bag.add(ASCENDING, null, values, 1, place);
      keys.set(key, values = bag);
    }
    const bag = values as Bag<unknown>;
    bag.add(ASCENDING, null, value, weight, place);
    if (bag.isEmpty) keys.delete(key);
  }

  /** The values of `key`, ascending, each as often as its weight says. */
  get(key: unknown): unknown[] {
    this.#unkeyed.each((_, record) => {
      throw notPair(`look up ${show(key)}`, record);
    });
    const values = this.#keys.get(key), list: unknown[] = [];
    if (!(values instanceof Bag)) return values === undefined ? list : [values];
    values.each((_, value, weight) => {
      for (let n = timesListed("look up a key", [key, value], weight); n > 0; n--) list.push(value);
    });
    return list;
  }
}
