/**
 * Moves the same consolidated updates through bytes into another dataflow. The peer is what one
 * would write by hand: a line of JSON for each update, parsed and put into an `Input`. It checks
 * for no repeats and no gaps, which `replay` does. Its journal has a line for each commit, synced
 * as ours is, but no checksum and no lock.
 */
import { mkdtemp, open, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Input, Worker } from "@tideline/dataflow";
import {
  capture,
  type CaptureMessage,
  decodeCapture,
  encodeCapture,
  Journal,
  readJournal,
  replay,
} from "@tideline/dataflow/io";
import { Digest } from "../harness/digest.ts";
import type { Run } from "../harness/run.ts";
import { rowsOf, type Table } from "../harness/window.ts";
import { RUNTIMES, type Workload } from "../harness/workload.ts";
import { orderPairs, orderRows } from "./_tables.ts";

type Update = [record: unknown, time: number, weight: number];
type See = (batch: Iterable<Update> & { length: number }) => void;

/** One way there and back. `prepare` puts the updates in the form it likes, and is not timed. */
interface Way<X> {
  prepare(messages: CaptureMessage<unknown>[]): X[];
  write(items: X[]): Promise<Uint8Array[]> | Uint8Array[];
  read(chunks: Uint8Array[], see: See): Promise<void> | void;
}

const TIMES = 10;

async function replayAll(messages: ReadableStream<CaptureMessage<unknown>>, see: See) {
  using worker = new Worker();
  await worker.dataflow((scope) => {
    const replayed = replay(scope, [messages]);
    replayed.collection.stream.listen((_time, updates) => see(updates));
    return replayed;
  }).drain();
}

/** Puts the updates that `parse` finds in each part into a new dataflow. */
function feedAll<P>(parts: P[], parse: (part: P) => Iterable<Update>, see: See): void {
  using worker = new Worker();
  const input = worker.dataflow((scope) => {
    const input = new Input<unknown>(scope);
    input.collection.stream.listen((_time, updates) => see(updates));
    return input;
  });
  for (const part of parts) {
    for (const update of parse(part)) {
      if (update[1] !== input.time) input.advanceTo(update[1]);
      input.update(update[0], update[2]);
    }
    worker.step();
  }
}

const tideline: Way<CaptureMessage<unknown>> = {
  prepare: (messages) => messages,
  write: (messages) => Array.fromAsync(ReadableStream.from(messages).pipeThrough(encodeCapture())),
  read: (chunks, see) => replayAll(ReadableStream.from(chunks).pipeThrough(decodeCapture()), see),
};

const jsonLines: Way<unknown[]> = {
  prepare: (messages) => messages.flatMap((m) => m.kind === "updates" ? [[...m.updates]] : []),
  write(batches) {
    const encoder = new TextEncoder();
    return batches.map((rows) => encoder.encode(rows.map((row) => JSON.stringify(row)).join("\n")));
  },
  read(chunks, see) {
    const decoder = new TextDecoder();
    feedAll(
      chunks,
      (chunk) => decoder.decode(chunk).split("\n").values().map((line) => JSON.parse(line)),
      see,
    );
  },
};

/** A history that inserts the table over `TIMES` commits, and removes every fourth row again. */
function historyOf(table: Table<unknown>): Promise<CaptureMessage<unknown>[]> {
  using worker = new Worker();
  const { input, messages } = worker.dataflow((scope) => {
    const input = new Input<unknown>(scope);
    return { input, messages: capture(input.collection, { highWaterMark: Infinity }) };
  });
  const step = Math.ceil(table.rows / TIMES);
  for (let i = 0; i < table.rows; i++) {
    input.insert(table.row(i));
    if (i >= step && i % 4 === 0) input.remove(table.row(i - step));
    if ((i + 1) % step === 0) worker.commit();
  }
  input.close();
  worker.commit();
  return Array.fromAsync(messages);
}

/** Times `read` as `metric`. Timed rounds only count, since a digest costs as much as a replay. */
async function timeReplay(run: Run, metric: string, read: (see: See) => unknown): Promise<void> {
  await run.rounds(metric, () => read((batch) => run.output.value += batch.length));
  const digest = new Digest();
  await read((batch) => {
    for (const [record, time, weight] of batch) digest.add([record, time], weight);
  });
  run.check("replayed", digest.value);
}

