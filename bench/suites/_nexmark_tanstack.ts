/** Some queries of `nexmark.ts` in TanStack DB. Its expressions have no remainder or rounding. */
import { db, Query, tanstackStore } from "../engines/tanstack_db.ts";
import type { Run } from "../harness/run.ts";
import { type Row, slideStore } from "../harness/store.ts";
import { bidding, onlyBids, selling } from "./_nexmark_sql.ts";

const { avg, eq, inArray, lte, max } = db;
const key = (row: Row) => row.id as number;

export const QUERIES: Record<string, (run: Run) => Promise<void>> = {
  q2(run) {
    const store = tanstackStore(
      { bids: { key } },
      ({ bids }) =>
        new Query().from({ b: bids }).fn.where(({ b }) => b.auction as number % 123 === 0)
          .select(({ b }) => ({ auction: b.auction, price: b.price })),
      (row: Row) => [row.auction, row.price],
    );
    return slideStore(run, store, onlyBids(run));
  },
  q3(run) {
    const store = tanstackStore(
      { auctions: { key, indexes: ["seller"] }, people: { key, indexes: ["id"] } },
      ({ auctions, people }) =>
        new Query().from({ a: auctions }).innerJoin({ p: people }, ({ a, p }) => eq(a.seller, p.id))
          .where(({ a }) => eq(a.category, 10))
          .where(({ p }) => inArray(p.state, ["OR", "ID", "CA"]))
          .select(({ a, p }) => ({ name: p.name, state: p.state, id: a.id })),
      (row: Row) => [row.name, row.state, row.id],
    );
    return slideStore(run, store, selling(run));
  },
  q4(run) {
    const store = tanstackStore(
      { bids: { key, indexes: ["auction"] }, auctions: { key, indexes: ["id"] } },
      ({ bids, auctions }) => {
        const won = new Query().from({ b: bids })
          .innerJoin({ a: auctions }, ({ a, b }) => eq(b.auction, a.id))
          .where(({ a, b }) => lte(b.time, a.expires))
          .groupBy(({ a }) => [a.id, a.category])
          .select(({ a, b }) => ({ id: a.id, category: a.category, price: max(b.price) }));
        return new Query().from({ won }).groupBy(({ won }) => won.category)
          .select(({ won }) => ({ category: won.category, price: avg(won.price as never) }));
      },
      (row: Row) => [row.category, Math.floor(row.price as number)],
    );
    return slideStore(run, store, bidding(run));
  },
};
