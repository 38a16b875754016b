import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";

const rows = readFileSync(new URL("parity.md", import.meta.url), "utf8").split("\n")
  .filter((line) => /^\| [A-Z]\d+ /.test(line))
  .map((line) => line.split("|").slice(1).map((cell) => cell.trim()));

Deno.test("the parity table has each row once, and leaves out only two", () => {
  const counts = { L: 19, T: 21, R: 26, O: 33, I: 15, E: 24, S: 12 };
  const ids = Object.entries(counts)
    .flatMap(([letter, count]) => Array.from({ length: count }, (_, i) => letter + (i + 1)));
  assert.deepEqual(rows.map(([id]) => id), ids);
  const rest = rows.filter(([, status]) => status !== "done" && status !== "adapted");
  assert.deepEqual(rest.map((row) => row.slice(0, 2)), [["E21", "left out"], ["E24", "left out"]]);
});

Deno.test("each row names test files that exist, and says what it is and how it is adapted", () => {
  for (const [id, status, files, note, behaviour] of rows) {
    const paths = [...files.matchAll(/`([^`]+)`/g)].map(([, path]) => path);
    assert.ok(paths.length > 0 || status === "left out", `${id} names no test`);
    assert.ok(note !== "" || status === "done", `${id} has no note`);
    assert.match(behaviour, /\w.*\.$/, `${id} does not say what its behaviour is`);
    for (const path of paths) {
      assert.match(path, /_(test|check)\.ts$/, id);
      assert.ok(existsSync(new URL(`../${path}`, import.meta.url)), `${id}: ${path} is missing`);
    }
  }
});
