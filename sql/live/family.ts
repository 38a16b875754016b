/** Live queries that differ only in their parameters, and the one dataflow that serves them. */

import { newColumn } from "../../data/columns/column.ts";
import { KeyTable } from "../../data/table/key_table.ts";
import { RowInput, type Rows } from "../../operators/typed/mod.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import { evaluate } from "../expressions/evaluate.ts";
import { sortingOf } from "../lower/order.ts";
import { idOf, type Subscribers } from "../optimise/parameters.ts";
import type { Query } from "../plan/plan.ts";
import type { Cell } from "../types/type.ts";
import type { Demand } from "./demand.ts";
import type { Pipeline } from "./pipeline.ts";
import type { Premises } from "./sharing.ts";
import { Slice, Slices } from "./slices.ts";

let numbered = 0;

export class Family {
  pipeline!: Pipeline;
  #input!: RowInput;
  #slices!: Slices;
  readonly #subscribers: Subscribers;
  readonly #groups = new KeyTable<Cell[], { readonly id: string; members: number }>();

  /** `demands` has, by their names, the tables of which it reads only what its subscribers pick. */
  constructor(
    readonly query: Query,
    subscribers: Subscribers,
    readonly premises: Premises,
    readonly demands: ReadonlyMap<string, Demand>,
  ) {
    this.#subscribers = subscribers;
  }

  get size(): number {
    return this.#slices.size;
  }

  get hasFailed(): boolean {
    return this.pipeline.dataflow.failure !== undefined;
  }

  /** The table of subscribers, while the dataflow is being built. */
  table(scope: Scope<number>): Rows<number> {
    return (this.#input ??= new RowInput(scope, 1, "subscribers")).rows;
  }

  /** Ends the dataflow with `rows`. */
  serve(rows: Rows<number>): void {
    const { plan, order } = this.query;
    this.#slices = new Slices(rows.node.flow, rows.width - 1, sortingOf(order, plan.types));
  }

  /** Adds a subscriber, whose rows come with the next commit. */
  join(parameters: readonly Cell[]): Slice {
    const { exprs, grouped, cells } = this.#subscribers;
    const own = exprs.map((expr) =>
      expr.kind === "parameter" ? parameters[expr.index] : evaluate(expr, { parameters })
    );
    const key = grouped?.map((index) => own[index]);
    let group = key && this.#groups.get(key);
    if (key && !group) {
      this.#groups.set(key, group = { id: idOf(numbered++), members: 0 });
      cells.set(group.id, own);
    }
    if (group) group.members++;
    const slice = new Slice(idOf(numbered++), group?.id);
    cells.set(slice.id, group ? [...own, group.id] : own);
    this.#slices.add(slice, this.#input.time);
    this.#send(slice, 1);
    return slice;
  }

  /** Removes one. What it holds is freed by the next commit. */
  leave(slice: Slice): void {
    const { grouped, cells } = this.#subscribers, own = cells.get(slice.id)!;
    // Until its rows have gone, they are worked out from its cells.
    this.#slices.remove(slice, this.#input.time, () => {
      const key = grouped?.map((index) => own[index]);
      cells.delete(slice.id);
      if (!key || --this.#groups.get(key)!.members > 0) return;
      this.#groups.delete(key);
      cells.delete(slice.group!);
    });
    if (!this.hasFailed) this.#send(slice, -1);
  }

  /** Ends the dataflow, which must have no members. */
  dispose(): void {
    this.pipeline.dispose();
    this.#slices.forget(Infinity);
  }

  #send({ id }: Slice, weight: 1 | -1): void {
    const ids = newColumn(1);
    ids[0] = id;
    this.#input.send(1, [ids], weight);
  }
}
