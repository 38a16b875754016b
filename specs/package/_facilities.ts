/**
 * Tries each facility that depends on the runtime, and prints a line of JSON for each: its name and
 * its failure, or null. This file is copied into a project that has installed the package.
 */
import { Input, Worker } from "@tideline/dataflow";
import * as algorithms from "@tideline/dataflow/algorithms";
import * as edge from "@tideline/dataflow/edge";
import * as http from "@tideline/dataflow/http";
import * as io from "@tideline/dataflow/io";
import * as lattice from "@tideline/dataflow/lattice";
import * as operators from "@tideline/dataflow/operators";
import * as timely from "@tideline/dataflow/timely";
import * as trace from "@tideline/dataflow/trace";

function expect(actual: unknown, expected: unknown): void {
  if (!lattice.equals(actual, expected)) throw new Error(`Wrong answer: ${lattice.show(actual)}`);
}

/** Each worker inserts the numbers below 20,000; worker 0 returns how many have a match. */
export default async function count(worker: Worker): Promise<unknown> {
  const { numbers, total } = worker.dataflow((scope) => {
    const numbers = new Input<number>(scope), keys = numbers.collection;
    const matched = keys.map((n) => [n, n]).semijoin(keys.distinct());
    return { numbers, total: matched.map(() => "all").count().view() };
  });
  for (let n = 0; n < 20_000; n++) numbers.insert(n);
  await worker.commitAsync();
  return total.get("all");
}

async function counted(options: io.ExecuteOptions): Promise<unknown[]> {
  return (await io.execute(import.meta.url, options)).map((outcome) => {
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  });
}

const facilities: Record<string, (addresses: string[]) => Promise<void> | void> = {
  async "Dataflows, lattices, algorithms"() {
    expect([typeof operators.upsert, typeof trace.scan], ["function", "function"]);
    using worker = new Worker();
    expect(await count(worker), 20_000);
    const hops = worker.dataflow((scope) => {
      const edges = new Input<[string, string]>(scope), roots = new Input<string>(scope);
      edges.insert(["a", "b"]);
      roots.insert("a");
      return algorithms.bfs(edges.collection, roots.collection).view();
    });
    worker.commit();
    expect(hops.get("b"), 1);
  },

  "Several workers on one thread"() {
    using group = new timely.Group(2);
    const copies = group.dataflow((scope) => {
      const words = new Input<string>(scope);
      return { words, counts: words.collection.count().view() };
    });
    for (const { words } of copies) words.insert("tide");
    group.commit();
    expect(copies[0].counts.get("tide"), 2);
  },

  async "Codecs, capture and replay"() {
    using sender = new Worker(), receiver = new Worker();
    const bytes = sender.dataflow((scope) => {
      const words = new Input<string>(scope);
      words.insert("tide");
      return io.capture(words.collection).pipeThrough(io.encodeCapture());
    });
    const view = receiver.dataflow((scope) =>
      io.replay(scope, [bytes.pipeThrough(io.decodeCapture<string>())]).collection.view()
    );
    sender.commit();
    await receiver.commitAsync();
    expect(view.snapshot(), ["tide"]);
  },

  async "`persist` and journals"() {
    const path = `${crypto.randomUUID()}.journal`;
    await using written = await io.Journal.create<string>(path);
    await written.append([["tide", 0, 1]], [1]);
    await written.pause();
    await using opened = await io.Journal.open<string>(path);
    expect(opened.frontier, [1]);
  },

  async "Spilling to disk"() {
    const spill = io.spillToDisk({ memory: 10_000, directory: "." });
    using worker = new Worker({ spill });
    expect([await count(worker), spill.stats.pagesWritten > 0], [20_000, true]);
  },

  async Threads() {
    expect(await counted({ threads: 2 }), [40_000, undefined]);
  },

  async Clusters(addresses) {
    const halves = await Promise.all([0, 1].map((process) => counted({ addresses, process })));
    expect(halves, [[40_000], [undefined]]);
  },

  async "`liveResponse` and `followLive`"() {
    using worker = new Worker();
    const view = worker.dataflow((scope) => {
      const days = new Input<Date>(scope);
      days.insert(new Date(0));
      return days.collection.view();
    });
    worker.commit();
    using far = http.followLive("http://localhost", { fetch: () => http.liveResponse(view) });
    await new Promise((resolve) => far.subscribeStatus(resolve));
    expect(far.snapshot(), [new Date(0)]);
  },

  async "The edge service's client"() {
    const body = '{"frontier":{"antichain":{"elements":[9007199254740993]}}}';
    const fetch = () => Promise.resolve(new Response(body));
    const { frontier } = await new edge.EdgeClient("http://localhost", { fetch }).waitFor("s", 1);
    expect(frontier.elements, [9007199254740993n]);
  },

  async "The diagnostics page"() {
    using worker = new Worker();
    await using server = io.serveDiagnostics(worker);
    expect((await (await fetch(server.url)).text()).includes("<title>Tideline"), true);
  },
};

/** Takes two free addresses on loopback. */
export async function report(addresses: string[]): Promise<void> {
  for (const [name, attempt] of Object.entries(facilities)) {
    const failure = await Promise.resolve(addresses).then(attempt).then(
      () => null,
      (e) => e.message,
    );
    console.log(JSON.stringify([name, failure]));
  }
}
