/**
 * The events of a live response, as text. The data of each is one line of JSON, in which a value that
 * JSON lacks is an object with the field `$`.
 *
 * @module
 */

import { isDate, kindOf, OBJECT } from "../../data/values/kind.ts";
import { decodeValue, encodeValue } from "../../io/codec/value.ts";
import type { Splice } from "./splices.ts";

export const VERSION = 1;
export const MEDIA_TYPE = "text/event-stream";

/** The first event of every response. Its first rows come as `contents`, and later ones as `changes`. */
export interface Hello {
  readonly type: "hello";
  readonly version: number;
  /** The longest that the server stays silent, in milliseconds. */
  readonly heartbeat: number;
}

export type LiveEvent =
  | Hello
  | { readonly type: "contents"; readonly rows: readonly unknown[]; readonly total?: number }
  | {
    readonly type: "changes";
    readonly splices: readonly Splice<unknown>[];
    readonly total?: number;
  }
  | { readonly type: "failure" | "pending" };

/** A comment, which keeps a quiet connection open. */
export const HEARTBEAT = ":\n\n";

export function eventText(event: LiveEvent): string {
  return `data: ${JSON.stringify(toJson(event))}\n\n`;
}

// An object with nothing to change is not copied.
function toJson(value: unknown): unknown {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return value;
  if (Number.isFinite(value)) return value;
  if (Array.isArray(value)) return Array.from(value, toJson);
  if (kindOf(value) === OBJECT && !Object.hasOwn(value as object, "$")) {
    const fields = value as Record<string, unknown>;
    let json = fields;
    for (const name in fields) {
      const field = toJson(fields[name]);
      if (field !== fields[name]) (json = json === fields ? { ...fields } : json)[name] = field;
    }
    return json;
  }
  if (typeof value === "bigint") return { $: "bigint", value: `${value}` };
  if (isDate(value) && value.toJSON()) return { $: "date", value: value.toJSON() };
  let binary = "";
  for (const byte of encodeValue(value)) binary += String.fromCharCode(byte);
  return { $: "encoded", value: btoa(binary) };
}

// It works in place, on what was just parsed.
function fromJson(json: unknown): unknown {
  if (typeof json !== "object" || json === null) return json;
  if (Array.isArray(json)) return Object.freeze(json.map(fromJson));
  const fields = json as Record<string, unknown>, text = fields.value as string;
  if (fields.$ === "bigint") return BigInt(text);
  if (fields.$ === "date") return new Date(text);
  if (fields.$ !== undefined) {
    return decodeValue(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)));
  }
  for (const name in fields) {
    if (typeof fields[name] === "object") fields[name] = fromJson(fields[name]);
  }
  return Object.freeze(fields);
}

/** Finds the events in a response's bytes, wherever those are cut. */
export class EventParser {
  readonly #decoder = new TextDecoder();
  #line = "";

  /** The events that `bytes` complete. Their rows are frozen. */
  push(bytes: Uint8Array): LiveEvent[] {
    const lines = this.#decoder.decode(bytes, { stream: true }).split("\n");
    lines[0] = this.#line + lines[0];
    this.#line = lines.pop()!;
    return lines.filter((line) => line.startsWith("data:"))
      .map((line) => fromJson(JSON.parse(line.slice("data:".length))) as LiveEvent);
  }
}
