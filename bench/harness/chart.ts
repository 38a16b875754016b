/** Results as an SVG chart: a row a case, a panel a peer, and a mark for each ratio. */
import { times } from "./format.ts";
import { ratiosOf } from "./ratios.ts";
import { type Results, titleOf } from "./results.ts";
import { LARGE } from "./targets.ts";

const PANELS = [
  { peer: "db-ivm", title: "Against db-ivm", ticks: [0.25, 1, 4, 16, 64] },
  { peer: "rust", title: "Against Rust Differential", ticks: [0.125, 0.25, 0.5, 1, 2, 4, 8] },
];
const MARKS = [
  { metric: "load", colour: "#0072b2", shape: "M-4-4h8v8h-8z" },
  { metric: "1 change", colour: "#d55e00", shape: "M0-5l5 9h-10z" },
  { metric: "1000 changes", colour: "#009e73", shape: "M0-5l5 5l-5 5l-5-5z" },
];
const [LEFT, TOP, ROW, PANEL, GAP] = [290, 76, 20, 280, 44];

function text(x: number, y: number, anchor: string, content: string): string {
  const escaped = content.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<text x="${x}" y="${y}" text-anchor="${anchor}">${escaped}</text>`;
}

function mark({ colour, shape }: (typeof MARKS)[number], x: number, y: number): string {
  return `<path transform="translate(${x} ${y})" d="${shape}" fill="${colour}" opacity=".85"/>`;
}

export function chart({ cases }: Results): string {
  const rows = cases.filter(({ size }) => size >= LARGE)
    .map((self) =>
      ratiosOf(self).filter(({ peer, metric }) =>
        PANELS.some((panel) => panel.peer === peer) && MARKS.some((mark) => mark.metric === metric)
      )
    )
    .filter((ratios) => ratios.length > 0);
  const width = LEFT + PANELS.length * (PANEL + GAP);
  const bottom = TOP + rows.length * ROW;
  const parts = [
    `<rect width="100%" height="100%" fill="#fff"/>`,
    text(12, 22, "start", "How many times faster Tideline is (right of 1× is ahead)"),
    ...MARKS.flatMap((one, i) => [
      mark(one, width - 330 + i * 100, 18),
      text(width - 320 + i * 100, 22, "start", one.metric),
    ]),
    ...rows.flatMap((ratios, i) => [
      i % 2 ? "" : `<rect y="${TOP + i * ROW}" width="100%" height="${ROW}" fill="#f3f5f7"/>`,
      text(LEFT - 20, TOP + i * ROW + 14, "end", titleOf(ratios[0].case)),
    ]),
  ];
  for (const [index, { peer, title, ticks }] of PANELS.entries()) {
    const left = LEFT + index * (PANEL + GAP);
    // A ratio beyond the axis is drawn just outside it.
    const x = (ratio: number): number => {
      const share = Math.log(ratio / ticks[0]) / Math.log(ticks.at(-1)! / ticks[0]);
      return Math.round(left + PANEL * Math.min(Math.max(share, -0.03), 1.03));
    };
    parts.push(text(left + PANEL / 2, TOP - 26, "middle", title));
    for (const tick of ticks) {
      const stroke = tick === 1 ? "#222" : "#ccd";
      parts.push(`<path d="M${x(tick)} ${TOP}V${bottom}" stroke="${stroke}"/>`);
      parts.push(text(x(tick), TOP - 6, "middle", tick < 1 ? `1/${1 / tick}` : times(tick)));
    }
    for (const [i, ratios] of rows.entries()) {
      for (const one of MARKS) {
        const ratio = ratios.find((ratio) => ratio.peer === peer && ratio.metric === one.metric);
        if (ratio) parts.push(mark(one, x(ratio.value), TOP + i * ROW + ROW / 2));
      }
    }
  }
  const size = `viewBox="0 0 ${width} ${bottom + 12}" width="${width}"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="12">`,
    ...parts.filter(Boolean),
    "</svg>\n",
  ].join("\n");
}
