/** Uses SQL from a project that has installed the package, and prints what it finds. */
import { Database, SqlError } from "@tideline/dataflow/sql";

async function count(path?: string): Promise<unknown> {
  const db = await Database.open({ path });
  db.exec('CREATE TABLE IF NOT EXISTS words (id serial PRIMARY KEY, word text COLLATE "sv-x-icu")');
  const live = await db.liveAsync("SELECT word, count(*) FROM words GROUP BY word ORDER BY word");
  db.table("words").insert(Array.from({ length: 5000 }, (_, i) => ({ word: "äZa"[i % 3] })));
  await db.transactionAsync(() => db.exec("DELETE FROM words WHERE id = $1", [1]));
  try {
    db.query("SELECT 'é' FROM FROM");
  } catch (error) {
    return [live.snapshot(), error instanceof SqlError && [error.code, error.position]];
  } finally {
    db.dispose();
  }
}

console.log(JSON.stringify(await count()));
const path = `${crypto.randomUUID()}.db`;
console.log(await count(path).then(() => count(path)).then(JSON.stringify, (e) => e.message));
