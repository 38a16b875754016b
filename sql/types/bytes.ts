import { invalidInput } from "./error.ts";

/** Two hexadecimal digits for each byte. */
export function toHex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** The reverse of `toHex`. There may be spaces between bytes. */
export function fromHex(text: string): Uint8Array {
  const pairs = text.match(/\S.?/gs) ?? [];
  if (!pairs.every((pair) => /^[\da-f]{2}$/i.test(pair))) {
    throw invalidInput(text, "bytea", "22023");
  }
  return Uint8Array.from(pairs, (pair) => parseInt(pair, 16));
}

/** The text in UTF-8. */
export function toUtf8(text: string): Uint8Array {
  return new TextEncoder().encode(text);
}

/** The bytes of text in which a backslash starts three octal digits, or is doubled. */
export function fromEscapes(text: string): Uint8Array {
  const bytes = text.split(/(\\[0-3][0-7]{2}|\\\\?)/).flatMap((part, i) => {
    if (part === "\\") throw invalidInput(text, "bytea");
    return i % 2 === 0 ? [...toUtf8(part)] : part === "\\\\" ? 92 : parseInt(part.slice(1), 8);
  });
  return Uint8Array.from(bytes);
}

/** The cell of a `bytea`. */
export function parseBytes(text: string): Uint8Array {
  return text.startsWith("\\x") ? fromHex(text.slice(2)) : fromEscapes(text);
}

/** The cell of a `uuid`. */
export function parseUuid(text: string): string {
  if (/^[\da-f]{8}(?:-[\da-f]{4}){4}[\da-f]{8}$/.test(text)) return text;
  const bare = text.replace(/^\{(.*)\}$/, "$1").toLowerCase();
  if (!/^(?:[\da-f]{4}-?){7}[\da-f]{4}$/.test(bare)) throw invalidInput(text, "uuid");
  return bare.replaceAll("-", "").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}
