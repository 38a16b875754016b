/// <reference lib="dom" />
/** The page's entry point: it fills a database and shows it. */
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./app.tsx";
import { makeUp } from "./data.ts";
import { openDatabase } from "./database.ts";

const root = document.getElementById("root")!;
try {
  const db = await openDatabase(), simulate = makeUp(db, Number(root.dataset.issues));
  createRoot(root).render(
    <StrictMode>
      <App db={db} simulate={simulate} />
    </StrictMode>,
  );
} catch (error) {
  root.textContent = (error as Error).message;
  throw error;
}
