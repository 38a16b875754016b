/** A plan as text: a line for each node, above its inputs, which are indented. */

import type { Expr } from "../expressions/expr.ts";
import { print } from "../expressions/print.ts";
import {
  type AggregateCall,
  inputsOf,
  type Plan,
  type Query,
  type SortKey,
  type WindowCall,
} from "./plan.ts";

/** Prints `query`. What `note` gives for a node is added to its line. */
export function explain(query: Query, note?: (plan: Plan) => string | undefined): string {
  const parents = new Map<Plan, number>();
  const count = (plan: Plan) => {
    parents.set(plan, (parents.get(plan) ?? 0) + 1);
    if (parents.get(plan) === 1) inputsOf(plan).forEach(count);
  };
  count(query.plan);

  const lines = query.order.length > 0 ? [`Sort by ${sorting(query.order, query.plan)}`] : [];
  const numbers = new Map<Plan, number>();
  const show = (plan: Plan, indent: string) => {
    if (numbers.has(plan)) return void lines.push(`${indent}Reuse [${numbers.get(plan)}]`);
    const inputs = inputsOf(plan);
    if (parents.get(plan)! > 1 && inputs.length > 0) numbers.set(plan, numbers.size + 1);
    const remark = note?.(plan);
    const number = numbers.has(plan) ? `[${numbers.get(plan)}] ` : "";
    lines.push(`${indent}${number}${describe(plan)}${remark ? `, ${remark}` : ""}`);
    for (const input of inputs) show(input, `${indent}  `);
  };
  show(query.plan, "  ".repeat(lines.length));
  return lines.join("\n");
}

/** `lead` and then `items`, or nothing if there are none. */
function clause(lead: string, items: readonly string[], separator = ", "): string {
  return items.length === 0 ? "" : `${lead}${items.join(separator)}`;
}

function sorting(order: readonly SortKey[], { labels }: Plan): string {
  return order.map(({ column, descending, nullsFirst }) => {
    const nulls = nullsFirst === descending ? "" : ` NULLS ${nullsFirst ? "FIRST" : "LAST"}`;
    return `${labels[column]}${descending ? " DESC" : ""}${nulls}`;
  }).join(", ");
}

/** What one node does, in SQL's words. */
export function describe(plan: Plan): string {
  const inputs = inputsOf(plan);
  const labels = inputs.flatMap((input) => input.labels);
  const text = (expr: Expr) => print(expr, (column) => labels[column]);
  const named = (columns: readonly number[]) => columns.map((column) => labels[column]);
  const ordered = (order: readonly SortKey[]) =>
    order.length ? ` by ${sorting(order, inputs[0])}` : "";
  const called = (call: AggregateCall | WindowCall) => {
    const args = named(call.args).join(", ") || (call.name === "count" ? "*" : "");
    const inner = "frame" in call
      ? args
      : `${call.distinct ? "DISTINCT " : ""}${args}${ordered(call.order)}`;
    return `${call.name}(${inner})${
      call.filter === undefined ? "" : ` where ${labels[call.filter]}`
    }`;
  };
  switch (plan.kind) {
    case "scan":
      return `Scan ${plan.table.replace("\0", "")}${clause(": ", plan.labels)}`;
    case "values":
      return `Values: ${plan.rows.length} ${plan.rows.length === 1 ? "row" : "rows"}`;
    case "filter":
      return `Filter ${plan.conditions.map(text).join(" AND ")}`;
    case "project":
      return `Project ${plan.exprs.map(text).join(", ") || "no columns"}`;
    case "join": {
      const keys = plan.on.map(({ left, right, nullSafe }) =>
        `${labels[left]} ${nullSafe ? "IS NOT DISTINCT FROM" : "="} ${plan.right.labels[right]}`
      );
      const inner = keys.length > 0 ? "Join" : "Cross join";
      const others = { left: "Left join", full: "Full join", semi: "Semijoin", anti: "Antijoin" };
      const name = plan.type === "inner" ? inner : others[plan.type];
      return name + clause(" on ", keys, " AND ") +
        clause(" where ", plan.conditions.map(text), " AND ");
    }
    case "aggregate":
      return `Aggregate ${plan.calls.map(called).join(", ")}${
        clause(" for each ", named(plan.group))
      }`;
    case "top": {
      const counts = (plan.limit ? ` ${text(plan.limit)}` : "") + (plan.ties ? " with ties" : "") +
        (plan.offset ? ` after ${text(plan.offset)}` : "");
      return `${plan.pages ? "Pages" : "Top"}${counts}${ordered(plan.order)}${
        clause(" for each ", named(plan.partition))
      }`;
    }
    case "window":
      return `Window ${plan.calls.map(called).join(", ")}${ordered(plan.order)}` +
        clause(" for each ", named(plan.partition));
    case "expand":
      return `Expand ${plan.name}(${named(plan.args).join(", ")})`;
    case "fixpoint":
      return `Recursive ${plan.loop.names[plan.index]}` +
        clause(" with ", plan.loop.names.filter((_, i) => i !== plan.index));
    case "variable":
      return `Rows so far: ${plan.labels.join(", ")}`;
    case "distinct":
      return "Distinct";
    default:
      return { union: "Union all", intersect: "Intersect all", except: "Except all" }[plan.kind];
  }
}
