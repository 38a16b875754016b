/** The versions that the files beside it import; a test holds them equal. */
export const PEER_VERSIONS = {
  "@tanstack/db-ivm": "0.2.0",
  "@electric-sql/d2ts": "0.1.8",
  "@tanstack/db": "0.15.2",
  "@rindle/wasm": "0.9.0",
};
