/** Makes one node of subplans that compute the same rows. */

import { type Expr, exprKey } from "../expressions/expr.ts";
import type { Plan } from "../plan/plan.ts";

/** A function that gives, for a node whose inputs it has seen, the first such node that it saw. */
export function subplanSharer(): (plan: Plan) => Plan {
  const plans = new Map<string, Plan>();
  const numbers = new Map<unknown, number>();
  const describe = (field: string, value: unknown): unknown => {
    if (field === "labels" || field === "keys") return undefined;
    if (typeof value !== "object" || value === null) return value;
    if (field === "loop" && "id" in value) return value.id;
    return numbers.get(value) ??
      ("kind" in value && "type" in value && field !== "" ? exprKey(value as Expr) : value);
  };
  return (plan) => {
    // Rows that are written out can be many, and hold no state worth sharing.
    const key = plan.kind === "values" && plan.rows.length > 1
      ? `values ${numbers.size}`
      : JSON.stringify(plan, describe);
    if (!plans.has(key)) {
      plans.set(key, plan);
      numbers.set(plan, numbers.size);
    }
    return plans.get(key)!;
  };
}
