/** Nexmark's questions about an auction site, asked of a sliding window of its events. */
import { avg, type Collection, max } from "@tideline/dataflow";
import { countOf, presence, sumOf } from "../engines/buffer.ts";
import { countBy, dbIvm, ivm, type Stream } from "../engines/db_ivm.ts";
import { tideline, withArranged } from "../engines/tideline.ts";
import type { Tables } from "../harness/window.ts";
import type { Run } from "../harness/run.ts";
import { type Contender, rust, type Workload } from "../harness/workload.ts";
import { type Auction, auctions, type Bid, bids, people, type Person } from "./_auctions.ts";
import { IN_SQL } from "./_nexmark_sql.ts";
import type { Pair } from "./_tables.ts";

const onlyBids: Tables<[Bid]> = ({ size }) => [bids(size)];
const bidding: Tables<[Bid, Auction]> = ({ size }) => [bids(size), auctions(size, 15)];
const selling: Tables<[Auction, Person]> = ({ size }) => [auctions(size, 1), people(size)];

const windowOf = (row: { time: number }): number => Math.floor(row.time / 1000);
const inEuros = (bid: Bid) => [bid.auction, bid.bidder, Math.floor(bid.price * 908 / 1000)];
const isWatched = (bid: Bid): boolean => bid.auction % 123 === 0;
const isLocal = ({ state }: Person): boolean => state === "OR" || state === "ID" || state === "CA";
const isOffered = (auction: Auction): boolean => auction.category === 10;

/** Two integers in one are the fastest pair on both sides, and db-ivm matches keys by reference. */
const PAIR = 4096;
const packed = (high: number, low: number): number => high * PAIR + low;
const unpacked = (both: number): Pair => [Math.floor(both / PAIR), both % PAIR];
const inWindow = (later: number) => (bid: Bid) => packed(bid.auction, windowOf(bid) + later);
const ranked = (both: number): Pair => [Math.floor(both / 2 ** 20), both % 2 ** 20];

function greatest(rows: Stream<Pair>): Stream<Pair> {
  return rows.pipe(ivm.reduce((values) => {
    let most = -1;
    for (const value of values) most = Math.max(most, value[0]);
    return most < 0 ? [] : [[most, 1]];
  }));
}

const byId = ivm.map((auction: Auction): [number, Auction] => [auction.id, auction]);
const withCategory = (auction: Auction): number => auction.id * 16 + auction.category;
const idOf = (auction: Auction): number => auction.id;
/** `[seller, [place, price]]`, where the places are in order of closing, and then of id. */
const sale = (auction: Auction, price: number): [number, Pair] => [
  auction.seller,
  [auction.expires * 2 ** 20 + auction.id, price],
];

/** The highest bid that came in time for each auction, under the auction's `key`. */
function winning(bids: Collection<Bid>, auctions: Collection<[number, Auction]>, key: typeof idOf) {
  return bids.map((bid): [number, Pair] => [bid.auction, [bid.time, bid.price]])
    .joinMap(
      auctions,
      (_id, bid, auction) => bid[0] <= auction.expires ? [key(auction), bid[1]] : null,
    )
    .filter((valid) => valid !== null)
    .groupBy((valid) => valid![0], { price: max((valid) => valid![1]) });
}

function ivmWinning(bids: Stream<Bid>, auctions: Stream<[number, Auction]>, key: typeof idOf) {
  return greatest(bids.pipe(
    ivm.map((bid): [number, Pair] => [bid.auction, [bid.time, bid.price]]),
    ivm.join(auctions),
    ivm.filter(([, [bid, auction]]) => bid![0] <= auction!.expires),
    ivm.map(([, [bid, auction]]): Pair => [key(auction!), bid![1]]),
  ));
}

/** Rust finds these maxima by a hierarchical reduce, and `rust-flat` by a single one. */
const MAXIMA = ["q4", "q6", "q7"];

const IN_TANSTACK = ["q2", "q3", "q4"];
const IN_RINDLE = ["q2", "q3"];

function query(name: string, about: string, ours: Contender, theirs: Contender): Workload {
  const contenders = {
    tideline: ours,
    "tideline-sql": IN_SQL[name],
    "db-ivm": theirs,
    rust: rust("nexmark", name),
    ...MAXIMA.includes(name) && { "rust-flat": rust("nexmark", `${name}-flat`) },
    ...IN_TANSTACK.includes(name) && {
      "tanstack-db": async (run: Run) =>
        (await import("./_nexmark_tanstack.ts")).QUERIES[name](run),
    },
    ...IN_RINDLE.includes(name) && {
      rindle: async (run: Run) => (await import("./_nexmark_rindle.ts")).QUERIES[name](run),
    },
  };
  const covered = name === "q3" ? [] : ["tanstack-db", "rindle"];
  return withArranged({ name, about, sizes: [200_000], seconds: 0.3, contenders, covered });
}

