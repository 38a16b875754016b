/** The filter lives in the URL, so a link, a reload and the back button all keep it. */
import { useMemo, useSyncExternalStore } from "react";
import { ROLES } from "./data.ts";
import { PRIORITIES, STATUSES } from "./database.ts";
import { type Filter, SORTS } from "./queries.ts";

/** The part of a filter that lets every issue through. */
export const UNFILTERED = { project: "", status: "", priority: "", search: "" };

const DEFAULTS: Filter = { role: ROLES[0], ...UNFILTERED, sort: "votes", page: 1 };

/** The filter in a query string. What is missing or makes no sense gets its default. */
export function parseFilter(query: string): Filter {
  const given = new URLSearchParams(query), page = given.get("page") ?? "";
  const oneOf = <T extends string>(name: keyof Filter, choices: readonly T[]) =>
    choices.find((choice) => choice === given.get(name));
  return {
    role: oneOf("role", ROLES) ?? DEFAULTS.role,
    project: given.get("project") ?? "",
    status: oneOf("status", STATUSES) ?? "",
    priority: oneOf("priority", PRIORITIES) ?? "",
    search: given.get("search") ?? "",
    sort: oneOf("sort", Object.keys(SORTS) as Filter["sort"][]) ?? DEFAULTS.sort,
    page: /^[1-9]\d{0,6}$/.test(page) ? Number(page) : 1,
  };
}

/** Changes part of the filter. Unless that gives a page, it goes back to the first. */
export function setFilter(change: Partial<Filter>): void {
  const before = parseFilter(location.search), url = new URL(location.pathname, location.href);
  for (const [name, value] of Object.entries({ ...before, page: 1, ...change })) {
    if (value !== DEFAULTS[name as keyof Filter]) url.searchParams.set(name, String(value));
  }
  // One search is one step back, and not one for each letter.
  const isTyping = before.search && change.search;
  if (isTyping || url.search === location.search) history.replaceState(null, "", url);
  else history.pushState(null, "", url);
  dispatchEvent(new Event("popstate"));
}

function subscribe(listener: () => void): () => void {
  addEventListener("popstate", listener);
  return () => removeEventListener("popstate", listener);
}

export function useFilter(): Filter {
  const query = useSyncExternalStore(subscribe, () => location.search);
  return useMemo(() => parseFilter(query), [query]);
}
