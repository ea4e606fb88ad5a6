import type { LocalAgent, Plugin } from "@strands-agents/sdk";
import { applicationClient } from "../js/application.ts";
import type { Options } from "../js/ibid.ts";
import type { Location } from "../js/node.ts";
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
    const ibid = applicationClient({ ...options, host: "strands" });
    this.#setup = { ibid, subAgents: options.subAgents ?? true };
  }

  initAgent(agent: LocalAgent): void {
    cover(agent, this.#setup);
  }
}
