import type { LocalAgent, Plugin } from "@strands-agents/sdk";
import { Ibid, type Options } from "../js/ibid.ts";
import { type Location, NodePlatform, optionsFromEnvironment } from "../js/node.ts";
import { cover, type Setup } from "./coverage.ts";

export interface IbidOptions extends Location, Omit<Options, "host"> {
  /** Set to false to leave alone the agents that this one uses as tools. */
  subAgents?: boolean;
}

/** Replaces text that the model already has. One instance can serve any number of agents. */
export class IbidPlugin implements Plugin {
  readonly name = "ibid";
  readonly #setup: Setup;

  constructor(options: IbidOptions = {}) {
    const environment = optionsFromEnvironment();
    const timeoutMs = options.timeoutMs ?? environment.timeoutMs;
    if (timeoutMs !== undefined && !(timeoutMs > 0)) throw new RangeError(`ibid: timeoutMs must be above zero, not ${timeoutMs}`);
    const ibid = new Ibid(new NodePlatform(options), {
      host: "strands",
      project: options.project ?? process.cwd(),
      timeoutMs,
      profile: options.profile ?? environment.profile,
      redact: options.redact || environment.redact,
    });
    this.#setup = { ibid, subAgents: options.subAgents ?? true };
  }

  initAgent(agent: LocalAgent): void {
    cover(agent, this.#setup);
  }
}
