/** A program: writes some rows to two tables, and a quarter of them twice. It may be given a budget. */
import process from "node:process";
import { Input, KeyedInput, Worker } from "../../mod.ts";
import { upsert } from "../../operators/mod.ts";
import { peakBytes } from "./_testing.ts";
import { spillToDisk } from "./file_store.ts";

type Order = { id: number; note: string };

const [rows, memory] = process.argv.slice(2).map(Number);

const spill = memory === undefined ? undefined : spillToDisk({ memory });
const worker = new Worker({ spill });
let total = 0;
const { orders, commands } = worker.dataflow((scope) => {
  const orders = new KeyedInput<number, Order>(scope), commands = new Input<[number, Order]>(scope);
  orders.collection.concat(upsert(commands.collection))
    .inspect((_record, _time, weight) => total += weight);
  return { orders, commands };
});
for (let id = 1; id <= rows * 1.25; id++) {
  orders.set(id % rows, { id, note: `the order with number ${id}` });
  commands.insert([id % rows, { id, note: `the command with number ${id}` }]);
  if (id % 20_000 === 0 || id === rows * 1.25) worker.commit();
}
console.log(JSON.stringify({ total, peak: peakBytes(), ...spill?.stats }));
worker.dispose();
