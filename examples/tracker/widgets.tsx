export function figure(n: number): string {
  return n.toLocaleString("en");
}

export function Options({ of }: { of: readonly string[] }) {
  return of.map((choice) => <option key={choice}>{choice}</option>);
}
