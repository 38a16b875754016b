/** `start`, and all that lead to it through nodes that `passes`, nearest first. It does not recurse. */
export function upstream<N extends { readonly inputs: readonly N[] }>(
  start: N,
  passes: (node: N) => boolean = () => true,
): Set<N> {
  const found = new Set([start]);
  for (const node of found) if (passes(node)) { for (const input of node.inputs) found.add(input); }
  return found;
}
