/** What a `SqlError` may say besides its code and message. */
export interface SqlErrorOptions {
  /** The offset in the statement's text, in characters from 0. A negative one is no place. */
  readonly location?: number;
  /** What to try instead. */
  readonly hint?: string;
  /** The error that led to this one. */
  readonly cause?: unknown;
}

/** A failure of a statement or of a row, with the code that PostgreSQL gives it. */
export class SqlError extends Error {
  /** Always `"SqlError"`. */
  override readonly name = "SqlError";
  /** The SQLSTATE, such as `"22012"` for a division by zero. */
  readonly code: string;
  /** Where in the statement's text, in characters from 1. */
  position: number | undefined;
  /** What to try instead. The message ends with it too. */
  readonly hint: string | undefined;

  /** Makes an error with a SQLSTATE. */
  constructor(code: string, message: string, { location, hint, cause }: SqlErrorOptions = {}) {
    super(
      hint === undefined ? message : `${message}. ${hint}`,
      cause === undefined ? {} : { cause },
    );
    this.code = code;
    this.position = positionOf(location);
    this.hint = hint;
  }
}

function positionOf(location: number | undefined): number | undefined {
  return location === undefined || location < 0 ? undefined : location + 1;
}

/** Runs `action`. A `SqlError` that it throws with no position gets that of `location`. */
export function located<R>(location: number | undefined, action: () => R): R {
  try {
    return action();
  } catch (error) {
    if (error instanceof SqlError) error.position ??= positionOf(location);
    throw error;
  }
}

/** The error for something that PostgreSQL has and this does not. */
export function notSupported(what: string, location?: number): SqlError {
  return new SqlError("0A000", `Cannot use ${what}: it is not supported`, { location });
}

/** Text for a message: in quotes, and cut short if it is long. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}

/** The error for text that is no value of the type called `name`. */
export function invalidInput(text: string, name: string, code = "22P02"): SqlError {
  return new SqlError(code, `Cannot read ${quoted(text)} as ${name}: invalid input syntax`);
}

/** The error for a result that the type called `name` has no room for. */
export function outOfRange(name: string, code = "22003"): SqlError {
  return new SqlError(code, `Cannot represent the value: ${name} out of range`);
}

/** The error for a divisor of zero. */
export function divisionByZero(): SqlError {
  return new SqlError("22012", "Cannot divide: division by zero");
}
