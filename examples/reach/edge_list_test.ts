import assert from "node:assert/strict";
import fc from "fast-check";
import { withFile } from "./_testing.ts";
import { readEdgeList } from "./edge_list.ts";

const read = (text, options) =>
  withFile(text, (path) => readEdgeList(path, { warn() {}, ...options }));

async function assertReads(cases) {
  for (const [text, expected, options] of cases) {
    const { edges } = await read(text, options);
    assert.equal(edges.map((edge) => edge.join(">")).join(" "), expected, text);
  }
}

const MATRIX = "%%MatrixMarket matrix coordinate";

Deno.test("Matrix Market, KONECT and SNAP say which way their edges go", () =>
  assertReads([
    [`${MATRIX} pattern symmetric\n% a\n%b\n3 3 2\n2 1\n3 2\n`, "2>1 1>2 3>2 2>3"],
    [`${MATRIX} real general\r\n\r\n 3  3  2\r\n 1  2  -1.5e-3\r\n 2\t3 4\r\n`, "1>2 2>3"],
    [`${MATRIX} complex Hermitian\n2 2 2\n1 1 1 0\n2 1 0 1`, "1>1 2>1 1>2"],
    [`${MATRIX.slice(1)} integer skew-symmetric\n2 2 1\n2 1 7`, "2>1 1>2"],
    ["% sym unweighted\n% 2 3 3\n1 2 \n2\t3\n", "1>2 2>1 2>3 3>2"],
    ["% asym positive\n1 2 1\t1082008561\n2 3  1 1082155839\n", "1>2 2>3"],
    ["% bip unweighted\n1 1\n2 1\n", "1>right:1 right:1>1 2>right:1 right:1>2"],
    [
      "# Directed graph (each unordered pair of nodes is saved once): a.txt\n# FromNodeId\tToNodeId\n0\t1\n",
      "0>1",
    ],
    ["# Undirected graph: a.txt\n# Nodes: 2 Edges: 1\n0\t1\n", "0>1 1>0"],
    ["%a b\nb %a\n# Undirected graph", "%a>b b>%a"],
  ]));

Deno.test("the ends are those that a header names, or else the first two", () =>
  assertReads([
    ["a b 0.5\nb c 2", "a>b b>c"],
    ["a b 0.5\nb b 2", "a>b b>a b>b", { undirected: true }],
    ["a b {}\nb c {'weight': 2, 'colour': 'red'}", "a>b b>c"],
    ["to,from\na,b", "b>a"],
    ["child parent\na b", "b>a"],
    ["when;Target;Source;note\n1;a;b;x, y\n2;c;a", "b>a a>c"],
    ["source_name,source_id,target_id,target_name\na,1,2,b", "a>b"],
    ["SOURCE_SUBREDDIT\tTARGET_SUBREDDIT\tPROPERTIES\na\tb\t1,2", "a>b"],
    ["\tsource\ttarget\n0\ta\tb", "a>b"],
    ['"","from","to"\n"1","a","b"', "a>b"],
    ["#,from,to\n1,a,b", "a>b"],
    ["# time dst src\n5 a b", "b>a"],
    ["weight,from,to\n#N/A,a,b", "a>b"],
    ["# to from\na b", "a>b"],
    ["node_1,node_2\n0,1\n1,2", "0>1 1>2"],
    ["u,v,weight\na,b,1\nb,c,2", "a>b b>c"],
    ["from,to\na,b\nfrom,to\nb,c", "a>b b>c"],
    ["from to\n" + "a b\n".repeat(30) + "to c", `from>to ${"a>b ".repeat(30)}to>c`],
  ]));

