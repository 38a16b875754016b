/** @internal The key under which something that runs on a worker of its own shows it to diagnostics. */
export const runsOn: unique symbol = Symbol("tideline.runsOn");
