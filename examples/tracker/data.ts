/** Made-up rows for the tracker, and changes to them. The same every time. */
import type { Database } from "@tideline/dataflow/sql";
import { type Issue, PRIORITIES, STATUSES } from "./database.ts";

const TEAMS: [name: string, parent: string | null, projects: string[]][] = [
  ["Company", null, ["Handbook"]],
  ["Engineering", "Company", ["Tooling"]],
  ["Platform", "Engineering", ["Gateway"]],
  ["Storage", "Platform", ["Backups", "Search"]],
  ["Apps", "Engineering", ["Desktop", "Mobile"]],
  ["Business", "Company", ["Website"]],
  ["Finance", "Business", ["Billing", "Payroll"]],
];
const PROJECTS = TEAMS.flatMap(([team, , names]) => names.map((name) => ({ name, team })));

/** The teams that each role is granted at the start. */
const GRANTS = {
  Engineer: ["Engineering"],
  Accountant: ["Finance"],
  Contractor: ["Storage", "Apps"],
  Director: ["Company"],
};
export const ROLES: string[] = Object.keys(GRANTS);

const VERBS = ["Fix", "Speed up", "Document", "Redesign", "Test", "Translate", "Simplify"];
const THINGS = ["sign-in", "exports", "the cache", "alerts", "uploads", "the editor", "invoices"];
const PLACES = ["offline", "on tablets", "for large accounts", "after an upgrade", "in dark mode"];

/** Fills the tables with `count` issues. Returns a function that plays other people at work. */
export function makeUp(db: Database, count: number): (changes: number) => void {
  let seed = 1;
  const below = (bound: number) => (seed = seed * 48_271 % 2_147_483_647) % bound;
  const pick = <T>(list: readonly T[]) => list[below(list.length)];
  const issues = db.table<Issue>("issues");

  db.table("teams").insert(TEAMS.map(([name, parent]) => ({ name, parent })));
  db.table("projects").insert(PROJECTS);
  for (const [role, teams] of Object.entries(GRANTS)) {
    db.table("grants").insert(teams.map((team) => ({ role, team })));
  }
  issues.insert(Array.from({ length: count }, () => ({
    project: pick(PROJECTS).name,
    title: `${pick(VERBS)} ${pick(THINGS)} ${pick(PLACES)}`,
    status: pick(STATUSES),
    priority: pick(PRIORITIES),
    votes: Math.floor(100_000 / (100 + below(100_000))),
  })));

  return (changes) =>
    db.transaction(() => {
      for (let i = 0; i < changes; i++) {
        const id = 1 + below(count);
        if (below(2) === 0) issues.update(id, { status: pick(STATUSES) });
        else db.exec("UPDATE issues SET votes = votes + 1 WHERE id = $1", [id]);
      }
    });
}
