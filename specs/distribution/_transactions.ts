/** Transfers between accounts from every worker, of which some abort and one leaves a bad row. */
import { Input, KeyedInput, sum, type Worker } from "../../mod.ts";

// More than one message, so that a transaction has rows under way when it aborts.
const FILLER = 5000;

export default async function transactions(worker: Worker) {
  const { index, peers } = worker;
  const { entries, notes, total, counts, texts } = worker.dataflow((scope) => {
    const entries = new Input<{ account: number; amount: number }>(scope);
    const notes = new KeyedInput<number, { text: string | null }>(scope);
    const balances = entries.collection.groupBy("account", { balance: sum("amount") });
    return {
      entries,
      notes,
      total: balances.groupBy(() => 0, { all: sum(([, { balance }]) => balance) }).view(),
      counts: entries.collection.map(({ amount }) => Math.sign(amount)).count().view(),
      texts: notes.rows.map(({ text }) => text!.toUpperCase()).view(),
    };
  });
  const thrown: string[] = [], seen: unknown[] = [];
  for (let round = 0; round < 5; round++) {
    await worker.transactionAsync(() => {
      for (let n = 0; n < FILLER; n++) entries.insert({ account: n, amount: -1 - index });
      notes.set(index, { text: "begun" });
      if (round === index) throw new Error(`abort ${round}`);
      entries.insert({ account: -1, amount: FILLER * (1 + index) });
      notes.patch(index, { text: round === 3 && index === peers - 1 ? null : `round ${round}` });
    }).catch((error) => thrown.push(error.operator ?? error.message));
    seen.push([total.get(0)?.all, counts.get(1), texts.error ? "error" : texts.snapshot()]);
  }
  return { thrown, seen };
}
