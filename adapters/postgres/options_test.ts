import assert from "node:assert/strict";
import { inspect } from "node:util";
import { checkOptions, tableNames } from "./options.ts";

Deno.test("bad options are refused without showing the password", () => {
  const url = "postgres://app:s3cret@db.example/shop";
  for (
    const options of [
      url,
      new URL(url),
      [url],
      {},
      { url: new URL(url) },
      { url, table: "t" },
      { url, tables: [] },
      { url, tables: "t" },
      { url, slot: 'a"b' },
      { url: "host=db password=s3cret" },
      ...[..."/?#"].map((mark) => ({ url: url.replace("s3", `12${mark}s3`) })),
    ]
  ) {
    assert.throws(
      () => checkOptions(options),
      (error) => /^Cannot follow/.test(error.message) && !inspect(error).includes("s3cret"),
    );
  }
  for (const good of [url, "postgresql:///shop?host=/tmp", "postgres://db/shop?user=a@b"]) {
    checkOptions({ url: good });
  }
});

Deno.test("tables are named as in SQL", () => {
  assert.deepEqual(tableNames(["Orders", "public.orders", 'App."A ""b"".c"', "Ärm"]), [
    { schema: "public", table: "orders" },
    { schema: "app", table: 'A "b".c' },
    { schema: "public", table: "Ärm" },
  ]);
  for (const bad of ["a b", "a.b.c", '"a', "", 1]) {
    assert.throws(() => tableNames([bad]), /no table's/);
  }
});
