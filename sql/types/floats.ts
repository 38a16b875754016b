import { invalidInput, outOfRange } from "./error.ts";
import { type Kind, typeName } from "./type.ts";

/** `NaN` or an infinity, if the text is one of their spellings. */
export function readSpecial(text: string): number | undefined {
  const match = /^\s*(?:nan|([-+]?)inf(?:inity)?)\s*$/i.exec(text);
  if (match === null) return undefined;
  return match[1] === undefined ? NaN : match[1] === "-" ? -Infinity : Infinity;
}

/**
 * The cell for a float that was worked out. It is out of range if it is infinite though its
 * arguments were `finite`, or zero though it is known to be `nonzero`.
 */
export function checkFloat(value: number, kind: Kind, finite: boolean, nonzero: boolean): number {
  const cell = kind === "float4" ? Math.fround(value) : value;
  if (cell === 0 ? nonzero : finite && Math.abs(cell) === Infinity) {
    throw outOfRange(typeName({ kind }));
  }
  return cell + 0;
}

/** The cell of that kind of float for the text. */
export function parseFloating(text: string, kind: Kind): number {
  const match = /^\s*[-+]?(\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?\s*$/i.exec(text);
  if (match !== null) return checkFloat(Number(text), kind, true, /[1-9]/.test(match[1]));
  const special = readSpecial(text);
  if (special === undefined) throw invalidInput(text, typeName({ kind }));
  return special;
}

/** The number with the fewest digits that is the same `real`: 0.1, not 0.10000000149011612. */
export function shortestReal(value: number): number {
  for (let digits = 1; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    // One that is halfway between two reals would rest on how ties are broken.
    const beyond = 2 * short - value;
    if (Math.fround(short) === value && (short === value || Math.fround(beyond) !== beyond)) {
      return short;
    }
  }
  return Number(value.toPrecision(9));
}

/** A float as PostgreSQL writes it. */
export function formatFloat(value: number, kind: Kind): string {
  if (value === 0 || !Number.isFinite(value)) return String(value);
  const short = kind === "float4" ? shortestReal(value) : value, size = Math.abs(short);
  if (size >= 1e-4 && size < (kind === "float4" ? 1e6 : 1e15)) return String(short);
  let text = short.toExponential();
  for (let places = 0; kind === "float8" && isHalfway(text, value); places++) {
    if (Number(value.toExponential(places)) === value) text = value.toExponential(places);
  }
  return text.replace(/(?<=e.)\d$/, "0$&");
}

/** Whether digits lie halfway from a double to the next. JavaScript writes those, and PostgreSQL does not. */
function isHalfway(text: string, value: number): boolean {
  if (Math.abs(value) < 2 ** 53) return false;
  const [digits, exponent] = text.replace(/[-.]/g, "").split("e"), exact = BigInt(Math.abs(value));
  const beyond = 2n * BigInt(digits.padEnd(Number(exponent) + 1, "0")) - exact;
  return beyond !== exact && Number.isFinite(Number(beyond)) && BigInt(Number(beyond)) === beyond;
}

/** The nearest integer, with ties to even. */
export function roundToEven(value: number): number {
  const up = Math.round(value);
  return (up - value === 0.5 && up % 2 !== 0 ? up - 1 : up) + 0;
}
