/**
 * A view as React's external store.
 *
 * A render needs rows at once, but React may throw it away and tell nobody. So a store opens its view
 * when it is first read, and can always open it again. Invariant: while the view is open, either
 * someone is subscribed or a timer that closes it is running.
 *
 * @module
 */

import { show } from "../../data/values/mod.ts";
import {
  isView,
  type ReadableView,
  stateOf,
  type ViewState,
  watch,
} from "../../operators/views/readable.ts";

/** Makes a view for one component. It passes to `own` whatever else must be disposed of with it. */
export type ViewMaker<R> = (own: (resource: { dispose(): void }) => void) => ReadableView<R>;

/** A state, and the opening of a view that gave it: only within one do rows keep their identity. */
export interface Reading<R> {
  readonly state: ViewState<R>;
  readonly origin: symbol;
}

// How long a view waits for the render that opened it. A slower render only has to open it again.
const UNCLAIMED_MS = 1000;

// Opening may commit, in the middle of a render, where React allows no other component's update.
let opening = 0;

export class Store<R> {
  readonly #make: ViewMaker<R>;
  readonly #listeners = new Set<() => void>();
  #open: { readonly view: ReadableView<R>; readonly origin: symbol } | undefined = undefined;
  #owned: { dispose(): void }[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined = undefined;
  #reading: Reading<R> | undefined = undefined;
  #unwatch: (() => void) | undefined = undefined;

  /** Disposes of what `make` passes to `own`, and of nothing else. */
  constructor(make: ViewMaker<R>) {
    this.#make = make;
  }

  /** The present state: the same object until it changes. */
  readonly read = (): Reading<R> => {
    const { view, origin } = this.#opened(), state = stateOf(view), last = this.#reading;
    const isSame = last?.origin === origin && isSameState(last.state, state);
    return isSame ? last : this.#reading = { state, origin };
  };

  /** For a server, which never subscribes, and for hydration: it leaves nothing open. */
  readonly readOnce = (): Reading<R> => {
    if (this.#reading && !this.#open) return this.#reading;
    const wasOpen = this.#open !== undefined, reading = this.read();
    if (!wasOpen) this.#close();
    return reading;
  };

  readonly subscribe = (listener: () => void): () => void => {
    const { view } = this.#opened();
    try {
      this.#unwatch ??= watch(view, this.#notify);
    } catch (error) {
      // A view that has been disposed of will not change again, and its state says so.
      if (stateOf(view).status !== "error") throw error;
    }
    this.#listeners.add(listener);
    clearTimeout(this.#timer);
    return () => {
      this.#listeners.delete(listener);
      // Not at once: StrictMode, or a component that takes this one's place, subscribes straight after.
      queueMicrotask(() => this.#listeners.size === 0 && this.#close());
    };
  };

  readonly #notify = (): void => {
    if (opening > 0) return queueMicrotask(this.#notify);
    for (const listener of this.#listeners) listener();
  };

  #opened() {
    if (this.#open) return this.#open;
    opening++;
    try {
      const view = this.#make((resource) => this.#owned.push(resource));
      this.#open = { view: requireView(view), origin: Symbol() };
    } catch (error) {
      this.#close();
      throw error;
    } finally {
      opening--;
    }
    if (this.#owned.length > 0) this.#timer = setTimeout(() => this.#close(), UNCLAIMED_MS);
    return this.#open;
  }

  #close(): void {
    clearTimeout(this.#timer);
    this.#unwatch?.();
    this.#open = this.#unwatch = undefined;
    for (const resource of this.#owned.splice(0).reverse()) resource.dispose();
  }
}

export function requireView<R>(view: ReadableView<R>): ReadableView<R> {
  if (isView(view)) return view;
  throw new TypeError(`Cannot use a view: ${show(view)} is not one`);
}

// Some errors are made anew by each read.
export function isSameState<R>(a: ViewState<R>, b: ViewState<R>): boolean {
  return a.rows === b.rows && a.status === b.status && a.total === b.total &&
    a.error?.message === b.error?.message;
}
