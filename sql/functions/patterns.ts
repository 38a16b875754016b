/** `LIKE`, `SIMILAR TO`, and the operators and functions of regular expressions. */

import type { Expr } from "../expressions/expr.ts";
import { fold } from "../expressions/fold.ts";
import { notSupported, SqlError } from "../types/error.ts";
import { characters, sliceText } from "../types/modifiers.ts";
import { BOOLEAN, TEXT } from "../types/type.ts";
import type { Match } from "./automaton.ts";
import { coerce, prevailing } from "./coerce.ts";
import { applying, badArgument, generic, type Overload, partial, remembering } from "./overload.ts";
import { escapeRegex, Regex } from "./regex.ts";
import { caseMapper, placeOf } from "./text.ts";

type Test = (text: string) => boolean;

/** Each piece between `%`s is found as early as it can be, so nothing is ever tried again. */
function compileLike(pattern: string): Test {
  const pieces: (string | null)[][] = [[]];
  for (const [token, escaped] of pattern.matchAll(/\\(.)|./gsu)) {
    if (token === "\\") {
      throw badArgument("use the pattern of LIKE", "it ends with its escape character", "22025");
    }
    if (token === "%") pieces.push([]);
    else pieces.at(-1)!.push(token === "_" ? null : escaped ?? token);
  }
  return pieces.some((piece) => piece.includes(null))
    ? withWildcards(pieces)
    : withLiterals(pieces.map((piece) => piece.join("")));
}

function withLiterals([first, ...middle]: string[]): Test {
  const last = middle.pop();
  if (last === undefined) return (text) => text === first;
  return (text) => {
    if (!text.startsWith(first) || !text.endsWith(last)) return false;
    let at = first.length;
    for (let i = 0; i < middle.length; i++) {
      const found = text.indexOf(middle[i], at);
      if (found < 0) return false;
      at = found + middle[i].length;
    }
    return at + last.length <= text.length;
  };
}

function withWildcards(pieces: (string | null)[][]): Test {
  const finders = pieces.map((piece, i) => {
    const source = piece.map((c) => c === null ? "." : escapeRegex(c)).join("");
    return new RegExp(i === pieces.length - 1 ? `${source}$` : source, i === 0 ? "suy" : "sug");
  });
  return (text) => {
    let at = 0;
    for (const finder of finders) {
      finder.lastIndex = at;
      if (!finder.test(text)) return false;
      at = finder.lastIndex;
    }
    return true;
  };
}

function checkEscape(escape: string): void {
  if (characters(escape).length > 1) {
    throw badArgument("use ESCAPE", "it must be one character or none", "22025");
  }
}

/** The pattern, with a backslash as its escape character. */
function likeEscape(pattern: string, escape: string): string {
  checkEscape(escape);
  const special = new RegExp(escape === "" ? "\\\\()" : `${escapeRegex(escape)}(.?)|\\\\`, "gsu");
  return pattern.replace(
    special,
    (all, next) => all === "\\" && escape !== all ? "\\\\" : `\\${next}`,
  );
}

/** The regular expression for a pattern of `SIMILAR TO`. */
function similarToRegex(pattern: string, escape = "\\"): string {
  checkEscape(escape);
  const plain: Record<string, string> = { "%": ".*", _: ".", "(": "(?:" };
  const tokens = new RegExp(
    String.raw`${
      escape === "" ? "(?!)" : escapeRegex(escape)
    }(.?)|\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|.`,
    "gsu",
  );
  const source = pattern.replace(tokens, (token, escaped) => {
    if (escaped === undefined) {
      return "\\.^$".includes(token) ? `\\${token}` : plain[token] ?? token;
    }
    return escaped === '"' ? "" : escaped && `\\${escaped}`;
  });
  return `^(?:${source})$`;
}

/** An operator whose right side is a pattern. It cannot fail if that is a constant that compiles. */
function matcher(
  symbol: string,
  kind: string,
  compile: (pattern: string, lower: (text: string) => string) => Test,
): Overload {
  return generic(`${symbol} !${symbol}(${kind}, text): bool`, ([subject, given], _, name) => {
    const pattern = fold(given),
      lower = caseMapper("Lower", prevailing([subject, pattern])?.collation);
    const testOf = remembering((text: string) => compile(text, lower)), wanted = name === symbol;
    // A `char(n)` is matched with its padding, which a pattern that ends in `%` may well not see.
    const blind = symbol.startsWith("~~") && pattern.kind === "constant" &&
      /^[^ _\\]*%$/.test(pattern.value as string);
    const text = subject.type.kind === "bpchar" && !blind
      ? coerce(subject, { kind: "bpchar" }, "implicit")
      : coerce(subject, TEXT, "implicit");
    return applying(
      name,
      [text, pattern],
      BOOLEAN,
      (a: string, b: string) => testOf(b)(a) === wanted,
      { partial: !compiles(pattern, testOf) },
    );
  });
}

