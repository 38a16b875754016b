import { countOf, type FieldAggregate, Rows } from "../../operators/typed/mod.ts";
import { column } from "../expressions/expr.ts";
import type { AggregateCall, Plan } from "../plan/plan.ts";
import { keyMaker } from "../types/order.ts";
import { BIGINT, type SqlType } from "../types/type.ts";
import { aggregate, type Call, type Folder } from "./aggregates.ts";
import { compute, type Context, Fields, narrowed, type Node, range, references } from "./stages.ts";

/** A call of the plan, with expressions in place of the numbers of `input`'s columns. */
export function callOn(input: Plan, call: Omit<AggregateCall, "order" | "distinct">): Call {
  const { name, type, args, filter } = call;
  const [passes] = references(input, filter === undefined ? [] : [filter]);
  return { name, type, args: references(input, args), filter: passes };
}

// The one column, if any, whose distinct values are all that the calls read.
function soleDistinct({ input, calls }: Node<"aggregate">): number | undefined {
  const [sole] = calls[0]?.args ?? [];
  const readsOnlyIt = ({ distinct, args, filter, order }: AggregateCall) =>
    distinct && args.length === 1 && args[0] === sole && filter === undefined && !order.length;
  return sole !== undefined && calls.every(readsOnlyIt) && !keyMaker(input.types[sole])
    ? sole
    : undefined;
}

/** `GROUP BY`, or the one row of totals. */
export function lowerAggregate<T>(context: Context<T>, plan: Node<"aggregate">): Rows<T> {
  const { input, group, calls } = plan, { scope, bindings } = context;
  const fields = new Fields(references(input, group)), figures: FieldAggregate[] = [];
  const figure = (wanted: FieldAggregate, type: SqlType) => {
    const known = figures.findIndex(({ field, add, result }) =>
      field === wanted.field && add === wanted.add && result === wanted.result
    );
    return column(group.length + (known < 0 ? figures.push(wanted) - 1 : known), type);
  };
  // Totals take in one more row, all of NULLs, so that their group is never empty.
  const size: FieldAggregate = group.length > 0 ? countOf() : { result: (_, count) => count - 1 };
  const folder: Folder = {
    fold: ({ add, result }, expr, type) => figure({ field: fields.add(expr), add, result }, type),
    size: () => figure(size, BIGINT),
  };
  const sole = soleDistinct(plan);
  const values = calls.map((call) => {
    const order = call.order.map((key) => ({ ...key, expr: references(input, [key.column])[0] }));
    const distinct = call.distinct && sole === undefined;
    return aggregate({ ...callOn(input, call), order, distinct }, folder);
  });

  let rows = context.rows(input), { exprs } = fields;
  if (sole !== undefined) {
    rows = rows.project([...group, sole]).distinct();
    exprs = exprs.map((expr) => narrowed(expr, [...group, sole]));
  }
  rows = compute(rows, [], exprs, bindings);
  if (group.length === 0) {
    rows = rows.concat(Rows.constant(scope, rows.width, [exprs.map(() => null)]));
  }
  const key = range(group.length);
  return compute(rows.groupBy(key, figures), [], [...references(plan, key), ...values], bindings);
}
