/** What the types of queries allow and refuse. It is only type-checked. */

import type { Kysely } from "kysely";
import { avg, type Collection, count, fold, max, sum } from "../mod.ts";
import { useLiveQuery } from "../adapters/react/mod.ts";
import { propose } from "../operators/mod.ts";
import type { Database, Row } from "../sql/mod.ts";

interface Task {
  id: number;
  room: string;
  hours: number;
  cost?: bigint;
  parent: number | null;
}

type Same<A, B> = [A, B] extends [B, A] ? true : false;

/** Queries that must compile, with these result types. */
export function allowed(tasks: Collection<Task>): void {
  const groups = tasks.groupBy(["room", "parent"], {
    n: count("cost"),
    hours: sum("hours"),
    cost: sum("cost"),
    doubled: sum((task) => 2 * task.hours),
    mean: avg("parent"),
    last: max("room"),
    letters: fold("room", {
      initial: 0,
      add: (n, room, by) => n + room.length * by,
      result: (n) => n,
    }),
  });
  type Figures = {
    n: number;
    hours: number;
    cost: bigint | null;
    doubled: number;
    mean: number | null;
    last: string;
    letters: number;
  };
  const exact: typeof groups extends Collection<infer D>
    ? Same<D, [[string, number | null], Figures]>
    : false = true;
  void exact;

  const [row]: readonly Task[] = tasks.view().snapshot();
  tasks.joinOn(tasks, "parent", "id", "left");
  tasks.joinOn(tasks, ["room", "parent"], (task) => [task.room, task.id]);
  tasks.whereExists(tasks, (task) => task.parent ?? task.room, "room");
  tasks.nest(tasks, { as: "parts", on: ["id", (task) => task.parent] });
  propose(tasks, tasks.keyBy("room").arrangeByKey(), "room");
  tasks.filter((task) => task.parent === row.id && task.room);
}

/** Queries that must not. */
export function refused(tasks: Collection<Task>): void {
  // @ts-expect-error A number never equals a string.
  tasks.joinOn(tasks, "id", "room");
  // @ts-expect-error Nor a bigint.
  tasks.whereExists(tasks, "id", (task) => task.cost);
  // @ts-expect-error Nor inside a list.
  tasks.whereNotExists(tasks, ["id", "room"], ["id", "hours"]);
  // @ts-expect-error Nor for children.
  tasks.nest(tasks, { as: "parts", on: ["room", "parent"] });
  // @ts-expect-error Text has no sum.
  tasks.groupBy("id", { total: sum("room") });
  // @ts-expect-error There is no such field.
  tasks.groupBy("id", { total: count("hour") });
  // @ts-expect-error Nor is a number the key of that index.
  propose(tasks, tasks.keyBy("room").arrangeByKey(), "id");
  // @ts-expect-error A promise is always truthy.
  tasks.filter((task) => Promise.resolve(task.hours > 5));
}

/** A builder's query gives its row type. */
export function built(db: Database, builder: Kysely<{ tasks: Task }>): void {
  const query = builder.selectFrom("tasks").select(["id", "room as place"]);
  type Expected = { id: number; place: string };
  const once = db.query(query), live = db.live(query).snapshot(), text = db.query("SELECT 1");
  true satisfies Same<typeof once, Expected[]>;
  true satisfies Same<typeof live, readonly Readonly<Expected>[]>;
  true satisfies Same<typeof text, Row[]>;
  const { rows } = useLiveQuery(db, query);
  true satisfies Same<typeof rows, typeof live>;
  // @ts-expect-error: it was not selected
  once[0].hours;
  // @ts-expect-error: the builder knows better
  db.live<{ id: string }>(query);
}
