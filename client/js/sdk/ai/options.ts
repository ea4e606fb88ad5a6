import { Client } from "../client.ts";

export interface AdapterOptions {
  client?: Client;
  /** Names the conversation. A call's `providerOptions.ibid.session` outranks it. */
  session?: string;
  /** Names a sub-agent. A call's `providerOptions.ibid.context` outranks it. */
  context?: string;
}

/** Agents come and go, and what a client knows of a failing service must outlast them. */
let usual: Client | undefined;

export function clientOf({ client }: AdapterOptions): Client {
  if (client) return client;
  usual ??= new Client({ host: "ai-sdk" });
  return usual;
}
