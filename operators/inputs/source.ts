import { CHUNK } from "../../data/columns/column.ts";
import { FieldOrders } from "../../data/values/field_orders.ts";
import { type GraphNode, Scope } from "../../timely/graph/scope.ts";
import { clockOf, InputClock, type TimedInput } from "../../timely/inputs/clock.ts";
import { Source } from "../../timely/inputs/source.ts";
import { Updates, UpdatesBuilder } from "../../trace/updates.ts";

/** The operator behind an input of a collection: it gathers updates into columns. */
export class UpdatesSource<D, T, W> extends Source<Updates<D, T, W>, T> {
  /** For a keyed input, where its table's rows come out: here or, with peers, after an exchange. */
  table: GraphNode | undefined = undefined;
  /** Gathers rows for the queue. */
  protected readonly updates: UpdatesBuilder<D, T, W>;
  // A full message of objects or strings. Numbers cost little to keep, so they wait for a commit.
  #heavy: Updates<D, T, W> | undefined = undefined;

  /** Adds an input to a scope with totally ordered times. */
  constructor(scope: Scope<T>, name?: string) {
    name = name === undefined ? "input" : `input "${name}"`;
    if (!(scope instanceof Scope)) {
      throw new TypeError(
        `Cannot add ${name}: it needs the scope that worker.dataflow passes to its callback`,
      );
    }
    const { lattice, parent } = scope;
    if (!lattice.total || parent) {
      throw new TypeError(
        `Cannot add ${name} to ${scope.description}: it needs an outermost scope with totally ordered times`,
      );
    }
    super(scope, new InputClock(name, lattice, lattice.minimum));
    this.passive = true;
    this.updates = new UpdatesBuilder(lattice, (updates) => {
      if (updates.length < CHUNK) return void this.queue.push(updates);
      this.queue.push(updates = updates.packed());
      if (Array.isArray(updates.keys) || Array.isArray(updates.vals)) this.#heavy = updates;
      this.unprime();
    });
  }

  /** Where to write rows, which must be the engine's own, at the input's time. */
  builder(): UpdatesBuilder<D, T, W> {
    if (!this.primed) {
      const heavy = this.#heavy;
      this.#heavy = undefined;
      if (heavy && heavy === this.queue.at(-1)) this.startEarly();
      this.clock.use("change", true);
    }
    return this.updates.at(this.clock.time);
  }

  /** Where to write rows at `time`, which must not be in the past. */
  builderAt(time: T): UpdatesBuilder<D, T, W> {
    const builder = this.builder();
    this.chooseTime("choose a time for");
    return builder.at(this.clock.ahead(`change ${this.name} at`, time));
  }

  /** Adds a message as it is, but for its times. Its columns must be the engine's own. */
  load({ length, keys, vals, weights }: Updates<D, unknown, W>): void {
    this.clock.use("change", true);
    this.flush();
    if (length > 0) {
      this.queue.push(new Updates(length, keys, vals, weights, [this.clock.time], null));
    }
  }

  protected flush(): void {
    this.updates.flush();
    this.#heavy = undefined;
  }
}

/** The operator behind an input of a collection. */
export function sourceOf<T>(input: TimedInput<T>): UpdatesSource<unknown, T, unknown> {
  return clockOf(input).outlets[0] as UpdatesSource<unknown, T, unknown>;
}

const fieldOrders = /* @__PURE__ */ new WeakMap<object, FieldOrders>();

/** The order of fields that all the inputs of a scope's worker share. */
export function fieldOrdersOf<T>({ worker }: Scope<T>): FieldOrders {
  if (!fieldOrders.has(worker)) fieldOrders.set(worker, new FieldOrders());
  return fieldOrders.get(worker)!;
}
