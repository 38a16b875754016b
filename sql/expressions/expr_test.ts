import assert from "node:assert/strict";
import {
  and,
  caseWhen,
  coalesce,
  coerce,
  collate,
  isNull,
  literal,
  not,
  numberLiteral,
  operator,
  or,
  Parameters,
} from "../functions/mod.ts";
import { typeByName } from "../types/names.ts";
import { INTEGER, TEXT } from "../types/type.ts";
import { canFail, column, exprKey, FALSE, rejectsNull, TRUE } from "./expr.ts";
import { fold } from "./fold.ts";
import { print } from "./print.ts";
import { compileStage } from "./stage.ts";

const [a, b] = [column(0, INTEGER), column(1, INTEGER)];
const op = (left, symbol, right) =>
  operator(symbol, [left, right].map((x) => typeof x === "number" ? numberLiteral(x) : x));
const folded = (expr) => print(fold(expr), (i) => "ab"[i]);

Deno.test("folding works out what it can, and leaves what fails to the rows that reach it", () => {
  assert.equal(folded(op(a, "<", op(1, "+", 2))), "a < 3");
  assert.equal(folded(op(a, "+", literal(null))), "NULL");
  assert.equal(
    folded(and([TRUE, or([FALSE, op(a, "=", b)]), not(isNull(b))])),
    "(a = b) AND (NOT (b IS NULL))",
  );
  assert.equal(folded(coalesce([literal(null), a, numberLiteral(1), b])), "coalesce(a, 1)");
  assert.equal(
    folded(caseWhen([[FALSE, a], [op(a, ">", 0), op(1, "/", 0)], [TRUE, b]], a)),
    "CASE WHEN a > 0 THEN 1 / 0 ELSE b END",
  );
});

Deno.test("a tree says whether it can fail, whether it rejects NULL, and what it is the same as", () => {
  assert.deepEqual([op(a, "<", 1.5), op(a, "+", 1), op(a, "*", 1.5)].map(canFail), [
    false,
    true,
    false,
  ]);
  const conditions = [
    op(a, "=", b),
    or([op(a, "=", 1), op(b, "=", 1)]),
    isNull(a),
    isNull(a, true),
    op(coalesce([a, b]), "=", 1),
  ];
  assert.deepEqual(conditions.map((test) => rejectsNull(test, (i) => i === 0)), [
    true,
    false,
    false,
    true,
    false,
  ]);
  assert.equal(exprKey(op(a, "+", 1)), exprKey(op(a, "+", 1)));
  const name = column(0, TEXT), short = typeByName("varchar", [2]);
  assert.notEqual(
    exprKey(op(name, "<", literal("x"))),
    exprKey(op(name, "<", collate(literal("x"), "sv-x-icu"))),
  );
  assert.notEqual(
    exprKey(coerce(name, short, "explicit")),
    exprKey(coerce(name, short, "assignment")),
  );
  assert.notEqual(
    exprKey(op(a, "+", numberLiteral("1.0"))),
    exprKey(op(a, "+", numberLiteral("1.00"))),
  );
});

Deno.test("a stage raises each failing row once, keeps the rest, and guards with its conditions", () => {
  const conditions = [op(a, "<>", new Parameters().reference(1)), op(op(12, "/", a), ">=", 0)];
  const stage = compileStage(conditions, [b, op(12, "/", b), op(12, "%", b)], { parameters: [0] });
  for (const length of [7, 5000]) {
    const rows = Array.from({ length }, (_, i) => i), raised = [];
    const columns = [Int32Array.from(rows, (i) => i % 2), rows.map((i) => i % 3)];
    const out = stage({ length, columns }, (row, cause) => raised.push([row, cause.code]));
    assert.deepEqual(raised, rows.filter((i) => i % 6 === 3).map((i) => [i, "22012"]));
    const kept = rows.filter((i) => i % 6 === 1 || i % 6 === 5);
    assert.deepEqual(
      Array.from(
        { length: out.length },
        (_, i) => [out.rows[i], ...out.columns.map((cells) => cells[i])],
      ),
      kept.map((i) => [i, i % 3, 12 / (i % 3), 0]),
    );
  }
});
