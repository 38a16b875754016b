import assert from "node:assert/strict";
import fc from "fast-check";
import { makeUp, ROLES } from "./data.ts";
import { openDatabase, PRIORITIES, STATUSES } from "./database.ts";
import { countsByStatus, PAGE_SIZE, pageOfIssues, PROJECTS, SORTS, TEAMS } from "./queries.ts";
import { parseFilter } from "./url.ts";

const ORDERS = {
  votes: (a, b) => b.votes - a.votes,
  newest: (a, b) => b.id - a.id,
  priority: (a, b) =>
    PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority) || b.votes - a.votes,
  title: (a, b) => a.title.localeCompare(b.title, "en"),
};

/** What the four queries should give, worked out from the bare tables. */
function recompute(db, { role, project, status, priority, search, sort, page }) {
  const [teams, projects, grants, issues] = ["teams", "projects", "grants", "issues"]
    .map((table) => db.query(`SELECT * FROM ${table} ORDER BY 1`));
  const isGranted = (team) => grants.some((grant) => grant.role === role && grant.team === team);
  const isReached = (team) =>
    team !== null && (isGranted(team) || isReached(teams.find(({ name }) => name === team).parent));
  const visible = projects.filter(({ team }) => isReached(team)).map(({ name }) => name);
  const matching = issues.filter((issue) =>
    visible.includes(issue.project) && [issue.project, ""].includes(project) &&
    [issue.priority, ""].includes(priority) &&
    issue.title.toLowerCase().includes(search.toLowerCase())
  );
  const listed = matching.filter((issue) => [issue.status, ""].includes(status)).sort(ORDERS[sort]);
  return [
    listed.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE),
    STATUSES.map((status) => ({
      status,
      count: matching.filter((row) => row.status === status).length,
    }))
      .filter(({ count }) => count > 0),
    teams.map((team) => ({
      ...team,
      granted: isGranted(team.name),
      reached: isReached(team.name),
    })),
    projects.map((row) => ({
      ...row,
      issues: issues.filter(({ project }) => project === row.name).length,
      visible: visible.includes(row.name),
    })),
  ];
}

Deno.test("the tracker's queries equal recomputation as issues and grants change", async () => {
  using db = await openDatabase();
  const simulate = makeUp(db, 600), grants = db.table("grants");
  const mostlyAny = (...choices) => fc.oneof(fc.constant(""), fc.constantFrom(...choices));
  const filters = fc.record({
    role: fc.constantFrom(...ROLES),
    project: mostlyAny("", "Mobile", "Billing"),
    status: mostlyAny(...STATUSES),
    priority: mostlyAny(...PRIORITIES),
    search: mostlyAny("E", "the CACHE", "%", "'"),
    sort: fc.constantFrom(...Object.keys(SORTS)),
    page: fc.constantFrom(1, 1, 2),
  });
  const teams = fc.array(fc.constantFrom("Company", "Platform", "Apps", "Finance"), {
    minLength: 1,
    maxLength: 3,
  });
  let shown = 0;
  const holds = (filter, toggled) => {
    const { role } = filter;
    using page = db.live(pageOfIssues(filter)), counts = db.live(countsByStatus(filter));
    using teams = db.live(TEAMS, [role]), projects = db.live(PROJECTS, [role]);
    for (const team of toggled) {
      if (!grants.delete([role, team])) grants.insert({ role, team });
      simulate(40);
      const byStatus = counts.snapshot()
        .toSorted((a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status));
      assert.deepEqual(
        [page.snapshot(), byStatus, teams.snapshot(), projects.snapshot()],
        recompute(db, filter),
      );
      shown += page.snapshot().length;
    }
  };
  fc.assert(fc.property(filters, teams, holds), { seed: 1, numRuns: 30 });
  assert.ok(shown > 200, `${shown}`);
});

Deno.test("a URL that makes no sense gives the default filter", () => {
  for (const page of ["0", "-1", "1.5", "1e99", "99999999999999999999", ""]) {
    const query = `?role=x&status=x&priority=x&sort=constructor&page=${page}`;
    assert.deepEqual(parseFilter(query), parseFilter(""));
  }
});
