/** Reading, testing and editing JSON. Each works on a document's text, one level at a time. */

import { compareDecimalTexts } from "../types/decimal.ts";
import {
  jsonArray,
  jsonbObject,
  jsonKind,
  jsonMember,
  jsonMembers,
  jsonParts,
  jsonScalarText,
  MAX_JSON_DEPTH,
  type Member,
  tooDeep,
  unquote,
} from "../types/json.ts";
import { badArgument, type Overload, partial, total } from "./overload.ts";

type Path = readonly (string | null)[];

function element(text: string, index: number): string | null {
  return text[0] === "[" ? jsonParts(text).at(index) ?? null : null;
}

function isIndex(step: string): boolean {
  return /^\s*[-+]?\d+$/.test(step) && Math.abs(Number(step)) <= 0x7fffffff;
}

/** The member or element that one step of a path names. */
export function jsonStep(text: string, step: string): string | null {
  return text[0] === "[" && isIndex(step) ? element(text, Number(step)) : jsonMember(text, step);
}

function follow(text: string, path: Path): string | null {
  return path.reduce<string | null>(
    (at, step) => at === null || step === null ? null : jsonStep(at, step),
    text.trim(),
  );
}

/** The texts inside a value, which must be an array or an object as `wanted` says. */
export function partsOf(text: string, wanted: "array" | "object", action: string): string[] {
  const kind = jsonKind(text.trim());
  if (kind === wanted) return jsonParts(text.trim());
  throw badArgument(action, `the value is a JSON ${kind}, and not an ${wanted}`);
}

function contains(a: string, b: string): boolean {
  const kind = jsonKind(a);
  if (a === b || kind !== jsonKind(b)) return a === b;
  if (kind === "number") return compareDecimalTexts(a, b) === 0;
  if (kind === "array") {
    const items = jsonParts(a);
    return jsonParts(b).every((wanted) => items.some((item) => contains(item, wanted)));
  }
  if (kind !== "object") return false;
  const wanted = jsonMembers(b), members = wanted.length > 4 ? new Map(jsonMembers(a)) : undefined;
  return wanted.every(([key, value]) => {
    const found = members ? members.get(key) : jsonMember(a, key, true);
    return typeof found === "string" && contains(found, value);
  });
}

function isScalar(text: string): boolean {
  return text[0] !== "[" && text[0] !== "{";
}

/** At the top, and only there, an array also contains a bare scalar. */
function containsAtTop(a: string, b: string): boolean {
  return contains(a, a[0] === "[" && isScalar(b) ? `[${b}]` : b);
}

function asItems(text: string): string[] {
  return text[0] === "[" ? jsonParts(text) : [text];
}

function hasKey(text: string, key: string): boolean {
  return text[0] === "{"
    ? jsonMember(text, key, true) !== null
    : asItems(text).includes(JSON.stringify(key));
}

function requireContainer(text: string, action: string): void {
  if (isScalar(text)) throw badArgument(action, `the value is a JSON ${jsonKind(text)}`);
}

function without(text: string, keys: Path): string {
  requireContainer(text, "delete a key");
  if (text[0] === "{") return jsonbObject(jsonMembers(text).filter(([key]) => !keys.includes(key)));
  return jsonArray(
    jsonParts(text).filter((item) => item[0] !== '"' || !keys.includes(unquote(item))),
  );
}

/** What to do at the end of a path. With no `value`, what is there is deleted. */
interface Edit {
  readonly value?: string;
  readonly create?: boolean;
  readonly insert?: "before" | "after";
}

function edit(text: string, path: Path, change: Edit): string {
  requireContainer(text, "follow a path");
  const empty = text.length === 2 && !change.create;
  return path.length === 0 || empty ? text : editAt(text, path, 0, change);
}

function editAt(text: string, path: Path, depth: number, change: Edit): string {
  const step = path[depth], last = depth === path.length - 1, { value, create, insert } = change;
  if (step === null) throw badArgument("follow a path", `step ${depth + 1} is NULL`, "22004");
  if (isScalar(text)) return text;
  if (text[0] === "{") {
    const members = new Map(jsonMembers(text)), old = members.get(step);
    if (old === undefined && !(last && create)) return text;
    if (!last) members.set(step, editAt(old!, path, depth + 1, change));
    else if (value === undefined) members.delete(step);
    else if (old !== undefined && insert) {
      throw badArgument("insert a key", `"${step}" is there already`);
    } else members.set(step, value);
    return jsonbObject(members);
  }
  if (!isIndex(step)) throw badArgument("follow a path", `"${step}" is not an index`, "22P02");
  const items = jsonParts(text), at = Number(step) + (Number(step) < 0 ? items.length : 0);
  if (at < 0 || at >= items.length) {
    if (last && create) items.splice(Math.max(at, 0), 0, value!);
  } else if (!last) items[at] = editAt(items[at], path, depth + 1, change);
  else if (value === undefined) items.splice(at, 1);
  else items.splice(at + Number(insert === "after"), insert ? 0 : 1, value);
  return jsonArray(items);
}

