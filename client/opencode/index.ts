// ibid's plugin for OpenCode. It only translates: every decision is the service's.

import { fileURLToPath } from "node:url";
import { withheldNotice } from "../js/constants.ts";
import { expandTool, type Ibid } from "../js/ibid.ts";
import { guarded, installedClient, replaceArguments } from "../js/plugin.ts";
import type { Call, Client, Hooks, HostMessage, Part } from "./host.ts";
import { isSentText, listMessages, userTexts } from "./messages.ts";
import { Permissions } from "./permissions.ts";
import { Bills } from "./usage.ts";

/** Rewrites the lists of messages that the host is about to send. */
class Requests {
  readonly #ibid: Ibid;
  readonly #permissions: Permissions;
  /** The sessions whose next list goes to the summariser. */
  readonly compacting = new Set<string>();

  constructor(ibid: Ibid, client: Client) {
    this.#ibid = ibid;
    this.#permissions = new Permissions(client);
  }

  async rewrite(messages: HostMessage[]): Promise<void> {
    const session = messages[0]?.info.sessionID;
    // Only the summariser's list can be empty, and it comes straight after the notice.
    if (session === undefined) return this.compacting.clear();
    const conversation = this.#ibid.conversation(session);
    if (this.compacting.delete(session)) {
      // The host cuts each result short for the summariser, so a marker there would lack its source.
      await conversation.redact(listMessages(messages));
      return;
    }
    const model = messages.findLast(({ info }) => info.role === "user")?.info.model?.modelID;
    const offers = { expandTool: await this.#permissions.offers(expandTool.name, messages), model };
    await conversation.rewrite(listMessages(messages), offers);
  }
}

function withholdRequest(messages: HostMessage[]): void {
  const prompt = messages.findLast((message) => message?.info?.role === "user");
  messages.length = 0;
  if (prompt) messages.push({ info: prompt.info, parts: [{ type: "text", text: withheldNotice }] });
}

/** The request for a session's title has no hook, so a prompt is redacted before the host stores it. */
async function admit(ibid: Ibid, session: string, parts: Part[]): Promise<void> {
  const texts = parts.filter(isSentText);
  for (const part of texts.filter(({ synthetic }) => !synthetic)) {
    const { blockReason, text } = await ibid.reader(session).prompt(part.text ?? "", { canRewrite: true });
    if (blockReason) return replacePrompt(parts, blockReason);
    part.text = text ?? part.text;
  }
  const attached = texts.filter(({ synthetic }) => synthetic);
  if (attached.length > 0) await ibid.conversation(session).redact(userTexts(attached));
}

/** No hook can refuse a prompt, so the model gets the reason in its place. */
function replacePrompt(parts: Part[], reason: string): void {
  const first = parts.find((part) => part?.type === "text");
  parts.length = 0;
  if (first) parts.push({ ...first, text: reason, synthetic: false, ignored: false });
}

async function check(ibid: Ibid, call: Call, given: Record<string, unknown>): Promise<string | undefined> {
  const asked = { tool: call.tool, callId: call.callID, args: given };
  const { blockReason, args } = await ibid.reader(call.sessionID).check(asked, { canRewrite: true });
  if (args) replaceArguments(given, args);
  return blockReason;
}

export default async function plugin({ client, directory }: { client: Client; directory?: string }): Promise<Hooks> {
  const ibid = installedClient("opencode", fileURLToPath(new URL("..", import.meta.url)));
  ibid.workIn(directory);
  const requests = new Requests(ibid, client);
  const bills = new Bills(ibid);
  return {
    async event({ event }) {
      try {
        bills.note(event);
      } catch {
        // It costs only a figure.
      }
    },
    dispose: () => bills.sent(),
    // An error in this hook would end the host's run.
    async "experimental.chat.messages.transform"(_input, { messages }) {
      const rewrite = async () => {
        await bills.sent(messages[0]?.info.sessionID);
        await requests.rewrite(messages);
      };
      await guarded(ibid, rewrite, () => withholdRequest(messages));
    },
    async "experimental.session.compacting"({ sessionID }) {
      requests.compacting.add(sessionID);
    },
    async "chat.message"({ sessionID }, { parts }) {
      const ask = () => admit(ibid, sessionID, parts);
      await guarded(ibid, ask, () => replacePrompt(parts, withheldNotice));
    },
    async "tool.execute.before"(call, { args }) {
      const ask = () => check(ibid, call, args);
      const reason = await guarded(ibid, ask, () => withheldNotice);
      // This is how the host wants a call blocked. The model gets the message as its result.
      if (reason) throw new Error(reason);
    },
    // The host would make every one of the tool's arguments required.
    async "tool.definition"({ toolID }, definition) {
      if (toolID === expandTool.name) definition.jsonSchema = structuredClone(expandTool.inputSchema);
    },
    tool: {
      [expandTool.name]: {
        description: expandTool.description,
        args: structuredClone(expandTool.inputSchema.properties),
        execute: async (args) => (await ibid.expand(args)).text,
      },
    },
  };
}
