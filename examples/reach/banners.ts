/** What the comments that open a file of Matrix Market, KONECT or SNAP say about its edges. */
import { badLine, type Line } from "./lines.ts";

export interface Banner {
  readonly undirected?: boolean;
  /** Its two columns number different nodes, each from 1. */
  readonly bipartite?: boolean;
  /** Any white space separates its fields, which are all numbers. */
  readonly numeric?: boolean;
  /** Its first row gives the numbers of rows, columns and entries. */
  readonly sized?: boolean;
}

/** What `line` declares, if it is a banner. */
export function bannerIn(path: string, line: Line): Banner | undefined {
  const text = line.text.toLowerCase();
  if (/^%%?matrixmarket\b/.test(text)) {
    const [, object, format, , symmetry = ""] = text.split(/\s+/);
    if (object !== "matrix" || format !== "coordinate") {
      throw badLine(path, line, 'only a "matrix coordinate" file lists edges');
    }
    return { numeric: true, sized: true, undirected: /symmetric|hermitian/.test(symmetry) };
  }
  const [, kind, weights] = /^%\s*(sym|asym|bip)\s+(\w+)$/.exec(text) ?? [];
  if (weights === "dynamic") {
    throw badLine(path, line, "it lists additions and removals, which belong in --changes");
  }
  if (kind) return { numeric: true, undirected: kind !== "asym", bipartite: kind === "bip" };
  return /^#\s*undirected graph\b/.test(text) ? { undirected: true } : undefined;
}
