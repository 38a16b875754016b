/** A throwaway PostgreSQL server from the machine's own programs: on loopback, in a temporary folder. */
import { execFile, execFileSync, spawn, spawnSync } from "node:child_process";
import type { ChildProcess, StdioOptions } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, chownSync, existsSync, mkdtempSync } from "node:fs";
import { readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import process from "node:process";
import { promisify } from "node:util";

/** The folder with the server's programs. Debian keeps them off the path. */
function programs(): string {
  const debian = "/usr/lib/postgresql";
  const versions = existsSync(debian) ? readdirSync(debian).sort((a, b) => +b - +a) : [];
  const found = [
    ...(process.env.PATH ?? "").split(delimiter),
    ...versions.map((version) => join(debian, version, "bin")),
  ].map((folder) => join(folder, "initdb")).find(existsSync);
  if (found !== undefined) return dirname(realpathSync(found));
  throw new Error(
    "Cannot start PostgreSQL: it is not installed. Run `sudo apt-get install postgresql` or " +
      "`brew install postgresql`, and put its programs on the PATH",
  );
}

/** The server refuses to run as root. */
function unprivileged(): { uid?: number; gid?: number } {
  if (process.getuid?.() !== 0) return {};
  const id = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

function freePort(): Promise<number> {
  return new Promise((resolve) => {
    const probe = createServer().listen(0, "127.0.0.1", () => {
      const { port } = probe.address() as AddressInfo;
      probe.close(() => resolve(port));
    });
  });
}

export class ThrowawayPostgres implements Disposable {
  readonly #programs = programs();
  readonly #user = unprivileged();
  readonly folder: string = mkdtempSync(join(tmpdir(), "tideline-postgres-"));
  readonly #data = join(this.folder, "data");
  readonly #password = randomUUID();
  readonly #watcher: ChildProcess;

  private constructor(readonly port: number) {
    // Its input ends when this process does, however that happens.
    const script = 'read line; "$0" -D "$1" -m immediate stop; rm -r "$2"';
    const args = ["-c", script, this.program("pg_ctl"), this.#data, this.folder];
    const stdio: StdioOptions = ["pipe", "ignore", "ignore"];
    this.#watcher = spawn("sh", args, { ...this.#options, stdio, detached: true });
  }

  /** `settings` are lines of `postgresql.conf`. */
  static async start(settings: readonly string[] = []): Promise<ThrowawayPostgres> {
    const server = new ThrowawayPostgres(await freePort());
    try {
      await server.#create(settings);
      await server.control("start");
      return server;
    } catch (error) {
      server[Symbol.dispose]();
      throw error;
    }
  }

  /** The url of its superuser. */
  get url(): string {
    return `postgres://postgres:${this.#password}@127.0.0.1:${this.port}/postgres`;
  }

  /** A file that holds the url, to spare showing its password. */
  get urlFile(): string {
    return join(this.folder, "url");
  }

  /** The path of one of PostgreSQL's programs. */
  program(name: string): string {
    return join(this.#programs, name);
  }

  /** Runs `pg_ctl`, such as `control("restart", "-m", "immediate")`. */
  async control(...words: string[]): Promise<void> {
    await this.#run("pg_ctl", ["-D", this.#data, "-l", join(this.folder, "log"), "-w", ...words]);
  }

  /** Writes a file into its data folder, that only it may read. */
  write(name: string, text: string): void {
    this.#write(join(this.#data, name), text);
  }

  [Symbol.dispose](): void {
    spawnSync(this.program("pg_ctl"), ["-D", this.#data, "-m", "immediate", "stop"], this.#options);
    rmSync(this.folder, { recursive: true, force: true });
    this.#watcher.kill();
    this.#watcher.stdin!.destroy();
  }

  get #options(): { cwd: string; uid?: number; gid?: number } {
    return { ...this.#user, cwd: tmpdir() };
  }

  #write(path: string, text: string): void {
    writeFileSync(path, text, { mode: 0o600 });
    this.#hand(path);
  }

  #hand(path: string): void {
    const { uid, gid } = this.#user;
    if (uid !== undefined) chownSync(path, uid, gid!);
  }

  async #create(settings: readonly string[]): Promise<void> {
    const secret = join(this.folder, "password");
    this.#hand(this.folder);
    this.#write(secret, this.#password);
    this.#write(this.urlFile, this.url);
    const access = ["-U", "postgres", "--pwfile", secret, "-A", "scram-sha-256"];
    await this.#run("initdb", ["-D", this.#data, ...access, "-E", "UTF8", "--no-locale", "-N"]);
    const own = ["listen_addresses = '127.0.0.1'", `port = ${this.port}`, "wal_level = logical"];
    const lines = [...own, "unix_socket_directories = ''", "fsync = off", ...settings, ""];
    appendFileSync(join(this.#data, "postgresql.conf"), lines.join("\n"));
  }

  #run(name: string, args: string[]): Promise<unknown> {
    return promisify(execFile)(this.program(name), args, this.#options);
  }
}
