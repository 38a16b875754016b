/**
 * Column bytes against Differential Dataflow's. Rust's decoder looks at no value, so "decode" goes
 * on to read every update, on both sides. Ours also checks every bound and all text.
 */
import { ByteWriter, columns, ColumnTrie, decodeTrie, writeTrie } from "@tideline/dataflow/io";
import type { ByteLists, ColumnType, ColumnView, MappedColumn } from "@tideline/dataflow/io";
import { integers } from "@tideline/dataflow/lattice";
import { draw } from "../harness/digest.ts";
import type { Run } from "../harness/run.ts";
import { rust, type Workload } from "../harness/workload.ts";

/** Folds in every update: `size` of its key, and its value, time and weight. */
function fold<K>(
  trie: ColumnTrie<K, number>,
  size: (keys: ColumnView<K>, index: number) => number,
): number {
  const { items: keys } = trie.keys, { items: values, bounds: valuesOf } = trie.values;
  const { items: times, bounds: timesOf } = trie.times;
  const { items: weights, bounds: weightsOf } = trie.weights;
  let sum = 0;
  for (let k = 0, v = 0, t = 0, w = 0; k < keys.length; k++) {
    const key = size(keys, k);
    for (const end = valuesOf.end(k); v < end; v++) {
      const record = key ^ values.get(v);
      for (const end = timesOf.end(v); t < end; t++) {
        const time = times.get(t);
        for (const end = weightsOf.end(t); w < end; w++) {
          sum = sum + Math.imul(record + time, weights.get(w)) | 0;
        }
      }
    }
  }
  return sum;
}

function workload<K>(
  name: string,
  key: ColumnType<K>,
  keyOf: (n: number) => K,
  size: (keys: ColumnView<K>, index: number) => number,
): Workload {
  async function tideline(run: Run): Promise<void> {
    const layout = { key, value: columns.u32, time: columns.u64, weight: columns.i64 };
    const rows = Array.from({ length: run.size }, (_, i) => {
      return [keyOf(draw(0, i, run.size >> 2)), draw(1, i, 1000), i % 8, i % 5 ? 1 : -1] as const;
    });
    let trie!: ColumnTrie<K, number>;
    await run.rounds("form", () => trie = ColumnTrie.from(layout, rows).consolidate(integers));
    const out = new ByteWriter();
    await run.rounds("encode", () => {
      out.length = 0;
      writeTrie(out, trie);
    });
    const bytes = out.written();
    await run.rounds("decode", () => run.output.add(fold(decodeTrie(layout, bytes), size), 1));
    run.check("bytes", bytes.reduce((hash, byte) => Math.imul(hash, 31) + byte | 0, 0));
  }
  return {
    name,
    about: `Forms a trie of updates keyed by ${name}, encodes it, and decodes and reads it.`,
    sizes: [200_000],
    contenders: { tideline, crate: rust("columns", name) },
    targets: ["encode", "decode"].map((metric) => ({ metric, against: "crate", atLeast: 0.5 })),
  };
}

export default [
  workload("integers", columns.u32, (n) => n, (keys, i) => keys.get(i)),
  workload("strings", columns.string, (n) => `customer-${n}`, (keys, i) => {
    const { bounds } = (keys as MappedColumn<string, ByteLists>).stored;
    return bounds.end(i) - bounds.start(i);
  }),
] satisfies Workload[];
