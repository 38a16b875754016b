/** What the first rows of an edge list say: which are headings, and which columns are the ends. */
import { filled, isNumber, type Row, widthOf } from "./fields.ts";
import { badLine } from "./lines.ts";

const FROM = /^(?:from|source|src|parent|package|origin)(.*)/;
const TO = /^(?:to|target|dst|dest|destination|child|depend.*)$/;

/** Where a table keeps its edges. */
export interface Columns {
  readonly from: number;
  readonly to: number;
  /** Gephi's column that says whether each edge is directed, or -1. */
  readonly type: number;
  readonly width: number;
  /** Whether a header says so. */
  readonly isNamed: boolean;
  /** The separator to try first, since other cells may hold any of the others. */
  readonly separator?: string;
}

/** The columns that a header calls from and to, or the like: `Source`, `src_id`, `ToNodeId`. */
export function endsIn(header: readonly string[]): [from: number, to: number] | undefined {
  const names = header.map((name) => name.toLowerCase().replace(/[\s_.:-]/g, ""));
  const pairs = names.flatMap((name, from) => {
    const suffix = FROM.exec(name)?.[1];
    if (suffix === undefined) return [];
    const to = names.findIndex((other) =>
      other.endsWith(suffix) && TO.test(other.slice(0, other.length - suffix.length))
    );
    return to < 0 ? [] : [{ from, to, suffix }];
  });
  const best = pairs.find(({ suffix }) => suffix === "") ?? pairs[0];
  return best && [best.from, best.to];
}

function columnsBy({ fields, separator }: Row, [from, to]: [number, number]): Columns {
  const type = fields.findIndex((name) => name.toLowerCase() === "type");
  const own = separator === " " ? undefined : separator;
  return { from, to, type, width: widthOf(fields), isNamed: true, separator: own };
}

const isTabular = ({ separator, fields }: Row) => separator !== " " && filled(fields).length > 1;

/**
 * The columns of the table that starts with `top`, and how many of those rows are headings. A row is
 * never one if a later row or a root uses its names. `comments` are readings of the line above.
 */
export function layoutOf(
  path: string,
  top: readonly Row[],
  comments: readonly Row[],
  roots: readonly string[],
): { columns: Columns; headings: number } {
  const isUsed = (row: Row, names: readonly string[]) =>
    names.some((name) =>
      roots.includes(name) ||
      top.slice(top.indexOf(row))
        .some(({ fields, line }) => line.text !== row.line.text && fields.includes(name))
    );
  const last = top.at(-1)!;
  const mayBeTitle = (row: Row) => {
    const names = filled(row.fields);
    const isLikeData = row.separator === last.separator && row.fields.length === last.fields.length;
    return (names.length > 2 && !isLikeData) || !isUsed(row, names.slice(0, 2));
  };

  for (const [i, row] of top.entries()) {
    const ends = endsIn(row.fields);
    const isHeader = ends && !isUsed(row, ends.map((end) => row.fields[end])) &&
      // A title such as "Edges from source to target" has those words too.
      (row.separator !== " " || row.fields.length === widthOf(top[i + 1]?.fields ?? [])) &&
      (row !== last || row.fields.length > 2);
    if (isHeader) return { columns: columnsBy(row, ends), headings: i + 1 };
    if (!mayBeTitle(row)) break;
  }

  const above = top.slice(0, Math.max(0, top.findIndex(isTabular)));
  const areTitles = above.every(mayBeTitle) &&
    above.filter(({ fields }) => filled(fields).length === 2).length < 2;
  const titles = areTitles ? above.length : 0, rows = top.slice(titles), [first, ...rest] = rows;
  const widths = rows.map(({ fields, separator }) =>
    separator === "\t" && !(fields[0] && fields[1]) ? filled(fields).length : widthOf(fields)
  ).filter((width) => width > 1);
  const count = (width: number) => widths.filter((other) => other === width).length;
  const [width = 2] = widths.toSorted((a, b) => count(b) - count(a) || a - b);

  for (const comment of comments) {
    const ends = width > 2 && comment.fields.length === width && endsIn(comment.fields);
    if (ends) return { columns: columnsBy(comment, ends), headings: titles };
  }
  // A sheet may start with empty columns.
  const margin = first.separator === "\t"
    ? 0
    : Math.max(0, Math.min(...rows.map(({ fields }) => fields.findIndex((field) => field !== ""))));
  const isNumeric = (column: number) => rest.every(({ fields }) => isNumber(fields[column]));
  const isOverNumbers = rest.length > 0 && !first.fields.some(isNumber) && mayBeTitle(first) &&
    first.fields[margin] !== "" && widthOf(first.fields) === width &&
    (width > 2 ? first.fields.some((_, i) => isNumeric(i)) : isNumeric(0) && isNumeric(1));
  const isMisplaced = (name: string, i: number) =>
    (endsIn([name, "to"]) && i !== margin) || (endsIn(["from", name]) && i !== margin + 1);
  if (isOverNumbers && width > 2 && first.fields.some(isMisplaced)) {
    throw badLine(path, first.line, 'the header names only one end (call them "from" and "to")');
  }
  const separator = first.fields.length > 2 && first.separator !== " "
    ? first.separator
    : undefined;
  return {
    columns: { from: margin, to: margin + 1, type: -1, width, isNamed: false, separator },
    headings: titles + Number(isOverNumbers),
  };
}
