/**
 * Streams of progress in Deno KV. An instance keeps no state of its own, so any number may run and
 * any may be evicted.
 *
 * Invariant: from one snapshot of the database to the next, the meet of a stream's shards never
 * moves back. A report only advances a shard, and a newcomer is written in a transaction that checks
 * its sponsor's shard, so it starts where a member still stands. A read takes all the shards from
 * one snapshot, or it could see a sponsor's later progress and miss the newcomer.
 *
 * @module
 */
import { Frontier } from "../../lattice/frontier.ts";
import { u64 } from "../../lattice/scalars.ts";
import type { Watermarks } from "../../lattice/watermarks.ts";
import { firstBatch, type Kv, type KvEntry, type KvKey, type KvTransaction } from "./kv.ts";
import {
  digest,
  FIRST_EPOCH,
  FORMAT_VERSION,
  type Header,
  marksIn,
  MAX_MEMBERS,
  MAX_SHARD_MEMBERS,
  MAX_SHARDS,
  progressIn,
  shardOf,
  shardsOf,
} from "./layout.ts";
import { EdgeError, sleep, type StreamStatus } from "./protocol.ts";

export const MAX_ATTEMPTS = 10;
const MAX_LAGGARDS_SHOWN = 100;
// The keys of one transaction may take 80 KiB.
const MAX_SWEPT = 400;
// A local database does not tell one process of another's writes.
const RECHECK_MS = 1000;

interface Shard {
  readonly key: KvKey;
  readonly marks: Watermarks<bigint>;
}

/** A stream's header, and the entry that it came from. */
interface Opened {
  readonly stream: string;
  readonly entry: KvEntry;
  readonly header: Header;
}

/** What is known of an id. */
interface Found {
  /** A member's shard, or else the one that it would be admitted to. */
  readonly entry: KvEntry;
  /** That shard's contents, if it is a member. */
  readonly marks?: Watermarks<bigint>;
  readonly isRetired: boolean;
}

/** Repeats a step that gives `undefined` when a write came first, with growing random pauses. */
async function retry<T>(action: string, write: () => Promise<T | undefined>): Promise<T> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    if (attempt > 0) await sleep(Math.random() * Math.min(2 ** attempt, 100));
    const result = await write().catch((error) => {
      // Local KV is an SQLite file, and throws this while another process is writing to it.
      if (!/database is locked/.test(error.message)) throw error;
      return undefined;
    });
    if (result !== undefined) return result;
  }
  const cause = `other writes came first ${MAX_ATTEMPTS} times, so try again`;
  throw new EdgeError(503, `Cannot ${action}: ${cause}`);
}

/** `result`, if the transaction goes through. */
async function committed<T>(transaction: KvTransaction, result: T): Promise<T | undefined> {
  return (await transaction.commit()).ok ? result : undefined;
}

function statusOf(shards: readonly Shard[]): StreamStatus {
  const all = shards.map(({ marks }) => marks);
  const frontier = all.reduce((meet, marks) => meet.meet(marks.frontier), Frontier.closed(u64));
  const laggards = frontier.elements.flatMap((time) =>
    all.flatMap((marks) => marks.laggards(time))
  );
  return {
    frontier,
    members: all.reduce((count, marks) => count + marks.members.length, 0),
    lagging: laggards.length,
    laggards: laggards.sort().slice(0, MAX_LAGGARDS_SHOWN),
  };
}

function notAMember(action: string, member: string, stream: string): EdgeError {
  return new EdgeError(404, `Cannot ${action}: "${member}" is not a member of "${stream}"`);
}

export class StreamStore {
  readonly #kv: Kv;
  readonly #rereads = new Map<string, Promise<Shard[]>>();

  constructor(kv: Kv) {
    this.#kv = kv;
  }

