// Draws each panel from the events of `liveResponse`. With a bundler, `followLive` does the reading.

function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}

function shown(value) {
  if (value === null || typeof value !== "object") return String(value ?? "");
  return value.$ ? value.value : JSON.stringify(value);
}

const line = (name, values) => element("tr", ...values.map((value) => element(name, shown(value))));

for (const [i, [title, query]] of (await (await fetch("/panels")).json()).entries()) {
  const table = element("table"), note = element("p"), events = new EventSource(`/panels/${i}`);
  let rows = [];
  note.role = "status";
  document.querySelector("main")
    .append(element("section", element("h2", title), element("pre", query), table, note));
  events.onerror = () => note.textContent = "Reconnecting…";
  events.onmessage = ({ data }) => {
    const event = JSON.parse(data);
    if (event.type === "contents") rows = event.rows;
    for (const [index, removed, added] of event.splices?.toReversed() ?? []) {
      rows = rows.slice(0, index).concat(added, rows.slice(index + removed));
    }
    note.textContent = event.type === "failure"
      ? "This query is failing. The terminal says why."
      : "";
    table.replaceChildren(line("th", Object.keys(rows[0] ?? {})));
    for (const row of rows) table.append(line("td", Object.values(row)));
  };
}
