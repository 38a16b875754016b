/** The functions of `bytea` and `uuid`. */

import { fromEscapes, fromHex, toHex, toUtf8 } from "../types/bytes.ts";
import { notSupported, quoted } from "../types/error.ts";
import { badArgument, type Overload, partial, total } from "./overload.ts";
import { substringRange } from "./text.ts";

const SHIFTS = [7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21];
const SINES = /* @__PURE__ */ Int32Array.from(
  { length: 64 },
  (_, i) => Math.abs(Math.sin(i + 1)) * 2 ** 32,
);

/** The digest of RFC 1321. Web Crypto has no MD5, and nothing synchronous. */
function md5(bytes: Uint8Array): string {
  const message = new Uint8Array((bytes.length + 72) & ~63), view = new DataView(message.buffer);
  message.set(bytes);
  message[bytes.length] = 0x80;
  view.setBigUint64(message.length - 8, BigInt(8 * bytes.length), true);
  const state = [0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476];
  for (let block = 0; block < message.length; block += 64) {
    let [a, b, c, d] = state;
    for (let i = 0; i < 64; i++) {
      const round = i >> 4, shift = SHIFTS[4 * round + i % 4];
      const mixed = round === 0
        ? b & c | ~b & d
        : round === 1
        ? d & b | ~d & c
        : round === 2
        ? b ^ c ^ d
        : c ^ (b | ~d);
      const word = (round === 0 ? i : round === 1 ? 5 * i + 1 : round === 2 ? 3 * i + 5 : 7 * i) %
        16;
      const sum = a + mixed + SINES[i] + view.getInt32(block + 4 * word, true) | 0;
      [a, d, c, b] = [d, c, b, b + (sum << shift | sum >>> 32 - shift) | 0];
    }
    [a, b, c, d].forEach((x, i) => state[i] = state[i] + x | 0);
  }
  state.forEach((x, i) => view.setInt32(4 * i, x, true));
  return toHex(message.subarray(0, 16));
}

function escapeByte(byte: number): string {
  if (byte === 0 || byte > 127) return `\\${byte.toString(8).padStart(3, "0")}`;
  return byte === 92 ? "\\\\" : String.fromCharCode(byte);
}

function toBase64(bytes: Uint8Array): string {
  const text = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return text.replace(/[^=]{76}/g, "$&\n");
}

function fromBase64(text: string): Uint8Array {
  const bare = text.replace(/\s/g, "");
  if (bare.length % 4 === 0 && /^[a-z\d+/]*={0,2}$/i.test(bare)) {
    return Uint8Array.from(atob(bare), (c) => c.charCodeAt(0));
  }
  throw badArgument(`decode ${quoted(text)}`, "it is not base64");
}

function encoding(name: string): [(bytes: Uint8Array) => string, (text: string) => Uint8Array] {
  switch (name.toLowerCase()) {
    case "hex":
      return [toHex, fromHex];
    case "base64":
      return [toBase64, fromBase64];
    case "escape":
      return [(bytes) => Array.from(bytes, escapeByte).join(""), fromEscapes];
    default:
      throw badArgument(`use the encoding ${quoted(name)}`, "it is not hex, base64 or escape");
  }
}

function requireUtf8(name: string): void {
  if (!/^utf-?8$/i.test(name)) throw notSupported(`the encoding ${quoted(name)}`);
}

/** The functions and operators of `bytea` and `uuid`. */
export function binaryFunctions(): Overload[] {
  return [
    total("length octet_length(bytea): int4", (bytes: Uint8Array) => bytes.length),
    total(
      "||(bytea, bytea): bytea",
      (a: Uint8Array, b: Uint8Array) => Uint8Array.from([...a, ...b]),
    ),
    partial(
      "substr substring(bytea, int4, int4?): bytea",
      (bytes: Uint8Array, start: number, count?: number) =>
        bytes.slice(...substringRange(start, count)),
    ),
    partial("get_byte(bytea, int4): int4", (bytes: Uint8Array, at: number) => {
      if (at >= 0 && at < bytes.length) return bytes[at];
      throw badArgument(`get byte ${at}`, `there are ${bytes.length}`, "2202E");
    }),
    partial(
      "encode(bytea, text): text",
      (bytes: Uint8Array, name: string) => encoding(name)[0](bytes),
    ),
    partial("decode(text, text): bytea", (text: string, name: string) => encoding(name)[1](text)),
    partial(
      "convert_to(text, text): bytea",
      (text: string, name: string) => (requireUtf8(name), toUtf8(text)),
    ),
    partial("convert_from(bytea, text): text", (bytes: Uint8Array, name: string) => {
      requireUtf8(name);
      try {
        return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
      } catch {
        throw badArgument("convert bytes", "they are not UTF-8", "22021");
      }
    }),
    total("md5(bytea): text", md5),
    total("md5(text): text", (text: string) => md5(toUtf8(text))),
    total("gen_random_uuid uuidv4(): uuid", () => crypto.randomUUID(), { volatile: true }),
  ];
}
