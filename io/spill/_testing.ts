import { readFileSync } from "node:fs";

/** The most memory that the process has had. `maxRSS` will not do, since it starts at the parent's. */
export function peakBytes(): number {
  return 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))![1]);
}

/** A scratch file in memory, which tests can damage or fill. It moves few bytes a call. */
export function memoryFile() {
  return {
    name: "the test file",
    bytes: new Uint8Array(1 << 16),
    length: 0,
    capacity: Infinity,
    closed: false,
    read(target: Uint8Array, position: number): number {
      const end = Math.min(this.length, position + target.length, position + 30_000);
      const part = this.bytes.subarray(position, end);
      target.set(part);
      return part.length;
    },
    write(source: Uint8Array, position: number): number {
      if (position >= this.capacity) throw new Error("ENOSPC: no space left on device");
      const part = source.subarray(0, Math.min(30_000, this.capacity - position));
      this.truncate(Math.max(this.length, position + part.length));
      this.bytes.set(part, position);
      return part.length;
    },
    truncate(length: number): void {
      if (length > this.bytes.length) {
        const old = this.bytes;
        (this.bytes = new Uint8Array(2 * length)).set(old);
      }
      this.bytes.fill(0, length, this.length);
      this.length = length;
    },
    close(): void {
      this.closed = true;
    },
  };
}
