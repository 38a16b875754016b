/** Window definitions: `OVER (...)`, and the `WINDOW` clause that it may build on. */

import type { Expr } from "../expressions/expr.ts";
import { coerce, keyOf } from "../functions/mod.ts";
import { bodiesOf, locate, type Node, only, unsupported, type WindowDef } from "../parse/tree.ts";
import { hasSubquery, reads } from "../plan/conditions.ts";
import type { Frame, FrameBound } from "../plan/plan.ts";
import type { Ordering } from "../plan/relation.ts";
import { quoted, SqlError } from "../types/error.ts";
import { suggest } from "../types/suggest.ts";
import {
  BIGINT,
  DOUBLE,
  INTERVAL,
  type Kind,
  NUMERIC,
  type SqlType,
  typeName,
} from "../types/type.ts";
import { bindOrder, sortable } from "./ordering.ts";
import { bind, type Scope, within } from "./scope.ts";

export interface Window {
  readonly partition: readonly Expr[];
  readonly order: readonly Ordering[];
  readonly frame: Frame;
}

/** The bits of `frameOptions`. That of an end is twice that of the start. */
const FRAME = {
  written: 0x1,
  rows: 0x4,
  groups: 0x8,
  current: 0x200,
  preceding: 0x800,
  following: 0x2000,
  excludeCurrent: 0x8000,
  excludeGroup: 0x10000,
  excludeTies: 0x20000,
} as const;

/** The type of a `RANGE` offset, for each type of order that can have one. */
const DISTANCES: Partial<Record<Kind, SqlType>> = {
  int2: BIGINT,
  int4: BIGINT,
  int8: BIGINT,
  float4: DOUBLE,
  float8: DOUBLE,
  numeric: NUMERIC,
  date: INTERVAL,
  time: INTERVAL,
  timestamp: INTERVAL,
  timestamptz: INTERVAL,
  interval: INTERVAL,
};

function definitionsIn(scope: Scope): WindowDef[] {
  return bodiesOf(scope.block!.stmt.windowClause, "WindowDef");
}

/** Checks the `WINDOW` clause, whether or not a call uses it. */
export function checkWindows(scope: Scope): void {
  const all = definitionsIn(scope);
  all.forEach((definition, i) => {
    const { name, location } = definition;
    if (all.findIndex((other) => other.name === name) < i) {
      throw new SqlError(
        "42P20",
        `Cannot define the window ${quoted(name!)}: it is already defined`,
        { location },
      );
    }
    bindDefinition(definition, all.slice(0, i), scope);
  });
}

/** The window of a call. */
export function bindWindow(over: WindowDef, scope: Scope): Window {
  const all = definitionsIn(scope);
  return bindDefinition(over.name ? find(over.name, all, over.location) : over, all, scope);
}

function find(name: string, all: readonly WindowDef[], location?: number): WindowDef {
  const found = all.find((definition) => definition.name === name);
  if (found) return found;
  const hint = suggest(name, all.map((definition) => definition.name!));
  throw new SqlError("42704", `Cannot find the window ${quoted(name)}: it does not exist`, {
    location,
    hint,
  });
}

/** `definition` with the clauses of those that it builds on. */
function inherited(definition: WindowDef, earlier: readonly WindowDef[]): WindowDef {
  const { refname, location } = definition;
  if (refname === undefined) return definition;
  const found = find(refname, earlier, location);
  const base = inherited(found, earlier.slice(0, earlier.indexOf(found)));
  const cause = definition.partitionClause
    ? "its PARTITION BY cannot be overridden"
    : definition.orderClause && base.orderClause
    ? "its ORDER BY cannot be overridden"
    : base.frameOptions! & FRAME.written && "it has a frame";
  if (cause) {
    throw new SqlError("42P20", `Cannot build on the window ${quoted(refname)}: ${cause}`, {
      location,
    });
  }
  return { partitionClause: base.partitionClause, orderClause: base.orderClause, ...definition };
}

function bindDefinition(own: WindowDef, earlier: readonly WindowDef[], outer: Scope): Window {
  only(own, [
    "name",
    "refname",
    "partitionClause",
    "orderClause",
    "frameOptions",
    "startOffset",
    "endOffset",
  ]);
  const definition = inherited(own, earlier);
  const scope = within(outer, "a window definition", "aggregate");
  const partition = (definition.partitionClause ?? [])
    .map((node) => keyOf(sortable(bind(node, scope), locate(node))));
  const order = bindOrder(definition.orderClause, (node) => bind(node, scope));
  return { partition, order, frame: bindFrame(definition, order, within(outer, "a window frame")) };
}

function bindFrame(definition: WindowDef, order: readonly Ordering[], scope: Scope): Frame {
  const { frameOptions: bits = 0, location } = definition;
  const unit = bits & FRAME.rows ? "rows" : bits & FRAME.groups ? "groups" : "range";
  if (unit === "groups" && order.length === 0) {
    throw new SqlError("42P20", "Cannot frame by GROUPS: the window has no ORDER BY", { location });
  }
  const bound = (shift: number, node?: Node): FrameBound => {
    if (!node) return { kind: bits & FRAME.current << shift ? "current" : "unbounded" };
    const at = locate(node), value = bind(node, scope);
    if (hasSubquery(value)) unsupported("a subquery in a window frame", at);
    if (reads(value).size > 0) {
      throw new SqlError("42P10", "Cannot use that frame: its offset refers to a column", {
        location: at,
      });
    }
    const offset = unit === "range"
      ? coerce(value, distance(order, location), "implicit", at)
      : coerce(value, BIGINT, "assignment", at);
    return { kind: bits & FRAME.preceding << shift ? "preceding" : "following", offset };
  };
  const exclude = bits & FRAME.excludeCurrent
    ? "current"
    : bits & FRAME.excludeGroup
    ? "group"
    : bits & FRAME.excludeTies
    ? "ties"
    : undefined;
  return {
    unit,
    start: bound(0, definition.startOffset),
    end: bound(1, definition.endOffset),
    exclude,
  };
}

function distance(order: readonly Ordering[], location?: number): SqlType {
  if (order.length !== 1) {
    const message = "Cannot frame by RANGE with an offset: that needs exactly one ORDER BY column";
    throw new SqlError("42P20", message, { location });
  }
  const { type } = order[0].expr;
  return DISTANCES[type.kind] ?? unsupported(`RANGE with an offset on ${typeName(type)}`, location);
}