  /** Creates a stream, all at once. False if it exists, and has or began with these members. */
  async create(stream: string, members: readonly string[]): Promise<boolean> {
    const ids = members.toSorted(), size = Math.ceil(ids.length / MAX_SHARDS);
    const header: Header = {
      version: FORMAT_VERSION,
      firstIds: ids.filter((_, i) => i % size === 0),
      epoch: crypto.randomUUID(),
      founders: await digest(ids.join()),
      members: ids.length,
    };
    const key = ["stream", stream];
    const transaction = this.#kv.atomic().check({ key, versionstamp: null }).set(key, header);
    header.firstIds.forEach((_, i) =>
      transaction.set(["shard", stream, i], ids.slice(i * size, (i + 1) * size))
    );
    return await retry(`create stream "${stream}"`, async () => {
      const [entry] = await this.#kv.getMany([key]);
      if (entry.value === null) return committed(transaction, true);
      if (headerIn(entry).founders === header.founders) return false;
      if ((await this.#members(stream)).join() === ids.join()) return false;
      throw new EdgeError(409, `Cannot create stream "${stream}": it exists with other members`);
    });
  }

  /** Removes a stream at once, and then its retired ids. Repeating it finishes that if cut short. */
  async delete(stream: string): Promise<void> {
    try {
      await retry(`delete stream "${stream}"`, async () => {
        const { entry } = await this.#open(stream);
        const transaction = this.#kv.atomic().check(entry).delete(entry.key);
        for (let i = 0; i < MAX_SHARDS; i++) transaction.delete(["shard", stream, i]);
        return committed(transaction, true);
      });
    } finally {
      while (await retry(`delete stream "${stream}"`, () => this.#sweep(stream)));
    }
  }

  /** Records a report durably, and returns how far the member is now known to have come. */
  async report(
    stream: string,
    member: string,
    frontier: Frontier<bigint>,
  ): Promise<Frontier<bigint>> {
    const opened = await this.#open(stream);
    return await retry(`record progress for "${member}"`, async () => {
      const { entry, marks, isRetired } = await this.#find(opened, member);
      if (isRetired) return Frontier.closed(u64);
      if (!marks) throw notAMember("record progress", member, stream);
      if (!marks.report(member, frontier)) return marks.frontierOf(member);
      const transaction = this.#kv.atomic().check(entry).set(entry.key, marks.toText());
      return committed(transaction, marks.frontierOf(member));
    });
  }

  /** Adds `newcomer` where `sponsor` stands, unless it is a member, and says where it stands. */
  admit(
    stream: string,
    newcomer: string,
    sponsor: string,
  ): Promise<{ isNew: boolean; frontier: Frontier<bigint> }> {
    const action = `admit "${newcomer}"`;
    const refuse = (cause: string) => new EdgeError(409, `Cannot ${action}: ${cause}`);
    return retry(action, async () => {
      const opened = await this.#open(stream);
      const [own, other] = await Promise.all(
        [newcomer, sponsor].map((id) => this.#find(opened, id)),
      );
      if (own.isRetired) throw refuse("retired ids are not reused");
      if (own.marks) return { isNew: false, frontier: own.marks.frontierOf(newcomer) };
      if (!other.marks && !other.isRetired) throw notAMember(action, sponsor, stream);
      const frontier = other.marks?.frontierOf(sponsor);
      if (!frontier || frontier.isClosed) throw refuse(`its sponsor "${sponsor}" has finished`);
      const header = await this.#upgraded(opened), progress = progressIn(own.entry);
      if (header.members >= MAX_MEMBERS) throw refuse(`"${stream}" has ${MAX_MEMBERS} members`);
      if (progress.size >= MAX_SHARD_MEMBERS) throw refuse("too many ids have its hash");
      const transaction = this.#counting(opened, header, 1).check(own.entry).check(other.entry)
        .set(own.entry.key, shardOf(progress.set(newcomer, frontier)));
      return committed(transaction, { isNew: true, frontier });
    });
  }

  /** Removes `member` for good, and keeps only its id. False if it was retired already. */
  retire(stream: string, member: string): Promise<boolean> {
    return retry(`retire "${member}"`, async () => {
      const opened = await this.#open(stream);
      const { entry, marks, isRetired } = await this.#find(opened, member);
      if (isRetired) return false;
      if (!marks) throw notAMember("retire a member", member, stream);
      const header = await this.#upgraded(opened), progress = progressIn(entry);
      const transaction = this.#counting(opened, header, -1).check(entry)
        .set(["retired", stream, header.epoch, member], true);
      progress.delete(member);
      if (progress.size > 0) transaction.set(entry.key, shardOf(progress));
      else transaction.delete(entry.key);
      return committed(transaction, true);
    });
  }

  async read(stream: string): Promise<StreamStatus> {
    return statusOf(await this.#shards(stream));
  }

  /** The status once `time` is complete, or when `signal` aborts. */
  async wait(stream: string, time: bigint, signal: AbortSignal): Promise<StreamStatus> {
    for (let shards = await this.#shards(stream);; shards = await this.#reread(stream)) {
      const behind = shards.filter(({ marks }) => !marks.frontier.isComplete(time));
      if (behind.length === 0 || signal.aborted) return statusOf(shards);
      // In whatever order they advance, about half of the others do so before a random one.
      await this.#waitOn(behind[Math.floor(Math.random() * behind.length)].key, time, signal);
    }
  }

  /** One read for all who wake together. If it began a moment too soon, they only wait again. */
  #reread(stream: string): Promise<Shard[]> {
    const read = this.#rereads.get(stream) ??
      this.#shards(stream).finally(() => this.#rereads.delete(stream));
    this.#rereads.set(stream, read);
    return read;
  }

  async #waitOn(key: KvKey, time: bigint, signal: AbortSignal): Promise<void> {
    const changes = this.#kv.watch([key]).getReader();
    let wake = new AbortController();
    const ring = () => wake.abort();
    const watching = (async () => {
      while (!(await changes.read()).done) ring();
    })().catch(console.error);
    signal.addEventListener("abort", ring);
    try {
      while (!signal.aborted) {
        await sleep(RECHECK_MS, wake.signal);
        wake = new AbortController();
        const [entry] = await this.#kv.getMany([key]);
        if (marksIn(entry)?.frontier.isComplete(time) ?? true) return;
      }
    } finally {
      signal.removeEventListener("abort", ring);
      await Promise.allSettled([changes.cancel(), watching]);
    }
  }

  async #open(stream: string): Promise<Opened> {
    const [entry] = await this.#kv.getMany([["stream", stream]]);
    if (entry.value !== null) return { stream, entry, header: headerIn(entry) };
    throw new EdgeError(404, `Cannot find stream "${stream}": it was not created, or was deleted`);
  }

  async #find({ stream, header }: Opened, id: string): Promise<Found> {
    const [retired, ...entries] = await this.#kv.getMany([
      ["retired", stream, header.epoch, id],
      ...shardsOf(header, id).map((shard) => ["shard", stream, shard]),
    ]);
    for (const entry of entries) {
      const marks = marksIn(entry);
      if (marks?.members.includes(id)) return { entry, marks, isRetired: false };
    }
    return { entry: entries[1], isRetired: retired.value !== null };
  }

