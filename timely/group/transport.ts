/** @internal A letter about one dataflow, which workers tell apart by the order they built them in. */
export type DataflowLetter =
  /** The sender has built it. This comes before any other letter about it but "failed". */
  | { readonly kind: "built"; readonly dataflow: number; readonly fingerprint: number }
  /** A message for an input port. */
  | {
    readonly kind: "data";
    readonly dataflow: number;
    readonly port: number;
    readonly time: unknown;
    readonly data: unknown;
  }
  /** Count changes, to be applied together. */
  | {
    readonly kind: "progress";
    readonly dataflow: number;
    readonly changes: readonly (readonly [port: number, time: unknown, delta: number])[];
  }
  /** The sender disposed of it, having seen every time before `frontier` complete. */
  | { readonly kind: "cancelled"; readonly dataflow: number; readonly frontier: readonly unknown[] }
  /** It failed on the sender. */
  | { readonly kind: "failed"; readonly dataflow: number; readonly cause: string };

/** @internal A letter about the sender as a whole. */
export type WorkerLetter =
  /** After its commit to `since`, it advanced an input to `time`. */
  | { readonly kind: "reached"; readonly since: number; readonly time: number }
  /** Its program has returned, having built `built` dataflows and left these inputs open. */
  | {
    readonly kind: "returned";
    readonly built: number;
    readonly open: readonly (readonly [dataflow: number, time: number])[];
  }
  /** It has no work, after this many letters of other kinds to and from each worker. */
  | {
    readonly kind: "idle";
    readonly sent: readonly number[];
    readonly received: readonly number[];
  }
  /** The computation cannot go on, through a fault of `worker`. */
  | { readonly kind: "aborted"; readonly worker: number; readonly cause: string };

/** What workers send each other. */
export type Letter = DataflowLetter | WorkerLetter;

/** Ordered, reliable links from one worker to each of its peers. */
export interface Transport {
  /** This worker's place in the group. */
  readonly index: number;
  /** How many workers the group has. */
  readonly peers: number;
  /** Whether `receive` has something to do. */
  readonly ready: boolean;
  /** Whether so much waits to be sent that operators should pause. */
  readonly congested: boolean;
  /** Sends to another worker, by the next `flush` at the latest. */
  send(peer: number, letter: Letter): void;
  /** Sends what `send` has kept back. */
  flush(): void;
  /** Hands over letters that have arrived, in order for each sender. It may leave some. */
  receive(accept: (from: number, letter: Letter) => void): void;
  /** Sets the function to call when it becomes ready, or stops being congested. */
  onChange(wake: () => void): void;
  /** Blocks the thread until there is such a change, if it can, and returns whether there was. */
  block?(milliseconds: number): boolean;
}

/** A failure that began on another worker, or on the link to it. */
export class PeerError extends Error {
  /** Always "PeerError". */
  override readonly name = "PeerError";

  /** Says that `action` is impossible because of what `worker` did, as told by `cause`. */
  constructor(action: string, readonly worker: number, cause: string) {
    super(`Cannot ${action}: worker ${worker} ${cause}`);
  }
}
