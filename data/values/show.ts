import { classOf, dataOf } from "./classes.ts";
import * as kinds from "./kind.ts";
import { type Fields, isIdentifier, kindOf, typeName } from "./kind.ts";

const WIDTH = 120;

/** One short line that describes any value, data or not, for error messages. Never throws. */
export function show(x: unknown): string {
  let text = "";
  try {
    for (const piece of pieces(x)) {
      text += piece;
      // Stopping early also bounds the work on huge and cyclic values.
      if (text.length > WIDTH) return `${text.slice(0, WIDTH).replace(/\p{Cs}$/u, "")}…`;
    }
    return text;
  } catch {
    return `${text}<unreadable>`;
  }
}

function* pieces(x: unknown): Generator<string> {
  switch (kindOf(x)) {
    case kinds.STRING:
      return yield JSON.stringify((x as string).slice(0, WIDTH));
    case kinds.BIGINT:
      return yield `${x}n`;
    case kinds.DATE:
      return yield `Date(${(x as Date).toJSON() ?? "invalid"})`;
    case kinds.ARRAY:
      return yield* list("[", x as unknown[], pieces, "]");
    case kinds.BYTES:
    case kinds.MAP:
    case kinds.SET:
      return yield* list(`${typeName(x)}(`, x as Iterable<unknown>, pieces, ")");
    case kinds.OBJECT:
      return yield* list("{", Object.keys(x as Fields), function* (name) {
        yield `${isIdentifier(name) ? name : JSON.stringify(name)}: `;
        yield* pieces((x as Fields)[name]);
      }, "}");
    case kinds.INSTANCE:
      return yield* list(`${classOf(x as object)!.name}(`, [dataOf(x)], pieces, ")");
    case kinds.OTHER:
      return yield `<${typeName(x)}>`;
    default:
      return yield String(x);
  }
}

function* list<T>(
  open: string,
  items: Iterable<T>,
  each: (item: T) => Iterable<string>,
  close: string,
): Generator<string> {
  yield open;
  let separator = "";
  for (const item of items) {
    yield separator;
    yield* each(item);
    separator = ", ";
  }
  yield close;
}

/** The error for a value that is not of the type called `name`. */
export function mismatch(value: unknown, name: string, expected: string): RangeError {
  return new RangeError(`Cannot use ${show(value)} as ${name}: expected ${expected}`);
}

/** The text of something thrown. */
export function messageOf(error: unknown): string {
  if (error instanceof Error) return error.message;
  return kindOf(error) === kinds.OBJECT ? show(error) : String(error);
}

/** The same, as the cause in another message of the form "Cannot <action>: <cause>". */
export function reasonOf(error: unknown): string {
  return messageOf(error).replace(/^Cannot/, "cannot");
}
