import assert from "node:assert/strict";
import { Deferred } from "./deferred.ts";

Deno.test("errors from before, in and during the actions are all thrown, once", () => {
  const deferred = new Deferred();
  deferred.report("before");
  deferred.defer(() => deferred.report("during"));
  deferred.defer(() => {
    throw "in";
  });
  assert.throws(() => deferred.settle(), { errors: ["before", "in", "during"] });
  deferred.settle();
});
