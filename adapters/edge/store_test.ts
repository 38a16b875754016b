import assert from "node:assert/strict";
import fc from "fast-check";
import { Frontier, u64, Watermarks } from "../../lattice/mod.ts";
import { service } from "./_testing.ts";
import { MAX_MEMBERS, MAX_SHARD_MEMBERS, shardsOf } from "./layout.ts";

const golden = (version) =>
  JSON.parse(Deno.readTextFileSync(new URL(`store_v${version}.golden`, import.meta.url)));
const timeOf = ({ frontier }) => frontier.elements[0] ?? Infinity;

Deno.test("any history gives what Watermarks gives", () => {
  const id = fc.constantFrom(..."abcdefg");
  const time = fc.oneof(fc.bigInt(0n, 9n), fc.bigInt(2n ** 64n - 3n, 2n ** 64n - 1n));
  const step = fc.oneof(
    { weight: 3, arbitrary: fc.tuple(fc.constant("report"), id, time) },
    { weight: 3, arbitrary: fc.tuple(fc.constant("admit"), id, id) },
    fc.tuple(fc.constantFrom("finish", "retire"), id),
  );
  return fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 25 }), async (steps) => {
      using served = await service();
      const { edge } = served, marks = new Watermarks(u64, ["b", "d"]);
      await edge.create("s", marks.members);
      for (const [action, member, argument] of steps) {
        let expected = "refused";
        try {
          const isRepeat = action === "admit" && marks.members.includes(member);
          const given = action === "report" ? Frontier.of(u64, argument) : argument;
          if (!isRepeat) marks[action](member, given);
          expected = `${argument === undefined ? undefined : marks.frontierOf(member)}`;
        } catch { /* The service must refuse it too. */ }
        const refused = ({ status }) => [404, 409].includes(status) ? "refused" : status;
        assert.equal(await edge[action]("s", member, argument).then(String, refused), expected);
        const { frontier, members, laggards } = await edge.read("s");
        assert.deepEqual(
          [frontier.elements, members, laggards],
          [marks.frontier.elements, marks.members.length, marks.laggards()],
        );
      }
    }),
    { seed: 1, numRuns: 25 },
  );
});

Deno.test("a sponsor that moves on, or a deletion, during an admission is noticed", async () => {
  for (const race of ["report", "delete"]) {
    using served = await service();
    const { edge, kv, contents } = served, getMany = kv.getMany.bind(kv);
    await edge.create("s", ["a"]);
    let reads = 0;
    kv.getMany = async (keys) => {
      const entries = await getMany(keys);
      if (keys[0][3] === "a" && reads++ === 0) await edge[race]("s", "a", 9n);
      return entries;
    };
    const admitted = edge.admit("s", "b", "a");
    if (race === "report") assert.deepEqual((await admitted).elements, [9n]);
    else await assert.rejects(admitted, /Cannot find stream|not a member/);
    assert.equal((await contents()).length, race === "report" ? 3 : 0);
  }
});

Deno.test("readers never see the frontier go back or run ahead while members hand over", async () => {
  using served = await service();
  const { edge } = served, founders = ["a0", "m0", "z0"], reached = [0n, 0n, 0n];
  await edge.create("s", founders);
  let running = true, last = 0n;
  const reading = (async () => {
    while (running) {
      const time = timeOf(await edge.read("s"));
      assert.ok(
        time >= last && reached.every((own) => time <= own),
        `${last}, ${time}: ${reached}`,
      );
      last = time;
    }
  })();
  await Promise.all(founders.map(async ([letter], chain) => {
    for (let i = 1; i <= 20; i++) {
      await edge.admit("s", letter + i, letter + (i - 1));
      await edge.report("s", letter + (i - 1), 1000n);
      await edge.retire("s", letter + (i - 1));
      await edge.report("s", letter + i, reached[chain] = BigInt(i));
    }
  })).finally(() => running = false);
  await reading;
  assert.ok(last > 0n);
  assert.deepEqual((await edge.read("s")).laggards, ["a20", "m20", "z20"]);
});

