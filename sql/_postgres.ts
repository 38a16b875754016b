/** Test support: PostgreSQL itself, as the judge. */

import { PGlite } from "@electric-sql/pglite";

let started: Promise<PGlite> | undefined;

/** The one instance of a test file, since it takes over a second to start. It is left running. */
export function postgres(): Promise<PGlite> {
  return started ??= PGlite.create();
}

/** The options of a test that uses it. Its timers outlive any one test. */
export const JUDGED = { sanitizeOps: false, sanitizeResources: false };