Deno.test("Gephi's types and a spreadsheet's titles, margins and notes are understood", async () => {
  const gephi = 'Source,Target,Type,Id,Label,timeset,Weight\na,b,Undirected,0,"x;\n\n# y",,1\n';
  await assertReads([
    [`${gephi}b,c,Directed,1,,,1`, "a>b b>a b>c"],
    ["sep=;\nEdges from source to target;;\n;;\nto;from;w\na;b;0,5", "b>a"],
    ["Edges from source to target\nExported on 2 May, 2026\n\nto,from\na,b", "b>a"],
    [",,\n,My graph,\n,a,b\n,b,c", "a>b b>c"],
    ["a,b,\nb,c,a note; long\nc,d,", "a>b b>c c>d"],
    ["\ta\t\tb\nbb\tc\t# why\n", "a>b bb>c"],
    ['5" disk,b\nb,c', '5" disk>b b>c'],
  ]);
  assert.equal((await read(gephi)).undirected, true);
  assert.equal((await read(`${gephi}b,c,Directed`)).undirected, false);
});

Deno.test("a file that could be misread is refused, with the line and the cause", async () => {
  for (
    const [text, cause] of [
      ["a b\nb c\nNew York c", /line 3: expected two names but found 3/],
      ["a;b;c;d\nb;c;e;f\nc;d", /line 3: expected 4 fields/],
      [";a;b\na;0;1\nb;1;0", /line 1: a name is empty/],
      ["from,to\nRome, Italy,b", /line 2: expected two names but found 3/],
      ["a,b\n#REF!,c", /line 2: a name is a spreadsheet's error/],
      ["weight,source,since\n1,a,x", /line 1: the header names only one end/],
      ["a,b\nNew York,", /line 2: a name is empty/],
      ["a\tb\nNew York\t", /line 2: a name is empty/],
      ["from\tto\tw\na\t\t1", /line 2: a name is empty/],
      ['a,b\n"c,d\n"e,f\n', /line 2: a quote is not closed/],
      [`${MATRIX} pattern general\n3 3 2\n1 2\n`, /1 entries, and its size line says 2/],
      [`${MATRIX} pattern general\n3 3 1\n0 2\n`, /line 3: expected indexes from 1 to 3/],
      [`${MATRIX} pattern general\n3 4 1\n1 2\n`, /line 2: only a square matrix/],
      [`${MATRIX} pattern general\n1 2\n`, /line 2: expected the size/],
      ["%%MatrixMarket matrix array real general\n1 1\n5", /line 1: only a "matrix coordinate"/],
      ["% asym dynamic\n1 2 -1 5", /line 1: it lists additions and removals/],
    ]
  ) await assert.rejects(read(text), cause, text);
});

Deno.test("a line that may be meant otherwise is noted, once for its kind", async () => {
  for (
    const [text, note] of [
      ["a,b\nb;x,c\nb,d\nd;y,e", /line 2 is not split at its ","/],
      ["a,b\n#tag,b\n#more,b\nb,c", /line 2 is skipped as a comment/],
      ["a b c\nb d e", /took columns 1 and 2/],
    ]
  ) {
    const notes = [];
    await read(text, { warn: (message) => notes.push(message) });
    assert.equal(notes.length, 1, text);
    assert.match(notes[0], note);
  }
});

Deno.test("any names survive any order of columns, separator, quoting and line end", () => {
  const name = fc.string({
    unit: fc.constantFrom(..."ab1é ,;\t\"'#%"),
    minLength: 1,
    maxLength: 4,
  });
  return fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(name, name, name), { minLength: 1, maxLength: 30 }),
      fc.shuffledSubarray([0, 1, 2], { minLength: 3 }),
      fc.constantFrom(",", ";", "\t"),
      fc.constantFrom("\n", "\r\n"),
      async (rows, order, separator, end) => {
        const cell = (text) => /^[\wé]+$/.test(text) ? text : `"${text.replaceAll('"', '""')}"`;
        const text = [["Source", "Target", "Label"], ...rows]
          .map((row) => order.map((i) => cell(row[i])).join(separator)).join(end);
        assert.deepEqual((await read(text)).edges, rows.map((row) => row.slice(0, 2)));
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});
