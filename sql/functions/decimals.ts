/** The arithmetic and functions of `numeric`. Where types fix the scales, it is that of integers. */

import type { Expr } from "../expressions/expr.ts";
import { fold } from "../expressions/fold.ts";
import {
  add,
  checkSize,
  type Decimal,
  decimalCell,
  decimalOf,
  decimalText,
  divide,
  isSpecial,
  leadingDigit,
  multiply,
  type Numeric,
  placesOf,
  quotient,
  readUnits,
  remainder,
  resultScale,
  round,
  type Rounding,
  scaledText,
  signOf,
  squareRoot,
  subtract,
  tenTo,
  trimScale,
} from "../types/decimal.ts";
import { divisionByZero, outOfRange } from "../types/error.ts";
import {
  addWholes,
  multiplyWholes,
  negate,
  SAFE,
  subtractWholes,
  type Whole,
} from "../types/integers.ts";
import { type Cell, NUMERIC, type SqlType } from "../types/type.ts";
import { conversion } from "./casts.ts";
import { MAX_STATIC_SCALE } from "./coerce.ts";
import { atOneScale } from "./comparison.ts";
import { bucket, checkLogarithm, checkPower, checkRoot, power } from "./numbers.ts";
import { applying, generic, type Overload, partial, total } from "./overload.ts";
import { exponential, logarithm, naturalLogarithm, raise } from "./powers.ts";

const ZERO: Decimal = { units: 0n, scale: 0 };
const TEN: Decimal = { units: 10n, scale: 0 };

/** A call of code on values, whichever cells the arguments have. A finite number is an integer. */
function onValues(
  name: string,
  args: Expr[],
  type: SqlType,
  code: (a: Numeric, b: Numeric) => Numeric,
  fails: boolean,
): Expr {
  const [first, second] = args.map((arg) => arg.type.scale);
  const apply = (a: Cell, b?: Cell) => {
    const result = code(decimalOf(a, first), b === undefined ? ZERO : decimalOf(b, second));
    return decimalCell(
      Number.isFinite(result) ? { units: BigInt(result as number), scale: 0 } : result,
      type,
    );
  };
  return applying(name, args, type, recent(apply), { partial: fails });
}

const RECENT = 8;

// When a group changes, its last average is worked out again to take it back. This spares that.
function recent(apply: (a: Cell, b?: Cell) => Cell): (a: Cell, b?: Cell) => Cell {
  const calls: unknown[] = [];
  let next = 0;
  return (a, b) => {
    for (let at = 0; at < calls.length; at += 3) {
      if (calls[at] === a && calls[at + 1] === b) return calls[at + 2] as Cell;
    }
    const result = apply(a, b), at = next;
    calls[at] = a;
    calls[at + 1] = b;
    next = (at + 3) % (3 * RECENT);
    return calls[at + 2] = result;
  };
}

function general(signature: string, code: (a: Numeric, b: Numeric) => Numeric): Overload {
  return generic(signature, (args, type, name) => onValues(name, args, type, code, true));
}

/** Code for two decimals, and for when either is `NaN` or infinite, code for their signs. */
function either(
  finite: (a: Decimal, b: Decimal) => Decimal,
  special: (a: number, b: number) => number,
) {
  return (a: Numeric, b: Numeric) =>
    typeof a === "number" || typeof b === "number" ? special(signOf(a), signOf(b)) : finite(a, b);
}

function arithmetic(
  step: "+" | "-" | "*",
  onUnits: (a: Whole, b: Whole) => Whole,
  code: (a: Numeric, b: Numeric) => Numeric,
): Overload {
  return generic(`${step}(numeric, numeric): numeric`, (args) => {
    const [a, b] = args.map((arg) => arg.type.scale ?? Infinity),
      scale = step === "*" ? a + b : Math.max(a, b);
    if (scale > MAX_STATIC_SCALE) return unscaled(step, args, onUnits, code);
    const apply = (x: Whole, y: Whole) => {
      if (isSpecial(x) || isSpecial(y)) return code(Number(x), Number(y)) as number;
      const units = onUnits(x, y);
      return typeof units === "number" ? units : checkSize({ units, scale }).units;
    };
    return applying(
      step,
      step === "*" ? args : atOneScale(args),
      { kind: "numeric", scale },
      apply,
      { arithmetic: { step, limit: SAFE } },
    );
  });
}

/** Where the types leave the scale open, values of few digits still need no bigints. */
function unscaled(
  step: string,
  args: Expr[],
  onUnits: (a: Whole, b: Whole) => Whole,
  code: (a: Numeric, b: Numeric) => Numeric,
): Expr {
  const [first, second] = args.map((arg) => arg.type.scale);
  const unitsOf = (cell: Cell, scale: number, to: number) => {
    const units = typeof cell === "string"
      ? readUnits(cell, scale)
      : typeof cell === "number"
      ? cell
      : NaN;
    return to === scale ? units : units * Number(tenTo(to - scale));
  };
  return applying(step, args, NUMERIC, (x: Cell, y: Cell) => {
    const a = first ?? placesOf(x as string), b = second ?? placesOf(y as string);
    const scale = step === "*" ? a + b : Math.max(a, b);
    const p = unitsOf(x, a, step === "*" ? a : scale), q = unitsOf(y, b, step === "*" ? b : scale);
    if (Math.abs(p) <= SAFE && Math.abs(q) <= SAFE && scale <= MAX_STATIC_SCALE) {
      return scaledText(onUnits(p, q), scale);
    }
    return decimalText(code(decimalOf(x, first), decimalOf(y, second)));
  });
}

function ratio(a: number, b: number): number {
  if (b === 0 && a === a) throw divisionByZero();
  return a / b;
}

