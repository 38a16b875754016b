/** Calls `use` with the path of a file that holds `content` for that long. */
export async function withFile<T>(
  content: string | Uint8Array,
  use: (path: string) => Promise<T>,
  suffix = ".txt",
) {
  const path = Deno.makeTempFileSync({ suffix });
  try {
    Deno.writeFileSync(
      path,
      typeof content === "string" ? new TextEncoder().encode(content) : content,
    );
    return await use(path);
  } finally {
    Deno.removeSync(path);
  }
}
