/**
 * The two formats that Rust programs use: Timely's `EventWriter` framing with `bincode`, and
 * Differential's capture messages as lines of `serde_json`.
 *
 * @module
 */
import { reasonOf } from "../../data/values/show.ts";
import { parseJson, stringifyJson } from "../../lattice/json.ts";
import { KeyTable } from "../../data/table/key_table.ts";
import { Updates } from "../../trace/updates.ts";
import { DecodeError } from "../codec/reader.ts";
import { ByteWriter } from "../codec/writer.ts";
import type { StreamEvent } from "../capture/events.ts";
import { frame, MAX_MESSAGE_BYTES, nextFrame, requireSendable } from "../capture/framing.ts";
import type { CaptureMessage } from "../capture/message.ts";
import { i64, type Schema, struct, tuple, u64, variants, vec } from "./serde.ts";
import { Chunks, transform } from "../capture/streams.ts";

/** @internal The Rust types of a stream's records and times. */
export interface EventSchema<D, T> {
  /** The type of one record; a message is a `Vec` of them. */
  readonly record: Schema<D>;
  /** The type of a time. */
  readonly time: Schema<T>;
}

/** @internal The Rust types of a collection's records, times and weights. */
export interface MessageSchema<D, T, W> extends EventSchema<D, T> {
  /** The type of a weight. */
  readonly weight: Schema<W>;
}

function eventType<D, T>({ record, time }: EventSchema<D, T>) {
  return variants({ Progress: vec(tuple(time, i64)), Messages: tuple(time, vec(record)) });
}

function messageType<D, T, W>({ record, time, weight }: MessageSchema<D, T, W>) {
  return variants({
    Updates: vec(tuple(record, time, weight)),
    Progress: struct({ lower: vec(time), upper: vec(time), counts: vec(tuple(time, u64)) }),
  });
}

/** Turns events into the bytes that Timely's `EventReader` reads. */
export function encodeTimelyEvents<D, T>(
  schema: EventSchema<D, T>,
): ReadableWritablePair<Uint8Array<ArrayBuffer>, StreamEvent<readonly D[], T>> {
  const type = eventType(schema);
  return transform(async function* (next) {
    const out = new ByteWriter();
    for (let event; (event = await next());) {
      const variant = event.kind === "progress"
        ? { Progress: event.changes as [T, number][] }
        : { Messages: [event.time, event.data] as [T, D[]] };
      yield frame(out, variant, type.write);
    }
  });
}

/** Turns the bytes from Timely's `EventWriter`, in chunks of any size, into events. */
export function decodeTimelyEvents<D, T>(
  schema: EventSchema<D, T>,
): ReadableWritablePair<StreamEvent<D[], T>, Uint8Array> {
  const type = eventType(schema);
  return transform(async function* (next) {
    const chunks = new Chunks(next);
    for (let input; (input = await nextFrame(chunks, "Timely events"));) {
      let event;
      try {
        event = type.read(input);
      } catch (cause) {
        throw cause instanceof DecodeError ? cause : input.error(reasonOf(cause), { cause });
      }
      input.end();
      yield "Progress" in event
        ? { kind: "progress", changes: event.Progress }
        : { kind: "messages", time: event.Messages[0], data: event.Messages[1] };
    }
  });
}

/** Turns messages into lines that `serde_json` reads as Differential's `capture::Message`. */
export function encodeJsonCapture<D, T, W>(
  schema: MessageSchema<D, T, W>,
): ReadableWritablePair<Uint8Array<ArrayBuffer>, CaptureMessage<D, T, W>> {
  const type: Schema<unknown> = messageType(schema), encoder = new TextEncoder();
  return transform(async function* (next) {
    for (let message; (message = await next());) {
      const variant = message.kind === "updates" ? { Updates: [...message.updates] } : {
        Progress: { lower: message.lower, upper: message.upper, counts: message.counts },
      };
      const line = encoder.encode(`${stringifyJson(type.toJson(variant))}\n`);
      requireSendable(line.length);
      yield line;
    }
  });
}

/** Turns lines of Differential's `capture::Message` into messages. Blank lines are skipped. */
export function decodeJsonCapture<D, T, W>(
  schema: MessageSchema<D, T, W>,
): ReadableWritablePair<CaptureMessage<D, T, W>, Uint8Array> {
  const type = messageType(schema), decoder = new TextDecoder("utf-8", { fatal: true });
  const parse = (line: Uint8Array) => {
    if (line.length > MAX_MESSAGE_BYTES) {
      throw new RangeError(`it is longer than ${MAX_MESSAGE_BYTES} bytes`);
    }
    const text = decoder.decode(line).trim();
    return text ? type.fromJson(parseJson(text, { maxLength: Infinity })) : undefined;
  };
  return transform(async function* (next) {
    const chunks = new Chunks(next);
    for (let number = 1;; number++) {
      const start = chunks.offset, line = await chunks.line(MAX_MESSAGE_BYTES + 1);
      if (line.length === 0) return;
      let message;
      try {
        message = parse(line);
      } catch (cause) {
        const problem = `line ${number} is not a UTF-8 JSON message (${reasonOf(cause)})`;
        throw new DecodeError("a JSON capture", problem, start, { cause });
      }
      if (!message) continue;
      yield "Updates" in message
        ? { kind: "updates", updates: batchOf(message.Updates) }
        : { kind: "progress", ...message.Progress };
    }
  });
}

function batchOf<D, T, W>(rows: [D, T, W][]): Updates<D, T, W> {
  const times: T[] = [], indexes = new KeyTable<T, number>();
  const timeOf = rows.map(([, time]) => {
    if (indexes.get(time) === undefined) indexes.set(time, times.push(time) - 1);
    return indexes.get(time)!;
  });
  const keys = rows.map((row) => row[0]), weights = rows.map((row) => row[2]);
  return new Updates(rows.length, keys, null, weights, times, timeOf);
}