function stripNulls(text: string, space: string, depth: number): string {
  if (depth > MAX_JSON_DEPTH) throw tooDeep();
  const inner = (part: string) => stripNulls(part, space, depth + 1);
  if (isScalar(text)) return text[0] === '"' ? JSON.stringify(unquote(text)) : text;
  if (text[0] === "[") return `[${jsonParts(text).map(inner).join(`,${space}`)}]`;
  const write = ([key, value]: Member) => `${JSON.stringify(key)}:${space}${inner(value)}`;
  return `{${
    jsonMembers(text).filter(([, value]) => value !== "null").map(write).join(`,${space}`)
  }}`;
}

function pretty(text: string, margin: string): string {
  if (isScalar(text)) return text;
  const indent = `${margin}    `;
  const lines = text[0] === "["
    ? jsonParts(text).map((item) => indent + pretty(item, indent))
    : jsonMembers(text).map(([key, value]) =>
      `${indent}${JSON.stringify(key)}: ${pretty(value, indent)}`
    );
  return text[0] + lines.join(",") + margin + text.at(-1);
}

function readers(kind: string): Overload[] {
  const member = (text: string, key: string) =>
    kind === "jsonb" ? jsonMember(text, key, true) : jsonMember(text.trim(), key);
  // To an index, a `jsonb` scalar is an array of itself.
  const nth = (text: string, index: number) =>
    element(kind === "jsonb" && isScalar(text) ? `[${text}]` : text.trim(), index);
  return [
    total(
      `->(${kind}, text): ${kind}`,
      member,
    ),
    total(
      `->>(${kind}, text): text`,
      (text: string, key: string) => jsonScalarText(member(text, key)),
    ),
    total(`->(${kind}, int4): ${kind}`, nth),
    total(
      `->>(${kind}, int4): text`,
      (text: string, index: number) => jsonScalarText(nth(text, index)),
    ),
    total(`#>(${kind}, text[]): ${kind}`, follow),
    total(
      `#>>(${kind}, text[]): text`,
      (text: string, path: Path) => jsonScalarText(follow(text, path)),
    ),
    total(
      `${kind}_extract_path(${kind}, text...): ${kind}`,
      (text: string, ...path: string[]) => follow(text, path),
    ),
    total(
      `${kind}_extract_path_text(${kind}, text...): text`,
      (text: string, ...path: string[]) => jsonScalarText(follow(text, path)),
    ),
    total(`${kind}_typeof(${kind}): text`, (text: string) => jsonKind(text.trim())),
    partial(
      `${kind}_array_length(${kind}): int4`,
      (text: string) => partsOf(text, "array", "get a length").length,
    ),
    total(
      `${kind}_strip_nulls(${kind}): ${kind}`,
      (text: string) => stripNulls(text.trim(), kind === "jsonb" ? " " : "", 0),
    ),
  ];
}

/** The functions and operators that take JSON. */
export function jsonFunctions(): Overload[] {
  return [
    ...readers("json"),
    ...readers("jsonb"),
    total("@>(jsonb, jsonb): bool", containsAtTop),
    total("<@(jsonb, jsonb): bool", (a: string, b: string) => containsAtTop(b, a)),
    total("? jsonb_exists(jsonb, text): bool", hasKey),
    total(
      "?|(jsonb, text[]): bool",
      (text: string, keys: Path) => keys.some((key) => key !== null && hasKey(text, key)),
    ),
    total(
      "?&(jsonb, text[]): bool",
      (text: string, keys: Path) => keys.every((key) => key === null || hasKey(text, key)),
    ),
    total(
      "||(jsonb, jsonb): jsonb",
      (a: string, b: string) =>
        a[0] === "{" && b[0] === "{"
          ? jsonbObject([...jsonMembers(a), ...jsonMembers(b)])
          : jsonArray([...asItems(a), ...asItems(b)]),
    ),
    partial("-(jsonb, text): jsonb", (text: string, key: string) => without(text, [key])),
    partial("-(jsonb, text[]): jsonb", without),
    partial("-(jsonb, int4): jsonb", (text: string, index: number) => {
      partsOf(text, "array", "delete an element");
      return edit(text, [String(index)], {});
    }),
    partial("#-(jsonb, text[]): jsonb", (text: string, path: Path) => edit(text, path, {})),
    partial(
      "jsonb_set(jsonb, text[], jsonb, bool?): jsonb",
      (text: string, path: Path, value: string, create = true) =>
        edit(text, path, { value, create }),
    ),
    partial(
      "jsonb_insert(jsonb, text[], jsonb, bool?): jsonb",
      (text: string, path: Path, value: string, after = false) =>
        edit(text, path, { value, create: true, insert: after ? "after" : "before" }),
    ),
    total("jsonb_pretty(jsonb): text", (text: string) => pretty(text, "\n")),
  ];
}