function modulus(a: Numeric, b: Numeric): Numeric {
  if (typeof a !== "number" && typeof b !== "number") return remainder(a, b);
  return ratio(signOf(a), signOf(b)) === 0 ? a : NaN;
}

function rounder(names: string, rounding: Rounding, withPlaces: boolean): Overload {
  return generic(`${names}(numeric${withPlaces ? ", int4?" : ""}): numeric`, (args, _, name) => {
    const { scale } = args[0].type, given = args[1] && fold(args[1]);
    const places = given === undefined
      ? 0
      : given.kind === "constant"
      ? Math.max(given.value as number, 0)
      : Infinity;
    const type: SqlType = places > MAX_STATIC_SCALE ? NUMERIC : { kind: "numeric", scale: places };
    if (rounding === "nearest" && given?.kind === "constant" && given.value === type.scale) {
      return applying(name, args, type, conversion(args[0].type, type, "explicit").apply);
    }
    return applying(name, args, type, (cell: Cell, to = 0) => {
      const value = decimalOf(cell, scale);
      return decimalCell(
        typeof value === "number"
          ? value
          : round(value, Math.min(Math.max(to, -131073), 16383), rounding),
        type,
      );
    });
  });
}

function signed(names: string, flips: (negative: boolean) => boolean): Overload {
  return generic(`${names}(numeric): numeric`, ([x], _, name) => {
    const onText = (text: string) => {
      const negative = text[0] === "-";
      return !flips(negative)
        ? text
        : negative
        ? text.slice(1)
        : /[1-9I]/.test(text)
        ? `-${text}`
        : text;
    };
    const onUnits = (units: Whole) => flips(units < 0) ? negate(units) : units;
    const { scale } = x.type;
    return applying(name, [x], { kind: "numeric", scale }, scale === undefined ? onText : onUnits);
  });
}

function logarithmOf(base: Numeric, x: Numeric): Numeric {
  if (base !== base || x !== x) return NaN;
  checkLogarithm(Math.min(signOf(base), signOf(x)));
  return either(logarithm, (a, b) => b / a)(base, x);
}

function powerOf(base: Numeric, exponent: Numeric): Numeric {
  if (typeof base === "number" || typeof exponent === "number") {
    return power(Number(decimalText(base)), Number(decimalText(exponent)));
  }
  checkPower(signOf(base), signOf(exponent), trimScale(decimalText(exponent)).includes("."));
  return raise(base, exponent);
}

function bucketOf(cells: string[], count: number): Whole {
  const [x, low, high] = cells.map((cell) => decimalOf(cell, undefined));
  const minus = either(subtract, (a, b) => a - b), width = minus(high, low), above = minus(x, low);
  const share = () =>
    Number(
      quotient(multiply(above as Decimal, { units: BigInt(count), scale: 0 }), width as Decimal)
        .units,
    );
  return bucket(
    typeof width === "number" ? NaN : signOf(width),
    signOf(above),
    signOf(minus(x, high)),
    count,
    share,
  );
}

function scaleOf(text: string): number | null {
  return /\d/.test(text) ? placesOf(text) : null;
}

/** The functions and operators of `numeric`. */
export function decimalFunctions(): Overload[] {
  const unary = "(numeric): numeric", binary = "(numeric, numeric): numeric";
  return [
    arithmetic("+", addWholes, either(add, (a, b) => a + b)),
    arithmetic("-", subtractWholes, either(subtract, (a, b) => a - b)),
    arithmetic("*", multiplyWholes, either(multiply, (a, b) => a * b)),
    generic(`/${binary}`, (args, type, name) => {
      const divisor = fold(args[1]),
        safe = divisor.kind === "constant" && /[1-9]/.test(String(divisor.value));
      return onValues(name, args, type, either(divide, ratio), !safe);
    }),
    general(`div${binary}`, either(quotient, ratio)),
    general(`% mod${binary}`, modulus),
    general(`^ power pow${binary}`, powerOf),
    generic(`+${unary}`, ([x]) => x),
    signed("-", () => true),
    signed("@ abs", (negative) => negative),
    generic(
      `sign${unary}`,
      (args, _, name) =>
        onValues(name, args, { kind: "numeric", scale: 0 }, (x) => Math.sign(signOf(x)), false),
    ),
    rounder("round", "nearest", true),
    rounder("trunc", "zero", true),
    rounder("floor", "floor", false),
    rounder("ceil ceiling", "ceiling", false),
    general(`sqrt${unary}`, (x) => {
      checkRoot(signOf(x));
      return typeof x === "number"
        ? x
        : squareRoot(x, resultScale(2 * leadingDigit(x).weight + 1, x));
    }),
    general(`exp${unary}`, (x) => typeof x === "number" ? Math.exp(x) : exponential(x)),
    general(`ln${unary}`, (x) => {
      checkLogarithm(signOf(x));
      return typeof x === "number" ? x : naturalLogarithm(x);
    }),
    general(`log log10${unary}`, (x) => logarithmOf(TEN, x)),
    general(`log${binary}`, logarithmOf),
    total("scale(numeric): int4", scaleOf),
    total("min_scale(numeric): int4", (text: string) => scaleOf(trimScale(text))),
    total(`trim_scale${unary}`, trimScale),
    partial("factorial(int8): numeric", (n: Whole) => {
      if (n < 0 || n > 32177) throw outOfRange("the argument of factorial is");
      let product = 1n;
      for (let i = 2n; i <= n; i++) product *= i;
      return String(product);
    }),
    partial(
      "width_bucket(numeric, numeric, numeric, int4): int4",
      (x: string, low: string, high: string, count: number) => bucketOf([x, low, high], count),
    ),
  ];
}
