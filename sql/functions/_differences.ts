/** Test support: the differences from PostgreSQL that docs/sql-functions.md lists. */

import type { Disagreement } from "./_judge.ts";

const DIFFERENCES: Record<string, (found: Disagreement) => boolean> = {
  "no negative zero": ({ ours, theirs }) => theirs === ours.replace(/ 0$/, " -0"),
  "text may hold NUL": ({ ours, theirs }) => ours.includes("\0") && theirs === "error 22021",
  "a float may differ in its last digit": ({ text, ours, theirs }) =>
    text.startsWith("date_part") &&
    Math.abs(Number(ours.slice(17)) / Number(theirs.slice(17)) - 1) < 1e-15,
  "no infinite interval": ({ ours, theirs }) =>
    ours === "error 0A000" && /^interval -?infinity$/.test(theirs),
  "no casts of bytea": ({ text, ours }) =>
    ours === "error 42846" && /<(int\d|uuid)>::bytea|<bytea>::(int|uuid)/.test(text),
  "a bad pattern fails whatever the text": ({ ours, theirs }) =>
    ours === "error 22025" && /^boolean/.test(theirs),
  "a bad unit fails whatever the value": ({ text, ours, theirs }) =>
    /extract|date_part/.test(text) && /^error (0A000|22023)/.test(ours) && theirs.endsWith("NULL"),
  "a bad zone is not seen beside infinity": ({ ours, row }) =>
    ours.endsWith("infinity") && row.includes("Mars/Base"),
  "groups take the first alternative": ({ row }) =>
    row.includes("abc") && row.includes("(a|ab)(c|bc)?"),
  "to_char takes finite numbers": ({ text, row, ours }) =>
    text.endsWith("<digits>)") && /^(NaN|Infinity)$/.test(row[0]!) && ours === "error 0A000",
  "a time may follow any date, and needs a colon": ({ text, row }) =>
    text === "<momentText>::time" && !/^\d{4}-\d+-\d+ /.test(row[0]!),
};

/** Whether the manual owns up to it. */
export function isDocumented(found: Disagreement): boolean {
  return Object.values(DIFFERENCES).some((explains) => explains(found));
}