export default [
  query(
    "q1",
    "Converts each bid's price. Only the engines with tables keep the output.",
    tideline(onlyBids, (bids) => bids.map(inEuros), { view: false }),
    dbIvm(onlyBids, (bids) => bids.pipe(ivm.map(inEuros))),
  ),
  query(
    "q2",
    "Selects the bids on some auctions. Only the engines with tables keep the output.",
    tideline(onlyBids, (bids) => bids.filter(isWatched).map((bid) => [bid.auction, bid.price]), {
      view: false,
    }),
    dbIvm(
      onlyBids,
      (bids) => bids.pipe(ivm.filter(isWatched), ivm.map((bid) => [bid.auction, bid.price])),
    ),
  ),
  query(
    "q3",
    "Who in three states is selling in one category?",
    tideline(
      selling,
      (auctions, people) =>
        auctions.filter(isOffered).map((auction) => [auction.seller, auction.id]).joinMap(
          people.filter(isLocal).map((person) => [person.id, person]),
          (_seller, id, person) => [person.name, person.state, id],
        ),
    ),
    dbIvm(selling, (auctions, people) =>
      auctions.pipe(
        ivm.filter(isOffered),
        ivm.map((auction): Pair => [auction.seller, auction.id]),
        ivm.join(
          people.pipe(ivm.filter(isLocal), ivm.map((row): [number, Person] => [row.id, row])),
        ),
        ivm.map(([, [id, person]]) => [person!.name, person!.state, id]),
      )),
  ),
  query(
    "q4",
    "The average winning price in each category.",
    tideline(
      bidding,
      (bids, auctions) =>
        winning(bids, auctions.keyBy("id"), withCategory)
          .groupBy(([key]) => key % 16, { price: avg(([, won]) => won.price) })
          .map(([category, { price }]) => [category, Math.floor(price!)]),
    ),
    dbIvm(bidding, (bids, auctions) =>
      ivmWinning(bids, auctions.pipe(byId), withCategory).pipe(
        ivm.map(([key, price]): Pair => [key % 16, price]),
        ivm.reduce((prices) => {
          const [count] = countOf(prices);
          return count ? [[Math.floor(sumOf(prices)[0][0] / count[0]), 1]] : [];
        }),
      )),
  ),
  query(
    "q5",
    "The auction with the most bids in each of a run of overlapping windows.",
    tideline(
      onlyBids,
      (bids) =>
        bids.map(inWindow(0)).concat(bids.map(inWindow(1)))
          .count()
          .groupBy((row) => row[0] % PAIR, {
            most: max((row) => row[1] * 2 ** 20 + unpacked(row[0])[0]),
          })
          .map(([window, { most }]) => [window, ranked(most!)]),
    ),
    dbIvm(onlyBids, (bids) => {
      const [now, next] = [0, 1].map((later) => bids.pipe(ivm.map(inWindow(later))));
      const counts = countBy(now.pipe(ivm.concat(next)), (key) => key);
      return greatest(counts.pipe(ivm.map(([key, count]): Pair => {
        const [auction, window] = unpacked(key);
        return [window, count * 2 ** 20 + auction];
      }))).pipe(
        ivm.map(([window, most]) => [window, ranked(most)]),
      );
    }),
  ),
  query(
    "q6",
    "The average of each seller's last ten winning prices.",
    tideline(bidding, (bids, all) => {
      const auctions = all.keyBy("id");
      return winning(bids, auctions, idOf)
        .joinMap(auctions, (_id, won, auction) => sale(auction, won.price!))
        .topK({ by: (sold) => sold[0], limit: 10, descending: true })
        .groupBy((row) => row[0], { price: avg((row) => row[1][1]) })
        .map(([seller, { price }]) => [seller, Math.floor(price!)]);
    }),
    dbIvm(bidding, (bids, all) => {
      const auctions = all.pipe(byId);
      return ivmWinning(bids, auctions, idOf).pipe(
        ivm.join(auctions),
        ivm.map(([, [price, auction]]) => sale(auction!, price!)),
        // As in Rust, one `reduce` picks and averages. Each sale has weight 1.
        ivm.reduce((sales: [Pair, number][]) => {
          const last = sales.sort((a, b) => b[0][0] - a[0][0]).slice(0, 10);
          const total = last.reduce((sum, sold) => sum + sold[0][1], 0);
          return last.length === 0 ? [] : [[Math.floor(total / last.length), 1]];
        }),
      );
    }),
  ),
  query(
    "q7",
    "The highest price bid in each window.",
    tideline(onlyBids, (bids) =>
      bids.groupBy(windowOf, { price: max((bid) => bid.price) })
        .map(([window, { price }]) => [window, price])),
    dbIvm(
      onlyBids,
      (bids) => greatest(bids.pipe(ivm.map((bid): Pair => [windowOf(bid), bid.price]))),
    ),
  ),
  query(
    "q8",
    "Who opened an auction in the window in which they joined?",
    tideline(
      selling,
      (auctions, people) =>
        people.map((person): [number, string] => [packed(person.id, windowOf(person)), person.name])
          .semijoin(auctions.map((auction) => packed(auction.seller, windowOf(auction))).distinct())
          .map(([key, name]) => [unpacked(key), name]),
    ),
    dbIvm(selling, (auctions, people) =>
      people.pipe(
        ivm.map((person): [number, string] => [packed(person.id, windowOf(person)), person.name]),
        ivm.join(auctions.pipe(
          ivm.map((auction): Pair => [packed(auction.seller, windowOf(auction)), 0]),
          ivm.reduce(presence),
        )),
        ivm.map(([key, [name]]) => [unpacked(key), name]),
      )),
  ),
] satisfies Workload[];
