/** Runs a writer with a fault at each of its file operations in turn. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { equals, show } from "../../data/values/mod.ts";
import { Disk, type Fault } from "./_disk.ts";
import { inFolder } from "./_testing.ts";

/** A durable thing under test, whose history is a fixed list of commits. */
export interface Subject {
  /** Its contents before the first commit, and after each. */
  readonly states: readonly unknown[];
  /** Opens or creates it. */
  open(path: string): Promise<{
    readonly state: unknown;
    commit(index: number): unknown;
    /** Any upkeep after a commit, whose failure loses nothing. */
    after?(index: number): unknown;
    dispose(): unknown;
  }>;
}

/** The commits that a file must have, and those that it may. */
interface Bounds {
  acknowledged: number;
  attempted: number;
}

/** Makes every commit. After a failure that releases the file, it opens that again. */
async function run(subject: Subject, path: string, bounds: Bounds, onFailure: () => void) {
  const { states } = subject;
  for (let failures = 0;; failures++) {
    let writer: Awaited<ReturnType<Subject["open"]>> | undefined;
    try {
      writer = await subject.open(path);
      // What it has shown, it must keep.
      bounds.acknowledged = bounds.attempted = indexIn(subject, writer.state, bounds);
      while (bounds.acknowledged < states.length - 1) {
        const index = bounds.acknowledged;
        bounds.attempted = index + 1;
        // Where a failure leaves the writer usable, it carries on without opening again.
        await Promise.try(writer.commit, index).catch((error) => {
          assert.match(error.message, /^Cannot .*(EIO|ENOSPC)/);
          onFailure();
          return writer!.commit(index);
        });
        bounds.acknowledged++;
        await writer.after?.(index);
      }
      return;
    } catch (error) {
      if (failures > 0 || !/^Cannot .*(EIO|ENOSPC)/.test((error as Error).message)) throw error;
      onFailure();
    } finally {
      await Promise.try(() => writer?.dispose()).catch((error) =>
        assert.match(error.message, /EIO/)
      );
    }
  }
}

function indexIn({ states }: Subject, state: unknown, { acknowledged, attempted }: Bounds): number {
  for (const index of [acknowledged, attempted]) if (equals(state, states[index])) return index;
  assert.fail(`${show(state)} is not the state after ${acknowledged} or ${attempted} commits`);
}

/**
 * Checks that a kill or a power loss at any operation leaves every acknowledged commit and no
 * partial one, and the same after an error, a short write or a full disk at any operation.
 * Returns the names of the operations, and how many distinct files it opened.
 */
export async function injectFaults(subject: Subject): Promise<{ calls: string[]; files: number }> {
  const checked = new Set<string>();
  const attempt = (at: number, fault: Fault) => {
    const calls: string[] = [];
    return inFolder(async (path, folder) => {
      using disk = new Disk(path);
      const bounds = { acknowledged: 0, attempted: 0 };
      const crashes: [Uint8Array | undefined, Bounds][] = [];
      const crash = () => {
        for (const file of [disk.afterKill(), ...disk.afterPowerLoss()]) {
          crashes.push([file, { ...bounds }]);
        }
      };
      disk.onCall = (name) => {
        // A fault's effects are over once the commit that it hit has been made again.
        if (at < 0 || (calls.length > at && calls.length < at + 30)) crash();
        return calls.push(name) - 1 === at ? fault : undefined;
      };
      await run(subject, path, bounds, crash);
      crash();
      disk.onCall = () => undefined;
      for (const [file, bounds] of crashes) {
        const name = `${show(bounds)} ${file && Buffer.from(file).toString("latin1")}`;
        if (checked.has(name)) continue;
        checked.add(name);
        const copy = `${folder}/copy${checked.size}`;
        if (file) Deno.writeFileSync(copy, file);
        const reopened = await subject.open(copy);
        await reopened.dispose();
        indexIn(subject, reopened.state, bounds);
      }
    }).then(() => calls, (cause) => {
      throw new Error(`With the fault ${fault} at ${calls[at]}, operation ${at}`, { cause });
    });
  };
  const calls = await attempt(-1, undefined);
  for (const [at, name] of calls.entries()) {
    const faults: Fault[] = name === "write" ? ["error", "short", "full"] : ["error"];
    for (const fault of faults) await attempt(at, fault);
  }
  return { calls, files: checked.size };
}
