import { useEffect, useState } from "react";
import { useLiveQuery } from "@tideline/dataflow/react";
import type { Database } from "@tideline/dataflow/sql";
import { ROLES } from "./data.ts";
import { type Issue, PRIORITIES } from "./database.ts";
import { Editor } from "./editor.tsx";
import { Issues } from "./issues.tsx";
import { type Filter, type Project, PROJECTS, SORTS } from "./queries.ts";
import { Teams } from "./teams.tsx";
import { setFilter, useFilter } from "./url.ts";
import { figure, Options } from "./widgets.tsx";

type Simulate = (changes: number) => void;

export function App({ db, simulate }: { db: Database; simulate: Simulate }) {
  const filter = useFilter();
  const { rows: projects } = useLiveQuery<Project>(db, PROJECTS, [filter.role]);
  const [editing, setEditing] = useState<Partial<Issue>>();
  const [showsTeams, setShowsTeams] = useState(false);
  const visible = projects.filter((project) => project.visible).map(({ name }) => name);
  const blank = { project: visible.includes(filter.project) ? filter.project : visible[0] };

  return (
    <>
      <header>
        <h1>Tracker</h1>
        <label>
          <span>View as</span>
          <select
            value={filter.role}
            onChange={(event) => setFilter({ role: event.target.value, project: "" })}
          >
            <Options of={ROLES} />
          </select>
        </label>
        <button
          type="button"
          className="primary"
          disabled={!blank.project}
          onClick={() => setEditing(blank)}
        >
          New issue
        </button>
      </header>
      <Toolbar filter={filter} />
      <button
        type="button"
        className="disclosure"
        aria-expanded={showsTeams}
        aria-controls="teams"
        onClick={() => setShowsTeams(!showsTeams)}
      >
        {filter.project || "Projects"}
      </button>
      <aside id="teams" data-open={showsTeams}>
        <Teams db={db} filter={filter} projects={projects} />
        <Activity simulate={simulate} />
      </aside>
      <Issues db={db} filter={filter} projects={projects} onEdit={setEditing} />
      {editing && (
        <Editor
          db={db}
          issue={editing}
          projects={visible}
          onClose={() => setEditing(undefined)}
        />
      )}
    </>
  );
}

function Toolbar({ filter }: { filter: Filter }) {
  return (
    <search>
      <input
        type="search"
        aria-label="Search titles"
        placeholder="Search titles"
        value={filter.search}
        onChange={(event) => setFilter({ search: event.target.value })}
      />
      <select
        aria-label="Filter by priority"
        value={filter.priority}
        onChange={(event) => setFilter({ priority: event.target.value })}
      >
        <option value="">Any priority</option>
        <Options of={PRIORITIES} />
      </select>
      <select
        aria-label="Sort by"
        value={filter.sort}
        onChange={(event) => setFilter({ sort: event.target.value as Filter["sort"] })}
      >
        {Object.entries(SORTS).map(([name, { label }]) => (
          <option key={name} value={name}>{label}</option>
        ))}
      </select>
    </search>
  );
}

const TICK_MS = 250;
const CHANGES_A_TICK = 50;

function Activity({ simulate }: { simulate: Simulate }) {
  const [isOn, setOn] = useState(true), [tally, setTally] = useState({ changes: 0, ms: 0 });
  useEffect(() => {
    if (!isOn) return;
    const timer = setInterval(() => {
      const start = performance.now();
      simulate(CHANGES_A_TICK);
      const ms = performance.now() - start;
      setTally(({ changes }) => ({ changes: changes + CHANGES_A_TICK, ms }));
    }, TICK_MS);
    return () => clearInterval(timer);
  }, [isOn, simulate]);

  return (
    <section className="activity">
      <label>
        <input type="checkbox" checked={isOn} onChange={() => setOn(!isOn)} />
        Simulate other people
      </label>
      <p className="line">{figure(tally.changes)} changes</p>
      <p className="line">The last {CHANGES_A_TICK} took {tally.ms.toFixed(1)} ms</p>
      <p>The data is made up and lives in this page. A reload starts afresh.</p>
    </section>
  );
}
