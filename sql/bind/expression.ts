/** From the tree of an expression to its `Expr`. */

import type { Expr } from "../expressions/expr.ts";
import {
  and,
  array,
  booleanTest,
  call,
  caseWhen,
  coalesce,
  coerce,
  collate,
  condition,
  extreme,
  field,
  isNull,
  literal,
  not,
  numberLiteral,
  operator,
  or,
  record,
  settled,
  slice,
  subscript,
  withDefaultCollation,
} from "../functions/mod.ts";
import {
  type A_Const,
  bodiesOf,
  type Body,
  bodyOf,
  locate,
  names,
  type Node,
  only,
  shapeOf,
  type SubLink,
  type Tag,
  tagOf,
  unsupported,
} from "../parse/tree.ts";
import { SqlError } from "../types/error.ts";
import type { SqlType } from "../types/type.ts";
import { bindCall } from "./calls.ts";
import { bindFields, bindOperator, compare, numberedFields, repeating } from "./comparisons.ts";
import { bind, bindAll, resolveColumn, resolveRange, type Scope, wholeRow } from "./scope.ts";
import { subqueryAny, subqueryArray, subqueryExists, subqueryValue } from "./subqueries.ts";
import { valueFunctionName } from "./targets.ts";
import { bindType, qualifiedName } from "./type_names.ts";

export function bindExpression(node: Node, scope: Scope): Expr {
  const tag = tagOf(node);
  const rule = RULES[tag] as Rule<Tag> | undefined;
  if (!rule) unsupported(spoken(tag), locate(node));
  const [fields, build] = rule, body = bodyOf(node, tag)!;
  if (fields !== ITS_OWN) only(body, fields);
  const expr = build(body, scope);
  return scope.catalogue.collation ? withDefaultCollation(expr, scope.catalogue.collation) : expr;
}

/** What users call a kind of node that is not supported. */
function spoken(tag: Tag): string {
  if (tag.startsWith("Json")) return "the SQL/JSON syntax";
  if (tag.startsWith("Xml")) return "XML";
  const known: Partial<Record<Tag, string>> = {
    GroupingFunc: "GROUPING",
    MultiAssignRef: "an assignment to several columns",
    NamedArgExpr: "a named argument",
  };
  return known[tag] ?? tag;
}

/** The fields of a node that are read, and how. */
type Rule<T extends Tag> = readonly [
  fields: readonly (keyof Body<T>)[],
  build: (node: Body<T>, scope: Scope) => Expr,
];

/** For a rule that checks the fields itself. */
const ITS_OWN: readonly never[] = [];

const RULES: { readonly [T in Tag]?: Rule<T> } = {
  A_Const: [["ival", "fval", "sval", "boolval", "bsval", "isnull"], bindLiteral],
  A_Expr: [ITS_OWN, bindOperator],
  FuncCall: [ITS_OWN, bindCall],
  ParamRef: [
    ["number"],
    ({ number = 0, location }, { binder }) => binder.parameters.reference(number, location),
  ],
  ColumnRef: [["fields"], ({ fields, location }, scope) => {
    if (!("A_Star" in fields!.at(-1)!)) return resolveColumn(scope, names(fields), location);
    return wholeRow(resolveRange(scope, names(fields!.slice(0, -1)), location), location);
  }],
  BoolExpr: [["boolop", "args"], ({ boolop, args }, scope) => {
    const word = boolop!.replace("_EXPR", "");
    const tests = args!.map((arg) => bindCondition(arg, scope, word));
    return word === "NOT" ? not(tests[0]) : (word === "AND" ? and : or)(tests);
  }],
  NullTest: [
    ["arg", "nulltesttype"],
    ({ arg, nulltesttype }, scope) => isNull(bind(arg!, scope), nulltesttype === "IS_NOT_NULL"),
  ],
  BooleanTest: [["arg", "booltesttype"], ({ arg, booltesttype: test }, scope) => {
    const value = test!.endsWith("UNKNOWN") ? null : test!.endsWith("TRUE");
    const tested = bindCondition(arg!, scope, test!.replaceAll("_", " "));
    return booleanTest(tested, value, test!.includes("NOT"));
  }],
  TypeCast: [["arg", "typeName"], ({ arg, typeName, location }, scope) => {
    const type = bindType(typeName!, scope.catalogue);
    const value = type.element ? bindElement(arg!, scope, type) : bind(arg!, scope);
    return coerce(value, type, "explicit", location ?? typeName!.location);
  }],
  CollateClause: [
    ["arg", "collname"],
    ({ arg, collname, location }, scope) =>
      collate(bind(arg!, scope), qualifiedName(collname, location).name, location),
  ],
  CaseExpr: [["arg", "args", "defresult"], ({ arg, args, defresult, location }, scope) => {
    const inner = conditional(scope, "CASE");
    const subject = arg && settled(bind(arg, inner));
    const branches = bodiesOf(args, "CaseWhen").map(({ expr, result, location }): [Expr, Expr] => [
      subject
        ? operator("=", [subject, bind(expr!, inner)], location)
        : bindCondition(expr!, inner, "CASE/WHEN"),
      bind(result!, inner),
    ]);
    return repeating(caseWhen(branches, defresult && bind(defresult, inner), location), location);
  }],
  CoalesceExpr: [
    ["args"],
    ({ args, location }, scope) =>
      coalesce(bindAll(args, conditional(scope, "COALESCE")), location),
  ],
  MinMaxExpr: [
    ["op", "args"],
    ({ op, args, location }, scope) =>
      extreme(op === "IS_LEAST" ? "least" : "greatest", bindAll(args, scope), location),
  ],
  SQLValueFunction: [["op", "typmod"], ({ op, typmod = 0, location }) => {
    const value = call(valueFunctionName(op!), [], location);
    if (typmod < 0) return value;
    return coerce(value, { ...value.type, precision: Math.min(typmod, 6) }, "explicit", location);
  }],
  A_ArrayExpr: [["elements"], (node, scope) => bindElement({ A_ArrayExpr: node }, scope)],
  RowExpr: [
    ["args", "row_format"],
    (node, scope) => record(numberedFields(bindFields({ RowExpr: node }, scope))),
  ],
  A_Indirection: [["arg", "indirection"], ({ arg, indirection }, scope) => {
    const location = locate(arg);
    return indirection!.reduce((value, step) => {
      if ("String" in step) return field(value, step.String.sval!, location);
      const indices = bodyOf(step, "A_Indices") ?? unsupported("* inside an expression", location);
      const [from, to] = [indices.lidx, indices.uidx].map((index) => index && bind(index, scope));
      return indices.is_slice ? slice(value, from, to, location) : subscript(value, to!, location);
    }, bind(arg!, scope));
  }],
  SubLink: [["subLinkType", "testexpr", "operName", "subselect"], (link, scope) => {
    const known = scope.block?.subqueries, shape = known && shapeOf(link);
    const expr = known?.get(shape!) ?? bindSubLink(link, scope);
    known?.set(shape!, expr);
    return expr;
  }],
  SetToDefault: [[], ({ location }) => {
    throw new SqlError("42601", "Cannot use DEFAULT here: it stands only for a whole value", {
      location,
    });
  }],
};

