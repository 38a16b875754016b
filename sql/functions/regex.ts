/**
 * PostgreSQL's regular expressions.
 *
 * JavaScript's engine runs a pattern where it is sure to give the same answer soon. It takes the
 * first way to match, where PostgreSQL takes the longest or shortest, and it can take exponential
 * time over a repeated group. Such patterns go to an automaton.
 *
 * @module
 */

import { notSupported, quoted, type SqlError } from "../types/error.ts";
import { Automaton, type Match, repeatsOf } from "./automaton.ts";
import { badArgument } from "./overload.ts";

const WORD = String.raw`\p{L}\p{Nd}_`;
const CLASSES: Readonly<Record<string, string>> = {
  alpha: "\\p{L}",
  digit: "0-9",
  alnum: "\\p{L}\\p{Nd}",
  upper: "\\p{Lu}",
  lower: "\\p{Ll}",
  space: "\\s",
  blank: " \\t",
  punct: "\\p{P}\\p{S}",
  xdigit: "0-9a-fA-F",
  word: WORD,
  cntrl: "\\p{Cc}",
  ascii: "\\0-\\x7f",
  print: "\\P{Cc}",
  graph: "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}",
};
const STARTS_WORD = `(?<![${WORD}])(?=[${WORD}])`, ENDS_WORD = `(?<=[${WORD}])(?![${WORD}])`;
const CHARACTER_ESCAPES: Readonly<Record<string, string>> = {
  a: "\\x07",
  b: "\\x08",
  B: "\\\\",
  e: "\\x1b",
  f: "\\f",
  n: "\\n",
  r: "\\r",
  t: "\\t",
  v: "\\v",
  d: "\\d",
  D: "\\D",
  s: "\\s",
  S: "\\S",
};
const OTHER_ESCAPES: Readonly<Record<string, string>> = {
  w: `[${WORD}]`,
  W: `[^${WORD}]`,
  A: "^",
  Z: "$",
  m: STARTS_WORD,
  M: ENDS_WORD,
  y: `(?:${STARTS_WORD}|${ENDS_WORD})`,
  Y: `(?!${STARTS_WORD}|${ENDS_WORD})`,
};

const ESCAPE = String.raw`\\(?:x\p{AHex}+|u\p{AHex}{4}|U\p{AHex}{8}|.)`;
const TOKEN = /* @__PURE__ */ new RegExp(
  String
    .raw`${ESCAPE}|\[\^?\]?(?:\[:\w+:\]|\\[^]|[^\]\\])*\]|\(\?(?:<?[=!]|:)|(?:[*+?]|\{\d+(?:,\d*)?\})\??|.`,
  "gsu",
);
const MEMBER = /* @__PURE__ */ new RegExp(String.raw`${ESCAPE}|\[:\w+:\]|\[[.=]|.`, "gsu");

/** Source that matches just that text. */
export function escapeRegex(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}

function invalid(pattern: string): SqlError {
  return badArgument(`use the regular expression ${quoted(pattern)}`, "it is invalid", "2201B");
}

function characterEscape(token: string, pattern: string): string {
  if (/^\\[xuU]./.test(token)) return `\\u{${token.slice(2)}}`;
  if (/^\\[^a-z\d]/i.test(token)) return `\\u{${token.codePointAt(1)!.toString(16)}}`;
  if (Object.hasOwn(CHARACTER_ESCAPES, token[1])) return CHARACTER_ESCAPES[token[1]];
  throw /[c0W]/.test(token)
    ? notSupported(`${token} there in a regular expression`)
    : invalid(pattern);
}

function bracket(token: string, pattern: string, byLine: boolean): string {
  const negated = token[1] === "^";
  const members = token.slice(negated ? 2 : 1, -1).replace(MEMBER, (member) => {
    if (member[0] === "\\") return member === "\\w" ? WORD : characterEscape(member, pattern);
    if (member[0] !== "[" || member.length === 1) return escapeRegex(member);
    if (member.length === 2) throw notSupported(`${member} in a regular expression`);
    if (!Object.hasOwn(CLASSES, member.slice(2, -2))) throw invalid(pattern);
    return CLASSES[member.slice(2, -2)];
  });
  if (members === "") throw invalid(pattern);
  return negated ? `[^${byLine ? "\\n" : ""}${members}]` : `[${members}]`;
}

