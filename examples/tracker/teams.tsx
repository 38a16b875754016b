/** The tree of teams and their projects, where access is granted. */
import { useLiveQuery } from "@tideline/dataflow/react";
import type { Database } from "@tideline/dataflow/sql";
import { type Filter, type Project, type Team, TEAMS } from "./queries.ts";
import { setFilter } from "./url.ts";
import { figure } from "./widgets.tsx";

interface Props {
  db: Database;
  filter: Filter;
  projects: readonly Project[];
}

export function Teams({ db, filter, projects }: Props) {
  const { role } = filter, { rows: teams } = useLiveQuery<Team>(db, TEAMS, [role]);

  // The box shows the query, so there is no state here that could differ from the table.
  function toggle(team: Team) {
    if (team.granted) db.table("grants").delete([role, team.name]);
    else db.table("grants").insert({ role, team: team.name });
  }

  function branch(parent: string | null) {
    return teams.filter((team) => team.parent === parent).map((team) => (
      <li key={team.name}>
        <label className="team">
          <input type="checkbox" checked={team.granted} onChange={() => toggle(team)} />
          {team.name}
          <small>{team.granted ? "granted" : team.reached && "inherited"}</small>
        </label>
        <ul>
          {projects.filter((project) => project.team === team.name).map((project) => (
            <li key={project.name}>
              <ProjectButton project={project} isChosen={project.name === filter.project} />
            </li>
          ))}
          {branch(team.name)}
        </ul>
      </li>
    ));
  }

  return (
    <nav aria-label="Teams and projects">
      <h2>{role}’s access</h2>
      <p>A grant reaches every team inside. Choose a project to see only its issues.</p>
      <ul>{branch(null)}</ul>
    </nav>
  );
}

function ProjectButton({ project, isChosen }: { project: Project; isChosen: boolean }) {
  return (
    <button
      type="button"
      className="project"
      aria-pressed={isChosen}
      disabled={!project.visible && !isChosen}
      onClick={() => setFilter({ project: isChosen ? "" : project.name })}
    >
      {project.name} <small>{project.visible ? figure(project.issues) : "no access"}</small>
    </button>
  );
}