/** A boolean, as `clause` needs. */
export function bindCondition(node: Node, scope: Scope, clause = scope.clause): Expr {
  const expr = bind(node, scope);
  return expr.type.kind === "bool" ? expr : condition(expr, clause, locate(node));
}

/** Inside a conditional, a set-returning function would be evaluated regardless. */
function conditional(scope: Scope, clause: string): Scope {
  if (!scope.allows.includes("set")) return scope;
  return { ...scope, clause, allows: scope.allows.filter((feature) => feature !== "set") };
}

function bindLiteral({ ival, fval, sval, boolval, bsval, location }: A_Const): Expr {
  if (bsval) unsupported("a bit string", location);
  if (ival || fval) return numberLiteral(fval?.fval ?? ival!.ival ?? 0, location);
  return literal(sval ? sval.sval ?? "" : boolval ? boolval.boolval ?? false : null, location);
}

/** An `ARRAY[...]` takes its type from a cast around it. */
function bindElement(node: Node, scope: Scope, type?: SqlType): Expr {
  if (!("A_ArrayExpr" in node)) return bind(node, scope);
  const { elements = [], location } = node.A_ArrayExpr;
  return array(elements.map((element) => bindElement(element, scope, type)), location, type);
}

function bindSubLink(link: SubLink, scope: Scope): Expr {
  const { subLinkType: kind, operName, location } = link;
  if (kind === "EXISTS_SUBLINK") return subqueryExists(link, scope);
  if (kind === "EXPR_SUBLINK") return subqueryValue(link, scope);
  if (kind === "ARRAY_SUBLINK") return subqueryArray(link, scope);
  if (kind !== "ANY_SUBLINK" && kind !== "ALL_SUBLINK") unsupported(kind!, location);
  const symbol = operName ? qualifiedName(operName, location).name : "=";
  const test = (name: string) => (left: readonly Expr[], right: readonly Expr[]) =>
    condition(compare(name, left, right, location), "ANY or ALL", location);
  const any = (name: string, holds = test(name)) =>
    subqueryAny(link, scope, bindFields(link.testexpr!, scope), name, holds);
  if (kind === "ANY_SUBLINK") return any(symbol);
  // It holds for all rows if it fails for none.
  if (Object.hasOwn(NEGATED, symbol)) return not(any(NEGATED[symbol]));
  return not(any(`not ${symbol}`, (left, right) => not(test(symbol)(left, right))));
}

const NEGATED: Readonly<Record<string, string>> = {
  "=": "<>",
  "<>": "=",
  "<": ">=",
  "<=": ">",
  ">": "<=",
  ">=": "<",
};
