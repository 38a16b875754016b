/** The tracker's queries. What a user has chosen or typed is a parameter, and never part of the text. */
import type { CompiledQuery } from "@tideline/dataflow/sql";

export const PAGE_SIZE = 20;

/** Each order by its name in the URL. The id settles ties. */
export const SORTS = {
  votes: { label: "Most votes", sql: "votes DESC, id" },
  newest: { label: "Newest", sql: "id DESC" },
  priority: { label: "Priority", sql: "priority, votes DESC, id" },
  title: { label: "Title", sql: "title, id" },
};

/** What the list shows. An empty string stands for any. */
export interface Filter {
  role: string;
  project: string;
  status: string;
  priority: string;
  search: string;
  sort: keyof typeof SORTS;
  page: number;
}

// A filter that is not set adds no condition, which is quicker than one such as "$2 IS NULL OR …".
function matching({ role, project, status, priority, search }: Filter) {
  const parameters: unknown[] = [], bind = (value: unknown) => `$${parameters.push(value)}`;
  const conditions = [
    `project IN (SELECT project FROM visible_projects WHERE role = ${bind(role)})`,
    project && `project = ${bind(project)}`,
    status && `status = ${bind(status)}`,
    priority && `priority = ${bind(priority)}`,
    search && `strpos(lower(title), lower(${bind(search)})) > 0`,
  ];
  return { where: conditions.filter(Boolean).join(" AND "), parameters, bind };
}

/** One page of the issues that match. */
export function pageOfIssues(filter: Filter): CompiledQuery {
  const { where, parameters, bind } = matching(filter);
  const sql = `SELECT * FROM issues WHERE ${where}
    ORDER BY ${SORTS[filter.sort].sql}
    LIMIT ${PAGE_SIZE} OFFSET ${bind((filter.page - 1) * PAGE_SIZE)}`;
  return { sql, parameters };
}

/** How many issues of each status match the other filters. */
export function countsByStatus(filter: Filter): CompiledQuery {
  const { where, parameters } = matching({ ...filter, status: "" });
  // Only a search needs the issues themselves.
  const counted = filter.search
    ? "count(*) FROM issues"
    : "sum(issues)::int AS count FROM issue_counts";
  return { sql: `SELECT status, ${counted} WHERE ${where} GROUP BY status`, parameters };
}

export interface Team {
  name: string;
  parent: string | null;
  granted: boolean;
  reached: boolean;
}

/** Every team, and whether the role `$1` has access to it. */
export const TEAMS = `
  SELECT name, parent,
    name IN (SELECT team FROM grants WHERE role = $1) AS granted,
    name IN (SELECT team FROM access WHERE role = $1) AS reached
  FROM teams ORDER BY name`;

export interface Project {
  name: string;
  team: string;
  issues: number;
  visible: boolean;
}

/** Every project, with its size and whether the role `$1` may see it. */
export const PROJECTS = `
  SELECT name, team, coalesce(sum(issues), 0)::int AS issues,
    name IN (SELECT project FROM visible_projects WHERE role = $1) AS visible
  FROM projects LEFT JOIN issue_counts ON project = name
  GROUP BY name, team ORDER BY name`;
