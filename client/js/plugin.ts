// What the plugins that "ibid install" puts into a host share.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ibid } from "./ibid.ts";
import { type Location, NodePlatform, optionsFromEnvironment, overriddenByEnvironment } from "./node.ts";

/** Returns the client for the plugin in this folder. */
export function installedClient(host: string, folder: string): Ibid {
  let installed: Location = {};
  try {
    installed = { ...(JSON.parse(readFileSync(join(folder, "ibid.json"), "utf8")) as Location) };
  } catch {
    // The usual places apply, and ibid doctor reports the file.
  }
  return new Ibid(new NodePlatform(overriddenByEnvironment(installed)), { host, ...optionsFromEnvironment() });
}

/** Keeps an error in a hook from the host. Under redaction the hook then ends as `closed` says. */
export async function guarded<T>(ibid: Ibid, hook: () => Promise<T>, closed: () => T): Promise<T | undefined> {
  try {
    return await hook();
  } catch {
    return (await ibid.failsClosed()) ? closed() : undefined;
  }
}

/** Changes a call's arguments in place, for a host that ignores a new object. */
export function replaceArguments(args: Record<string, unknown>, others: Record<string, unknown>): void {
  for (const key of Object.keys(args)) delete args[key];
  Object.assign(args, others);
}
