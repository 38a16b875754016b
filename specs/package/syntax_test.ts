/** What the package ships must parse and run as it is: JSR's npm build only strips types. */
import assert from "node:assert/strict";
import { read, ROOT, run } from "./_support.ts";

const { include } = JSON.parse(read("deno.json")).publish;
const shipped = (await run(ROOT, "git", "ls-files", "-co", "--exclude-standard", ...include))
  .split("\n").filter((path) => /(?<!_test|_check)\.tsx?$/.test(path) && !path.includes("/_"));

/** The places in `source` that one of `selectors` matches, in the linter's syntax tree. */
function matches(path, source, selectors) {
  const create = (context) =>
    Object.fromEntries(selectors.map((selector) => [
      selector,
      (node) => context.report({ node, message: selector }),
    ]));
  return Deno.lint.runPlugin({ name: "syntax", rules: { banned: { create } } }, path, source)
    .map(({ range }) => `${path}:${source.slice(0, range[0]).split("\n").length}`);
}

function assertAbsent(paths, selectors, samples) {
  for (const sample of samples) assert.equal(matches("a.ts", sample, selectors).length, 1, sample);
  assert.ok(paths.length > 100);
  assert.deepEqual(paths.flatMap((path) => matches(path, read(path), selectors)), []);
}

Deno.test("no shipped file has syntax that Node 20 and 22 cannot parse", () =>
  assertAbsent(shipped, [
    'VariableDeclaration[kind="using"]',
    'VariableDeclaration[kind="await using"]',
    "Decorator",
    "AccessorProperty",
  ], ["using a = b;", "for (await using a of b);", "@a class B {}", "class A { accessor b; }"]));

Deno.test("no file that browsers run iterates asynchronously: Safari 26 cannot, on a stream", () =>
  assertAbsent(
    shipped.filter((path) => !/^(io\/(journal|store)|adapters\/postgres)\//.test(path)),
    [
      "ForOfStatement[await=true]",
      'MemberExpression[object.name="Array"][property.name="fromAsync"]',
      'MemberExpression[object.name="ReadableStream"][property.name="from"]',
    ],
    ["for await (const a of b);", "Array.fromAsync(a)", "ReadableStream.from(a)"],
  ));
