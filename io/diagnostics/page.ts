/**
 * The files of the diagnostics page. They are strings, so that they travel with the package on any
 * registry.
 *
 * @module
 */

import { SCRIPT } from "./script.ts";

const HTML = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tideline diagnostics</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="page.css">
<header><h1>Tideline</h1><p role="status">Connecting</p></header>
<main></main>
<script type="module" src="page.js"></script>
</html>
`;

const STYLE = `
:root {
  color-scheme: light dark;
  --ink: light-dark(#17232e, #dde6ed);
  --faint: light-dark(#5b6b78, #93a4b1);
  --paper: light-dark(#fff, #121a21);
  --rule: light-dark(#e3e9ee, #26333e);
  --flow: light-dark(#0b6e99, #5cb8e0);
  --held: light-dark(#a44a00, #ffb366);
  --loop: light-dark(#7a3fb0, #c49af0);
}
body { margin: 0; padding: 0 min(24px, 2vw) 24px; font: 14px system-ui, sans-serif; color: var(--ink); background: var(--paper) }
header { position: sticky; top: 0; z-index: 4; height: 48px; display: flex; gap: 16px; align-items: center; background: var(--paper) }
h1 { font-size: 20px; margin: 0 }
header p { margin: 0; line-height: 16px }
summary { padding: 10px 0; cursor: pointer; overflow-wrap: anywhere }
h2 { display: inline; font-size: 16px }
.state { margin-left: 8px }
.state, header p, thead th, .stage, .id, .detail { color: var(--faint); font-weight: normal }
.stale header p, .stale .state, .holders, .failure, .errors { color: var(--held) }
.stale table { opacity: .6 }
.failure, .errors { margin: 0 0 8px; overflow-wrap: anywhere }
.failure:empty, .errors:empty { display: none }
.flow { overflow: auto; max-height: calc(100dvh - 64px); scroll-margin-top: 48px }
table { border-spacing: 0; min-width: 100%; font-variant-numeric: tabular-nums }
th, td {
  height: 28px; padding: 0 10px; box-sizing: border-box; text-align: left; font-weight: normal;
  white-space: nowrap; box-shadow: inset 0 -1px var(--rule);
}
thead th { position: sticky; top: 0; z-index: 2; background: var(--paper) }
.name {
  position: sticky; left: 0; z-index: 1; background: var(--paper);
  max-width: min(320px, 42vw); overflow: hidden; text-overflow: ellipsis;
}
thead .name { z-index: 3 }
.id { display: inline-block; min-width: 2.2em }
button { all: unset; cursor: pointer; line-height: 28px }
button:focus-visible { outline: 2px solid var(--flow); outline-offset: -2px }
[aria-sort=descending] button::after { content: " ▾" }
[aria-expanded=true]::before { content: "▾ " }
[aria-expanded=false]::before { content: "▸ " }
td.graph:has(svg) { position: relative }
svg { position: absolute; top: 0; left: 0 }
path { fill: none; stroke: var(--flow); stroke-width: 1.5 }
path.back { stroke: var(--loop); stroke-dasharray: 4 3 }
circle { fill: var(--flow); stroke: var(--flow); stroke-width: 1.5 }
circle.stage { fill: var(--paper) }
circle.held { fill: var(--held); stroke: var(--held) }
.number { text-align: right }
.time { background: linear-gradient(to left, var(--rule) var(--share), transparent 0) }
`;

/** The page's files, by path. */
export const ASSETS: ReadonlyMap<string, { readonly type: string; readonly text: string }> =
  new Map([
    ["/", { type: "text/html", text: HTML }],
    ["/page.css", { type: "text/css", text: STYLE }],
    ["/page.js", { type: "text/javascript", text: SCRIPT }],
  ]);
