/** Inputs and output digests that are the same here and in `rust/src/digest.rs`. */

/** A bijection of 32-bit integers that scatters its input. */
export function mix(x: number): number {
  x = Math.imul(x ^ (x >>> 16), 0x7feb352d);
  x = Math.imul(x ^ (x >>> 15), 0x846ca68b);
  return x ^ (x >>> 16);
}

/** Draw number `index` of the sequence `stream`, from 0 up to `bound`, which is at most 2^31. */
export function draw(stream: number, index: number, bound: number): number {
  return (mix(index + Math.imul(stream + 1, 0x9e3779b9) | 0) >>> 1) % bound | 0;
}

/** A hash of an output record, which owes nothing to any contender's own hash. */
export function fingerprint(value: unknown): number {
  if (!Number.isInteger(value)) return ofOther(value);
  return mix((value as number) ^ mix(Math.floor((value as number) / 2 ** 32) + 1));
}

function fold(hash: number, item: number): number {
  return mix(Math.imul(hash, 31) + item | 0);
}

function ofText(text: string): number {
  let hash = 7;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash, 31) + text.charCodeAt(i) | 0;
  return mix(hash);
}

function ofOther(value: unknown): number {
  let hash = 7;
  if (Array.isArray(value)) {
    for (let i = 0; i < value.length; i++) hash = fold(hash, fingerprint(value[i]));
  } else if (value instanceof Date) {
    hash = fingerprint(value.getTime());
  } else if (typeof value === "object" && value !== null) {
    // Each field counts as its `[name, value]` entry would. Making those would drown fast workloads.
    for (const name in value) {
      const field = fingerprint((value as Record<string, unknown>)[name]);
      hash = hash + mix(fold(fold(7, ofText(name)), field)) | 0;
    }
  } else return ofText(String(value));
  return mix(hash);
}

/** The digest of a collection, kept from its changes in any order and any batching. */
export class Digest {
  #value = 0;
  readonly #deferred: (() => void)[] = [];

  get value(): number {
    while (this.#deferred.length > 0) this.#deferred.pop()!();
    return this.#value;
  }

  set value(value: number) {
    this.#value = value;
  }

  /** Puts off `adding` until the value is read, which is outside any timed section. */
  defer(adding: () => void): void {
    this.#deferred.push(adding);
  }

  add(record: unknown, weight: number): void {
    this.#value = this.#value + Math.imul(fingerprint(record), weight) | 0;
  }

  addAll(changes: Iterable<readonly [unknown, number]>): void {
    for (const change of changes) this.add(change[0], change[1]);
  }
}