  #shards(stream: string): Promise<Shard[]> {
    return retry(`read stream "${stream}"`, async () => {
      const entries = await firstBatch(this.#kv, ["shard", stream]);
      const { header } = await this.#open(stream);
      // Finding none must not look like completion, if the stream was created only after that.
      if (entries.length === 0 && header.members !== 0) return undefined;
      return entries.map((entry) => ({ key: entry.key, marks: marksIn(entry)! }));
    });
  }

  async #members(stream: string): Promise<string[]> {
    return (await this.#shards(stream)).flatMap(({ marks }) => marks.members).sort();
  }

  /** The header in the present format. It is written so at the first change of members. */
  async #upgraded({ stream, header }: Opened): Promise<Header> {
    if (header.version === FORMAT_VERSION) return header;
    const ids = await this.#members(stream), founders = await digest(ids.join());
    return { ...header, version: FORMAT_VERSION, founders, members: ids.length };
  }

  /** Starts a change of members. Each writes the header, so they happen one after another. */
  #counting({ entry }: Opened, header: Header, change: number): KvTransaction {
    return this.#kv.atomic().check(entry)
      .set(entry.key, { ...header, members: header.members + change });
  }

  /** Removes a batch of deleted streams' retired ids, and says whether there were any. */
  async #sweep(stream: string): Promise<boolean | undefined> {
    const entries = await firstBatch(this.#kv, ["retired", stream]);
    const [entry] = await this.#kv.getMany([["stream", stream]]);
    const live = entry.value === null ? undefined : headerIn(entry).epoch;
    const dead = entries.filter(({ key }) => key[2] !== live), transaction = this.#kv.atomic();
    for (const { key } of dead.slice(0, MAX_SWEPT)) transaction.delete(key);
    return dead.length > 0 && committed(transaction, true);
  }
}

function headerIn({ key, value }: KvEntry): Header {
  const header = value as Header;
  if (header.version === FORMAT_VERSION) return header;
  if (header.version === 1) return { ...header, epoch: FIRST_EPOCH };
  const cause =
    `its format is version ${header.version}, and the newest known is ${FORMAT_VERSION}`;
  throw new EdgeError(500, `Cannot read stream "${key[1] as string}": ${cause}`);
}
