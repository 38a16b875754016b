import { Stream } from "../../timely/graph/stream.ts";
import { Budget } from "../../timely/scheduler/budget.ts";

/** The rows that pass between operators during `action`, and the work that they charge for. */
export function workOf(action) {
  const { emit } = Stream.prototype, { spend } = Budget.prototype;
  let work = 0;
  Stream.prototype.emit = function (time, message) {
    work += message.length;
    return emit.call(this, time, message);
  };
  Budget.prototype.spend = function (amount) {
    work += amount;
    return spend.call(this, amount);
  };
  try {
    action();
  } finally {
    Stream.prototype.emit = emit;
    Budget.prototype.spend = spend;
  }
  return work;
}
