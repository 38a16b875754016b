/** Makes one node of subplans that compute the same rows. */

import { type Expr, exprKey, volatileCall } from "../expressions/expr.ts";
import type { Plan } from "../plan/plan.ts";

/** A function that gives, for a node whose inputs it has seen, the first such node that it saw. */
export function subplanSharer(): (plan: Plan) => Plan {
  const plans = new Map<string, Plan>();
  const numbers = new Map<unknown, number>();
  /** Stands for something that is the same as nothing else. */
  const unlike = () => `only ${numbers.size}`;
  const describe = (field: string, value: unknown): unknown => {
    if (typeof value !== "object" || value === null) return value;
    if (field === "loop" && "id" in value) return value.id;
    if (numbers.has(value)) return numbers.get(value);
    if (field === "" || !("kind" in value && "type" in value)) return value;
    return volatileCall(value as Expr) ? unlike() : exprKey(value as Expr);
  };
  return (plan) => {
    const { labels: _labels, keys: _keys, ...operation } = plan;
    // Rows that are written out can be many, and hold no state worth sharing.
    const written = plan.kind === "values" && plan.rows.length > 1;
    const key = written ? unlike() : JSON.stringify(operation, describe);
    if (!plans.has(key)) {
      plans.set(key, plan);
      numbers.set(plan, numbers.size);
    }
    return plans.get(key)!;
  };
}
