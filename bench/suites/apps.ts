/** What applications look like: few rows and cold code, many queries, many shapes of row. */
import { sumOf } from "../engines/buffer.ts";
import { countBy, dbIvm, ivm } from "../engines/db_ivm.ts";
import { tideline, withArranged } from "../engines/tideline.ts";
import { draw } from "../harness/digest.ts";
import type { Tables } from "../harness/window.ts";
import { only, rust, type Workload } from "../harness/workload.ts";
import { keysOf } from "./_tables.ts";
import { degrees, join, rows } from "./basics.ts";

const range = (count: number): number[] => Array.from({ length: count }, (_, i) => i);

const small = [degrees, join, rows].map((workload) => ({
  ...only(workload, "tideline", "db-ivm", "rust"),
  sizes: [10, 1000, 100_000],
  seconds: 0.15,
  targets: [],
}));

interface Task {
  id: number;
  project: number;
  status: number;
}

const tasks: Tables<[Task]> = ({ size }) => [{
  rows: size,
  row: (id) => ({ id, project: draw(0, id, 1000), status: draw(1, id, 4) }),
}];
const column = (task: Task): number => 4 * task.project + task.status;

const manyQueries: Workload = {
  name: "many-queries",
  about: "1,000 queries over one input, each counting one project's tasks by status.",
  sizes: [100_000],
  contenders: {
    tideline: tideline(
      tasks,
      (all) =>
        range(1000).map((id) => all.filter((task) => task.project === id).map(column).count()),
    ),
    "db-ivm": dbIvm(
      tasks,
      (all) =>
        range(1000).map((id) =>
          countBy(all.pipe(ivm.filter((task) => task.project === id)), column)
        ),
    ),
    rust: rust("apps", "many-queries"),
  },
};

/** Each kind of row has its own field names, number of fields and type of key. */
type Mixed = Record<string, string | number | boolean>;
const KINDS = range(12).map((kind) => {
  const [key, value] = [`key${kind}`, `value${kind}`];
  const extras = range(kind % 5).map((extra) => `extra${kind}_${extra}`);
  const keyOf = [(id: number) => id, (id: number) => `k${id}`, (id: number) => id + 0.5][kind % 3];
  return {
    row(id: number, group: number, amount: number): Mixed {
      const row: Mixed = { kind, id, [key]: keyOf(group), [value]: amount };
      for (const [i, extra] of extras.entries()) row[extra] = i % 2 ? `note ${amount}` : id % 2 > 0;
      return row;
    },
    has: (row: Mixed): boolean => row.kind === kind,
    key: (row: Mixed) => row[key] as string,
    value: (row: Mixed) => row[value] as number,
    query: kind % 4,
  };
});

const mixed: Tables<[Mixed, Mixed]> = ({ size }) => {
  const groups = Math.ceil(keysOf(size) / KINDS.length);
  return [
    { rows: size, row: (i) => KINDS[draw(0, i, 12)].row(i, draw(1, i, groups), draw(2, i, 100)) },
    { rows: 12 * groups, row: (i) => KINDS[i % 12].row(i, Math.floor(i / 12), draw(3, i, 100)) },
  ];
};

const mix: Workload = {
  name: "mix",
  about: "Twelve shapes of row, each with a count, a sum or one of two joins, in one process.",
  sizes: [300_000],
  contenders: {
    tideline: tideline(mixed, (facts, groups) =>
      KINDS.map(({ has, key, value, query }) => {
        const own = facts.filter(has);
        if (query === 0) return own.map(key).count();
        if (query === 1) {
          return own.map((row) => [value(row), row.id as number % 10])
            .reduce((_value, digits) => sumOf(digits));
        }
        return own.map((row) => [key(row), row]).joinMap(
          groups.filter(has).map((row) => [key(row), row]),
          (_key, fact, group) => query === 2 ? value(group) : `${value(fact) % 10}/${value(group)}`,
        ).count();
      })),
    "db-ivm": dbIvm(mixed, (facts, groups) =>
      KINDS.map(({ has, key, value, query }) => {
        const own = facts.pipe(ivm.filter(has));
        if (query === 0) return countBy(own, key);
        if (query === 1) {
          const digits = own.pipe(
            ivm.map((row): [number, number] => [value(row), row.id as number % 10]),
          );
          return digits.pipe(ivm.reduce(sumOf));
        }
        const joined = own.pipe(
          ivm.map((row): [string, [unknown, Mixed]] => [key(row), [row.id, row]]),
          ivm.join(
            groups.pipe(ivm.filter(has), ivm.map((row): [string, Mixed] => [key(row), row])),
          ),
        );
        return countBy(
          joined,
          ([, [fact, group]]) =>
            query === 2 ? value(group!) : `${value(fact![1]) % 10}/${value(group!)}`,
        );
      })),
    rust: rust("apps", "mix"),
  },
};

export default [...small, ...[manyQueries, mix].map(withArranged)] satisfies Workload[];
