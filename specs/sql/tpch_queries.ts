/**
 * A schema and 22 queries derived from the TPC-H benchmark of the Transaction Processing Performance
 * Council. Some parameters are chosen so that small tables give rows. No result of them is comparable
 * with a published TPC-H result.
 */

const MONEY = "numeric(15, 2)";

/** Each table's columns, none of them ever null, and its key. */
const TABLES: Record<string, [columns: string, key: string]> = {
  region: ["r_regionkey int; r_name text; r_comment text", "r_regionkey"],
  nation: ["n_nationkey int; n_name text; n_regionkey int; n_comment text", "n_nationkey"],
  part: [
    `p_partkey int; p_name text; p_mfgr text; p_brand text; p_type text; p_size int;
     p_container text; p_retailprice ${MONEY}; p_comment text`,
    "p_partkey",
  ],
  supplier: [
    `s_suppkey int; s_name text; s_address text; s_nationkey int; s_phone text;
     s_acctbal ${MONEY}; s_comment text`,
    "s_suppkey",
  ],
  partsupp: [
    `ps_partkey int; ps_suppkey int; ps_availqty int; ps_supplycost ${MONEY}; ps_comment text`,
    "ps_partkey, ps_suppkey",
  ],
  customer: [
    `c_custkey int; c_name text; c_address text; c_nationkey int; c_phone text;
     c_acctbal ${MONEY}; c_mktsegment text; c_comment text`,
    "c_custkey",
  ],
  orders: [
    `o_orderkey int; o_custkey int; o_orderstatus text; o_totalprice ${MONEY}; o_orderdate date;
     o_orderpriority text; o_clerk text; o_shippriority int; o_comment text`,
    "o_orderkey",
  ],
  lineitem: [
    `l_orderkey int; l_partkey int; l_suppkey int; l_linenumber int; l_quantity ${MONEY};
     l_extendedprice ${MONEY}; l_discount ${MONEY}; l_tax ${MONEY}; l_returnflag text;
     l_linestatus text; l_shipdate date; l_commitdate date; l_receiptdate date;
     l_shipinstruct text; l_shipmode text; l_comment text`,
    "l_orderkey, l_linenumber",
  ],
};

/** The names of each table's key columns. */
export const KEYS: Record<string, string[]> = Object.fromEntries(
  Object.entries(TABLES).map(([name, [, key]]) => [name, key.split(", ")]),
);

/** The name and type of each table's columns. */
export const COLUMNS: Record<string, [name: string, type: string][]> = Object.fromEntries(
  Object.entries(TABLES).map(([table, [columns]]) => [
    table,
    [...columns.matchAll(/(\w+) ([^;]+)/g)].map(([, name, type]) => [name, type]),
  ]),
);

/** The statements that make the tables. */
export const SCHEMA: string = Object.entries(TABLES).map(([name, [columns, key]]) =>
  `CREATE TABLE ${name} (${columns.replaceAll(";", " NOT NULL,")} NOT NULL, PRIMARY KEY (${key}));`
).join("\n");

const VOLUME = "l_extendedprice * (1 - l_discount)";

const within = (column: string, start: string, length: string) =>
  `${column} >= DATE '${start}' AND ${column} < DATE '${start}' + INTERVAL ${length}`;

const lot = (brand: number, size: string, boxes: string[], least: number, largest: number) =>
  `(p_partkey = l_partkey AND p_brand = 'Brand#${brand}'
    AND p_container IN (${boxes.map((box) => `'${size} ${box}'`).join(", ")})
    AND l_quantity >= ${least} AND l_quantity <= ${least} + 10 AND p_size BETWEEN 1 AND ${largest}
    AND l_shipmode IN ('AIR', 'REG AIR') AND l_shipinstruct = 'DELIVER IN PERSON')`;

const CODES = "substring(c_phone FROM 1 FOR 2) IN ('13', '31', '23', '29', '30', '18', '17')";

