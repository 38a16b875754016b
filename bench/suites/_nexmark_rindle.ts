/** The queries of `nexmark.ts` that Rindle can ask: it has no arithmetic, and only counts. */
import { rindle, rindleStore } from "../engines/rindle.ts";
import type { Run } from "../harness/run.ts";
import { slideStore } from "../harness/store.ts";
import { onlyBids, selling } from "./_nexmark_sql.ts";

const { createSchema, exists, inList, number, string, table } = rindle;

const people = table("people")
  .columns({ id: number(), name: string(), state: string(), time: number() }).primaryKey("id");
const auctions = table("auctions")
  .columns({
    id: number(),
    seller: number(),
    category: number(),
    time: number(),
    expires: number(),
  })
  .primaryKey("id");
const bids = table("bids")
  .columns({ id: number(), auction: number(), bidder: number(), price: number(), time: number() })
  .primaryKey("id");
const seller = rindle.rel(auctions, people, { seller: "id" });
const schema = createSchema({ tables: [people, auctions, bids] });

export const QUERIES: Record<string, (run: Run) => Promise<void>> = {
  async q2(run) {
    // The multiples of 123 among the auctions, of which there is one for every 15 bids.
    const watched = Array.from({ length: run.size / 15 / 123 + 1 }, (_, i) => 123 * i);
    const store = await rindleStore(
      schema,
      (root) => root.bids.where.auction(inList(watched)),
      ({ row }) => [row[1], row[3]],
    );
    await slideStore(run, store, onlyBids(run));
  },
  async q3(run) {
    const store = await rindleStore(
      schema,
      (root) =>
        root.auctions.where.category(10)
          .where(exists(seller, (person) => person.where.state(inList(["OR", "ID", "CA"]))))
          .sub("person", seller),
      ({ row, rels }) => {
        const person = rels.find(({ children }) => children.length > 0)!.children[0].row;
        return [person[1], person[2], row[0]];
      },
    );
    await slideStore(run, store, selling(run));
  },
};
