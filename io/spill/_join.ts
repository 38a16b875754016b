/** A program: joins about 140 MB of rows, with a budget in bytes if one is given. */
import process from "node:process";
import { Input, Worker } from "../../mod.ts";
import { peakBytes } from "./_testing.ts";
import { spillToDisk } from "./file_store.ts";

const ORDERS = 1_000_000, CUSTOMERS = 200_000, [memory] = process.argv.slice(2).map(Number);

const spill = memory === undefined ? undefined : spillToDisk({ memory });
const worker = new Worker({ spill });
const { orders, customers, view } = worker.dataflow((scope) => {
  const orders = new Input<[string, { id: number; note: string }]>(scope);
  const customers = new Input<[string, number]>(scope);
  const joined = orders.collection.joinMap(customers.collection, (_, a, b) => (a.id + b) % 10);
  return { orders, customers, view: joined.count().view() };
});
for (let id = 1; id <= ORDERS; id++) {
  orders.insert([`customer-${id * 7 % CUSTOMERS}`, { id, note: `the order with number ${id}` }]);
  if (id % 5 === 0) customers.insert([`customer-${id / 5 - 1}`, id % 13]);
  if (id % 25_000 === 0) worker.commit();
}
const counts = [...view.entries()].map(([count]) => count).sort((a, b) => a[0] - b[0]);
console.log(JSON.stringify({ counts, peak: peakBytes(), ...spill?.stats }));
worker.dispose();
