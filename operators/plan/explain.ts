import { requireOptions } from "../../data/options.ts";
import type { Dataflow } from "../../timely/graph/dataflow.ts";
import type { Worker } from "../../timely/worker.ts";
import { type DataflowDescription, describeDataflow, type NodeDescription } from "./description.ts";

/** Settings of {@linkcode explain}. */
export interface ExplainOptions {
  /** By default "text". */
  readonly format?: "text" | "mermaid";
}

/**
 * The graph of a dataflow, or of each that a worker is running: its operators with the rows they
 * hold and the time they have taken, and what holds back each output that lags.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { explain, Input, Worker } from "@tideline/dataflow";
 *
 * using worker = new Worker();
 * const fast = worker.dataflow((scope) => {
 *   const fast = new Input<number>(scope, { name: "fast" });
 *   const slow = new Input<number>(scope, { name: "slow" });
 *   fast.collection.concat(slow.collection).view();
 *   return fast;
 * });
 * fast.advanceTo(5);
 * worker.step();
 * assert.match(explain(worker), /view is at 0, held back by #1 input "slow" at 0/);
 * ```
 */
export function explain(
  subject: Worker | Dataflow,
  options: ExplainOptions = {},
): string {
  requireOptions("explain", options, ["format"]);
  const graphs = ("dataflows" in subject ? subject.dataflows : [subject]).map(describeDataflow);
  const { format = "text" } = options;
  if (format === "text") return graphs.map((graph) => textOf(graph).join("\n")).join("\n\n");
  if (format === "mermaid") return ["flowchart TD", ...graphs.flatMap(mermaidOf)].join("\n");
  throw new RangeError(`Cannot explain in the format "${format}": it is not text or mermaid`);
}

function figuresOf({ operator }: NodeDescription): string {
  if (operator === null) return "";
  const { rows, milliseconds } = operator;
  return `${rows} ${rows === 1 ? "row" : "rows"}, ${milliseconds.toFixed(1)} ms`;
}

// One line for each node that lags and that nothing reads.
function lagsOf({ nodes, edges, holders }: DataflowDescription): Map<number, string> {
  const read = new Set(edges.map(([from]) => from)), lags = new Map<number, string>();
  for (const { id, operator } of nodes) {
    if (read.has(id) || !operator?.heldBy.length) continue;
    const causes = operator.heldBy.map((position) => {
      const { node, kind, times, causes } = holders[position];
      const what = kind === "messages" ? "messages for " : "";
      const own = `${what}#${node} ${nodes[node].name} at ${times.join(" and ")}`;
      return causes.length === 0 ? own : `${causes.join("; ")}, through ${own}`;
    });
    lags.set(id, `at ${operator.frontier.join(" and ")}, held back by ${causes.join("; ")}`);
  }
  return lags;
}

function textOf(graph: DataflowDescription): string[] {
  const { name, state, failure, scopes, nodes, edges } = graph;
  const sources = nodes.map((): string[] => []);
  for (const [from, to] of edges) sources[to].push(`#${from}`);
  const path = (scope: number): string[] => {
    const { parent, name } = scopes[scope];
    return parent === null ? [] : [...path(parent), name];
  };
  const lines = nodes.map((node) =>
    [
      `  #${node.id} ${[...path(node.scope), node.name].join(" / ")}`,
      sources[node.id].length > 0 ? ` <- ${sources[node.id].join(", ")}` : "",
      node.operator ? ` (${figuresOf(node)})` : "",
    ].join("")
  );
  return [
    `dataflow "${name}": ${state}${failure === null ? "" : `. ${failure}`}`,
    ...lines,
    ...graph.errors.map(({ node, message }) => `  #${node} has an error. ${message}`),
    ...Array.from(lagsOf(graph), ([id, lag]) => `  #${id} ${nodes[id].name} is ${lag}`),
  ].map((line) => line.replace(/\p{Cc}/gu, (control) => `\\u{${hex(control)}}`));
}

function hex(character: string): string {
  return character.codePointAt(0)!.toString(16);
}

// What Mermaid finds even in escaped text: maths, icons, `\n`, emphasis and its own placeholders.
const OPENERS = /\$(?=\$)|:(?=fa-)|\\(?=n)|[*~ﬂ¶]|(?<![\p{L}\p{N}])_/gu;

// Mermaid reads markup, HTML and its own syntax inside a label, so punctuation is escaped, as is the
// space of a `direction LR`. A space of no width follows each opener.
function label(...lines: string[]): string {
  const escape = (line: string) =>
    line.replace(OPENERS, "$&\ufeff")
      .replace(
        /[^\p{L}\p{N} .,]|(?<=direction) /gu,
        (character) => `#${character.codePointAt(0)};`,
      );
  return `["${lines.filter(Boolean).map(escape).join("<br>") || " "}"]`;
}

function mermaidOf(graph: DataflowDescription): string[] {
  const { scopes, nodes, edges } = graph, lags = lagsOf(graph), prefix = `d${graph.id}`;
  const subgraph = (scope: number): string[] => [
    `subgraph ${prefix}s${scope}${label(scopes[scope].name)}`,
    ...nodes.filter((node) => node.scope === scope).map((node) =>
      `${prefix}n${node.id}${
        label(`#${node.id} ${node.name}`, figuresOf(node), lags.get(node.id) ?? "")
      }`
    ),
    ...scopes.filter(({ parent }) => parent === scope).flatMap(({ id }) => subgraph(id)),
    "end",
  ];
  return [...subgraph(0), ...edges.map(([from, to]) => `${prefix}n${from} --> ${prefix}n${to}`)]
    .map((line) => `  ${line}`);
}
