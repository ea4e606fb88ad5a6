// The client of a program that names its own options, where a host's plugin has those of "ibid install".

import { Ibid, type Options } from "./ibid.ts";
import { type Location, NodePlatform, optionsFromEnvironment } from "./node.ts";

/** The environment fills in what the options leave out. */
export function applicationClient(options: Location & Options): Ibid {
  const environment = optionsFromEnvironment();
  const timeoutMs = options.timeoutMs ?? environment.timeoutMs;
  if (timeoutMs !== undefined && !(timeoutMs > 0)) throw new RangeError(`ibid: timeoutMs must be above zero, not ${timeoutMs}`);
  return new Ibid(new NodePlatform(options), {
    host: options.host,
    project: options.project ?? process.cwd(),
    timeoutMs,
    profile: options.profile ?? environment.profile,
    redact: options.redact || environment.redact,
  });
}
