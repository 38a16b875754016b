/** The difference between two lists of rows, by identity. */

import { noteEdited, sharedEnds } from "../../operators/views/readable.ts";

/** At an index of the earlier list, how many rows go, and those that take their place. */
export type Splice<R> = [at: number, removed: number, added: readonly R[]];

/** The splices, in ascending order, that lead from one list to the other. */
export function splicesBetween<R>(before: readonly R[], after: readonly R[]): Splice<R>[] {
  const splices: Splice<R>[] = [], [head, atEnd] = sharedEnds(before, after);
  const tail = Math.min(atEnd, before.length - head, after.length - head);
  const [endI, endJ] = [before.length - tail, after.length - tail];
  for (let i = head, j = head; i < endI || j < endJ; i++, j++) {
    if (before[i] === after[j] && i < endI && j < endJ) continue;
    const [nextI, nextJ] = nextShared(before, i, endI, after, j, endJ);
    if (nextI > i || nextJ > j) splices.push([i, nextI - i, after.slice(j, nextJ)]);
    i = nextI;
    j = nextJ;
  }
  return splices;
}

// Looks along both lists in step, so only the rows of the difference are hashed.
function nextShared<R>(
  a: readonly R[],
  i: number,
  endI: number,
  b: readonly R[],
  j: number,
  endJ: number,
): [number, number] {
  if (i >= endI || j >= endJ) return [endI, endJ];
  const inA = new Map<R, number>(), inB = new Map<R, number>();
  for (; i < endI || j < endJ; i++, j++) {
    if (i < endI) {
      if (inB.has(a[i])) return [i, inB.get(a[i])!];
      if (!inA.has(a[i])) inA.set(a[i], i);
    }
    if (j < endJ) {
      if (inA.has(b[j])) return [inA.get(b[j])!, j];
      if (!inB.has(b[j])) inB.set(b[j], j);
    }
  }
  return [endI, endJ];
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
  const tail = before.length - i;
  while (i < before.length) after[j++] = before[i++];
  noteEdited(before, after, [splices[0]?.[0] ?? length, tail]);
  return after;
}

/** The rows that `splices` take out of `before`. */
export function removedBy<R>(before: readonly R[], splices: readonly Splice<R>[]): R[] {
  return splices.flatMap(([at, removed]) => before.slice(at, at + removed));
}
