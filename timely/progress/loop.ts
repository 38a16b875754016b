/**
 * Progress around cycles. Operators are numbered so that only feedback points backwards, which
 * makes a loop a range of the schedule. Elsewhere a frontier follows from those before it; around a
 * cycle that rule would count upward forever, so the frontiers at feedback inputs are solved afresh
 * after each turn: the least solution, starting from the messages and capabilities alone.
 *
 * Frontiers from before the range are taken as they stand. They can only lag, so an inner loop
 * turns without solving the loops around it.
 *
 * @module
 */

import { isBeyond, meetFrontiers, NO_TIMES, sameFrontier } from "../../lattice/minimal.ts";
import type { Relay } from "../graph/relay.ts";
import type { ScheduleEntry } from "../graph/schedule_entry.ts";
import type { InputLocation } from "./location.ts";

type Feedback = Relay<unknown, unknown>;

/** A range of the schedule that feedback leads back into. */
export class Loop {
  /** The loop around it. */
  parent: Loop | undefined = undefined;
  #entries: ScheduleEntry[] = [];
  // The feedback inputs in the range, those of inner loops too, and their solutions.
  #inputs: InputLocation<unknown, unknown>[] = [];
  #solved: (readonly unknown[])[] = [];

  private constructor(readonly start: number, public end: number, readonly feedback: Feedback[]) {}

  /** Finds the loops of a finished graph, and refuses a cycle that does not advance time. */
  static assign(entries: readonly ScheduleEntry[], feedback: readonly Feedback[]): void {
    const loops = new Set<Loop>();
    const open: Loop[] = [];
    for (const relay of feedback) {
      if (!relay.connected) {
        throw new Error(`Cannot build ${relay.scope.description}: "${relay.name}" was never set`);
      }
      const end = relay.input.links.reduce(
        (n, l) => Math.max(n, l.from.schedule.index),
        relay.input.schedule.index,
      );
      while (open.length > 0 && open.at(-1)!.end < relay.input.schedule.index) open.pop();
      let loop = new Loop(relay.input.schedule.index, end, [relay]);
      // Ranges that overlap without nesting, or that share a scope, turn together.
      for (let outer = open.at(-1); outer !== undefined; outer = open.at(-1)) {
        if (outer.end >= loop.end && outer.feedback[0].scope !== loop.feedback[0].scope) break;
        outer.end = Math.max(outer.end, loop.end);
        for (const inner of loop.feedback) outer.feedback.push(inner);
        loops.delete(loop);
        loop = open.pop()!;
      }
      open.push(loop);
      loops.add(loop);
    }
    for (const loop of loops) {
      loop.parent = entries[loop.start].loop;
      loop.#entries = entries.slice(loop.start, loop.end + 1);
      for (const entry of loop.#entries) entry.loop = loop;
      loop.#inputs = loop.#entries.flatMap((op) => op.inputs.filter((i) => i.closesLoop));
    }
    for (const loop of loops) for (const relay of loop.feedback) loop.#requireAdvance(relay);
  }

  /** Sets the frontiers of its feedback inputs, and marks those that moved. */
  solve(): void {
    this.#sweep(undefined);
    const inputs = this.#inputs;
    for (let i = 0; i < inputs.length; i++) {
      const input = inputs[i];
      if (input.schedule.loop !== this) continue;
      if (sameFrontier(input.lattice, input.upstream, this.#solved[i])) continue;
      input.upstream = this.#solved[i];
      input.schedule.dataflow.mark(input.schedule.index);
    }
  }

  #requireAdvance({ input, name, scope }: Feedback): void {
    this.#sweep(input);
    if (isBeyond(input.lattice, this.#solved[this.#inputs.indexOf(input)], input.lattice.minimum)) {
      throw new RangeError(
        `Cannot build ${scope.description}: the cycle through "${name}" does not advance time`,
      );
    }
  }

  // With a `seed`, follows a single imagined message from that input and nothing else.
  #sweep(seed: InputLocation<unknown, unknown> | undefined): void {
    const entries = this.#entries, closing = this.#inputs, solved = this.#solved;
    const trialFrom = seed ? 0 : this.start;
    if (seed) { for (const port of seed.schedule.dataflow.ports) port.trial = NO_TIMES; }
    for (let i = 0; i < closing.length; i++) {
      solved[i] = NO_TIMES;
      closing[i].trial = seed ? NO_TIMES : closing[i].counts.frontier;
    }
    if (seed) seed.trial = seed.operator.scope.start;
    for (let changed = true; changed;) {
      for (let at = 0; at < entries.length; at++) {
        const { inputs, outputs } = entries[at];
        for (let i = 0; i < inputs.length; i++) {
          const input = inputs[i];
          if (input.closesLoop) continue;
          const implied = input.implied(trialFrom);
          input.trial = seed || input.counts.isEmpty
            ? implied
            : meetFrontiers(input.lattice, implied, input.counts.frontier);
        }
        for (let i = 0; i < outputs.length; i++) {
          outputs[i].trial = outputs[i].implied(seed ? NO_TIMES : outputs[i].counts.frontier, true);
        }
      }
      changed = false;
      for (let i = 0; i < closing.length; i++) {
        const input = closing[i];
        solved[i] = input.implied(trialFrom);
        const trial = meetFrontiers(input.lattice, input.trial, solved[i]);
        changed ||= !sameFrontier(input.lattice, trial, input.trial);
        input.trial = trial;
      }
    }
  }
}