Deno.test("a deleted stream leaves nothing, and its name and ids can be used again", async () => {
  using served = await service();
  const { edge, kv, contents } = served, name = "s".repeat(64);
  await edge.create("other", ["a", "b"]);
  await edge.retire("other", "a");
  const before = await contents();
  await edge.create(name, ["a", "b"]);
  await edge.retire(name, "b");
  const { epoch } = (await kv.get(["stream", name])).value, many = kv.atomic();
  for (let i = 0; i < 410; i++) many.set(["retired", name, epoch, `${i}`.padStart(64, "0")], true);
  await many.commit();
  await edge.delete(name);
  assert.deepEqual(await contents(), before);

  // As if the deletion had been cut short.
  await kv.set(["retired", name, epoch, "b"], true);
  await edge.create(name, ["a"]);
  assert.deepEqual((await edge.admit(name, "b", "a")).elements, [0n]);
  await edge.delete(name);
  assert.deepEqual(await contents(), before);
});

Deno.test("a stream and a shard are full at their limits, and retiring makes room", async () => {
  using served = await service();
  const { edge, kv } = served, long = (i) => `${i}`.padStart(64, "0");
  await edge.create("s", Array.from({ length: MAX_MEMBERS }, (_, i) => long(i)));
  await assert.rejects(edge.admit("s", "new", long(1)), /"s" has 10000 members/);
  await edge.retire("s", long(0));
  await edge.admit("s", "new", long(1));

  await edge.create("t", ["a"]);
  const header = { firstIds: ["a"] }, colliding = [];
  for (let i = 0; colliding.length <= MAX_SHARD_MEMBERS; i++) {
    if (shardsOf(header, long(i))[1] === 7) colliding.push(long(i));
  }
  const [last, extra] = colliding.splice(-2), marks = new Watermarks(u64, colliding);
  for (const id of colliding) marks.report(id, Frontier.of(u64, 2n ** 64n - 1n));
  await kv.set(["shard", "t", 7], marks.toText());
  await edge.admit("t", last, colliding[0]);
  await assert.rejects(edge.admit("t", extra, "a"), /too many ids have its hash/);
});

Deno.test("a store of version 1 opens whole, and changes into the golden one of version 2", async () => {
  using served = await service();
  const { edge, kv, contents } = served;
  for (const [key, value] of golden(1)) await kv.set(key, value);
  const { frontier, ...rest } = await edge.read("s");
  assert.deepEqual([frontier.elements, rest], [[0n], { members: 2, lagging: 1, laggards: ["b"] }]);
  await edge.create("s", ["b", "a"]);
  assert.deepEqual((await edge.report("s", "a", 0n)).elements, [5n]);
  assert.deepEqual(await contents(), golden(1));

  await edge.admit("s", "c", "a");
  await edge.admit("s", "newcomer-2", "b");
  await edge.retire("s", "a");
  assert.deepEqual(await contents(), golden(2));
});

Deno.test("a store of version 2 opens whole, and a later version is refused", async () => {
  using served = await service();
  const { edge, kv } = served;
  for (const [key, value] of golden(2)) await kv.set(key, value);
  assert.deepEqual((await edge.read("s")).laggards, ["b", "newcomer-2"]);
  assert.deepEqual((await edge.report("s", "c", 0n)).elements, [5n]);
  await assert.rejects(edge.admit("s", "a", "b"), /retired ids are not reused/);
  await edge.create("s", ["a", "b"]);
  await edge.create("s", ["b", "c", "newcomer-2"]);
  await assert.rejects(edge.create("s", ["b"]), /exists with other members/);

  await kv.set(["stream", "s"], { version: 3 });
  for (const action of ["read", "delete"]) await assert.rejects(edge[action]("s"), /is version 3/);
});
