import fc from "fast-check";
import assert from "node:assert/strict";
import { Boxed, data } from "./_arbitrary.ts";
import { compare, copy, equals, hash, MAX_DEPTH, registerClass, show, toData } from "./mod.ts";

const options = { seed: 1, numRuns: 500 };

/** A slow text for a value that is the same exactly when the values are. */
function canonical(x) {
  if (Array.isArray(x)) return `[${x.map(canonical)}]`;
  if (x instanceof Map || x instanceof Set) {
    return `${x.constructor.name}(${[...x].map(canonical).sort()})`;
  }
  if (x instanceof Boxed) return `Boxed(${canonical(x[toData]())})`;
  if (x instanceof Date) return `Date(${x.getTime()})`;
  if (x instanceof Uint8Array) return `Bytes(${x.join()})`;
  if (x && typeof x === "object") return `{${Object.entries(x).map(canonical).sort()}}`;
  return `${typeof x}:${JSON.stringify(String(x))}`;
}

/** An equal value, with every unordered container in the opposite order. */
function reversed(x) {
  if (Array.isArray(x)) return x.map(reversed);
  if (x instanceof Map || x instanceof Set) return new x.constructor(reversed([...x]).reverse());
  if (x && Object.getPrototypeOf(x) === Object.prototype) {
    return Object.fromEntries(reversed(Object.entries(x)).reverse());
  }
  return x;
}

const nested = (depth, wrap) => Array.from({ length: depth }).reduce(wrap, 1);

Deno.test("compare is a total order whose ties are exactly the equal values", () => {
  fc.assert(
    fc.property(fc.array(data, { minLength: 8, maxLength: 12 }), (values) => {
      const boxes = values.map((x) => [x]).sort(compare);
      const texts = boxes.map(canonical);
      boxes.forEach(([a], i) =>
        boxes.forEach(([b], j) => {
          assert.equal(compare(a, b), texts[i] === texts[j] ? 0 : Math.sign(i - j));
          assert.equal(equals(a, b), texts[i] === texts[j]);
        })
      );
    }),
    options,
  );
});

Deno.test("copies and reorderings are equal and hash alike", () => {
  fc.assert(
    fc.property(data, (x) => {
      for (const twin of [copy(x), reversed(x)]) {
        assert.equal(canonical(twin), canonical(x));
        assert(equals(x, twin));
        assert.equal(hash(twin), hash(x) | 0);
      }
    }),
    options,
  );
});

Deno.test("values that look alike stay distinct, in the documented order", () => {
  const ascending = [
    ...[undefined, null, false, true, -Infinity, 1, Infinity, NaN, 1n],
    ...["1", new Date(0).toJSON(), "A", "Ł", "\uff5e", "\u{1f680}"],
    ...[new Date(0), new Uint8Array([1]), [], [1], [1, 0], [2], {}, { a: undefined }, { a: 1 }],
    ...[new Map([[1, 2]]), new Map([[1, 3]]), new Set([1]), new Boxed(1), new Boxed(2)],
  ];
  ascending.slice(1).forEach((x, i) => assert.equal(compare(ascending[i], x), -1, show(x)));
  assert.equal(new Set(ascending.map(hash)).size, ascending.length);
});

Deno.test("long byte arrays are compared by content", () => {
  const bytes = new Uint8Array(5000);
  assert(equals(bytes, bytes.slice()));
  assert(!equals(bytes, bytes.with(4999, 1)));
  assert.notEqual(hash(bytes), hash(bytes.with(4999, 1)));
});

Deno.test("hashes are fixed, so that workers on any runtime agree", () => {
  const values = [0, 1.5, "a🚀", 2n ** 70n, [1, "a"], { a: null }, new Set([true])];
  assert.deepEqual(values.map(hash), [
    -818280594,
    -1924014632,
    -1515977877,
    -632438259,
    1237852607,
    1708394033,
    146901593,
  ]);
});

Deno.test("every byte of the hash is evenly spread, and few values collide", () => {
  const count = 2 ** 15;
  const families = [
    (i) => i * 1024,
    (i) => i / 8 + 2 ** 40,
    (i) => `c${i}`,
    (i) => [i >> 7, i & 127],
    (i) => ({ x: i >> 7, y: i & 127 }),
  ];
  for (const family of families) {
    const hashes = Array.from({ length: count }, (_, i) => hash(family(i)));
    assert(new Set(hashes).size > count - 4, String(family));
    for (const shift of [0, 8, 16, 24]) {
      const buckets = new Array(256).fill(0);
      for (const h of hashes) buckets[(h >>> shift) & 255]++;
      const chiSquared = buckets.reduce((sum, n) => sum + (n - 128) ** 2 / 128, 0);
      assert(chiSquared < 350, `${family} at bit ${shift}: ${chiSquared}`);
    }
  }
});

