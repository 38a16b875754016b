/**
 * The content of a journal's frames: a kind, then for an interval its upper frontier and its
 * batches. An interval is one frame, so it is in the file whole or not at all.
 *
 * @module
 */
import { NO_TIMES } from "../../lattice/minimal.ts";
import { Batcher } from "../../trace/batcher.ts";
import { hashed } from "../../trace/layout.ts";
import { type Updates, UpdatesBuilder } from "../../trace/updates.ts";
import type { Domains } from "../capture/message.ts";
import type { Interval } from "../capture/reassembler.ts";
import { readList, writeList } from "../codec/column.ts";
import type { ByteReader } from "../codec/reader.ts";
import { signature } from "../codec/signature.ts";
import { readUpdates, writeUpdates } from "../codec/updates.ts";
import type { ByteWriter } from "../codec/writer.ts";
import type { Format } from "./frames.ts";

/** The file of a journal. */
export const JOURNAL: Format = {
  name: "journal",
  signature: /* @__PURE__ */ signature("TideJnl", 1),
  sealed: false,
};

const INTERVAL = 1;
const PAUSE = 2;

/** Writes the mark of a writer that stopped cleanly. */
export function writePause(out: ByteWriter): void {
  out.u8(PAUSE);
}

/** Writes an interval whose updates are consolidated. */
export function writeInterval<D, T, W>(out: ByteWriter, interval: Interval<D, T, W>): void {
  out.u8(INTERVAL);
  writeList(out, interval.upper);
  for (const updates of interval.updates) writeUpdates(out, updates);
}

/** Reads the start of a frame: an interval's upper frontier, or undefined for a pause mark. */
export function readUpper<T>(content: ByteReader): T[] | undefined {
  const kind = content.u8();
  if (kind === INTERVAL) return readList(content) as T[];
  if (kind !== PAUSE) throw content.error(`the frame kind ${kind} is unknown`);
  content.end();
  return undefined;
}

/** Reads the rest of a frame, one batch at a time. */
export function* readBatches<D, T, W>(content: ByteReader): Generator<Updates<D, T, W>> {
  while (content.remaining > 0) yield readUpdates(content);
}

/** The same updates with at most one for each record and time, and none of weight zero. */
export function consolidated<D, T, W>(
  { lattice, weights }: Required<Domains<T, W>>,
  batches: readonly Updates<D, T, W>[],
): Updates<D, T, W>[] {
  const batcher = new Batcher<D, undefined, T, W>({ lattice, weights, layout: hashed });
  for (const updates of batches) batcher.push(updates.whole());
  const result: Updates<D, T, W>[] = [];
  const out = new UpdatesBuilder<D, T, W>(lattice, (updates) => result.push(updates));
  for (const [record, , time, weight] of batcher.seal(NO_TIMES)) out.at(time).push(record, weight);
  out.flush();
  return result;
}
