-- A shop and its tracker, as applications write them. One statement a line, in order.
CREATE TYPE status AS ENUM ('open', 'paid', 'shipped', 'void')
CREATE TABLE users (id uuid PRIMARY KEY, email varchar(80) NOT NULL UNIQUE CHECK (email ~* '^[^@\s]+@[^@\s]+\.[a-z]{2,}$'), name text, country char(2), born date, tags text[] DEFAULT '{}', prefs jsonb DEFAULT '{}', joined timestamptz(0))
CREATE TABLE orders (id bigserial PRIMARY KEY, owner uuid, state status DEFAULT 'open', total numeric(10,2), rate numeric, weight real, placed timestamptz, took interval, items jsonb)
INSERT INTO users SELECT md5(i::text)::uuid, format('User%s@%s.com', i, (ARRAY['mail', 'corp', 'web'])[i % 3 + 1]), nullif(initcap((ARRAY['ann lee', 'bo öberg', 'cy o''neil', ''])[i % 4 + 1]), ''), (ARRAY['NO', 'US', 'D'])[i % 3 + 1], date '1980-02-29' + i * 431, (ARRAY['admin', 'beta', 'vip'])[i % 3 + 1:i % 4 + 1], jsonb_build_object('theme', CASE WHEN i % 2 = 0 THEN 'dark' END, 'limits', jsonb_build_object('daily', i * 2.5), 'langs', ARRAY['en', 'nb']), timestamptz '2023-12-20 22:30:00.6+01' + i * interval '5 days 7 hours' FROM generate_series(1, 12) i
INSERT INTO orders (owner, state, total, rate, weight, placed, took, items) SELECT md5((i % 10 + 1)::text)::uuid, (ARRAY['open', 'paid', 'shipped', 'void'])[i % 4 + 1]::status, nullif(i % 13, 0) * 19.995, round(1 + i % 3 / 8.0, i % 4), i / 4.0, to_timestamp(1704067200 + i * 170000), make_interval(days => i % 3, mins => i * 7), jsonb_build_array(jsonb_build_object('sku', 'A' || i % 5, 'qty', i % 4, 'price', 1.50), jsonb_build_object('sku', 'B', 'qty', 1, 'price', i)) FROM generate_series(1, 60) i
INSERT INTO users (id, email) VALUES ('00000000-0000-0000-0000-000000000001', 'not an address')
INSERT INTO orders (total) VALUES (99999999.995)
INSERT INTO orders (state) VALUES ('lost')
TABLE users
TABLE orders
SELECT lower(split_part(email, '@', 2)) AS domain, count(*), string_agg(coalesce(name, '?'), ', ' ORDER BY email) FROM users GROUP BY domain
SELECT email FROM users WHERE name ILIKE '%' || 'ÖB' || '%' OR country = 'D' OR email SIMILAR TO 'User1[0-9]%'
SELECT regexp_replace(lower(trim(name)), '[^a-z0-9]+', '-', 'g'), left(email, 2) || repeat('*', position('@' IN email) - 3), substring(email FROM '@(.*)$') FROM users
SELECT country, country || '.', length(country), count(*) FROM users GROUP BY country
SELECT extract(year FROM age(date '2025-01-01', born))::int / 10 * 10 AS decade, count(*) FROM users GROUP BY 1
SELECT email FROM users WHERE 'vip' = ANY(tags) AND NOT tags && ARRAY['admin'] AND tags <@ '{beta,vip}'
SELECT tag, count(*) FROM users, unnest(tags) tag GROUP BY tag
SELECT tags, cardinality(tags), count(*) FROM users GROUP BY tags
SELECT prefs->>'theme', (prefs#>>'{limits,daily}')::numeric * 2, prefs['langs'][0] FROM users WHERE prefs @> '{"langs": ["nb"]}' AND prefs ? 'theme'
SELECT prefs->'theme', count(*) FROM users GROUP BY 1
SELECT state, count(*), sum(total), avg(total), round(avg(total), 2), min(total), max(placed), sum(took), avg(took), sum(weight), stddev(total) FROM orders GROUP BY state
SELECT id, state FROM orders WHERE state >= 'paid' AND state <> 'void' ORDER BY state DESC, total DESC NULLS LAST, id LIMIT 5
SELECT max(state), min(state::text), array_agg(DISTINCT state ORDER BY state)::text FROM orders
SELECT trim_scale(rate), count(*), sum(total * rate), sum(coalesce(total, 0)) FROM orders GROUP BY rate
SELECT count(DISTINCT rate), count(DISTINCT took), count(DISTINCT total::int) FROM orders
SELECT a.id, b.id FROM orders a JOIN orders b ON a.rate = b.id AND a.total > b.rate
SELECT date_trunc('month', placed), to_char(date_trunc('month', placed), 'Mon YYYY'), to_char(sum(total), 'FM999,990.00') FROM orders GROUP BY 1
SELECT (placed AT TIME ZONE 'America/New_York')::date, extract(isodow FROM placed), to_char(placed, 'IYYY-"W"IW') FROM orders
SELECT day::date, count(o.id), coalesce(sum(total), 0) FROM generate_series('2024-01-01'::date, '2024-01-10', '1 day') day LEFT JOIN orders o ON o.placed::date = day::date GROUP BY day
SELECT id FROM orders WHERE placed BETWEEN '2024-02-01' AND date '2024-02-01' + interval '1 month' - interval '1 second' AND took > '1 day'
SELECT id, placed - lag(placed) OVER w, round(100.0 * total / nullif(sum(total) OVER (PARTITION BY owner), 0), 1), avg(total) OVER w FROM orders WINDOW w AS (PARTITION BY owner ORDER BY placed)
SELECT id, sum(total) OVER (ORDER BY placed RANGE '7 days' PRECEDING), count(*) OVER (ORDER BY total RANGE BETWEEN 20.5 PRECEDING AND 0.001 FOLLOWING), lead(total, 1, 0) OVER (ORDER BY id) FROM orders
SELECT id, extract(epoch FROM took) / 3600, floor(extract(epoch FROM timestamptz '2025-01-01' - placed) / 86400), justify_hours(took * 10), to_char(took, 'HH24:MI') FROM orders
SELECT date_bin('14 days', placed, '2024-01-01'), width_bucket(total, 0, 250, 5), count(*) FROM orders GROUP BY 1, 2
SELECT item->>'sku', sum((item->>'qty')::int * (item->'price')::numeric) FROM orders, jsonb_array_elements(items) item GROUP BY 1
SELECT key, value FROM users, jsonb_each_text(prefs) WHERE country = 'NO'
SELECT u.email, coalesce(json_agg(json_build_object('id', o.id, 'total', o.total, 'at', o.placed) ORDER BY o.id) FILTER (WHERE o.id IS NOT NULL), '[]') FROM users u LEFT JOIN orders o ON o.owner = u.id GROUP BY u.id
SELECT to_jsonb(u) - 'prefs', row_to_json(u)::text FROM users u
SELECT (SELECT jsonb_agg(o ORDER BY id) FROM (SELECT id, state, took, weight FROM orders WHERE owner = u.id) o) FROM users u
SELECT jsonb_object_agg(state, n) FROM (SELECT state, count(*) n FROM orders GROUP BY state) s
SELECT id FROM orders WHERE (placed, id) < ('2024-02-01', 10) ORDER BY placed DESC, id DESC LIMIT 3
SELECT total FROM orders WHERE id < 4 UNION SELECT id FROM orders WHERE id < 3 UNION SELECT 0.125
SELECT name FROM users WHERE name IS NOT NULL ORDER BY name COLLATE "unicode" DESC, email LIMIT 4
SELECT id, CASE WHEN id % 3 <> 0 THEN total / (id % 3) END, greatest(total, 100), total::int % 7, weight * total FROM orders
SELECT sum(total) / count(*) FILTER (WHERE id < 0) FROM orders
SELECT lpad(id::text, 6, '0'), 'INV-' || to_char(placed, 'YYYYMMDD') || '-' || id, concat_ws(' ', state, total, took), pg_typeof(total * 2)::text FROM orders WHERE id IN (1, 13, 50)
SELECT enum_range(NULL::status)::text, enum_first(NULL::status), enum_last(state) FROM orders WHERE id = 1
WITH RECURSIVE loan(month, owed) AS (SELECT date '2024-01-31', 1000.00::numeric UNION ALL SELECT (month + interval '1 month')::date, round(owed * 1.015 - 250, 2) FROM loan WHERE owed > 0) TABLE loan
WITH RECURSIVE chain(id, path, price) AS (SELECT id, ARRAY[id], total + 0 FROM orders WHERE id = 1 UNION ALL SELECT o.id, path || o.id, price * 1.5 FROM chain c JOIN orders o ON o.id = c.id * 3 AND o.id <> ALL(path)) TABLE chain
UPDATE users SET prefs = jsonb_set(prefs || '{"seen": true}', '{limits,daily}', to_jsonb(length(email))), tags = array_append(array_remove(tags, 'beta'), 'new') WHERE country IN ('US', 'D') RETURNING prefs, tags
UPDATE orders SET total = total * rate, placed = placed + took, state = CASE WHEN total > 100 THEN 'paid' ELSE state END, items = items #- '{0,price}' RETURNING *
DELETE FROM orders WHERE placed < '2024-03-01'::date - 14 OR total IS NULL RETURNING id
