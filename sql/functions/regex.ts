/**
 * PostgreSQL's regular expressions, run by JavaScript's.
 *
 * Both find the match that starts first. But JavaScript takes the first way to match there, and
 * PostgreSQL the longest, or the shortest if the first quantifier is lazy. Where the two can differ,
 * the search is repeated with a bound on where the match ends, until there is no better one.
 *
 * @module
 */

import { notSupported, quoted, type SqlError } from "../types/error.ts";
import { characters } from "../types/modifiers.ts";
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

// How much of the text before a match its lookbehinds see, when it is searched for again.
const CONTEXT = 32;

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

/** A match and its groups, and where it starts. */
export type Match = RegExpExecArray;

/** A compiled regular expression. */
export class Regex {
  /** Whether the flag `g` was given. */
  readonly global: boolean;
  readonly #native: RegExp;
  readonly #prefers: "longest" | "shortest" | undefined;
  readonly #bounded = new Map<number, RegExp>();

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
    const source = tokens.map((token, i) => translate(token, tokens[i + 1] ?? "", pattern, byLine))
      .join("");
    try {
      this.#native = new RegExp(source, /i[^c]*$/.test(all) ? "giu" : "gu");
    } catch {
      throw invalid(pattern);
    }
    this.global = flags.includes("g");
    this.#prefers = preference(tokens);
  }

  /** Whether it matches anywhere. */
  test(text: string): boolean {
    this.#native.lastIndex = 0;
    return this.#native.test(text);
  }

  /** The first match that starts at `from` or later. */
  find(text: string, from = 0): Match | null {
    this.#native.lastIndex = from;
    let match = this.#native.exec(text);
    if (match === null || this.#prefers === undefined) return match;
    const { index } = match, before = Math.min(index, CONTEXT), rest = text.slice(index - before);
    for (let better: Match | null = match; better !== null;) {
      match = better;
      const bounded = this.#endingBeyond(
        characters(rest.slice(0, before + match[0].length)).length,
      );
      bounded.lastIndex = before;
      better = bounded.exec(rest);
    }
    return Object.assign(match, { index });
  }

  /** The expression, for matches that end on the preferred side of that many characters. */
  #endingBeyond(count: number): RegExp {
    if (!this.#bounded.has(count)) {
      if (this.#bounded.size > 500) this.#bounded.clear();
      const bound = this.#prefers === "longest" ? `(?<=[^]{${count + 1}})` : `(?<![^]{${count}})`;
      this.#bounded.set(
        count,
        new RegExp(`(?:${this.#native.source})${bound}`, this.#native.flags.replace("g", "y")),
      );
    }
    return this.#bounded.get(count)!;
  }

  /** Each match from `from` on, none overlapping the one before. */
  *findAll(text: string, from = 0): Generator<Match> {
    for (let match; from <= text.length && (match = this.find(text, from)) !== null;) {
      yield match;
      from = match.index + (match[0].length || (text.codePointAt(match.index)! > 0xffff ? 2 : 1));
    }
  }
}

/** Which match PostgreSQL takes, if that may not be the first that JavaScript finds. */
function preference(tokens: readonly string[]): "longest" | "shortest" | undefined {
  const isQuantifier = (token = "") => /^([*+?]|\{\d+,)/.test(token),
    isLazy = (token: string) => token.length > 1 && token.endsWith("?");
  const quantifiers = tokens.filter(isQuantifier);
  const plain = !tokens.some((token, i) =>
    token === "|" || (token === ")" && isQuantifier(tokens[i + 1]))
  );
  if (plain && (quantifiers.length <= 1 || !quantifiers.some((token) => token.endsWith("?")))) {
    return undefined;
  }
  let depth = 0;
  const branches = tokens.some((token) =>
    (depth += token[0] === "(" ? 1 : token === ")" ? -1 : 0) === 0 && token === "|"
  );
  return !branches && isLazy(tokens.find((token) => token === "|" || isQuantifier(token))!)
    ? "shortest"
    : "longest";
}
