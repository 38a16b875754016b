/** Calls `callback` once, unless the result is called first. The wait keeps no process alive. */
export function backgroundTimer(milliseconds: number, callback: () => void): () => void {
  const timer = setTimeout(callback, milliseconds);
  // In a browser it is a number, and there is no process.
  (timer as unknown as { unref?(): void }).unref?.();
  return () => clearTimeout(timer);
}