Deno.test("a copy shares nothing, is frozen, keeps key order and has no -0", () => {
  const make = (zero) => ({ z: zero, tags: [{ n: 1 }], at: new Date(5), raw: new Uint8Array(1) });
  const row = make(-0);
  const kept = copy(row);
  row.tags[0].n = 2;
  row.at.setTime(6);
  row.raw[0] = 7;
  assert.deepEqual(kept, make(0));
  assert.deepEqual(Object.keys(kept), ["z", "tags", "at", "raw"]);
  assert.throws(() => kept.tags[0].n = 3, TypeError);
  assert(!Object.isFrozen(row));
});

Deno.test("what is not data is refused with its type and path", () => {
  class Secret {}
  class Unregistered extends Boxed {}
  const cases = [
    [() => ({ a: [1, new URL("https://example.com")] }), /the URL at value\.a\[1\] is not data/],
    [() => ({ "b c": () => 1 }), /the function at value\["b c"\]/],
    [() => [Symbol()], /the symbol at value\[0\]/],
    [() => new Map([[1, new Secret()]]), /the Secret at value\.values\(\)\[0\]/],
    [() => new Boxed(new Float64Array(1)), /the Float64Array at value\[toData\]\(\)/],
    [() => Object.assign(Object.create({ a: 1 }), { b: 2 }), /the Object at value is not data/],
    [() => Object.create(Object.defineProperty({}, "a", { value: 1 })), /the Object at value is/],
    [() => new Unregistered(1), /the Unregistered at value is/],
    [() => ((x) => x.self = x)({}), /the Object at value\.self closes a cycle/],
    [() => nested(100_000, (x) => [x]), /nests more than 256 deep/],
  ];
  for (const [make, message] of cases) {
    for (const use of [copy, hash, (x) => compare(x, make()), (x) => equals(x, make())]) {
      assert.throws(() => use(make()), { name: "TypeError", message });
    }
  }
  assert.throws(() => copy([{ [Symbol("s")]: 1 }]), /value\[0\] has the symbol key Symbol\(s\)/);
  assert.throws(() => copy(new (class Stack extends Array {})()), /the Stack at value/);
});

Deno.test("every walk has the same nesting limit", () => {
  const wraps = [
    (x) => [x],
    (x) => ({ x }),
    (x) => new Map([[0, x]]),
    (x) => new Set([x]),
    (x) => new Boxed(x),
  ];
  for (const wrap of wraps) {
    const deep = nested(MAX_DEPTH, wrap);
    const twin = copy(deep);
    assert(equals(deep, twin) && hash(deep) === hash(twin));
    for (const use of [copy, hash, (x) => compare(x, wrap(twin))]) {
      assert.throws(() => use(wrap(deep)), /nests more than/);
    }
  }
});

Deno.test("results survive more shapes than the cache holds", () => {
  const before = hash({ b: 1, a: 2 });
  for (let i = 0; i < 20_000; i++) {
    assert(equals({ [`k${i}`]: 1, z: 2 }, { z: 2, [`k${i}`]: 1 }));
  }
  assert.equal(hash({ a: 2, b: 1 }), before);
});

Deno.test("a class has one name and a name one class", () => {
  assert.throws(() => registerClass("Other", Boxed, (x) => x), /already registered as "Boxed"/);
  assert.throws(() => registerClass("Boxed", class extends Boxed {}, (x) => x), /has that name/);
  assert.throws(() => registerClass("URL", URL, (x) => x), /no \[toData\]\(\) method/);
});

Deno.test("show is short and never throws", () => {
  assert.equal(show({ a: [1n, "x"], "b c": () => 1 }), `{a: [1n, "x"], "b c": <function>}`);
  assert.equal(show(((x) => x.self = x)({})).length, 121);
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  assert.equal(show(proxy), "<unreadable>");
});

Deno.test("invalid dates are equal, alone and inside a row", () => {
  assert.ok(equals(new Date(NaN), new Date(NaN)));
  assert.ok(equals({ at: [new Date(NaN)] }, { at: [new Date(NaN)] }));
});
