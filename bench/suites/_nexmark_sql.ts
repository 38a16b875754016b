/** The queries of `nexmark.ts` in SQL. */
import { tidelineSql } from "../engines/tideline_sql.ts";
import type { Run } from "../harness/run.ts";
import { numbered } from "../harness/store.ts";
import { auctions, bids, people } from "./_auctions.ts";

export const onlyBids = ({ size }: Run) => numbered({ bids: bids(size) });
export const bidding = ({ size }: Run) =>
  numbered({ bids: bids(size), auctions: auctions(size, 15) });
export const selling = ({ size }: Run) =>
  numbered({ auctions: auctions(size, 1), people: people(size) });

const SCHEMA = `
  CREATE TABLE people (id int PRIMARY KEY, name text NOT NULL, state text NOT NULL, time int NOT NULL);
  CREATE TABLE auctions (
    id int PRIMARY KEY, seller int NOT NULL, category int NOT NULL, time int NOT NULL,
    expires int NOT NULL
  );
  CREATE TABLE bids (
    id int PRIMARY KEY, auction int NOT NULL, bidder int NOT NULL, price int NOT NULL,
    time int NOT NULL
  )`;

const WINNING = `SELECT a.id, category, seller, expires, max(price) AS price
  FROM auctions a JOIN bids b ON auction = a.id AND b.time <= expires GROUP BY a.id`;

export const IN_SQL: Record<string, (run: Run) => Promise<void>> = {
  q1: tidelineSql(SCHEMA, onlyBids, "SELECT auction, bidder, price * 908 / 1000 FROM bids"),
  q2: tidelineSql(SCHEMA, onlyBids, "SELECT auction, price FROM bids WHERE auction % 123 = 0"),
  q3: tidelineSql(
    SCHEMA,
    selling,
    `SELECT name, state, a.id FROM auctions a JOIN people p ON seller = p.id
     WHERE category = 10 AND state IN ('OR', 'ID', 'CA')`,
  ),
  q4: tidelineSql(
    SCHEMA,
    bidding,
    `SELECT category, (sum(price) / count(*))::int FROM (${WINNING}) won GROUP BY category`,
  ),
  q5: tidelineSql(
    SCHEMA,
    onlyBids,
    `SELECT DISTINCT ON (slot) slot, count(*)::int AS bids, auction
     FROM (SELECT auction, time / 1000 AS slot FROM bids
       UNION ALL SELECT auction, time / 1000 + 1 FROM bids) slots
     GROUP BY slot, auction ORDER BY slot, bids DESC, auction DESC`,
    ([slot, bids, auction]) => [slot, [bids, auction]],
  ),
  q6: tidelineSql(
    SCHEMA,
    bidding,
    `SELECT seller, (sum(price) / count(*))::int FROM (
       SELECT seller, price,
         row_number() OVER (PARTITION BY seller ORDER BY expires DESC, id DESC) AS place
       FROM (${WINNING}) won) sales
     WHERE place <= 10 GROUP BY seller`,
  ),
  q7: tidelineSql(SCHEMA, onlyBids, "SELECT time / 1000, max(price) FROM bids GROUP BY 1"),
  q8: tidelineSql(
    SCHEMA,
    selling,
    `SELECT id, time / 1000, name FROM people p WHERE EXISTS (
       SELECT FROM auctions a WHERE seller = p.id AND a.time / 1000 = p.time / 1000)`,
    ([id, slot, name]) => [[id, slot], name],
  ),
};
