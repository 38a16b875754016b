/** Failures of the server or the driver, as messages that say what to do. */

/** The copy no longer matches the server, and must be loaded again. */
export class Outdated extends Error {}

const TLS =
  "Add sslmode=verify-full to the url, and sslrootcert=FILE if the server's certificate " +
  "is not from a public authority";

// Each is tried on the error's code, a space, and its message.
const REMEDIES: readonly (readonly [RegExp, string])[] = [
  [/^28P01 |password must be a/, "Check the user and password in the url"],
  [/^28000 .*(no encryption|SSL off)/, `${TLS}; or admit this host and user in pg_hba.conf`],
  [/^28000 /, "Check the user in the url, and that pg_hba.conf admits it from this host"],
  [/^3D000 /, "Check the name of the database in the url"],
  [/does not support SSL/, "Set ssl = on at the server, or use sslmode=disable on a safe network"],
  [/ALTNAME|altnames|not valid for name/, "Use the host name that the certificate was made for"],
  [/^ENOENT /, "Check the files that the url names"],
  [/certificate|CERT|UnknownIssuer/, TLS],
  [
    /^53400 /,
    "Raise max_replication_slots, or drop an unused slot with pg_drop_replication_slot(name); " +
    "pg_replication_slots lists them",
  ],
  [/^53300 .*max_wal_senders/, "Raise max_wal_senders and restart the server"],
  [
    /^42501 .*(walsender|WAL sender)/,
    "Run ALTER ROLE … REPLICATION, or on RDS GRANT rds_replication",
  ],
  [
    /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ETIMEDOUT) |timeout expired/,
    "Check the host and port in the url, and that the server is running",
  ],
];

/** The SQLSTATE or system code of an error. */
export function codeOf(error: unknown): string | undefined {
  return (error as { code?: string } | undefined)?.code;
}

export function refusal(cause: string, remedy?: string, code?: string): Error {
  const message = `Cannot follow PostgreSQL: ${cause}${remedy ? `. ${remedy}` : ""}`;
  return Object.assign(new Error(message), code === undefined ? {} : { code });
}

/** The error to show for a failure. It keeps nothing of the driver's, which may hold the url. */
export function explained(error: unknown): Error {
  const { message } = error as Error, code = codeOf(error);
  if (message?.startsWith("Cannot ")) return error as Error;
  // Some runtimes quote a url that they cannot parse.
  if (code === "ERR_INVALID_URL" || /Invalid URL|URI malformed|:\/\//.test(message)) {
    return refusal("its url is not valid", "Check its host and port, and encode its password");
  }
  const remedy = REMEDIES.find(([pattern]) => pattern.test(`${code} ${message}`))?.[1];
  return refusal(message || (code ?? String(error)), remedy, code);
}
