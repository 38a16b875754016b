import { Window } from "happy-dom";
import { act, createElement, startTransition, StrictMode } from "react";
import { createRoot, hydrateRoot } from "react-dom/client";

/** Registers a test with a document. It fails if React complains. */
export function reactTest(name, test) {
  // React's scheduler keeps a timer of its own.
  Deno.test({ name, sanitizeOps: false, sanitizeResources: false }, async () => {
    const window = new Window(), complaints = [], { error } = console;
    Object.assign(globalThis, { window, IS_REACT_ACT_ENVIRONMENT: true });
    console.error = (...parts) => complaints.push(parts.join(" "));
    try {
      await test();
    } finally {
      console.error = error;
      delete globalThis.window;
    }
    if (complaints.length > 0) throw new Error(complaints.join("\n"));
  });
}

/** Shows `element` under StrictMode; with `html`, by hydrating that. */
export async function mount(element, html?) {
  const container = globalThis.window.document.createElement("div");
  const strict = (child) => createElement(StrictMode, null, child),
    options = { onCaughtError() {} };
  let root;
  await change(() => {
    if (html === undefined) return (root = createRoot(container, options)).render(strict(element));
    container.innerHTML = html;
    root = hydrateRoot(container, strict(element), options);
  });
  return {
    text: () => container.textContent,
    render: (next) => change(() => root.render(strict(next))),
    transition: (next) => change(() => startTransition(() => root.render(strict(next)))),
    unmount: () => change(() => root.unmount()),
  };
}

/** Runs `action`, and waits for React to show what it did. */
export function change(action) {
  return act(async () => void await action());
}

/** Counts the live queries that `db` opens from now on, and those still open. */
export function counted(db) {
  const counts = { opened: 0, open: 0 }, live = db.live.bind(db);
  db.live = (...args) => {
    const query = live(...args), dispose = query.dispose.bind(query);
    counts.opened++, counts.open++;
    query.dispose = () => (counts.open--, dispose());
    return query;
  };
  return counts;
}
