import { partOf, tableHash } from "../lattice/table/key_table.ts";
import type { Column } from "../trace/column.ts";
import { groupRows, selectRows, type Updates } from "../trace/updates.ts";

/** Fewer rows than this are not worth regrouping. */
export const REGROUP = 1 << 18;

/** A range of a message's rows. */
export type Piece<T, W> = readonly [rows: Updates<unknown, T, W>, start: number, end: number];

/**
 * Takes the `length` rows out of `messages`, and yields them in an order that fills one part of a
 * large table after another, each within the cache. In between it yields amounts of work done.
 */
export function* regroup<T, W>(
  messages: Updates<unknown, T, W>[],
  length: number,
): Generator<Piece<T, W> | number> {
  const bits = Math.min(7, 17 - Math.clz32(length)),
    dealt: [Updates<unknown, T, W>, number[]][] = [];
  messages.reverse();
  for (let rows; (rows = messages.pop());) {
    const { length, keys } = rows, parts = new Uint8Array(length);
    // Keys on the heap lie in the order they came, and runs of one key are in a good order too.
    if (Array.isArray(keys) || 2 * findParts(keys, parts, bits) > length) yield [rows, 0, length];
    else {
      const ends = new Array<number>(1 << bits).fill(0);
      dealt.push([selectRows(rows, groupRows(parts, length, ends), 0, length), ends]);
      yield length >> 2;
    }
  }
  for (let part = 0; part < 1 << bits; part++) {
    for (const [rows, ends] of dealt) yield [rows, part === 0 ? 0 : ends[part - 1], ends[part]];
  }
}

// Returns how many keys are the same as the one before.
function findParts(keys: Column, parts: Uint8Array, bits: number): number {
  let repeats = 0;
  for (let i = 0, last = -1; i < parts.length; i++) {
    const code = tableHash(keys[i]);
    parts[i] = partOf(code, bits);
    repeats += code === last ? 1 : 0;
    last = code;
  }
  return repeats;
}
