import assert from "node:assert/strict";
import { call, TOKEN } from "../../examples/edge/_instances.ts";
import { createHandler, MAX_WAITING } from "./handler.ts";
import { MAX_ATTEMPTS } from "./store.ts";

/** Runs `body` against a server with the stream `s` of members a and b. */
function served(name, body) {
  Deno.test(name, async () => {
    using kv = await Deno.openKv(":memory:");
    await using server = Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {} },
      createHandler(kv, TOKEN),
    );
    const url = `http://127.0.0.1:${server.addr.port}/streams/s`;
    assert.equal((await call(url, "PUT", '{"members":["b","a"]}')).status, 201);
    await body(url, kv);
  });
}

const contents = (kv) => Array.fromAsync(kv.list({ prefix: [] }));

served("anyone reads the frontier that members post, exactly, and who lags", async (url) => {
  const post = async (member, time) =>
    (await call(`${url}/members/${member}`, "POST", `{"elements":[${time}]}`)).text;
  const shows = async (time, laggards) =>
    assert.equal(
      await (await fetch(url)).text(),
      `{"frontier":{"antichain":{"elements":[${time}]}},"members":2,"lagging":${laggards.length},"laggards":${
        JSON.stringify(laggards)
      }}\n`,
    );
  await shows(0, ["a", "b"]);
  await post("a", 9007199254740993n);
  await post("b", 95);
  assert.equal(await post("b", 7), '{"frontier":{"antichain":{"elements":[95]}}}');
  assert.equal((await call(url, "PUT", '\uFEFF{"members":\r\n["a","b"]}')).status, 200);
  await shows(95, ["b"]);
  await post("b", "");
  await shows(9007199254740993n, ["a"]);
  await post("a", "");
  await shows("", []);
});

served("a body that breaks off gets a 400, and changes nothing", async (url, kv) => {
  const before = await contents(kv);
  const answer = await createHandler(kv, TOKEN)(
    new Request(`${url}/members/a`, {
      method: "POST",
      headers: { authorization: `Bearer ${TOKEN}` },
      body: new ReadableStream({ pull: (body) => body.error(new Error("connection lost")) }),
    }),
  );
  assert.equal(answer.status, 400);
  assert.match(await answer.text(), /Cannot read the body: connection lost/);
  assert.deepEqual(await contents(kv), before);
});

served("a bad request gets a 4xx with the cause, and changes nothing", async (url, kv) => {
  const before = await contents(kv), report = '{"elements":[5]}';
  const many = JSON.stringify({ members: Array.from({ length: 10_001 }, (_, i) => `${i}`) });
  for (
    const [path, method, body, status, cause, token] of [
      ["/members/a", "POST", report, 401, /no bearer token/, ""],
      ["/members/a", "POST", report, 401, /token is wrong/, `${TOKEN}x`],
      ["2", "PUT", '{"members":["a"]}', 401, /token is wrong/, "x"],
      ["/members/a", "POST", '{"elements":[-1]}', 400, /\$\.elements\[0\]: cannot use -1/],
      ["/members/a", "POST", "", 400, /Cannot decode a frontier/],
      ["/members/a", "POST", "[".repeat(4000), 400, /nesting/],
      ["/members/a", "POST", report.padEnd(4097), 413, /over 4096 bytes/],
      ["/members/a", "POST", new Blob([report.padEnd(5000)]).stream(), 413, /over 4096 bytes/],
      ["/members/z", "POST", report, 404, /"z" is not a member/],
      ["/members/0", "POST", report, 404, /"0" is not a member/],
      ["/members/%zz", "POST", report, 400, /Cannot read the path/],
      ["2/members/a", "POST", report, 404, /stream "s2"/],
      ["/members", "GET", undefined, 404, /lists the routes/],
      ["", "POST", report, 405, /GET, HEAD, PUT, DELETE/],
      ["", "DELETE", undefined, 401, /token is wrong/, "x"],
      ["2", "DELETE", undefined, 404, /stream "s2"/],
      ["/members/a", "DELETE", undefined, 401, /token is wrong/, "x"],
      ["/members/z", "DELETE", undefined, 404, /"z" is not a member/],
      ["/members/c", "PUT", '{"sponsor":"a"}', 401, /token is wrong/, "x"],
      ["/members/c", "PUT", '{"sponsor":"z"}', 404, /"z" is not a member/],
      ["/members/c", "PUT", '{"sponsor":7}', 400, /7 as a name/],
      ["/members/a", "PUT", report, 400, /must name an unfinished member/],
      ["/after/soon", "GET", undefined, 400, /Cannot decode u64/],
      ["/after/1.5", "GET", undefined, 400, /Cannot decode u64/],
      [`/after/${2n ** 64n}`, "GET", undefined, 400, /Cannot decode u64/],
      ["/after/1?timeout=301", "GET", undefined, 400, /0 to 300 seconds/],
      ["/after/0?timeout=0.01", "GET", undefined, 504, /after 0.01 s, "a" is still at 0/],
      ["2/after/1", "GET", undefined, 404, /stream "s2"/],
      ["", "PUT", '{"members":["a"]}', 409, /other members/],
      ["2", "PUT", "members=a", 400, /as JSON/],
      ["2", "PUT", "null", 400, /must list 1 to 10000/],
      ["2", "PUT", '{"members":[]}', 400, /found 0/],
      ["2", "PUT", many, 400, /found 10001/],
      ["2", "PUT", '{"members":["a","a"]}', 400, /listed twice/],
      ["2", "PUT", '{"members":["a b"]}', 400, /"a b" as a name/],
      ["2", "PUT", " ".repeat(2 ** 20 + 1), 413, /over 1048576 bytes/],
    ]
  ) {
    const answer = await call(url + path, method, body, token);
    assert.equal(answer.status, status, answer.text);
    assert.match(JSON.parse(answer.text).error, cause);
  }
  assert.deepEqual(await contents(kv), before);
});

served("a post that keeps losing the race gives up, and is not acknowledged", async (url, kv) => {
  const getMany = kv.getMany.bind(kv);
  let reads = 0;
  kv.getMany = async (keys) => {
    const entries = await getMany(keys), shard = entries[1];
    if (shard && ++reads) await kv.set(shard.key, shard.value);
    return entries;
  };
  assert.equal((await call(`${url}/members/a`, "POST", '{"elements":[5]}')).status, 503);
  assert.equal(reads, MAX_ATTEMPTS);
  assert.equal(JSON.parse((await call(url)).text).lagging, 2);
});

served("waiting is bounded, and a reader that leaves gives up its place", async (url, kv) => {
  const handler = createHandler(kv, TOKEN), leave = new AbortController();
  const wait = (time, signal) => handler(new Request(`${url}/after/${time}`, { signal }));
  for (const id of "ab") await call(`${url}/members/${id}`, "POST", '{"elements":[5]}');
  const waits = Array.from({ length: MAX_WAITING }, () => wait("5?timeout=300", leave.signal));
  assert.deepEqual([(await wait(5)).status, (await wait(4)).status], [503, 200]);
  leave.abort();
  await Promise.all(waits);
  assert.equal((await wait("5?timeout=0")).status, 504);
});

Deno.test("a handler needs an open database and a token", async () => {
  using kv = await Deno.openKv(":memory:");
  assert.throws(() => createHandler(Promise.resolve(kv), TOKEN), /await Deno.openKv/);
  assert.throws(() => createHandler(kv, undefined), /TIDELINE_TOKEN must be/);
});
