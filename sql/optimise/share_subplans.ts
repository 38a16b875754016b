/** Makes one node of subplans that compute the same rows. */

import { type Expr, exprKey, volatileCall } from "../expressions/expr.ts";
import { inputsOf, type Plan } from "../plan/plan.ts";
import { memoised } from "../plan/relation.ts";

/** A function that gives, for a node whose inputs it has seen, the first such node that it saw. */
export function subplanSharer(): (plan: Plan) => Plan {
  const plans = new Map<string, Plan>(), firsts = new Map<unknown, Plan>();
  const numbers = new Map<unknown, number>();
  let volatile = 0;
  const describe = (field: string, value: unknown): unknown => {
    if (typeof value !== "object" || value === null) return value;
    if (field === "loop" && "id" in value) return value.id;
    if (numbers.has(value)) return numbers.get(value);
    if (field === "" || !("kind" in value && "type" in value)) return value;
    return volatileCall(value as Expr) ? `only ${volatile++}` : exprKey(value as Expr);
  };
  const keyOf = memoised(({ labels: _labels, keys: _keys, ...operation }: Plan) =>
    JSON.stringify(operation, describe)
  );
  return (plan) => {
    // Rows that are written out can be many, and hold no state worth sharing.
    const isWritten = plan.kind === "values" && plan.rows.length > 1;
    const source = isWritten ? plan : plan.kind === "scan" ? plan.table : inputsOf(plan)[0];
    // Most nodes are the only one on their input, and need no key.
    const first = firsts.get(source);
    if (first === undefined) firsts.set(source, plan);
    else {
      const known = plans.set(keyOf(first), first).get(keyOf(plan));
      if (known) return known;
      plans.set(keyOf(plan), plan);
    }
    numbers.set(plan, numbers.size);
    return plan;
  };
}
