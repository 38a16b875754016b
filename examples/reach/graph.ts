import type { Commit, Histogram } from "./engine.ts";
import type { Edge } from "./query.ts";

/** The roots and edges now present, kept apart from the engine so as to check on it. */
export class Graph {
  undirected = false;
  readonly #roots = new Map<string, number>();
  readonly #targets = new Map<string, Map<string, number>>();

  has([from, to]: Edge): boolean {
    return this.#targets.get(from)?.has(to) ?? false;
  }

  apply({ roots, edges, undirected = false }: Commit): void {
    this.undirected ||= undirected;
    for (const [root, weight] of roots) add(this.#roots, root, weight);
    for (const [[from, to], weight] of edges) {
      const targets = this.#targets.get(from) ?? new Map();
      add(targets, to, weight);
      if (targets.size > 0) this.#targets.set(from, targets);
      else this.#targets.delete(from);
    }
  }

  /** Throws unless a plain breadth-first search gives `histogram`. Returns its milliseconds. */
  check(histogram: Histogram): number {
    const start = performance.now();
    const expected = this.#search();
    if (String(expected) === String(histogram)) return performance.now() - start;
    throw new Error(`Cannot confirm the hops [${histogram}]: a plain search gives [${expected}]`);
  }

  #search(): Histogram {
    const seen = new Set(this.#roots.keys());
    const histogram = [];
    for (let level = [...seen]; level.length > 0;) {
      histogram.push(level.length);
      const next = [];
      for (const from of level) {
        for (const to of this.#targets.get(from)?.keys() ?? []) {
          if (seen.has(to)) continue;
          seen.add(to);
          next.push(to);
        }
      }
      level = next;
    }
    return histogram;
  }
}

function add(counts: Map<string, number>, name: string, weight: number): void {
  const count = (counts.get(name) ?? 0) + weight;
  if (count === 0) counts.delete(name);
  else counts.set(name, count);
}
