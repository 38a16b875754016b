import assert from "node:assert/strict";
import fc from "fast-check";
import { exporter, importer, parameterImporter } from "./javascript.ts";
import { typeByName } from "./names.ts";
import { parser } from "./text.ts";
import { arrayOf, enumOf } from "./type.ts";

const type = (name, ...modifiers) => typeByName(name, modifiers);
const through = (of, value, make = importer) => exporter(of)(make(of)(value));

Deno.test("values go in and come out as the manual says", () => {
  const moment = new Date("2024-02-29T23:59:59.999Z");
  const cases = [
    [type("int4"), -0, 0],
    [type("int4"), undefined, null],
    [type("int8"), 5n, 5],
    [type("int8"), "9007199254740993", 9007199254740993n],
    [type("float4"), 0.1, 0.1],
    [type("numeric"), 1e21, "1000000000000000000000"],
    [type("numeric", 5, 2), 1.005, "1.01"],
    [type("numeric", 5, 2), { toString: () => "-2.5" }, "-2.50"],
    [type("bpchar", 3), "a", "a  "],
    [type("varchar", 2), "😀😀  ", "😀😀"],
    [type("date"), moment, "2024-02-29"],
    [type("timestamptz"), "2024-03-01T01:59:59.999999+02:00", moment],
    [type("timestamp"), new Date(8.64e15), new Date(8.64e15)],
    [type("timestamp"), "infinity", Infinity],
    [type("interval"), "P1DT2H", "1 day 02:00:00"],
    [type("jsonb"), { b: moment, a: [1n, undefined], c: undefined }, {
      a: [1, null],
      b: moment.toJSON(),
    }],
    [type("jsonb"), "{}", "{}"],
    [arrayOf(type("numeric", 3, 1)), [1, null], ["1.0", null]],
  ];
  for (const [of, value, expected] of cases) assert.deepEqual(through(of, value), expected);
});

Deno.test("a value that does not fit its type is refused", () => {
  const loop = {};
  loop.self = loop;
  const cases = [
    [type("bool"), 1, "22P02"],
    [type("int4"), 1.5, "22P02"],
    [type("int4"), "1", "22P02"],
    [type("int4"), 2 ** 31, "22003"],
    [type("int8"), 2 ** 53, "22P02"],
    [type("int8"), 2n ** 63n, "22003"],
    [type("float4"), 1e39, "22003"],
    [type("numeric", 5, 2), 1000, "22003"],
    [type("numeric", 5, 2), "1.2.3", "22P02"],
    [type("numeric"), {}, "22P02"],
    [type("numeric"), [1], "22P02"],
    [type("text"), 1, "22P02"],
    [type("varchar", 2), "abc", "22001"],
    [type("date"), "2023-02-29", "22008"],
    [type("timestamp"), new Date(NaN), "22P02"],
    [type("timestamp"), 0, "22P02"],
    [type("jsonb"), { a: NaN }, "22P02"],
    [type("jsonb"), new Map(), "22P02"],
    [type("json"), loop, "54001"],
    [enumOf("mood", ["ok"]), "bad", "22P02"],
    [arrayOf(type("int4")), [[1]], "22P02"],
  ];
  for (const [of, value, code] of cases) assert.throws(() => importer(of)(value), { code });
});

Deno.test("a parameter may also be the text of its value, and a number will do for text", () => {
  assert.equal(through(type("int4"), "12", parameterImporter), 12);
  assert.equal(through(type("text"), 12, parameterImporter), "12");
  assert.deepEqual(through(type("jsonb"), '{"a":1}', parameterImporter), { a: 1 });
  assert.deepEqual(through(arrayOf(type("int4")), ["1", 2], parameterImporter), [1, 2]);
});

Deno.test("a cell shares nothing with what was written or read", () => {
  const bytes = Uint8Array.of(1), cell = importer(type("bytea"))(bytes);
  bytes[0] = exporter(type("bytea"))(cell)[0] = 2;
  assert.deepEqual(cell, Uint8Array.of(1));
});

Deno.test("the quick ways to read a decimal agree with reading its text", () => {
  const attempt = (read, value) => {
    try {
      return read(value);
    } catch (error) {
      return error.code;
    }
  };
  const values = fc.oneof(
    fc.double(),
    fc.tuple(fc.maxSafeInteger(), fc.nat(17)).map(([n, places]) => n / 10 ** places),
    fc.tuple(fc.integer(), fc.nat(5)).map(([n, places]) => n / 10 ** places),
    fc.stringMatching(/^-?\d{0,18}\.?\d{0,4}\.?$/),
  );
  fc.assert(
    fc.property(values, fc.integer({ min: 1, max: 20 }), fc.nat(6), (value, precision, scale) => {
      const of = type("numeric", precision, scale);
      assert.equal(attempt(importer(of), value), attempt(parser(of), String(value)));
      assert.equal(
        attempt(importer(type("numeric")), value),
        attempt(parser(type("numeric")), String(value)),
      );
    }),
    { seed: 1, numRuns: 3000 },
  );
});

Deno.test("a value written as jsonb has the cell that its text would have", () => {
  fc.assert(
    fc.property(
      fc.jsonValue({ stringUnit: "grapheme" }).filter((value) => value !== null),
      (value) => {
        const text = JSON.stringify(value);
        assert.equal(importer(type("jsonb"))(value), parser(type("jsonb"))(text));
        assert.equal(importer(type("json"))(value), text);
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("dates and timestamps agree with JavaScript's calendar", () => {
  const dates = fc.date({
    min: new Date("0001-01-01"),
    max: new Date("9999-12-31"),
    noInvalidDate: true,
  });
  fc.assert(
    fc.property(fc.noBias(dates), (date) => {
      const iso = date.toISOString();
      assert.equal(through(type("date"), date), iso.slice(0, 10));
      assert.equal(importer(type("date"))(iso.slice(0, 10)), importer(type("date"))(date));
      assert.deepEqual(through(type("timestamp"), iso), date);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
