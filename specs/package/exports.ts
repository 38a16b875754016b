/** Lists every export with its signature, as the source has it. Run it to rewrite `exports.txt`. */
import { readdirSync, readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { read, ROOT, run } from "./_support.ts";

interface Located {
  location: { filename: string; line: number };
  accessibility?: string;
}

interface Declaration extends Located {
  kind: string;
  def: Partial<Record<"constructors" | "properties" | "methods", Located[]>> & {
    elements?: Named[];
    target?: Located["location"];
  };
}

interface Named {
  name: string;
  declarations: Declaration[];
}

const HELPER = /@internal(?:(?!\*\/)[^])*\*\/\n(?=(?:export )?(?:type|interface|abstract class) )/g;

// The declaration that `source` starts with, with no comments. Only a type or interface keeps its body.
function signature(source: string): string {
  const text = source.replace(/\/\*\*[^]*?\*\/|^ *\/\/.*/gm, "").replace(/^\s*export /, "");
  const isType = /^(type|interface) /.test(text);
  let depth = 0, end = 0;
  for (const { 0: token, index } of text.matchAll(/ \{\}?\n| = |=>|[;<>()[\]{}]/g)) {
    end = index;
    if (depth === 0 && (token === ";" || (!isType && token.startsWith(" ")))) break;
    if (/^ ?[<([{]\n?$/.test(token)) depth++;
    else if (
      /^[>)\]}]$/.test(token) && --depth === 0 && token === "}" && text.startsWith("interface")
    ) {
      end++;
      break;
    }
  }
  const line = text.slice(0, end).replace(/(?<=[(<[])\s+|,\s+(?=[)>\]])/g, "").replace(/\s+/g, " ")
    .trim();
  return line.startsWith("interface") ? line.replace(/(?<=^[^{]*\{|;) (?!\})/g, "\n    ") : line;
}

function signatureAt({ filename, line }: Located["location"]): string {
  return signature(readFileSync(new URL(filename), "utf8").split(/\r?\n/).slice(line).join("\n"));
}

function describe({ name, declarations }: Named): string[] {
  return declarations.flatMap(({ kind, location, def }) => {
    if (kind === "namespace") return def.elements!.flatMap(describe).map((line) => `  ${line}`);
    const members = kind === "class" ? [def.constructors, def.properties, def.methods] : [];
    return [
      signatureAt(def.target ?? location),
      ...members.flatMap((list) => list ?? [])
        .filter(({ accessibility }) => accessibility !== "private")
        .map(({ location }) => `  ${signatureAt(location)}`),
    ];
  }).reduce((lines, line) => lines.includes(`  ${line}`) ? lines : [...lines, `  ${line}`], [name]);
}

// The types that signatures use and no entry point exports. `deno doc --lint` wants them tagged.
function helpers(folders: string[]): string[] {
  return folders.flatMap((folder) =>
    readdirSync(ROOT + folder, { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith(".ts"))
      .map((name) => read(`${folder}/${name}`).replaceAll("\r", ""))
      .flatMap((text) => text.split(HELPER).slice(1).map(signature))
  ).sort();
}

/** The text that `exports.txt` should have. A name in several entry points is described once. */
export async function listExports(): Promise<string> {
  const { name, exports, publish } = JSON.parse(read("deno.json"));
  const paths = Object.values<string>(exports);
  const { nodes } = JSON.parse(await run(ROOT, "deno", "doc", "--json", ...paths));
  const lines = [], seen = new Set<string>();
  for (const [entry, path] of Object.entries<string>(exports)) {
    lines.push(`# ${name}${entry.slice(1)}`);
    const symbols: Named[] = nodes[new URL(path, pathToFileURL(ROOT)).href].symbols;
    for (const symbol of symbols.sort((a, b) => a.name < b.name ? -1 : 1)) {
      const text = describe(symbol).join("\n");
      lines.push(seen.has(text) ? symbol.name : text);
      seen.add(text);
    }
    lines.push("");
  }
  const folders = publish.include.filter((path: string) => /^[a-z]+$/.test(path));
  return [...lines, "# Used in signatures, and not exported", ...helpers(folders), ""].join("\n");
}

if (import.meta.main) {
  Deno.writeTextFileSync(new URL("exports.txt", import.meta.url), await listExports());
}
