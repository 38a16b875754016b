/** Makes frozen rows in each way that the library does, for `hidden_classes_check.ts`. */
import { FieldOrders } from "../../data/values/field_orders.ts";
import { Cells, writeCells } from "../../io/codec/cells.ts";
import { readList, writeList } from "../../io/codec/column.ts";
import { ByteReader } from "../../io/codec/reader.ts";
import { decodeValue, encodeValue } from "../../io/codec/value.ts";
import { ByteWriter } from "../../io/codec/writer.ts";
import { count, Input, Worker } from "../../mod.ts";
import { rowMaker } from "../../sql/tables/objects.ts";
import { INTEGER } from "../../sql/types/type.ts";

const rows = Array.from({ length: 200 }, (_, id) => ({ id, name: `row ${id}` }));

function written(write: (out: ByteWriter) => void): ByteReader {
  const out = new ByteWriter();
  write(out);
  return new ByteReader(out.take());
}

const worker = new Worker();
const { inserted, mapped, grouped } = worker.dataflow((scope) => {
  const input = new Input<{ id: number; name: string }>(scope), all = input.collection;
  for (const row of rows) input.insert(row);
  return {
    inserted: all.view(),
    mapped: all.map(({ id }) => ({ double: 2 * id })).view(),
    grouped: all.groupBy(({ id }) => id, { rows: count() }).view(),
  };
});
worker.commit();

const cells = new Cells(written((out) => writeCells(out, rows, rows.length)), rows.length);
const orders = new FieldOrders(), make = rowMaker([{ name: "n", type: INTEGER }]);
orders.align(rows[0]);

/** Like rows, by where they came from. */
export const made: Record<string, readonly unknown[]> = {
  inserted: inserted.snapshot(),
  mapped: mapped.snapshot(),
  grouped: grouped.snapshot().map(([, figures]) => figures),
  decoded: rows.map((row) => decodeValue(encodeValue(row))),
  stored: readList(written((out) => writeList(out, rows))),
  spilled: rows.map((_, i) => cells.get(i)),
  aligned: rows.map(({ id, name }) => orders.align({ inner: { name, id } })),
  selected: rows.map(({ id }) => Object.freeze(make([id]))),
};