function translate(token: string, next: string, pattern: string, byLine: boolean): string {
  if (token === "\\" || token === "[" || (token === "{" && /\d/.test(next))) throw invalid(pattern);
  if (token[0] === "[") return bracket(token, pattern, byLine);
  if (token[0] === "\\") {
    return /^.[1-9]/.test(token)
      ? token
      : OTHER_ESCAPES[token[1]] ?? characterEscape(token, pattern);
  }
  if (token === ".") return byLine ? "[^\\n]" : "[^]";
  if (byLine && (token === "^" || token === "$")) {
    return token === "^" ? "(?<![^\\n])" : "(?![^\\n])";
  }
  if (token[0] === "{" && token.match(/\d+/g)?.some((count) => Number(count) > 255)) {
    throw invalid(pattern);
  }
  return "{}]".includes(token) ? `\\${token}` : token;
}

/** A compiled regular expression. */
export class Regex {
  /** Whether the flag `g` was given. */
  readonly global: boolean;
  readonly #native: RegExp;
  readonly #automaton: Automaton | undefined;
  /** Whether even telling if there is a match needs the automaton. */
  readonly #explosive: boolean;

  constructor(pattern: string, flags: string) {
    const [, embedded = "", body] = /^(?:\(\?([a-z]+)\))?(.*)$/s.exec(pattern)!,
      all = flags + embedded;
    const odd = /[^gicnms]/.exec(all)?.[0];
    if (odd !== undefined) {
      throw "bepqtwx".includes(odd)
        ? notSupported(`the flag ${odd} of a regular expression`)
        : badArgument(`use the flag ${quoted(odd)}`, "there is none");
    }
    const byLine = /[nm][^s]*$/.test(all), tokens: string[] = body.match(TOKEN) ?? [];
    const pieces = tokens.map((written, i) => ({
      written,
      source: translate(written, tokens[i + 1] ?? "", pattern, byLine),
    }));
    const mode = /i[^c]*$/.test(all) ? "iu" : "u";
    try {
      this.#native = new RegExp(pieces.map((piece) => piece.source).join(""), `g${mode}`);
    } catch {
      throw invalid(pattern);
    }
    this.global = flags.includes("g");
    const repeats = tokens.map((token) => repeatsOf(token)),
      loose = repeats.filter((r) => r && r.min < r.max);
    const grouped = repeats.filter((r, i) => r && tokens[i - 1] === ")");
    const choosy = tokens.includes("|") || grouped.length > 0 ||
      (loose.length > 1 && loose.some((r) => r!.lazy || r!.max < Infinity));
    const regular = !tokens.some((token) => /^\\[1-9]/.test(token));
    this.#explosive = regular && (grouped.some((r) => r!.max > 1) || loose.length > 4);
    if (regular && (choosy || this.#explosive)) {
      this.#automaton = new Automaton(pieces, mode, prefersShortest(tokens));
    }
  }

  /** Whether it matches anywhere. */
  test(text: string): boolean {
    if (this.#explosive) return this.find(text) !== null;
    this.#native.lastIndex = 0;
    return this.#native.test(text);
  }

  /** The first match that starts at `from` or later. */
  find(text: string, from = 0): Match | null {
    this.#native.lastIndex = from;
    if (this.#explosive) return this.#automaton!.find(text, from);
    const match = this.#native.exec(text);
    return match && this.#automaton ? this.#automaton.find(text, match.index) : match;
  }

  /** Each match from `from` on, none overlapping the one before. */
  *findAll(text: string, from = 0): Generator<Match> {
    for (let match; from <= text.length && (match = this.find(text, from)) !== null;) {
      yield match;
      from = match.index + (match[0].length || (text.codePointAt(match.index)! > 0xffff ? 2 : 1));
    }
  }
}

/** PostgreSQL takes the shortest match if the outermost first choice is a lazy quantifier. */
function prefersShortest(tokens: readonly string[]): boolean {
  let next = 0;
  const group = (): boolean | undefined => {
    let lazy: boolean | undefined, branches = false;
    for (let token; (token = tokens[next++]) !== undefined && token !== ")";) {
      branches ||= token === "|";
      const inner = token[0] === "(" ? group() : undefined;
      const own = /^\{\d+\}/.test(tokens[next]) ? undefined : repeatsOf(tokens[next])?.lazy;
      lazy ??= own ?? (/^\(\?<?[=!]/.test(token) ? undefined : inner);
    }
    return branches ? false : lazy;
  };
  return group() === true;
}
