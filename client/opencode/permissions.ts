// Tells whether a request offers a tool. The hook on the messages does not say, and some agents lack ours.

import type { Agent, Client, HostMessage } from "./host.ts";

export class Permissions {
  readonly #client: Client;
  /** The host loads its plugins again when its config changes. */
  #agents: Agent[] | undefined;

  constructor(client: Client) {
    this.#client = client;
  }

  /** It never rejects. In doubt it says no, since a marker must not name a tool that the model lacks. */
  async offers(tool: string, messages: HostMessage[]): Promise<boolean> {
    try {
      const prompt = messages.findLast(({ info }) => info.role === "user")?.info;
      this.#agents ??= (await this.#client.app.agents()).data;
      const agent = this.#agents?.find(({ name }) => name === prompt?.agent);
      if (!agent) return false;
      const switched = Object.entries(prompt?.tools ?? {}).findLast(([pattern]) => matches(pattern, tool));
      const rule = agent.permission.findLast(({ permission }) => matches(permission, tool));
      return switched?.[1] !== false && !(rule?.pattern === "*" && rule.action === "deny");
    } catch {
      return false;
    }
  }
}

/** In the host's patterns, * stands for any text and ? for one character. */
function matches(pattern: string, name: string): boolean {
  const escaped = pattern.replace(/[.+^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`^${escaped.replaceAll("?", ".").replaceAll("*", ".*")}$`).test(name);
}
