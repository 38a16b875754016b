// How long work goes on before the event loop gets a turn.
const SLICE_MS = 6;
// While immediates keep it busy, Deno polls its sockets only about once in 60 turns. A timer would
// make it poll at once, but costs two milliseconds, where that many empty turns cost a tenth of one.
const TURNS = 64, REST_MS = 0.5;

const host = globalThis as { setImmediate?: (callback: () => void) => unknown };

/** Shares a thread with its event loop. Time counts across calls, so many short ones yield too. */
export class Pacer {
  #yieldedAt = -Infinity;

  /** Milliseconds until the event loop is due a turn. */
  get left(): number {
    return this.#yieldedAt + SLICE_MS - performance.now();
  }

  /** Gives the event loop a turn. */
  async yield(): Promise<void> {
    const until = host.setImmediate ? performance.now() + REST_MS : 0;
    let turns = 0;
    do await new Promise<void>(nextTask); while (++turns < TURNS && performance.now() < until);
    this.#yieldedAt = performance.now();
  }
}

/** Calls back in a new task. A timer would wait a millisecond, and far longer in a background tab. */
export function nextTask(callback: () => void): void {
  if (host.setImmediate) return void host.setImmediate(callback);
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => {
    port1.close();
    callback();
  };
  port2.postMessage(null);
}
