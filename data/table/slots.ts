/**
 * One segment of a hash index, probed linearly. A slot is a hash and then a link, which is an
 * entry's number plus one, or 0 where the slot is empty. The low bits of a hash choose the segment.
 *
 * @module
 */

/** A hash with this bit stands for one small natural number, so its key needs no comparing. */
export const EXACT = 1 << 29;

/** A segment of at least `count` slots. */
export function slotsFor(count: number): Int32Array {
  return new Int32Array(2 << 32 - Math.clz32(count | 7));
}

/** Where the search for a hash starts. */
export function home(slots: Int32Array, code: number): number {
  return code >> 7 & slots.length - 2;
}

/** The next slot, going round. */
export function after(slots: Int32Array, at: number): number {
  return at + 2 & slots.length - 2;
}

/** The first slot for `code` that holds `link`. */
export function slotOf(slots: Int32Array, code: number, link: number): number {
  let at = home(slots, code);
  while (slots[at + 1] !== link) at = after(slots, at);
  return at;
}

/** Fills the first empty slot for `code`. */
export function put(slots: Int32Array, code: number, link: number): void {
  const at = slotOf(slots, code, 0);
  slots[at] = code;
  slots[at + 1] = link;
}

/** Puts all of one segment into another. */
export function refill(from: Int32Array, to: Int32Array): void {
  for (let at = 0; at < from.length; at += 2) {
    if (from[at + 1] !== 0) put(to, from[at], from[at + 1]);
  }
}

/** Empties a slot, and shifts later ones back so that no search stops early. */
export function unlink(slots: Int32Array, gap: number): void {
  const last = slots.length - 2;
  for (let at = after(slots, gap); slots[at + 1] !== 0; at = after(slots, at)) {
    // A slot stays if its home lies after the gap and not after itself, going round.
    if ((at - home(slots, slots[at]) & last) < (at - gap & last)) continue;
    slots[gap] = slots[at];
    slots[gap + 1] = slots[at + 1];
    gap = at;
  }
  slots[gap] = slots[gap + 1] = 0;
}
