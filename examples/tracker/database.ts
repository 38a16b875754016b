/** The tracker's tables, and who may see what. */
import { Database } from "@tideline/dataflow/sql";

export const STATUSES = ["Backlog", "Planned", "In progress", "Done"] as const;
export const PRIORITIES = ["Urgent", "High", "Normal", "Low"] as const;

export interface Issue {
  id: number;
  project: string;
  title: string;
  status: typeof STATUSES[number];
  priority: typeof PRIORITIES[number];
  votes: number;
}

const SCHEMA = `
  CREATE TYPE status AS ENUM ('Backlog', 'Planned', 'In progress', 'Done');
  CREATE TYPE priority AS ENUM ('Urgent', 'High', 'Normal', 'Low');

  CREATE TABLE teams (name text PRIMARY KEY, parent text);
  CREATE TABLE projects (name text PRIMARY KEY, team text NOT NULL);
  CREATE TABLE grants (role text, team text, PRIMARY KEY (role, team));
  CREATE TABLE issues (
    id serial PRIMARY KEY,
    project text NOT NULL,
    title text COLLATE "en-x-icu" NOT NULL CHECK (title <> ''),
    status status NOT NULL,
    priority priority NOT NULL,
    votes int NOT NULL DEFAULT 0
  );

  -- A grant on a team reaches every team inside it, at any depth.
  CREATE VIEW access AS
    WITH RECURSIVE reached (role, team) AS (
      SELECT role, team FROM grants
      UNION
      SELECT role, teams.name FROM reached JOIN teams ON teams.parent = reached.team
    )
    SELECT role, team FROM reached;

  CREATE VIEW visible_projects AS
    SELECT role, name AS project FROM access JOIN projects USING (team);

  -- One copy of these counts serves every query that reads them.
  CREATE VIEW issue_counts AS
    SELECT project, status, priority, count(*) AS issues
    FROM issues GROUP BY project, status, priority`;

export async function openDatabase(): Promise<Database> {
  const db = await Database.open();
  db.exec(SCHEMA);
  return db;
}
