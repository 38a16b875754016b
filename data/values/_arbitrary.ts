/** Generators of data, for property tests. */
import fc from "fast-check";
import { registerClass, toData } from "./mod.ts";

/** A registered class whose state no walk over fields could see. */
export class Boxed {
  readonly #content: unknown;

  constructor(content: unknown) {
    this.#content = content;
  }

  [toData](): unknown {
    return this.#content;
  }
}
registerClass("Boxed", Boxed, (content) => new Boxed(content));

const unit = fc.constantFrom(..."aé\0\ufeff～🚀", "\ud83d", "\ude80");

/** Strings around the edges of UTF-8 and UTF-16, lone surrogates included. */
export const text: fc.Arbitrary<string> = fc.oneof(
  fc.string({ unit, maxLength: 3 }),
  fc.string({ maxLength: 40 }),
);

/** Values with nothing inside. Many come from small sets, so that two are often equal. */
export const scalar: fc.Arbitrary<unknown> = fc.oneof(
  fc.constantFrom(undefined, null, true, false, 0, -0, 1, NaN, Infinity, 2 ** 31, 1n, "", "1"),
  fc.integer(),
  fc.maxSafeInteger(),
  fc.double(),
  fc.bigInt(),
  text,
  fc.date(),
  fc.uint8Array({ maxLength: 3 }),
);

const name = fc.constantFrom("a", "b", "", "7", "__proto__", "constructor", "～", "🚀");

/** Any data. */
export const data: fc.Arbitrary<unknown> = fc.letrec((tie) => {
  const few = <T>(item: fc.Arbitrary<T>) => fc.array(item, { maxLength: 3 });
  return {
    data: fc.oneof(
      { maxDepth: 3 },
      { arbitrary: scalar, weight: 3 },
      few(tie("data")),
      few(fc.tuple(name, tie("data"))).map((entries) => Object.fromEntries(entries)),
      few(fc.tuple(tie("data"), tie("data"))).map((entries) => new Map(entries)),
      few(tie("data")).map((items) => new Set(items)),
      tie("data").map((content) => new Boxed(content)),
    ),
  };
}).data;
