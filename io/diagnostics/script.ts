/**
 * The script of the diagnostics page. It puts names into the page as text nodes only. An update
 * changes text in place and moves no element that need not move, so that scrolling, a selection and
 * the focus all last.
 *
 * @module
 */

/** Its source. */
export const SCRIPT: string = String.raw`
const ROW = 28, LANE = 16;
const main = document.querySelector("main"), status = document.querySelector("[role=status]");
const dataflows = new Map();

function make(tag, attributes, ...children) {
  const element = ["svg", "path", "circle"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  element.append(...children.flat());
  return element;
}

function isSelected(element) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(element, true);
}

function write(element, text) {
  if (element.textContent !== text && !isSelected(element)) element.textContent = text;
}

// Makes these the children of an element, leaving alone those that are in place.
function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

// One line a row. Its stream keeps a lane down to its last reader; feedback climbs lanes of its own.
function drawGraph(dots, edges) {
  const lastReader = dots.map((_, at) => at), sources = dots.map(() => []);
  for (const [from, to] of edges) {
    lastReader[from] = Math.max(lastReader[from], to);
    if (from < to) sources[to].push(from);
  }
  const busyUntil = [], lanes = [];
  for (const at of dots.keys()) {
    const free = [...sources[at].map((from) => lanes[from]).sort((a, b) => a - b), ...busyUntil.keys()];
    lanes[at] = free.find((lane) => busyUntil[lane] <= at) ?? busyUntil.length;
    busyUntil[lanes[at]] = lastReader[at];
  }
  let width = busyUntil.length;
  const x = (lane) => (lane + 0.5) * LANE, y = (at) => (at + 0.5) * ROW;
  const paths = edges.map(([from, to]) => {
    const start = x(lanes[from]), end = x(lanes[to]), bend = y(to) - ROW / 2;
    const route = from < to
      ? ["V", y(to - 1), "C", start, bend, end, bend, end, y(to)]
      : ["H", x(width++), "V", y(to), "H", end];
    return make("path", { class: from < to ? "" : "back", d: ["M", start, y(from), ...route].join(" ") });
  });
  const circles = dots.map((kind, at) =>
    kind === null ? "" : make("circle", { cx: x(lanes[at]), cy: y(at), r: kind === "stage" ? 3 : 4.5, class: kind }));
  const size = { width: (width + 0.5) * LANE, height: dots.length * ROW };
  return make("svg", { ...size, role: "img", "aria-label": "The graph, flowing downwards" }, paths, circles);
}

const count = (n) => n ? n.toLocaleString("en") : "";
const bytes = (n) => !n ? "" : n < 1e6 ? Math.ceil(n / 1e3) + " kB" : (n / 1e6).toFixed(1) + " MB";
const times = (list) => "{" + list.join(", ") + "}";
// The class, title, value and format of each column of figures.
const FIGURES = [
  ["records", "Records in", (node) => node.recordsIn, count],
  ["rows", "Rows", (node) => node.operator?.rows, count],
  ["bytes", "Memory", (node) => node.operator?.bytes, bytes],
  ["time", "Time, ms", (node) => node.milliseconds, (n) => n.toFixed(1)],
  ["runs", "Runs", (node) => node.operator?.runs, count],
  ["batches", "Batches", (node) => node.operator?.batches, count],
  ["readers", "Readers", (node) => node.operator?.readers, count],
];
const TEXTS = [["frontier", "Frontier"], ["holders", "Held back by"], ["detail", "Detail"]];

class Dataflow {
  nodes = [];
  rows = new Map();
  folded = new Set();
  sortBy = -1;

  constructor() {
    const sorter = (kind, title, column) => {
      const button = make("button", {}, title);
      button.onclick = () => {
        this.sortBy = this.sortBy === column ? -1 : column;
        getSelection().removeAllRanges();
        this.draw();
      };
      return make("th", { class: kind, scope: "col" }, button);
    };
    this.sorters = FIGURES.map(([, title], column) => sorter("number", title, column));
    this.lanes = make("th", { scope: "col", "aria-label": "Graph" });
    const head = make("tr", {}, sorter("name", "Step", -1), this.lanes, this.sorters,
      TEXTS.map(([, title]) => make("th", { scope: "col" }, title)));
    this.section = make("details", { open: "" },
      make("summary", {}, this.title = make("h2", {}), this.state = make("span", { class: "state" })),
      this.failure = make("p", { class: "failure" }),
      this.errors = make("ul", { class: "errors" }),
      make("div", { class: "flow", tabindex: 0 },
        make("table", {}, make("thead", {}, head), this.body = make("tbody", {}))));
    this.section.ontoggle = () => this.draw();
  }

  // The lines to show. Each is a node, or a scope, which stands for its nodes while it is folded.
  lines() {
    const { nodes, folded, summary: { scopes } } = this;
    if (this.sortBy >= 0) {
      const value = (node) => FIGURES[this.sortBy][2](node) ?? 0;
      return nodes.toSorted((a, b) => value(b) - value(a)).map((node) => ({ node, members: [node], depth: 0 }));
    }
    const lines = [], headings = new Map();
    const pathOf = (id) => scopes[id].parent === null ? [] : [...pathOf(scopes[id].parent), id];
    for (const node of nodes) {
      const path = pathOf(node.scope), shut = path.findIndex((scope) => folded.has(scope));
      for (const [depth, scope] of path.slice(0, shut < 0 ? undefined : shut + 1).entries()) {
        if (!headings.has(scope)) lines.push(headings.set(scope, { scope, members: [], depth }).get(scope));
      }
      if (shut < 0) lines.push({ node, members: [node], depth: path.length });
      else headings.get(path[shut]).members.push(node);
    }
    return lines;
  }

  rowOf({ node, scope }) {
    const key = node ? node.id : "scope " + scope;
    if (this.rows.has(key)) return this.rows.get(key);
    const label = make(node ? "span" : "button", {}, node ? node.name : this.summary.scopes[scope].name);
    if (!node) label.onclick = () => (this.folded.delete(scope) || this.folded.add(scope), this.draw());
    const id = make("span", { class: "id" }, node ? String(node.id) : "");
    const row = make("tr", { class: node && !node.operator ? "stage" : "" },
      make("th", { class: "name", scope: "row", title: label.textContent }, id, label),
      make("td", { class: "graph" }),
      FIGURES.map(([kind]) => make("td", { class: "number " + kind })),
      TEXTS.map(([kind]) => make("td", { class: kind })));
    this.rows.set(key, row);
    return row;
  }

  holder({ node, kind, times: held, causes }) {
    const own = (kind === "messages" ? "messages for " : "") + this.nodes[node].name + " #" + node + " at " + times(held);
    return causes.length === 0 ? own : causes.join("; ") + ", through " + own;
  }

  drawRow(line, longest) {
    const { node, scope, members, depth } = line, row = this.rowOf(line), [name, , ...cells] = row.children;
    name.lastChild.style.marginLeft = 12 * depth + "px";
    if (!node) name.lastChild.setAttribute("aria-expanded", !this.folded.has(scope));
    FIGURES.forEach(([kind, , value, format], column) => {
      const total = members.reduce((sum, member) => sum + (value(member) ?? 0), 0);
      write(cells[column], members.length > 0 ? format(total) : "");
      if (kind === "time") cells[column].style.setProperty("--share", 100 * total / longest + "%");
    });
    const { operator, detail } = node ?? {}, [frontier, holders, details] = cells.slice(FIGURES.length);
    const heldBy = members.flatMap((member) => member.operator?.heldBy ?? []).map((one) => this.holder(one));
    write(frontier, !operator ? "" : operator.frontier.length > 0 ? times(operator.frontier) : "closed");
    write(holders, [...new Set(heldBy)].join("; "));
    write(details, detail ?? "");
    return row;
  }

  drawLanes(lines) {
    const places = new Map(lines.flatMap(({ members }, at) => members.map(({ id }) => [id, at])));
    const edges = this.summary.edges.map((ends) => ends.map((id) => places.get(id))).filter(([from, to]) => from !== to);
    const dots = lines.map(({ members }) =>
      members.length === 0 ? null
      : members.some(({ operator }) => operator?.heldBy.length > 0) ? "held"
      : members.some(({ operator }) => operator) ? "" : "stage");
    const shape = JSON.stringify(this.sortBy < 0 && [dots, edges]);
    if (shape === this.shape) return;
    this.shape = shape;
    this.graph?.remove();
    this.graph = this.sortBy < 0 && lines.length > 0 ? drawGraph(dots, edges) : undefined;
    this.lanes.style.minWidth = (this.graph?.getAttribute("width") ?? 0) + "px";
    if (this.graph) this.rowOf(lines[0]).children[1].append(this.graph);
  }

  draw() {
    const { name, state, asleep, failure, errors, errorCount } = this.summary;
    const now = asleep && state === "running" ? "asleep until its input changes" : state;
    const faults = errorCount === 0 ? "" : ", " + count(errorCount) + (errorCount === 1 ? " error" : " errors");
    write(this.title, "Dataflow " + name);
    write(this.state, (state === "running" && document.body.className === "stale" ? "last seen " : "") + now + faults);
    write(this.failure, failure ?? "");
    while (this.errors.children.length < errors.length) this.errors.append(make("li", {}));
    while (this.errors.children.length > errors.length) this.errors.lastChild.remove();
    errors.forEach(({ node, message }, at) => write(this.errors.children[at], "#" + node + ": " + message));
    if (!this.section.open) return;
    const lines = this.lines(), longest = this.nodes.reduce((most, node) => Math.max(most, node.milliseconds), 1e-9);
    const rows = lines.map((line) => this.drawRow(line, longest));
    if (this.sortBy < 0 || !isSelected(this.body)) arrange(this.body, rows);
    this.sorters.forEach((th, column) => th.setAttribute("aria-sort", column === this.sortBy ? "descending" : "none"));
    this.drawLanes(lines);
  }
}

function apply(changes) {
  const touched = new Set();
  for (const [row, weight] of changes.sort((a, b) => a[1] - b[1])) {
    const id = row.kind === "node" ? row.dataflow : row.id;
    if (!dataflows.has(id)) dataflows.set(id, new Dataflow());
    touched.add(id);
    if (row.kind === "node") dataflows.get(id).nodes[row.id] = row;
    else dataflows.get(id).summary = weight > 0 ? row : undefined;
  }
  for (const id of touched) dataflows.get(id).summary ? dataflows.get(id).draw() : dataflows.delete(id);
  arrange(main, [...dataflows].sort(([a], [b]) => a - b).map(([, { section }]) => section));
}

function show(text, isStale) {
  if (status.textContent !== text) status.textContent = text;
  if (isStale === (document.body.className === "stale")) return;
  document.body.className = isStale ? "stale" : "";
  for (const dataflow of dataflows.values()) dataflow.draw();
}

function connect() {
  const socket = new WebSocket(new URL("frames?beat", location.href).href.replace(/^http/, "ws"));
  let heardAt, patience, hasEnded;
  const watchdog = setInterval(() => {
    const silence = performance.now() - heardAt;
    if (silence > patience) show("No word for " + Math.floor(silence / 1000) + " s: the program is busy or blocked", true);
  }, 250);
  socket.onmessage = ({ data }) => {
    const { worker, changes, interval, last } = JSON.parse(data);
    hasEnded = last;
    if (heardAt === undefined) dataflows.clear();
    heardAt = performance.now();
    patience = 2 * interval + 1000;
    apply(changes);
    show("Live: worker " + worker + ", " + dataflows.size + (dataflows.size === 1 ? " dataflow" : " dataflows"), false);
  };
  socket.onclose = () => {
    clearInterval(watchdog);
    if (heardAt !== undefined) {
      show(hasEnded ? "Ended: this is the final state" : "Disconnected: the program has crashed or is out of reach", true);
    }
    setTimeout(connect, 2000);
  };
}
connect();
`;
