/**
 * The method by which a class becomes data. It returns the data that stands for the instance:
 * instances of one class are compared, hashed, copied and sent as that data. See `registerClass`.
 */
export const toData: unique symbol = Symbol.for("tideline.toData");

/** An instance that can say which data stands for it. */
export interface DataInstance<D = unknown> {
  /** The data that decides this instance's equality and order. */
  [toData](): D;
}

/** A registered class. */
export interface DataClass {
  readonly name: string;
  readonly fromData: (data: unknown) => unknown;
}

const byPrototype = new Map<unknown, DataClass>();
const byName = new Map<string, DataClass>();

/**
 * Lets instances of `type` be used as data. `name` identifies the class in journals and between
 * workers, so each thread or process registers it. `fromData` undoes the `toData` method.
 * A subclass needs its own registration.
 *
 * @example
 * ```ts
 * import { copy, equals, registerClass, toData } from "@tideline/dataflow/lattice";
 * import assert from "node:assert/strict";
 *
 * class Money {
 *   constructor(readonly cents: number) {}
 *   [toData]() {
 *     return this.cents;
 *   }
 * }
 * registerClass("Money", Money, (cents) => new Money(cents));
 *
 * assert(equals(copy(new Money(5)), new Money(5)));
 * ```
 */
export function registerClass<D>(
  name: string,
  type: { readonly prototype: DataInstance<D> },
  fromData: (data: D) => DataInstance<D>,
): void {
  const { prototype } = type;
  const refuse = (cause: string) => new TypeError(`Cannot register class "${name}": ${cause}`);
  if (typeof prototype?.[toData] !== "function") throw refuse("it has no [toData]() method");
  if (prototype instanceof Array) throw refuse("it extends Array");
  const known = byPrototype.get(prototype);
  if (known?.name === name) return;
  if (known) throw refuse(`it is already registered as "${known.name}"`);
  if (byName.has(name)) throw refuse("another class has that name");
  const entry = { name, fromData: fromData as (data: unknown) => unknown };
  byPrototype.set(prototype, entry);
  byName.set(name, entry);
}

/** The registration of an object's own class, if there is one. */
export function classOf(x: object): DataClass | undefined {
  return byPrototype.get(Object.getPrototypeOf(x));
}

/** The class registered under a name, if there is one. */
export function classNamed(name: string): DataClass | undefined {
  return byName.get(name);
}

/** The data that stands for an instance of a registered class. */
export function dataOf(x: unknown): unknown {
  return (x as DataInstance)[toData]();
}
