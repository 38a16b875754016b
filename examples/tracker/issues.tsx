/** The list: counts by status, one page of issues, and the pager. */
import { memo, useDeferredValue, useEffect, useRef } from "react";
import { useLiveQuery } from "@tideline/dataflow/react";
import type { Database } from "@tideline/dataflow/sql";
import { type Issue, STATUSES } from "./database.ts";
import { countsByStatus, type Filter, PAGE_SIZE, pageOfIssues, type Project } from "./queries.ts";
import { setFilter, UNFILTERED } from "./url.ts";
import { figure } from "./widgets.tsx";

interface Props {
  db: Database;
  filter: Filter;
  projects: readonly Project[];
  onEdit: (issue: Issue) => void;
}

export function Issues({ db, filter: chosen, projects, onEdit }: Props) {
  // A search reads every title, so the box shows each letter first.
  const filter = { ...chosen, search: useDeferredValue(chosen.search) };
  const counts = useLiveQuery<{ status: string; count: number }>(db, countsByStatus(filter));
  const countOf = (status: string) =>
    sum(counts.rows.map((row) => !status || row.status === status ? row.count : 0));
  const matches = countOf(filter.status);
  const pages = Math.max(1, Math.ceil(matches / PAGE_SIZE)), page = Math.min(filter.page, pages);
  const { rows, error } = useLiveQuery<Issue>(db, pageOfIssues({ ...filter, page }));

  const list = useRef<HTMLElement>(null);
  useEffect(() => void list.current!.scrollTo(0, 0), [chosen]);

  const total = sum(projects.map(({ issues }) => issues));
  const hidden = sum(projects.map(({ issues, visible }) => visible ? 0 : issues));

  return (
    <main aria-busy={filter.search !== chosen.search}>
      <div className="statuses" role="group" aria-label="Filter by status">
        {["", ...STATUSES].map((status) => (
          <button
            key={status}
            type="button"
            aria-pressed={status === filter.status}
            onClick={() => setFilter({ status })}
          >
            {status || "All"} <b>{figure(countOf(status))}</b>
          </button>
        ))}
      </div>
      <section ref={list} id="issues" aria-label="Issues" tabIndex={-1}>
        <ol>
          {rows.map((issue) => <IssueRow key={issue.id} db={db} issue={issue} onEdit={onEdit} />)}
        </ol>
        {error && <p className="empty" role="alert">{error.message}</p>}
        {!error && rows.length === 0 && <Empty filter={filter} projects={projects} />}
      </section>
      <footer>
        <div>
          <p className="line">
            <b>{figure(matches)}</b> of {figure(total)} issues
          </p>
          <p className="line">{figure(hidden)} with no access</p>
          <p className="line">{figure(total - hidden - matches)} filtered out</p>
        </div>
        <Pager page={page} pages={pages} />
      </footer>
    </main>
  );
}

type RowProps = Pick<Props, "db" | "onEdit"> & { issue: Issue };

// An issue that has not changed is the same object, so `memo` skips its row.
const IssueRow = memo(function IssueRow({ db, issue, onEdit }: RowProps) {
  return (
    <li className="issue">
      <button
        type="button"
        className="votes"
        aria-label={`Vote for #${issue.id}, which has ${issue.votes}`}
        onClick={() => db.exec("UPDATE issues SET votes = votes + 1 WHERE id = $1", [issue.id])}
      >
        ▲ {figure(issue.votes)}
      </button>
      <button type="button" className="open" aria-haspopup="dialog" onClick={() => onEdit(issue)}>
        <span className="title">{issue.title}</span>
        <span className="place">{issue.project} #{issue.id}</span>
        <span className="status">{issue.status}</span>
        <span className="priority" data-priority={issue.priority}>{issue.priority}</span>
      </button>
    </li>
  );
});

function Empty({ filter, projects }: Pick<Props, "filter" | "projects">) {
  if (!projects.some(({ visible }) => visible)) {
    return (
      <p className="empty">
        {filter.role} has no access to any project. Tick a team to grant some.
      </p>
    );
  }
  const isLocked = projects.some(({ name, visible }) => name === filter.project && !visible);
  function clear() {
    document.getElementById("issues")!.focus();
    setFilter(UNFILTERED);
  }
  return (
    <p className="empty">
      {isLocked ? `${filter.role} has no access to ${filter.project}.` : "No issue matches."}
      <button type="button" onClick={clear}>Clear filters</button>
    </p>
  );
}

function Pager({ page, pages }: { page: number; pages: number }) {
  // Not `disabled`, which would drop the keyboard's focus at either end.
  function turn(to: number, label: string, sign: string) {
    const exists = to >= 1 && to <= pages;
    return (
      <button
        type="button"
        aria-label={label}
        aria-disabled={!exists}
        onClick={() => exists && setFilter({ page: to })}
      >
        {sign}
      </button>
    );
  }
  return (
    <nav aria-label="Pages">
      <p className="line">{figure(page)} / {figure(pages)}</p>
      {turn(page - 1, "Previous page", "‹")}
      {turn(page + 1, "Next page", "›")}
    </nav>
  );
}

function sum(numbers: number[]): number {
  return numbers.reduce((a, b) => a + b, 0);
}
