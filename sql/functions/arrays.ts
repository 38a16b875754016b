/** The functions of arrays, which have one dimension and count from 1. */

import { constant, type Expr } from "../expressions/expr.ts";
import { comparator, requireOrder } from "../types/order.ts";
import { formatter } from "../types/text.ts";
import type { Cell, SqlType } from "../types/type.ts";
import { applying, badArgument, generic, LAX, type Overload, partial, total } from "./overload.ts";

type Items = readonly Cell[];

/** Whether two elements are equal, or both NULL. */
type Same = (a: Cell, b: Cell) => boolean;

function elementOf([list]: Expr[]): SqlType {
  requireOrder(list.type);
  return list.type.element!;
}

/** A function of an array that compares its elements. It gives NULL for a NULL array. */
function searching(
  signature: string,
  code: (same: Same, items: Items, ...rest: never[]) => Cell,
  strict = false,
): Overload {
  return generic(signature, (args, type, name) => {
    const order = comparator(elementOf(args));
    const same: Same = (a, b) => a === null || b === null ? a === b : order(a, b) === 0;
    return applying(
      name,
      args,
      type,
      (items: Items | null, ...rest: never[]) => items && code(same, items, ...rest),
      { strict },
    );
  });
}

function has(same: Same, items: Items, wanted: Cell): boolean {
  return wanted !== null && items.some((item) => same(item, wanted));
}

function positions(same: Same, items: Items, wanted: Cell): number[] {
  return items.flatMap((item, i) => same(item, wanted) ? i + 1 : []);
}

/** A function of an enum's type, and not of the value given. */
function ofLabels(signature: string, pick: (labels: readonly string[]) => Cell): Overload {
  return generic(signature, ([value], type) => constant(pick(value.type.labels!), type));
}

/** The functions and operators of arrays, and those that list an enum. */
export function arrayFunctions(): Overload[] {
  const list = "anycompatiblearray", item = "anycompatible";
  const extent = (value: (items: Items) => Cell) => (items: Items, dimension = 1) =>
    items.length > 0 && dimension === 1 ? value(items) : null;
  return [
    total(
      `|| array_cat(${list}, ${list}): ${list}`,
      (a: Items | null, b: Items | null) => a && b ? [...a, ...b] : a ?? b,
      LAX,
    ),
    total(
      `|| array_append(${list}, ${item}): ${list}`,
      (items: Items | null, last: Cell) => [...items ?? [], last],
      LAX,
    ),
    total(
      `|| array_prepend(${item}, ${list}): ${list}`,
      (first: Cell, items: Items | null) => [first, ...items ?? []],
      LAX,
    ),
    total("cardinality(anyarray): int4", (items: Items) => items.length),
    total("array_length array_upper(anyarray, int4): int4", extent((items) => items.length)),
    total("array_lower(anyarray, int4): int4", extent(() => 1)),
    total("array_ndims(anyarray): int4", extent(() => 1)),
    total("array_dims(anyarray): text", extent((items) => `[1:${items.length}]`)),
    total("array_reverse(anyarray): anyarray", (items: Items) => items.toReversed()),
    partial("trim_array(anyarray, int4): anyarray", (items: Items, count: number) => {
      if (count >= 0 && count <= items.length) return items.slice(0, items.length - count);
      throw badArgument(`trim ${count} elements`, `there are ${items.length}`, "2202E");
    }),
    searching(
      "@>(anyarray, anyarray): bool",
      (same, a, b: Items) => b.every((x) => has(same, a, x)),
      true,
    ),
    searching(
      "<@(anyarray, anyarray): bool",
      (same, a, b: Items) => a.every((x) => has(same, b, x)),
      true,
    ),
    searching(
      "&&(anyarray, anyarray): bool",
      (same, a, b: Items) => a.some((x) => has(same, b, x)),
      true,
    ),
    searching(
      `array_position(${list}, ${item}): int4`,
      (same, items, wanted: Cell) => positions(same, items, wanted)[0] ?? null,
    ),
    searching(`array_positions(${list}, ${item}): int4[]`, positions),
    searching(
      `array_remove(${list}, ${item}): ${list}`,
      (same, items, unwanted: Cell) => items.filter((x) => !same(x, unwanted)),
    ),
    searching(
      `array_replace(${list}, ${item}, ${item}): ${list}`,
      (same, items, from: Cell, to: Cell) => items.map((x) => same(x, from) ? to : x),
    ),
    ofLabels("enum_range(anyenum): anyarray", (labels) => labels),
    ofLabels("enum_first(anyenum): anyenum", (labels) => labels[0] ?? null),
    ofLabels("enum_last(anyenum): anyenum", (labels) => labels.at(-1) ?? null),
    generic("array_sort(anyarray): anyarray", (args, type, name) => {
      const order = comparator(elementOf(args));
      const nullsLast = (a: Cell, b: Cell) =>
        a === null || b === null ? Number(a === null) - Number(b === null) : order(a, b);
      return applying(name, args, type, (items: Items) => items.toSorted(nullsLast));
    }),
    generic("array_to_string(anyarray, text, text?): text", (args, type, name) => {
      const format = formatter(args[0].type.element!);
      return applying(
        name,
        args,
        type,
        (items: Items | null, separator: string | null, asNull?: string | null) => {
          if (items === null || separator === null) return null;
          return items.flatMap((x) => x === null ? asNull ?? [] : format(x)).join(separator);
        },
        LAX,
      );
    }),
  ];
}
