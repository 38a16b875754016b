/** An edges file, as people, spreadsheets and graph tools write it. */
import { type Banner, bannerIn } from "./banners.ts";
import { type Columns, layoutOf } from "./columns.ts";
import {
  EMPTY_NAME,
  filled,
  isNumber,
  type Row,
  rowOf,
  rowsOf,
  UNCLOSED,
  widthOf,
} from "./fields.ts";
import { badLine, everyLineOf, isBlank, type Line, MAX_LINE } from "./lines.ts";
import type { Edge } from "./query.ts";

/** How many rows are looked at for titles and a header. */
const TOP_ROWS = 20;
/** What NetworkX writes after each edge. */
const ATTRIBUTES = / \{('.*)?\}$/;
/** A cell whose formula failed, such as `#N/A` or `#DIV/0!`. It starts no comment. */
const FAILED_CELL = /^#(N\/A|[A-Z/0]+[!?])($|[\t,;])/;

export interface ReadOptions {
  /** Names that show the first line to be an edge. */
  readonly roots?: readonly string[];
  /** Every edge goes both ways, whatever the file says. */
  readonly undirected?: boolean;
  readonly warn?: (message: string) => void;
  /** Gets the number of edges read so far. */
  readonly onProgress?: (edges: number) => void;
}

export interface EdgeList {
  /** An edge that goes both ways is here once for each. */
  readonly edges: Edge[];
  /** Whether all of them do. */
  readonly undirected: boolean;
}

/** An edge and its reverse, unless it is its own. */
export function bothWays(edge: Edge): Edge[] {
  return edge[0] === edge[1] ? [edge] : [edge, [edge[1], edge[0]]];
}

/** Every edge in the file, without a title or header that is plainly one. */
export async function readEdgeList(path: string, options: ReadOptions = {}): Promise<EdgeList> {
  const reader = new EdgeReader(path, options);
  for await (const lines of everyLineOf(path)) {
    reader.take(lines);
    options.onProgress?.(reader.edges.length);
  }
  return reader.finish();
}

class EdgeReader {
  readonly edges: Edge[] = [];
  #banner: Banner | undefined;
  #size: { nodes: number; entries: number } | undefined;
  #lastComment: Line | undefined;
  /** A line whose last cell goes on in the next. */
  #unclosed: Line | undefined;
  /** Lines that are not yet edges. The first wait here until the columns are known. */
  #waiting: Line[] = [];
  #columns: Columns | undefined;
  #headings: Row[] = [];
  #first: Row | undefined;
  #separator = "";
  readonly #doubts = new Set<string>();
  #rows = 0;
  #undirectedRows = 0;

  constructor(readonly path: string, readonly options: ReadOptions) {}

  take(lines: readonly Line[]): void {
    for (const line of lines) this.#takeLine(line);
    if (this.#columns || this.#waiting.length >= TOP_ROWS) this.#flush();
  }

  finish(): EdgeList {
    const { path, edges, options: { roots = [] } } = this;
    if (this.#waiting.length > 0) this.#flush();
    if (this.#unclosed) throw badLine(path, this.#unclosed, UNCLOSED);
    if (this.#size && this.#size.entries !== this.#rows) {
      const cause = `it has ${this.#rows} entries, and its size line says ${this.#size.entries}`;
      throw new Error(`Cannot read ${path}: ${cause}`);
    }
    if (edges.length === 0) throw new Error(`Cannot read ${path}: it has no edges`);

    const { from, to, width, isNamed } = this.#columns!, { fields, line } = this.#first!;
    const usesOf = (pair: readonly string[]) =>
      edges.filter(([a, b]) => pair.includes(a) || pair.includes(b)).length;
    const late: Edge[] = [];
    for (const { fields, line } of this.#headings) {
      // A pair whose names come up far below the top was an edge after all.
      const pair = filled(fields) as Edge;
      if (pair.length === 2 && width === 2 && from === 0 && usesOf(pair) > 0) {
        late.push(...this.#isUndirected ? bothWays(pair) : [pair]);
      } else this.#note(`skipped the heading ${JSON.stringify(line.text)}`);
    }
    const isDoubtful = !isNamed && !this.#banner && this.#rows > 1;
    if (isDoubtful && roots.length === 0 && usesOf(edges[0]) <= (this.#isUndirected ? 2 : 1)) {
      const shown = JSON.stringify(line.text);
      this.#note(
        `the first pair, ${shown}, touches no other edge; if it is a heading, start it with #`,
      );
    }
    if (!isNamed && !filled(fields).slice(2).every(isNumber)) {
      this.#note(`took columns ${from + 1} and ${to + 1} for the ends; a header can name others`);
    }
    if (this.#banner?.bipartite) {
      this.#note('it is bipartite, so its second column\'s 1 is named "right:1"');
    }
    edges.unshift(...late);
    return { edges, undirected: this.#undirectedRows === this.#rows };
  }

  get #isUndirected(): boolean {
    return Boolean(this.options.undirected || this.#banner?.undirected);
  }

  #takeLine(line: Line): void {
    if (this.#unclosed) {
      const raw = `${this.#unclosed.raw}\n${line.raw}`;
      if (raw.length > MAX_LINE) throw badLine(this.path, this.#unclosed, UNCLOSED);
      line = { ...this.#unclosed, raw };
    } else if (isBlank(line)) return;
    else if (this.#isComment(line)) {
      if (this.#columns || this.#waiting.length > 0) {
        if (/^#[^\s#].*[\t,;]/.test(line.text)) this.#doubt("is skipped as a comment", line);
        return;
      }
      this.#banner ??= bannerIn(this.path, line);
      this.#lastComment = line;
      return;
    }
    const { raw } = line;
    const isOpen = raw.includes('"') && raw.split('"').length % 2 === 0 &&
      rowOf(line).fields.length === 0;
    this.#unclosed = isOpen ? line : undefined;
    if (isOpen) return;
    if (this.#banner?.sized && !this.#size) return this.#takeSize(line);
    if (this.#banner?.numeric) line = { ...line, raw: line.text.replaceAll("\t", " ") };
    else if (raw.endsWith("}")) line = { ...line, raw: raw.replace(ATTRIBUTES, "") };
    this.#waiting.push(line);
  }

  /** A name may start with `%`, except in the formats whose comments do. */
  #isComment({ text }: Line): boolean {
    if (text[0] !== "%") return text[0] === "#" && !FAILED_CELL.test(text);
    return this.#banner?.numeric || /^%(%|\s|$|matrixmarket\s)/i.test(text);
  }

  /** Notes the first line of a kind that is read by the rules, but may be meant otherwise. */
  #doubt(what: string, { number }: Line): void {
    if (this.#doubts.has(what)) return;
    this.#doubts.add(what);
    this.#note(`line ${number} ${what}; if that is wrong, quote its names`);
  }

  #note(message: string): void {
    (this.options.warn ?? console.error)(`${this.path}: ${message}`);
  }

  #takeSize(line: Line): void {
    const [, rows, columns, entries] = /^(\d+)\s+(\d+)\s+(\d+)$/.exec(line.text) ?? [];
    if (!rows) throw badLine(this.path, line, 'expected the size, as "rows columns entries"');
    if (+rows !== +columns) throw badLine(this.path, line, "only a square matrix is a graph");
    this.#size = { nodes: +rows, entries: +entries };
  }

  #flush(): void {
    const lines = this.#waiting.splice(0);
    if (!this.#columns) {
      const top = rowsOf(lines.slice(0, TOP_ROWS)), above = this.#lastComment;
      // In "# from to", the mark is no column. In "#,from,to", it is.
      const comments = above && !this.#banner?.numeric
        ? [above.raw.replace(/^\s*[#%]+\s*/, ""), above.raw].map((raw) => rowOf({ ...above, raw }))
        : [];
      const { columns, headings } = layoutOf(this.path, top, comments, this.options.roots ?? []);
      this.#columns = columns;
      this.#headings = top.slice(0, headings);
      lines.splice(0, headings);
    }
    const { separator, isNamed } = this.#columns;
    // Files that were joined end to end repeat their header.
    const header = isNamed ? this.#headings.at(-1)?.line.text : undefined;
    for (const row of rowsOf(lines, separator)) if (row.line.text !== header) this.#takeRow(row);
  }

  #takeRow(row: Row): void {
    const edge = this.#edgeIn(row);
    if (typeof edge === "string") throw badLine(this.path, row.line, edge);
    const before = this.#separator;
    if (row.separator !== before && /[,;]/.test(before) && row.line.raw.includes(before)) {
      this.#doubt(`is not split at its "${before}", unlike the one before`, row.line);
    }
    this.#first ??= row;
    this.#separator = row.separator;
    this.#rows++;
    if (this.#banner?.bipartite) edge[1] = `right:${edge[1]}`;
    const { type } = this.#columns!;
    if (this.#isUndirected || (type >= 0 && /^(undirected|mutual)$/i.test(row.fields[type]))) {
      this.#undirectedRows++;
      this.edges.push(...bothWays(edge));
    } else this.edges.push(edge);
  }

  /** The ends of a row, or what is wrong with it. */
  #edgeIn({ fields, separator, line }: Row): Edge | string {
    const { from, to, width, isNamed, separator: own } = this.#columns!;
    if (fields.length === 0) return UNCLOSED;
    if (separator === " " && this.#separator === "\t" && /^ *\t|\t *$/.test(line.raw)) {
      return EMPTY_NAME;
    }
    const isAligned = separator === "\t" && !isNamed && !(fields[from] && fields[to]);
    const cells = isAligned ? filled(fields) : fields, found = widthOf(cells);
    // Any other count may be a name with a space in it, or a list of neighbours.
    const fits = isNamed && separator === own
      ? found <= width
      : (found <= width && width <= cells.length) ||
        (own && cells.length === this.#first?.fields.length);
    if (!fits || cells.length < 2) {
      const expected = width === 2 ? "two names" : `${width} fields, as the other lines have,`;
      return `expected ${expected} but found ${found}${
        this.#first || isNamed || this.#banner ? "" : " (start a title with #)"
      }`;
    }
    const edge: Edge = [cells[from], cells[to]];
    if (!edge[0] || !edge[1]) return EMPTY_NAME;
    if (edge.some((name) => name[0] === "#" && FAILED_CELL.test(name))) {
      return "a name is a spreadsheet's error";
    }
    const nodes = this.#size?.nodes;
    const isOutside = nodes && !edge.every((id) => /^[1-9]\d*$/.test(id) && +id <= nodes);
    return isOutside ? `expected indexes from 1 to ${nodes}` : edge;
  }
}
