import assert from "node:assert/strict";

/** Waits until `condition` holds. */
export async function until(condition) {
  for (let turns = 0; !condition(); turns++) {
    assert.ok(turns < 5000, `It never came true: ${condition}`);
    await new Promise((resolve) => setTimeout(resolve, 1));
  }
}

/** Reads a response a chunk at a time, as text. */
export function chunks(response) {
  const reader = response.body.getReader(), decoder = new TextDecoder();
  const text = async () => decoder.decode((await reader.read()).value);
  return {
    text,
    events: async () => (await text()).match(/(?<=^data: ).*/gm).map((line) => JSON.parse(line)),
    leave: () => reader.cancel(),
  };
}

export function isDisposed(view) {
  try {
    return !view.status;
  } catch (error) {
    return /disposed of/.test(error.message);
  }
}

export const TABLE = `CREATE TABLE t (id int PRIMARY KEY, n int);
  INSERT INTO t VALUES (1, 10), (2, 20), (3, 30)`;
