-- Run with: deno task sql examples/sql/issues.sql
CREATE TABLE projects (name text PRIMARY KEY, owner text NOT NULL);
CREATE TABLE issues (
  id serial PRIMARY KEY,
  project text NOT NULL,
  title text NOT NULL,
  votes int NOT NULL DEFAULT 0 CHECK (votes >= 0)
);

INSERT INTO projects VALUES ('web', 'design'), ('api', 'platform');
INSERT INTO issues (project, title, votes) VALUES
  ('web', 'The café menu is blank', 3),
  ('api', 'Retry; then give up', 5);

\watch SELECT owner, count(*) AS issues, sum(votes) AS votes
  FROM issues JOIN projects ON project = name
  GROUP BY owner ORDER BY owner;

UPDATE issues SET votes = votes + 1 WHERE id = 1;

BEGIN;
INSERT INTO issues (project, title) VALUES ('web', 'Dark mode');
DELETE FROM issues WHERE project = 'api';
COMMIT;

SELECT id, title, votes FROM issues ORDER BY id;
