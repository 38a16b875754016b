/** The difference between two lists of rows, by identity. */

/** At an index of the earlier list, how many rows go, and those that take their place. */
export type Splice<R> = [at: number, removed: number, added: readonly R[]];

/** The splices, in ascending order, that lead from one list to the other. */
export function splicesBetween<R>(before: readonly R[], after: readonly R[]): Splice<R>[] {
  const splices: Splice<R>[] = [];
  for (let i = 0, j = 0; i < before.length || j < after.length; i++, j++) {
    if (before[i] === after[j] && i < before.length && j < after.length) continue;
    const [nextI, nextJ] = nextShared(before, i, after, j);
    if (nextI > i || nextJ > j) splices.push([i, nextI - i, after.slice(j, nextJ)]);
    i = nextI;
    j = nextJ;
  }
  return splices;
}

// Looks along both lists in step, so only the rows of the difference are hashed.
function nextShared<R>(a: readonly R[], i: number, b: readonly R[], j: number): [number, number] {
  if (i >= a.length || j >= b.length) return [a.length, b.length];
  const inA = new Map<R, number>(), inB = new Map<R, number>();
  for (; i < a.length || j < b.length; i++, j++) {
    if (i < a.length) {
      if (inB.has(a[i])) return [i, inB.get(a[i])!];
      if (!inA.has(a[i])) inA.set(a[i], i);
    }
    if (j < b.length) {
      if (inA.has(b[j])) return [inA.get(b[j])!, j];
      if (!inB.has(b[j])) inB.set(b[j], j);
    }
  }
  return [a.length, b.length];
}

/** The list that `splices` lead to. */
export function spliced<R>(before: readonly R[], splices: readonly Splice<R>[]): R[] {
  const length = splices.reduce(
    (n, [, removed, added]) => n - removed + added.length,
    before.length,
  );
  const after = new Array<R>(length);
  let i = 0, j = 0;
  for (const [at, removed, added] of splices) {
    while (i < at) after[j++] = before[i++];
    for (const row of added) after[j++] = row;
    i += removed;
  }
  while (i < before.length) after[j++] = before[i++];
  return after;
}

/** The rows that `splices` take out of `before`. */
export function removedBy<R>(before: readonly R[], splices: readonly Splice<R>[]): R[] {
  return splices.flatMap(([at, removed]) => before.slice(at, at + removed));
}
