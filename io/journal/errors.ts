import { reasonOf } from "../../data/values/show.ts";
import { DecodeError } from "../codec/reader.ts";
import type { Format } from "./frames.ts";

/** What errors call the file at `path`. */
export function describe(format: Format, path: string): string {
  return `${format.name} ${JSON.stringify(path)}`;
}

/** An error that says which `action` failed, and keeps the system's error as its cause. */
export function failure(action: string, format: Format, path: string, cause: unknown): Error {
  if (cause instanceof DecodeError) return cause;
  return new Error(`Cannot ${action} ${describe(format, path)}: ${reasonOf(cause)}`, { cause });
}
