/** The dialog that adds, edits and deletes an issue. It only writes: the queries do the rest. */
import { type SubmitEvent, useEffect, useRef, useState } from "react";
import type { Database } from "@tideline/dataflow/sql";
import { type Issue, PRIORITIES, STATUSES } from "./database.ts";
import { setFilter, UNFILTERED } from "./url.ts";
import { Options } from "./widgets.tsx";

interface Props {
  db: Database;
  /** One with no id is new. */
  issue: Partial<Issue>;
  projects: string[];
  onClose: () => void;
}

export function Editor({ db, issue, projects, onClose }: Props) {
  const dialog = useRef<HTMLDialogElement>(null), [fault, setFault] = useState("");
  const issues = db.table<Issue>("issues"), { id } = issue;
  useEffect(() => dialog.current!.showModal(), []);

  function save(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const fields: Partial<Issue> = Object.fromEntries(new FormData(event.currentTarget));
    fields.title = fields.title!.trim();
    // Only what was edited is written, so that other people's changes meanwhile are kept.
    const edits = Object.entries(fields).filter(([name, to]) => to !== issue[name as keyof Issue]);
    try {
      if (id === undefined) issues.insert(fields);
      else issues.update(id, Object.fromEntries(edits));
    } catch (error) {
      return setFault((error as Error).message);
    }
    if (id === undefined) setFilter({ ...UNFILTERED, sort: "newest" });
    dialog.current!.close();
  }

  function remove() {
    if (!confirm(`Delete “${issue.title}”?`)) return;
    issues.delete(id);
    dialog.current!.close();
  }

  // The dialog gives the focus back to what opened it, but that row may have left the list.
  function closed() {
    const { activeElement } = document;
    const isLost = activeElement === document.body || dialog.current!.contains(activeElement);
    if (isLost) document.getElementById("issues")!.focus();
    onClose();
  }

  return (
    <dialog ref={dialog} aria-labelledby="editing" onClose={closed}>
      <form onSubmit={save}>
        <h2 id="editing">{id === undefined ? "New issue" : `Issue #${id}`}</h2>
        <label className="wide">
          Title
          <input
            name="title"
            defaultValue={issue.title}
            required
            pattern=".*\S.*"
            title="More than spaces"
            autoComplete="off"
          />
        </label>
        <Choice label="Project" name="project" of={projects} value={issue.project} />
        <Choice label="Status" name="status" of={STATUSES} value={issue.status} />
        <Choice
          label="Priority"
          name="priority"
          of={PRIORITIES}
          value={issue.priority ?? "Normal"}
        />
        {fault && <p className="wide" role="alert">{fault}</p>}
        <div className="wide">
          {id !== undefined && (
            <button type="button" className="danger" onClick={remove}>Delete</button>
          )}
          <button type="button" onClick={() => dialog.current!.close()}>Cancel</button>
          <button type="submit" className="primary">Save</button>
        </div>
      </form>
    </dialog>
  );
}

function Choice(
  props: { label: string; name: keyof Issue; of: readonly string[]; value?: string },
) {
  return (
    <label>
      {props.label}
      <select name={props.name} defaultValue={props.value}>
        <Options of={props.of} />
      </select>
    </label>
  );
}
