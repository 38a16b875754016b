import { KeyTable } from "../../data/table/key_table.ts";
import { writeColumn } from "../codec/column.ts";
import type { DecodeError, StandIns } from "../codec/reader.ts";
import { ByteWriter } from "../codec/writer.ts";
import type { Batch } from "./changes.ts";

/**
 * Stands in for instances whose class is gone or refuses them, so that they can still meet their
 * removal. A stand-in is a string that no user has, the same for equal instances.
 */
export class Unreadable implements StandIns {
  count = 0;
  readonly #mark = crypto.randomUUID();
  readonly #strings = new KeyTable<unknown, string>();
  readonly #errors: DecodeError[] = [];

  replace(name: string, data: unknown, error: DecodeError): string {
    this.count++;
    let string = this.#strings.get([name, data]);
    if (string === undefined) {
      this.#strings.set([name, data], string = `${this.#mark}${this.#errors.push(error) - 1};`);
    }
    return string;
  }

  /** Throws the error of a stand-in, if `batch` has one at any depth. */
  requireNone({ length, columns }: Batch): void {
    if (this.count === 0) return;
    const out = new ByteWriter();
    for (const column of columns) writeColumn(out, column, length);
    const found = new RegExp(`${this.#mark}(\\d+);`).exec(new TextDecoder().decode(out.written()));
    if (found) throw this.#errors[Number(found[1])];
  }
}
