/**
 * Inputs that survive a restart.
 *
 * @module
 */
export { persist, type Persistable, type Persistence } from "./persist.ts";