async function measure<X>(run: Run, table: Table<unknown>, way: Way<X>): Promise<void> {
  const items = way.prepare(await historyOf(table));
  let chunks: Uint8Array[] = [];
  await timeReplay(run, "capture and replay", async (see) => {
    await way.read(chunks = await way.write(items), see);
  });
  run.record("size", "bytes", chunks.reduce((sum, { length }) => sum + length, 0));
}

function workload(name: string, what: string, tables: (run: Run) => Table<unknown>[]): Workload {
  return {
    name,
    about: `Writes a history of ${what} as bytes, and replays them into a dataflow.`,
    sizes: [200_000],
    seconds: 1.5,
    contenders: {
      tideline: (run) => measure(run, tables(run)[0], tideline),
      "json-lines": (run) => measure(run, tables(run)[0], jsonLines),
    },
    targets: [{ metric: "capture and replay", against: "json-lines", atLeast: 3 }],
  };
}

/** A file of commits. Each is on disk once `append` resolves, and is there whole or not at all. */
interface Log {
  create(path: string): Promise<{
    append(updates: Update[], upper: number[]): Promise<void>;
    dispose(): Promise<void>;
  }>;
  /** Opens it for more appends, replays it, and releases it. */
  reopen(path: string, see: See): Promise<void>;
}

const journal: Log = {
  create: (path) => Journal.create(path),
  async reopen(path, see) {
    const journal = await Journal.open(path);
    await replayAll(readJournal(path), see);
    await journal.dispose();
  },
};

const jsonFile: Log = {
  async create(path) {
    const file = await open(path, "ax");
    return {
      async append(updates) {
        await file.write(JSON.stringify(updates) + "\n");
        await file.datasync();
      },
      dispose: () => file.close(),
    };
  },
  async reopen(path, see) {
    const file = await open(path, "r+"), bytes = await file.readFile();
    const whole = bytes.lastIndexOf("\n") + 1;
    if (whole < bytes.length) await file.truncate(whole);
    await file.sync();
    feedAll(bytes.toString("utf8", 0, whole - 1).split("\n"), (line) => JSON.parse(line), see);
    await file.close();
  },
};

const COMMIT = 1000;

async function measureLog(run: Run, log: Log): Promise<void> {
  const [table] = orderRows(run), folder = await mkdtemp(join(tmpdir(), "tideline-bench-"));
  const commit = (time: number, rows: number): Update[] =>
    rowsOf(table, time * rows, (time + 1) * rows).map((row) => [row, time, 1]);
  try {
    for (const rows of [1, COMMIT]) {
      const file = await log.create(join(folder, `${rows}`));
      let updates: Update[];
      await run.rounds(
        `append ${rows}`,
        (time) => file.append(updates, [time + 1]),
        (time) => updates = commit(time, rows),
      );
      await file.dispose();
    }
    // Contenders finish different numbers of rounds, so they replay a file of a fixed length.
    const path = join(folder, "history"), file = await log.create(path);
    for (let time = 0; time * COMMIT < run.size; time++) {
      await file.append(commit(time, COMMIT), [time + 1]);
    }
    await file.dispose();
    await timeReplay(run, "reopen and replay", (see) => log.reopen(path, see));
  } finally {
    await rm(folder, { recursive: true });
  }
}

const journals: Workload = {
  name: "journal",
  about: "Appends commits of 1 and 1,000 object rows durably; reopens a history and replays it.",
  sizes: [100_000],
  seconds: 0.2,
  runtimes: RUNTIMES,
  contenders: {
    tideline: (run) => measureLog(run, journal),
    "json-lines": (run) => measureLog(run, jsonFile),
  },
  targets: ["append 1", `append ${COMMIT}`, "reopen and replay"]
    .map((metric) => ({ metric, against: "json-lines", atLeast: 1 })),
};

export default [
  workload("capture-pairs", "pairs of integers", orderPairs),
  workload("capture-rows", "object rows", orderRows),
  journals,
] satisfies Workload[];
