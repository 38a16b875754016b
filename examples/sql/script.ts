/** Cuts lines of SQL into statements, as they come. */

/** The text of a statement, from the start of the line on which the one before it ended. */
export interface Statement {
  /** What came before it on that line is blanked, so that positions stay true. */
  readonly text: string;
  /** Where its first word is in the text. */
  readonly start: number;
  /** The number of the text's first line. */
  readonly line: number;
}

// What opens or closes something inside which a semicolon ends nothing.
const TOKEN = /--.*|\/\*|[eE]'|['";]|\$(?:[\p{L}_][\p{L}\d_]*)?\$|[\p{L}_][\p{L}\d_$]*|\S/gu;
const INSIDE: Readonly<Record<string, RegExp>> = {
  "/*": /\/\*|\*\//g,
  "E'": /\\.|''|'/g,
  "'": /'/g,
  '"': /"/g,
};

export class Splitter {
  #text = "";
  #start = -1;
  #first = 1;
  #lines = 0;
  // The quote, or the nest of comments, that is open.
  readonly #open: string[] = [];

  /** Whether a statement, or a comment, has begun and not ended. */
  get isPartway(): boolean {
    return this.#start >= 0 || this.#open.length > 0;
  }

  /** Yields the statements that a line completes. */
  *add(line: string): Generator<Statement> {
    this.#lines++;
    if (!this.isPartway) [this.#text, this.#first] = ["", this.#lines];
    // The commands of other shells end with their line.
    if (!this.isPartway && /^\s*\\(?!watch\b)/i.test(line)) {
      return yield { text: line, start: line.indexOf("\\"), line: this.#lines };
    }
    let taken = 0;
    for (let at = 0, match; (match = this.#next(line, at)); at = match.index + match[0].length) {
      const token = match[0].replace(/^e'$/, "E'"), open = this.#open.at(-1);
      if (open !== undefined) {
        if (token === "/*") this.#open.push(token);
        else if (open !== "E'" || token === "'") this.#open.pop();
      } else if (token === ";") {
        const text = this.#text + line.slice(taken, match.index);
        if (this.#start >= 0) yield { text, start: this.#start, line: this.#first };
        taken = match.index + 1;
        [this.#text, this.#start, this.#first] = [" ".repeat(taken), -1, this.#lines];
      } else if (!token.startsWith("--")) {
        if (Object.hasOwn(INSIDE, token) || /^\$.*\$$/.test(token)) this.#open.push(token);
        if (token !== "/*" && this.#start < 0) {
          this.#start = this.#text.length + match.index - taken;
        }
      }
    }
    this.#text += `${line.slice(taken)}\n`;
  }

  /** Yields a last statement that has no semicolon. */
  *end(): Generator<Statement> {
    if (this.isPartway) {
      yield { text: this.#text, start: Math.max(this.#start, 0), line: this.#first };
    }
  }

  #next(line: string, at: number): RegExpExecArray | null {
    const open = this.#open.at(-1);
    const pattern = open === undefined
      ? TOKEN
      : INSIDE[open] ?? new RegExp(open.replaceAll("$", "\\$"), "g");
    pattern.lastIndex = at;
    return pattern.exec(line);
  }
}

/** The line and column of a position in a statement, counted in characters from 1. */
export function placeOf({ text, start, line }: Statement, position?: number): string {
  const before = position ? [...text].slice(0, position - 1).join("") : text.slice(0, start);
  const lines = before.split("\n");
  return `${line + lines.length - 1}:${[...lines.at(-1)!].length + 1}`;
}