/** Query 1 is at index 0. */
export const QUERIES: string[] = [
  `SELECT l_returnflag, l_linestatus, sum(l_quantity) AS sum_qty,
     sum(l_extendedprice) AS sum_base_price, sum(${VOLUME}) AS sum_disc_price,
     sum(${VOLUME} * (1 + l_tax)) AS sum_charge, avg(l_quantity) AS avg_qty,
     avg(l_extendedprice) AS avg_price, avg(l_discount) AS avg_disc, count(*) AS count_order
   FROM lineitem WHERE l_shipdate <= DATE '1998-12-01' - INTERVAL '90' DAY
   GROUP BY l_returnflag, l_linestatus ORDER BY l_returnflag, l_linestatus`,

  `SELECT s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment
   FROM part, supplier, partsupp, nation, region
   WHERE p_partkey = ps_partkey AND s_suppkey = ps_suppkey AND p_size = 15 AND p_type LIKE '%BRASS'
     AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey AND r_name = 'EUROPE'
     AND ps_supplycost = (
       SELECT min(ps_supplycost) FROM partsupp, supplier, nation, region
       WHERE p_partkey = ps_partkey AND s_suppkey = ps_suppkey AND s_nationkey = n_nationkey
         AND n_regionkey = r_regionkey AND r_name = 'EUROPE')
   ORDER BY s_acctbal DESC, n_name, s_name, p_partkey LIMIT 100`,

  `SELECT l_orderkey, sum(${VOLUME}) AS revenue, o_orderdate, o_shippriority
   FROM customer, orders, lineitem
   WHERE c_mktsegment = 'BUILDING' AND c_custkey = o_custkey AND l_orderkey = o_orderkey
     AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15'
   GROUP BY l_orderkey, o_orderdate, o_shippriority ORDER BY revenue DESC, o_orderdate LIMIT 10`,

  `SELECT o_orderpriority, count(*) AS order_count FROM orders
   WHERE ${within("o_orderdate", "1993-07-01", "'3' MONTH")} AND EXISTS (
     SELECT * FROM lineitem WHERE l_orderkey = o_orderkey AND l_commitdate < l_receiptdate)
   GROUP BY o_orderpriority ORDER BY o_orderpriority`,

  `SELECT n_name, sum(${VOLUME}) AS revenue
   FROM customer, orders, lineitem, supplier, nation, region
   WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND l_suppkey = s_suppkey
     AND c_nationkey = s_nationkey AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey
     AND r_name = 'ASIA' AND ${within("o_orderdate", "1994-01-01", "'1' YEAR")}
   GROUP BY n_name ORDER BY revenue DESC`,

  `SELECT sum(l_extendedprice * l_discount) AS revenue FROM lineitem
   WHERE ${within("l_shipdate", "1994-01-01", "'1' YEAR")}
     AND l_discount BETWEEN 0.06 - 0.01 AND 0.06 + 0.01 AND l_quantity < 24`,

  `SELECT supp_nation, cust_nation, l_year, sum(volume) AS revenue FROM (
     SELECT n1.n_name AS supp_nation, n2.n_name AS cust_nation,
       extract(year FROM l_shipdate) AS l_year, ${VOLUME} AS volume
     FROM supplier, lineitem, orders, customer, nation n1, nation n2
     WHERE s_suppkey = l_suppkey AND o_orderkey = l_orderkey AND c_custkey = o_custkey
       AND s_nationkey = n1.n_nationkey AND c_nationkey = n2.n_nationkey
       AND ((n1.n_name = 'FRANCE' AND n2.n_name = 'GERMANY')
         OR (n1.n_name = 'GERMANY' AND n2.n_name = 'FRANCE'))
       AND l_shipdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31') AS shipping
   GROUP BY supp_nation, cust_nation, l_year ORDER BY supp_nation, cust_nation, l_year`,

  `SELECT o_year, sum(CASE WHEN nation = 'CANADA' THEN volume ELSE 0 END) / sum(volume) AS mkt_share
   FROM (
     SELECT extract(year FROM o_orderdate) AS o_year, ${VOLUME} AS volume, n2.n_name AS nation
     FROM part, supplier, lineitem, orders, customer, nation n1, nation n2, region
     WHERE p_partkey = l_partkey AND s_suppkey = l_suppkey AND l_orderkey = o_orderkey
       AND o_custkey = c_custkey AND c_nationkey = n1.n_nationkey AND n1.n_regionkey = r_regionkey
       AND r_name = 'AMERICA' AND s_nationkey = n2.n_nationkey
       AND o_orderdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31'
       AND p_type = 'ECONOMY ANODIZED STEEL') AS all_nations
   GROUP BY o_year ORDER BY o_year`,

  `SELECT nation, o_year, sum(amount) AS sum_profit FROM (
     SELECT n_name AS nation, extract(year FROM o_orderdate) AS o_year,
       ${VOLUME} - ps_supplycost * l_quantity AS amount
     FROM part, supplier, lineitem, partsupp, orders, nation
     WHERE s_suppkey = l_suppkey AND ps_suppkey = l_suppkey AND ps_partkey = l_partkey
       AND p_partkey = l_partkey AND o_orderkey = l_orderkey AND s_nationkey = n_nationkey
       AND p_name LIKE '%green%') AS profit
   GROUP BY nation, o_year ORDER BY nation, o_year DESC`,

  `SELECT c_custkey, c_name, sum(${VOLUME}) AS revenue, c_acctbal, n_name, c_address, c_phone,
     c_comment
   FROM customer, orders, lineitem, nation
   WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND l_returnflag = 'R'
     AND ${within("o_orderdate", "1993-10-01", "'3' MONTH")} AND c_nationkey = n_nationkey
   GROUP BY c_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment
   ORDER BY revenue DESC LIMIT 20`,

  `SELECT ps_partkey, sum(ps_supplycost * ps_availqty) AS value FROM partsupp, supplier, nation
   WHERE ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_name = 'GERMANY'
   GROUP BY ps_partkey HAVING sum(ps_supplycost * ps_availqty) > (
     SELECT sum(ps_supplycost * ps_availqty) * 0.0001 FROM partsupp, supplier, nation
     WHERE ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_name = 'GERMANY')
   ORDER BY value DESC`,

  `SELECT l_shipmode,
     sum(CASE WHEN o_orderpriority = '1-URGENT' OR o_orderpriority = '2-HIGH' THEN 1 ELSE 0 END)
       AS high_line_count,
     sum(CASE WHEN o_orderpriority <> '1-URGENT' AND o_orderpriority <> '2-HIGH' THEN 1 ELSE 0 END)
       AS low_line_count
   FROM orders, lineitem
   WHERE o_orderkey = l_orderkey AND l_shipmode IN ('MAIL', 'SHIP') AND l_commitdate < l_receiptdate
     AND l_shipdate < l_commitdate AND ${within("l_receiptdate", "1994-01-01", "'1' YEAR")}
   GROUP BY l_shipmode ORDER BY l_shipmode`,

  `SELECT c_count, count(*) AS custdist FROM (
     SELECT c_custkey, count(o_orderkey) FROM customer LEFT OUTER JOIN orders
       ON c_custkey = o_custkey AND o_comment NOT LIKE '%special%requests%'
     GROUP BY c_custkey) AS c_orders (c_custkey, c_count)
   GROUP BY c_count ORDER BY custdist DESC, c_count DESC`,

  `SELECT 100.00 * sum(CASE WHEN p_type LIKE 'PROMO%' THEN ${VOLUME} ELSE 0 END) / sum(${VOLUME})
     AS promo_revenue
   FROM lineitem, part
   WHERE l_partkey = p_partkey AND ${within("l_shipdate", "1995-09-01", "'1' MONTH")}`,

  `WITH revenue (supplier_no, total_revenue) AS (
     SELECT l_suppkey, sum(${VOLUME}) FROM lineitem
     WHERE ${within("l_shipdate", "1996-01-01", "'3' MONTH")} GROUP BY l_suppkey)
   SELECT s_suppkey, s_name, s_address, s_phone, total_revenue FROM supplier, revenue
   WHERE s_suppkey = supplier_no AND total_revenue = (SELECT max(total_revenue) FROM revenue)
   ORDER BY s_suppkey`,

  `SELECT p_brand, p_type, p_size, count(DISTINCT ps_suppkey) AS supplier_cnt FROM partsupp, part
   WHERE p_partkey = ps_partkey AND p_brand <> 'Brand#45' AND p_type NOT LIKE 'MEDIUM POLISHED%'
     AND p_size IN (49, 14, 23, 45, 19, 3, 36, 9) AND ps_suppkey NOT IN (
       SELECT s_suppkey FROM supplier WHERE s_comment LIKE '%Customer%Complaints%')
   GROUP BY p_brand, p_type, p_size ORDER BY supplier_cnt DESC, p_brand, p_type, p_size`,

  `SELECT sum(l_extendedprice) / 7.0 AS avg_yearly FROM lineitem, part
   WHERE p_partkey = l_partkey AND p_brand = 'Brand#23' AND p_container = 'MED BAG'
     AND l_quantity < (SELECT 0.2 * avg(l_quantity) FROM lineitem WHERE l_partkey = p_partkey)`,

  `SELECT c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity) AS quantity
   FROM customer, orders, lineitem
   WHERE o_orderkey IN (SELECT l_orderkey FROM lineitem GROUP BY l_orderkey HAVING sum(l_quantity) > 250)
     AND c_custkey = o_custkey AND o_orderkey = l_orderkey
   GROUP BY c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice
   ORDER BY o_totalprice DESC, o_orderdate LIMIT 100`,

  `SELECT sum(${VOLUME}) AS revenue FROM lineitem, part
   WHERE ${lot(12, "SM", ["CASE", "BOX", "PACK", "PKG"], 1, 5)}
     OR ${lot(23, "MED", ["BAG", "BOX", "PKG", "PACK"], 10, 10)}
     OR ${lot(34, "LG", ["CASE", "BOX", "PACK", "PKG"], 20, 15)}`,

  `SELECT s_name, s_address FROM supplier, nation
   WHERE s_nationkey = n_nationkey AND n_name = 'CANADA' AND s_suppkey IN (
     SELECT ps_suppkey FROM partsupp
     WHERE ps_partkey IN (SELECT p_partkey FROM part WHERE p_name LIKE 'forest%')
       AND ps_availqty > (
         SELECT 0.5 * sum(l_quantity) FROM lineitem
         WHERE l_partkey = ps_partkey AND l_suppkey = ps_suppkey
           AND ${within("l_shipdate", "1994-01-01", "'1' YEAR")}))
   ORDER BY s_name`,

  `SELECT s_name, count(*) AS numwait FROM supplier, lineitem l1, orders, nation
   WHERE s_suppkey = l1.l_suppkey AND o_orderkey = l1.l_orderkey AND o_orderstatus = 'F'
     AND l1.l_receiptdate > l1.l_commitdate
     AND EXISTS (
       SELECT * FROM lineitem l2 WHERE l2.l_orderkey = l1.l_orderkey AND l2.l_suppkey <> l1.l_suppkey)
     AND NOT EXISTS (
       SELECT * FROM lineitem l3 WHERE l3.l_orderkey = l1.l_orderkey AND l3.l_suppkey <> l1.l_suppkey
         AND l3.l_receiptdate > l3.l_commitdate)
     AND s_nationkey = n_nationkey AND n_name = 'SAUDI ARABIA'
   GROUP BY s_name ORDER BY numwait DESC, s_name LIMIT 100`,

  `SELECT cntrycode, count(*) AS numcust, sum(c_acctbal) AS totacctbal FROM (
     SELECT substring(c_phone FROM 1 FOR 2) AS cntrycode, c_acctbal FROM customer
     WHERE ${CODES}
       AND c_acctbal > (SELECT avg(c_acctbal) FROM customer WHERE c_acctbal > 0.00 AND ${CODES})
       AND NOT EXISTS (SELECT * FROM orders WHERE o_custkey = c_custkey)) AS custsale
   GROUP BY cntrycode ORDER BY cntrycode`,
];
