/** Runs Deno's test files elsewhere, with stand-ins for what they use and Node 20 or Chromium lacks. */
import { nextTask } from "../../timely/scheduler/pacer.ts";

const tests = [];
const context = { step: (_name, body) => body(context) };

function groupBy(items, keyOf) {
  const groups = new Map();
  [...items].forEach((item, i) => {
    const key = keyOf(item, i);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  });
  return groups;
}

globalThis.standIns = {
  "Deno.test": (name, body) => tests.push([name, body]),
  "Map.groupBy": groupBy,
  "Object.groupBy": (items, keyOf) => Object.fromEntries(groupBy(items, keyOf)),
  "setImmediate": nextTask,

  async "Array.fromAsync"(source, map = (item) => item) {
    const items = [];
    for await (const item of source) items.push(await map(item));
    return items;
  },

  "ReadableStream.from"(source) {
    const items = (source[Symbol.asyncIterator] ?? source[Symbol.iterator]).call(source);
    return new ReadableStream({
      async pull(controller) {
        const { done, value } = await items.next();
        if (done) controller.close();
        else controller.enqueue(value);
      },
      cancel: (reason) => items.return?.(reason),
    }, { highWaterMark: 0 });
  },
};

/** Runs the tests that have been added, and prints one line of JSON. */
export async function runTests(): Promise<void> {
  const failures = [];
  for (const [name, body] of tests) {
    try {
      await body(context);
    } catch (error) {
      failures.push(`${name}: ${error}\n${error.cause ?? ""}\n${error.stack}`);
    }
  }
  console.log(JSON.stringify({ ran: tests.length, failures }));
}
