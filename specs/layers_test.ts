import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const MAY_IMPORT = {
  data: [],
  lattice: ["data"],
  trace: ["data", "lattice"],
  timely: ["data", "lattice"],
  operators: ["data", "lattice", "trace", "timely"],
  io: ["data", "lattice", "trace", "timely", "operators"],
  sql: ["data", "lattice", "trace", "timely", "operators", "io"],
  adapters: ["data", "lattice", "trace", "timely", "operators", "io", "sql"],
};

function sources(folder) {
  return readdirSync(root + folder, { recursive: true })
    .map((name) => `${folder}/${name.replaceAll("\\", "/")}`)
    .filter((path) => /(?<!_test|_check)\.tsx?$/.test(path) && !/\/(_|target\/)/.test(path));
}

function code(path) {
  return readFileSync(root + path, "utf8").replace(/^\s*(\/\*[^]*?\*\/|\/\/.*)/gm, "");
}

function importsOf(path) {
  const statements = code(path).matchAll(/^(?:import|export)( type)?\b[^;"=(]*? from "([^"]+)"/gm);
  return [...statements].map(([, type, from]) => ({
    from,
    target: from.startsWith(".") ? posix.join(posix.dirname(path), from) : undefined,
    typeOnly: type !== undefined,
  }));
}

const library = Object.keys(MAY_IMPORT).flatMap(sources);

Deno.test("each layer imports only the layers below it, by relative path", () => {
  assert.ok(library.flatMap(importsOf).length > 300);
  for (const path of library) {
    const [layer] = path.split("/");
    for (const { from, target } of importsOf(path)) {
      const allowed = target === undefined
        ? layer === "io" && from.startsWith("node:") ||
          path.startsWith("sql/parse/") && from === "libpg-query" ||
          path.startsWith("adapters/postgres/") &&
            /^(node:|pg$|pg-logical-replication$)/.test(from) ||
          path === "adapters/react/hooks.ts" && from === "react"
        : [layer, ...MAY_IMPORT[layer]].includes(target.split("/")[0]);
      assert.ok(allowed, `${path} imports ${from}`);
    }
  }
});

Deno.test("no modules import each other in a cycle, types aside", () => {
  const done = new Set();
  const visit = (path, trail) => {
    assert.ok(!trail.includes(path), [...trail, path].join(" -> "));
    if (done.has(path)) return;
    for (const { target, typeOnly } of importsOf(path)) {
      if (target && !typeOnly) visit(target, [...trail, path]);
    }
    done.add(path);
  };
  for (const path of library) visit(path, []);
});

Deno.test("even by types, only a graph's parts and the two fronts of a query refer to each other", () => {
  const imports = new Map(
    library.map((path) => [path, importsOf(path).flatMap(({ target }) => target ?? [])]),
  );
  const inCycles = library.filter((path) => {
    const reached = new Set(imports.get(path));
    for (const file of reached) for (const next of imports.get(file) ?? []) reached.add(next);
    return reached.has(path) && !/^(sql|adapters)\//.test(path);
  });
  const allowed =
    /^timely\/(graph\/|progress\/|worker|logging\/events)|^operators\/(collection|arranged\/(arranged|shared))/;
  assert.ok(inCycles.includes("timely/worker.ts"));
  assert.deepEqual(inCycles.filter((path) => !allowed.test(path)), []);
});

Deno.test("only io and adapters touch the host, and folders go one level deep", () => {
  for (const path of library) {
    assert.ok(path.split("/").length <= 3, path);
    if (/^(io|adapters)\//.test(path)) continue;
    assert.doesNotMatch(code(path), /\b(Deno|Bun|process)\.\w/, path);
  }
});

Deno.test("the edge service loads lattices and values, and nothing of the engine", () => {
  for (const path of sources("adapters/edge")) {
    for (const { from, target } of importsOf(path)) {
      assert.match(target ?? from, /^(data|lattice|adapters\/edge)\//, path);
    }
  }
});

Deno.test("only SQL, the follower and the React hooks load a dependency, and each only its own", () => {
  const { exports } = JSON.parse(readFileSync(root + "deno.json", "utf8"));
  const own = {
    "./sql": ["libpg-query"],
    "./postgres": ["libpg-query", "pg", "pg-logical-replication"],
    "./react": ["react"],
  };
  for (const [entry, path] of Object.entries(exports)) {
    const files = new Set([posix.normalize(path)]), packages = new Set();
    for (const file of files) {
      for (const { from, target, typeOnly } of importsOf(file)) {
        if (typeOnly || from.startsWith("node:")) continue;
        if (target) files.add(target);
        else packages.add(from);
      }
    }
    assert.deepEqual([...packages].sort(), own[entry] ?? [], entry);
  }
});

Deno.test("examples and benchmarks use only the package's exports", () => {
  for (const path of ["examples", "bench"].flatMap(sources)) {
    for (const { from, target } of importsOf(path)) {
      assert.ok(!(target?.split("/")[0] in MAY_IMPORT), `${path} imports ${from}`);
    }
  }
});
