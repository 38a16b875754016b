/** Support for tests that use journals. */
import { compare } from "../../data/values/mod.ts";
import { Reassembler } from "../capture/reassembler.ts";
import type { Domains } from "../capture/message.ts";
import { readJournal } from "./read.ts";

/** Runs `test` with the path of a file that does not exist, in a folder that is then removed. */
export async function inFolder(test: (path: string, folder: string) => unknown): Promise<void> {
  const folder = await Deno.makeTempDir();
  try {
    await test(`${folder}/journal`, folder);
  } finally {
    await Deno.remove(folder, { recursive: true });
  }
}

/** What a journal replays: its sorted updates, its frontier and how it ends. */
export async function contentsOf<T>(path: string, domains: Domains<T, unknown> = {}) {
  const reassembler = new Reassembler(domains), messages = readJournal<unknown, T>(path, domains);
  const updates = [];
  for await (const message of messages) {
    for (const batch of reassembler.push(message)?.updates ?? []) updates.push(...batch);
  }
  return {
    updates: updates.sort(compare),
    frontier: reassembler.frontier,
    ending: messages.ending,
  };
}
