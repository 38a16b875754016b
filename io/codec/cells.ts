/**
 * The bytes of a list of values, any one of which can be read without the others. They are for
 * scratch files, and no stored format depends on them.
 *
 * Where each value starts comes first, then the values, then the field names of each shape of object.
 * A value is as in `value.ts`, but that an object gives the number of its shape in place of names.
 *
 * @module
 */
import type { Column } from "../../data/columns/column.ts";
import { Template } from "../../data/values/fields.ts";
import { deeper, explain, looksPlain, MAX_DEPTH } from "../../data/values/kind.ts";
import { type Shape, shapeOf } from "../../data/values/shape.ts";
import type { ByteReader } from "./reader.ts";
import { readNested, writeNested } from "./value.ts";
import type { ByteWriter } from "./writer.ts";

// Tags that `value.ts` does not use.
const SHAPED = 126, LIST = 127;

/** Appends the first `length` values of a column. The length itself is not written. */
export function writeCells(out: ByteWriter, column: Column, length: number): void {
  const starts = out.reserve(4 * length + 4), shapes = new Map<Shape, number>();
  try {
    for (let i = 0; i < length; i++) {
      out.view.setUint32(starts + 4 * i, out.length - starts, true);
      writeCell(out, column[i], 0, shapes);
    }
  } catch (error) {
    throw explain(error, "encode a value", Array.from(column).slice(0, length));
  }
  out.view.setUint32(starts + 4 * length, out.length - starts, true);
  out.uint(shapes.size);
  for (const shape of shapes.keys()) {
    const names = shape.names();
    out.uint(names.length);
    for (const name of names) out.string(name);
  }
}

function writeCell(out: ByteWriter, x: unknown, depth: number, shapes: Map<Shape, number>): void {
  if (Array.isArray(x)) {
    out.u8(LIST);
    out.uint(x.length);
    const inner = deeper(depth);
    for (let i = 0; i < x.length; i++) writeCell(out, x[i], inner, shapes);
  } else if (looksPlain(x)) {
    const shape = shapeOf(x), inner = deeper(depth);
    let number = shapes.get(shape);
    if (number === undefined) shapes.set(shape, number = shapes.size);
    out.u8(SHAPED);
    out.uint(number);
    for (const name in x) {
      if (Object.prototype.hasOwnProperty.call(x, name)) writeCell(out, x[name], inner, shapes);
    }
  } else writeNested(out, x, depth);
}

/** Values that are decoded each time they are asked for, so that only their bytes stay in memory. */
export class Cells<X> {
  readonly #input: ByteReader;
  readonly #starts: number;
  readonly #length: number;
  // Where the names of each shape are, or its template once an object has needed it.
  readonly #shapes: (number | Template)[] = [];
  // A merge asks for one value several times running.
  #index = -1;
  #value: unknown = undefined;

  /** Steps over `length` values. It goes on using `input`, whose bytes must never change. */
  constructor(input: ByteReader, length: number) {
    this.#input = input;
    this.#length = length;
    this.#starts = input.skip(4 * length);
    const end = input.u32();
    input.offset = this.#starts;
    input.skip(end);
    for (let shapes = input.count(); shapes > 0; shapes--) {
      this.#shapes.push(input.offset);
      for (let names = input.count(); names > 0; names--) input.skipString();
    }
  }

  /** The value at `index`. Its plain objects are frozen. */
  get(index: number): X {
    if (index === this.#index) return this.#value as X;
    const input = this.#input;
    input.offset = this.#starts + 4 * index;
    input.offset = this.#starts + input.u32();
    this.#value = this.#read(input, 0);
    this.#index = index;
    return this.#value as X;
  }

  /** The same values as a column, which is far slower to read. */
  column(): Column<X> {
    const get = (known: Column<X>, name: string | symbol) =>
      typeof name === "string" && +name < known.length ? this.get(+name) : Reflect.get(known, name);
    return new Proxy({ length: this.#length }, { get });
  }

  #read(input: ByteReader, depth: number): unknown {
    const tag = input.u8();
    if ((tag !== SHAPED && tag !== LIST) || depth >= MAX_DEPTH) {
      input.offset--;
      return readNested(input, depth);
    }
    if (tag === LIST) {
      const count = input.count(), items = [];
      if (count === 2) return [this.#read(input, depth + 1), this.#read(input, depth + 1)];
      while (items.length < count) items.push(this.#read(input, depth + 1));
      return items;
    }
    const template = this.#template(input, input.uint()), fields = template.blank();
    for (let place = 0; place < template.names.length; place++) {
      template.set(fields, place, this.#read(input, depth + 1));
    }
    return Object.freeze(fields);
  }

  #template(input: ByteReader, number: number): Template {
    const shape = this.#shapes[number], { offset } = input;
    if (typeof shape === "object") return shape;
    if (shape === undefined) throw input.error(`the shape ${number} is unknown`);
    input.offset = shape;
    const names = Array.from({ length: input.count() }, () => input.string());
    input.offset = offset;
    return this.#shapes[number] = new Template(names);
  }
}
