import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { withFile } from "./_testing.ts";
import { loadOf, readChanges, readEdges } from "./files.ts";
import { Graph } from "./graph.ts";
import { pairIn } from "./fields.ts";

Deno.test("a line is split by any of the separators, outside quotes", () => {
  for (
    const line of [
      "a b",
      "a   b",
      "a\tb",
      "a,b",
      "a ; b",
      "a,\tb",
      '"a","b"',
      "'a' 'b'",
      "a,b,,",
      "a b # why",
    ]
  ) {
    assert.deepEqual(pairIn(line), ["a", "b"], line);
  }
  assert.deepEqual(pairIn("New York\tRome, Italy"), ["New York", "Rome, Italy"]);
  assert.deepEqual(pairIn('"a,b" "say ""hi"" # now"'), ["a,b", 'say "hi" # now']);
  assert.deepEqual(pairIn(`'a, b' "it's"`), ["a, b", "it's"]);
  assert.deepEqual(pairIn(`rock 'n' roll,5" disk`), ["rock 'n' roll", '5" disk']);
  assert.deepEqual(pairIn("C#,track #2"), ["C#", "track #2"]);
  assert.deepEqual(pairIn("it's o'clock"), ["it's", "o'clock"]);
});

Deno.test("a file reads the same however it was saved", async () => {
  const expected = [["a", "b"], ["b", "é"]];
  for (
    const text of ["a b\nb é", "\uFEFFa,b\r\n\r\n,\r\nb,é\r\n", "# title\ra b\r  # note\rb é\r"]
  ) {
    assert.deepEqual(await withFile(text, readEdges), expected);
  }
  const members = new Uint8Array([...gzipSync("a b\n"), ...gzipSync("b é\n")]);
  assert.deepEqual(await withFile(members, readEdges, ".gz"), expected);
});

Deno.test("a bad file is refused with the cause and the place", async () => {
  const cases: [string | Uint8Array, RegExp, string?][] = [
    ["a b\r\n\r\nc\r\n", /line 3: expected two names but found 1: "c"$/],
    ["My own graph\na b", /line 1: .* found 3 \(start a title with #\)/],
    ['a b\n"c d', /line 2: a quote is not closed/],
    ["a b\n,c", /line 2: a name is empty/],
    ["a b\r\n".repeat(40_000) + "c", /line 40001:/],
    ["a b\n" + "x".repeat(1e6), /line 2: it is longer than 4096/],
    ["# nothing\n", /has no edges/],
    [new Uint8Array([0xff, 0xfe, 97, 0]), /not UTF-8/],
    [gzipSync("a b\n".repeat(99)).subarray(0, 20), /gzip data is damaged/, ".gz"],
    ["a b\n", /gzip data is damaged/, ".gz"],
  ];
  for (const [content, cause, suffix] of cases) {
    await assert.rejects(withFile(content, readEdges, suffix), cause);
  }
  await assert.rejects(readEdges("missing.gz"), /missing.gz: there is no such file/);
});

Deno.test("the root is the first name, past a heading but not past a real edge", async () => {
  const rootsOf = (text: string, roots: string[] = []) =>
    withFile(text, async (path) => {
      let warnings = 0;
      const edges = await readEdges(path, { roots, warn: () => warnings++ });
      return [loadOf("file", edges, roots).roots.map(([root]) => root), warnings];
    });
  assert.deepEqual(await rootsOf("from to\na b"), [["a"], 1]);
  assert.deepEqual(await rootsOf("My graph\na,b"), [["a"], 1]);
  assert.deepEqual(await rootsOf("My graph\n\nSource,Target\na,b"), [["a"], 2]);
  assert.deepEqual(await rootsOf("My graph,\n,\na,b"), [["a"], 1]);
  assert.deepEqual(await rootsOf("My graph\na b"), [["My"], 1]);
  assert.deepEqual(await rootsOf("from to\nto b"), [["from"], 0]);
  assert.deepEqual(await rootsOf("from to\na b", ["from", "b", "b"]), [["from", "b"], 0]);
  await assert.rejects(rootsOf("a b", ["c"]), /root "c": it is not in file/);
});

Deno.test("an edge can be removed as often as it was added, and no more", async () => {
  const read = (text: string) =>
    withFile(text, (path) => Array.fromAsync(readChanges(path, new Graph())));
  const commits = await read('+ a b\n"+","a","b"\n-\ta\tb\n-;a;b\n');
  assert.deepEqual(commits.map(({ edges }) => edges), [1, 1, -1, -1].map((w) => [[["a", "b"], w]]));
  await assert.rejects(read("+ a b\n- a b\n- a b"), /line 3: the edge to remove is not there/);
  await assert.rejects(read("a b"), /line 1: expected "\+ from to"/);
});
