/**
 * Matches a regular expression by following all its paths at once (Thompson's construction, with
 * Pike's groups), so the time is the text's length times the pattern's at worst.
 *
 * Invariant: threads are in order of where they started, and then of the pattern's own preferences.
 * Of those that reach an instruction together only the first goes on, since they share their future.
 *
 * @module
 */

import { badArgument } from "./overload.ts";

/** A match: the whole and then each group, and where it starts. */
export type Match = (string | undefined)[] & { 0: string; index: number };

/** A piece of a pattern, as it was written and as JavaScript would have it. */
export interface Token {
  readonly written: string;
  readonly source: string;
}

/** Each jump is relative, so that code can be repeated by copying it. */
type Instruction =
  | { readonly op: "character"; readonly test: (code: number) => boolean }
  | { readonly op: "assert"; readonly holds: RegExp }
  | { readonly op: "jump"; readonly to: readonly number[] }
  | { readonly op: "save"; readonly slot: number }
  | { readonly op: "match" };

interface Thread {
  readonly at: number;
  /** Where each group starts and ends. */
  readonly saved: readonly number[];
}

const MAX_INSTRUCTIONS = 20_000;

/** The least and most repeats that a token asks for, if it is a quantifier. */
export function repeatsOf(written = ""): { min: number; max: number; lazy: boolean } | undefined {
  const match = /^(?:([*+?])|\{(\d+)(,?)(\d*)\})(\??)$/.exec(written);
  if (match === null) return undefined;
  const [, symbol, min, comma, max, lazy] = match;
  return symbol
    ? { min: Number(symbol === "+"), max: symbol === "?" ? 1 : Infinity, lazy: lazy !== "" }
    : { min: Number(min), max: Number(comma ? max || Infinity : min), lazy: lazy !== "" };
}

function jump(...to: number[]): Instruction {
  return { op: "jump", to };
}

function repeated(
  body: Instruction[],
  { min, max, lazy }: NonNullable<ReturnType<typeof repeatsOf>>,
): Instruction[] {
  const size = body.length, optional = max === Infinity ? 1 : max - min;
  if ((min + optional) * size > MAX_INSTRUCTIONS) {
    throw badArgument("use the regular expression", "it is too complex", "2201B");
  }
  const choice = (skip: number) => lazy ? jump(skip, 1) : jump(1, skip);
  const rest = max === Infinity
    ? [choice(size + 2), ...body, jump(-size - 1)]
    : Array.from({ length: optional }, (_, i) => [choice((optional - i) * (size + 1)), ...body])
      .flat();
  return Array.from({ length: min }, () => body).flat().concat(rest);
}

/** What a character may be, and what surrounds a place, are left to JavaScript's engine. */
function compile(tokens: readonly Token[], flags: string): Instruction[] {
  let next = 0, groups = 0;
  const group = (number: number | undefined): Instruction[] => {
    const branches: Instruction[][] = [[]];
    while (next < tokens.length && tokens[next].written !== ")") {
      if (tokens[next].written === "|" && ++next) branches.push([]);
      else {
        const body = atom(), repeats = repeatsOf(tokens[next]?.written);
        branches.push(branches.pop()!.concat(repeats && ++next ? repeated(body, repeats) : body));
      }
    }
    next++;
    const code = branches.reduceRight((
      rest,
      first,
    ) => [jump(1, first.length + 2), ...first, jump(rest.length + 1), ...rest]);
    return number === undefined
      ? code
      : [{ op: "save", slot: 2 * number }, ...code, { op: "save", slot: 2 * number + 1 }];
  };
  const atom = (): Instruction[] => {
    const start = next, { written, source } = tokens[next++];
    if (written === "(" || written === "(?:") return group(written === "(" ? ++groups : undefined);
    if (written[0] === "(") group(undefined);
    else if (!/^(\^|\$|\\[AZmMyY])$/.test(written)) {
      return [{ op: "character", test: characterTest(new RegExp(source, flags)) }];
    }
    return [{
      op: "assert",
      holds: new RegExp(
        tokens.slice(start, next).map((token) => token.source).join(""),
        `${flags}y`,
      ),
    }];
  };
  return [...group(0), { op: "match" }];
}

function characterTest(native: RegExp): (code: number) => boolean {
  const known: (boolean | undefined)[] = [];
  const test = (code: number) => native.test(String.fromCodePoint(code));
  return (code) => code < 256 ? known[code] ??= test(code) : test(code);
}

/** A pattern that JavaScript's engine has found valid, and that has no back references. */
export class Automaton {
  readonly #code: Instruction[];
  readonly #slots: number[];
  readonly #shortest: boolean;

  constructor(tokens: readonly Token[], flags: string, shortest: boolean) {
    this.#code = compile(tokens, flags);
    this.#slots = Array(2 + 2 * tokens.filter((token) => token.written === "(").length).fill(-1);
    this.#shortest = shortest;
  }

  /** Of the matches that start first at `from` or later, the longest or the shortest. */
  find(text: string, from: number): Match | null {
    const code = this.#code, reached: number[] = Array(code.length).fill(-1);
    let threads: Thread[] = [], best: readonly number[] | undefined;
    for (let place = from; best === undefined || threads.length > 0;) {
      if (best === undefined) {
        this.#follow({ at: 0, saved: this.#slots }, text, place, reached, threads);
      }
      const character = text.codePointAt(place),
        after = place + (character! > 0xffff ? 2 : 1),
        stepped: Thread[] = [];
      for (const { at, saved } of threads) {
        if (best !== undefined && saved[0] + Number(this.#shortest) > best[0]) break;
        const instruction = code[at];
        if (instruction.op !== "character") best = saved;
        else if (character !== undefined && instruction.test(character)) {
          this.#follow({ at: at + 1, saved }, text, after, reached, stepped);
        }
      }
      if (character === undefined) break;
      [threads, place] = [stepped, after];
    }
    if (best === undefined) return null;
    const groups = Array.from(
      { length: best.length / 2 },
      (_, i) => best[2 * i + 1] < 0 ? undefined : text.slice(best[2 * i], best[2 * i + 1]),
    );
    return Object.assign(groups, { index: best[0] }) as Match;
  }

  /** Adds to `threads` all that a thread becomes before it has to read a character. */
  #follow(thread: Thread, text: string, place: number, reached: number[], threads: Thread[]): void {
    const waiting = [thread];
    while (waiting.length > 0) {
      const current = waiting.pop()!, { at, saved } = current, instruction = this.#code[at];
      if (reached[at] === place) continue;
      reached[at] = place;
      if (instruction.op === "jump") {
        for (let i = instruction.to.length - 1; i >= 0; i--) {
          waiting.push({ at: at + instruction.to[i], saved });
        }
      } else if (instruction.op === "save") {
        waiting.push({ at: at + 1, saved: saved.with(instruction.slot, place) });
      } else if (instruction.op !== "assert") threads.push(current);
      else {
        instruction.holds.lastIndex = place;
        if (instruction.holds.test(text)) waiting.push({ at: at + 1, saved });
      }
    }
  }
}
