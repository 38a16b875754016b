// How long work goes on before the event loop gets a turn.
const SLICE_MS = 6;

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
    await new Promise<void>(nextTask);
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