function compiles(pattern: Expr, compile: (pattern: string) => unknown): boolean {
  try {
    return pattern.kind === "constant" &&
      (pattern.value === null || Boolean(compile(pattern.value as string)));
  } catch (error) {
    if (error instanceof SqlError) return false;
    throw error;
  }
}

const compiled = /* @__PURE__ */ new Map<string, Regex>();

/** The regular expression, from among the last few that were used. */
export function regexOf(pattern: string, flags = "", takesGlobal = false): Regex {
  const key = flags === "" ? pattern : `${flags}\0${pattern}`;
  if (!takesGlobal && flags.includes("g")) {
    throw badArgument('use the flag "g"', "this function does not take it");
  }
  let regex = compiled.get(key);
  if (regex === undefined) {
    if (compiled.size >= 64) compiled.clear();
    compiled.set(key, regex = new Regex(pattern, flags));
  }
  return regex;
}

/** The groups of a match, or the whole of it if the pattern has none. */
export function groupsOf(match: Match): (string | null)[] {
  return match.length === 1 ? [match[0]] : match.slice(1).map((group) => group ?? null);
}

/** The text between matches. One that is empty splits only between two characters. */
export function splitByRegex(text: string, pattern: string, flags?: string): string[] {
  const fields: string[] = [];
  let start = 0;
  for (const match of regexOf(pattern, flags).findAll(text)) {
    if (match.index === text.length || match.index + match[0].length === start) continue;
    fields.push(text.slice(start, match.index));
    start = match.index + match[0].length;
  }
  return [...fields, text.slice(start)];
}

function replace(text: string, pattern: string, replacement: string, flags?: string): string {
  const regex = regexOf(pattern, flags, true);
  let result = "", start = 0;
  for (const match of regex.findAll(text)) {
    const filled = replacement.replace(
      /\\([1-9&\\])/g,
      (_, c) => c === "\\" ? c : match[Number(c) || 0] ?? "",
    );
    result += text.slice(start, match.index) + filled;
    start = match.index + match[0].length;
    if (!regex.global) break;
  }
  return result + text.slice(start);
}

function matchesFrom(text: string, pattern: string, start = 1, flags?: string, nth = 1): Match[] {
  if (start < 1 || nth < 1) throw badArgument("search text", "positions and counts start at 1");
  const regex = regexOf(pattern, flags);
  return start > characters(text).length + 1
    ? []
    : [...regex.findAll(text, sliceText(text, 0, start - 1).length)].slice(nth - 1);
}

function firstGroup(text: string, pattern: string): string | null {
  const match = regexOf(pattern).find(text);
  return match && groupsOf(match)[0];
}

/** The functions and operators that take a pattern. */
export function patternFunctions(): Overload[] {
  const regexTest = (flags: string) => (pattern: string): Test => {
    const regex = regexOf(pattern, flags);
    return (text) => regex.test(text);
  };
  return [
    ...["text", "bpchar"].flatMap((kind) => [
      matcher("~~", kind, compileLike),
      matcher("~~*", kind, (pattern, lower) => {
        const test = compileLike(lower(pattern));
        return (text) => test(lower(text));
      }),
      matcher("~", kind, regexTest("")),
      matcher("~*", kind, regexTest("i")),
    ]),
    partial("like_escape(text, text): text", likeEscape),
    partial("similar_to_escape(text, text?): text", similarToRegex),
    partial("substring(text, text): text", firstGroup),
    generic("substring(text, text, text): text", () => {
      throw notSupported("substring with SIMILAR");
    }),
    partial(
      "regexp_like(text, text, text?): bool",
      (text: string, pattern: string, flags?: string) => regexOf(pattern, flags).test(text),
    ),
    partial(
      "regexp_match(text, text, text?): text[]",
      (text: string, pattern: string, flags?: string) => {
        const match = regexOf(pattern, flags).find(text);
        return match && groupsOf(match);
      },
    ),
    partial("regexp_replace(text, text, text, text?): text", replace),
    partial("regexp_split_to_array(text, text, text?): text[]", splitByRegex),
    partial(
      "regexp_count(text, text, int4?, text?): int4",
      (text: string, pattern: string, start?: number, flags?: string) =>
        matchesFrom(text, pattern, start, flags).length,
    ),
    partial(
      "regexp_substr(text, text, int4?, int4?, text?): text",
      (text: string, pattern: string, start?: number, nth?: number, flags?: string) =>
        matchesFrom(text, pattern, start, flags, nth)[0]?.[0] ?? null,
    ),
    partial(
      "regexp_instr(text, text, int4?, int4?): int4",
      (text: string, pattern: string, start?: number, nth?: number) =>
        placeOf(text, matchesFrom(text, pattern, start, "", nth)[0]?.index ?? -1),
    ),
  ];
}
