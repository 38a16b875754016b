/**
 * Stands between `node:fs` and one file with its compaction's draft. The real files play the page
 * cache, and this keeps what a disk would hold: a sector is safe only once a sync has succeeded
 * after its last write, and a name only once its folder is synced. As on Linux, a failed sync
 * forgets which sectors it had to write. As on Windows, an open file cannot be renamed over.
 */
import fs from "node:fs";
import { dirname } from "node:path";
import { mix } from "../../data/values/mix.ts";

const SECTOR = 512;
const CALLS = ["open", "close", "read", "write", "fsync", "fdatasync", "ftruncate", "rename"]
  .concat("rm", "stat", "fstat", "fchmod");

/** What happens to a call: it fails, writes only half, or writes half and leaves the disk full. */
export type Fault = "error" | "short" | "full" | undefined;

class Inode {
  cache = new Uint8Array(0);
  disk = new Uint8Array(0);
  dirty = new Set<number>();
  /** The states since the last sync, any of which a sector or the size may have on disk. */
  versions: Uint8Array[] = [];

  change(length: number, offset: number, bytes: Uint8Array): void {
    this.cache = resized(this.cache, length);
    this.cache.set(bytes, offset);
    const last = Math.floor((offset + Math.max(bytes.length, 1) - 1) / SECTOR);
    for (let sector = Math.floor(offset / SECTOR); sector <= last; sector++) this.dirty.add(sector);
    this.versions.push(this.cache);
  }

  sync(succeeds: boolean): void {
    if (succeeds) this.disk = this.image(this.cache.length, () => this.cache);
    if (succeeds) this.versions = [];
    this.dirty.clear();
  }

  image(length: number, versionOf: (sector: number) => Uint8Array) {
    const bytes = resized(this.disk, length);
    for (const sector of this.dirty) {
      const start = sector * SECTOR, size = Math.min(SECTOR, length - start);
      if (size > 0) bytes.set(resized(versionOf(sector).subarray(start), size), start);
    }
    return bytes;
  }
}

function resized(bytes: Uint8Array, length: number) {
  const result = new Uint8Array(length);
  result.set(bytes.subarray(0, length));
  return result;
}

export class Disk implements Disposable {
  /** Decides the fate of each call on the file, before it is made. */
  onCall: (name: string) => Fault = () => undefined;
  readonly #names = new Map<string, Inode>();
  readonly #open = new Map<number, Inode | "folder">();
  /** The files that the path may name after a power loss. */
  #named: (Inode | undefined)[] = [undefined];
  #full = false;
  readonly #real = { ...fs } as unknown as Record<string, CallableFunction>;
  #draws = 0;

  /** Watches `path`, which must not exist yet. */
  constructor(readonly path: string) {
    for (const name of CALLS) {
      const patched = fs as unknown as Record<string, CallableFunction>;
      patched[`${name}Sync`] = (...args: unknown[]) => this.#call(name, args);
      patched[name] = (...args: unknown[]) => {
        const done = args.pop() as CallableFunction;
        Promise.resolve().then(() => this.#call(name, args))
          .then((result) => done(null, result), (error) => done(error));
      };
    }
  }

  /** What a reader would find if the process were killed now. */
  afterKill(): Uint8Array | undefined {
    return this.#names.get(this.path)?.cache;
  }

  /** Some of what it might find if the power failed now. */
  afterPowerLoss(): (Uint8Array | undefined)[] {
    return this.#named.flatMap((inode) => {
      if (!inode) return [undefined];
      const { disk, cache, dirty } = inode, versions = [disk, ...inode.versions];
      if (versions.length === 1) return [disk];
      const any = () => versions[(mix(++this.#draws) >>> 0) % versions.length],
        first = Math.min(...dirty);
      return [
        disk,
        inode.image(cache.length, () => disk),
        inode.image(cache.length, (sector) => sector === first ? cache : disk),
        inode.image(cache.length, (sector) => sector === first ? disk : cache),
        inode.image(cache.length, any),
        inode.image(any().length, any),
      ];
    });
  }

  [Symbol.dispose](): void {
    Object.assign(
      fs,
      Object.fromEntries(
        CALLS.flatMap((name) => [name, `${name}Sync`]).map((name) => [name, this.#real[name]]),
      ),
    );
  }

  #call(name: string, args: unknown[]): unknown {
    const [target] = args, real = () => this.#real[`${name}Sync`](...args);
    const isFolder = target === dirname(this.path), file = this.#open.get(target as number);
    const isSync = name === "fsync" || name === "fdatasync";
    const watched = file || isFolder || target === this.path ||
      target === `${this.path}.compacting`;
    if (!watched) return isSync ? undefined : real();
    const fault = this.onCall(name);
    if (name === "close") {
      this.#open.delete(target as number);
      real();
    }
    if (isSync && file instanceof Inode) file.sync(fault !== "error");
    if (fault === "error") throw new Error(`EIO: i/o error, ${name}`);
    if (isSync && file === "folder") this.#named = [this.#names.get(this.path)];
    if (isSync || name === "close") return;
    if (name === "write") return this.#write(file as Inode, args, fault);
    if (name === "rename" && [...this.#open.values()].includes(this.#names.get(this.path)!)) {
      throw new Error("EPERM: operation not permitted, rename");
    }
    const result = real();
    if (name === "open") {
      if (!isFolder && !this.#names.has(target as string)) this.#name(target, new Inode());
      this.#open.set(result, isFolder ? "folder" : this.#names.get(target as string)!);
    } else if (name === "ftruncate") {
      (file as Inode).change(args[1] as number, args[1] as number, new Uint8Array(0));
    } else if (name === "rename") this.#name(args[1], this.#names.get(target as string)!);
    if (name === "rename" || name === "rm") this.#names.delete(target as string);
    return result;
  }

  #write(inode: Inode, args: unknown[], fault: Fault): number {
    const [file, bytes, start, length, offset] = args as [number, Uint8Array, ...number[]];
    if (this.#full) {
      this.#full = false;
      throw new Error("ENOSPC: no space left on device, write");
    }
    const count = fault ? Math.ceil(length / 2) : length;
    this.#full = fault === "full" && count < length;
    inode.change(
      Math.max(inode.cache.length, offset + count),
      offset,
      bytes.subarray(start, start + count),
    );
    return this.#real.writeSync(file, bytes, start, count, offset);
  }

  #name(path: unknown, inode: Inode): void {
    this.#names.set(path as string, inode);
    if (path === this.path) this.#named.push(inode);
  }
}
