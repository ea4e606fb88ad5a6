// ibid's extension for pi. It only translates: every decision is the service's.

import { fileURLToPath } from "node:url";
import { withheldNotice } from "../js/constants.ts";
import { expandTool, type Ibid } from "../js/ibid.ts";
import { guarded, installedClient, replaceArguments } from "../js/plugin.ts";
import type { Api, CallEvent, Compaction, Context, HostMessage, InputDecision, SessionEntry, Tool } from "./host.ts";
import { listMessages } from "./messages.ts";
import { Bills } from "./usage.ts";

function sessionOf(context: Context): string {
  return context.sessionManager.getSessionId();
}

/** The system messages declare the tools, and hold nothing from a result or a prompt. */
function withheldRequest(messages: HostMessage[]): HostMessage[] {
  return [...messages.filter((message) => message?.role === "system"), { role: "user", content: withheldNotice }];
}

async function check(ibid: Ibid, event: CallEvent, context: Context): Promise<string | undefined> {
  const call = { tool: event.toolName, callId: event.toolCallId, args: event.input };
  const { blockReason, args } = await ibid.reader(sessionOf(context)).check(call, { canRewrite: true });
  if (args) replaceArguments(event.input, args);
  return blockReason;
}

async function admit(ibid: Ibid, prompt: string, context: Context): Promise<InputDecision | undefined> {
  const { blockReason, text } = await ibid.reader(sessionOf(context)).prompt(prompt, { canRewrite: true });
  if (blockReason) return refuse(blockReason, context);
  return text === undefined ? undefined : { action: "transform", text };
}

function refuse(reason: string, context: Context): InputDecision {
  if (context.hasUI) context.ui?.notify(reason, "error");
  else console.error(reason);
  return { action: "handled" };
}

/** A summary of withheld texts would take the place of the history, so the host must not make one. */
async function redactForSummary(ibid: Ibid, messages: HostMessage[], context: Context): Promise<{ cancel: boolean }> {
  const outcome = await ibid.conversation(sessionOf(context)).redact(listMessages(messages));
  return { cancel: outcome.withheld };
}

/** The summariser gets the session's own messages and not the outgoing list, so it is given copies. */
function beforeCompaction(ibid: Ibid, compaction: Compaction, context: Context): Promise<{ cancel: boolean }> {
  compaction.messagesToSummarize = structuredClone(compaction.messagesToSummarize);
  compaction.turnPrefixMessages = structuredClone(compaction.turnPrefixMessages);
  return redactForSummary(ibid, [...compaction.messagesToSummarize, ...compaction.turnPrefixMessages], context);
}

/** The host keeps its own reference to the list, so the copies go into that same list. */
function beforeBranchSummary(ibid: Ibid, entries: SessionEntry[], context: Context): Promise<{ cancel: boolean }> {
  const messages = entries.map((original, at) => {
    const entry = structuredClone(original);
    entries[at] = entry;
    return entry.message ?? Object.assign(entry, { role: entry.summary ? "branchSummary" : "custom" });
  });
  return redactForSummary(ibid, messages, context);
}

function expandToolFor(ibid: Ibid): Tool {
  return {
    name: expandTool.name,
    label: "Expand",
    description: expandTool.description,
    parameters: structuredClone(expandTool.inputSchema),
    async execute(_callId, args) {
      const { text, isError } = await ibid.expand(args);
      return { content: [{ type: "text", text }], details: {}, isError };
    },
  };
}

/** An error here costs only a figure. */
function watchUsage(pi: Api, ibid: Ibid): void {
  const bills = new Bills(ibid);
  pi.on("session_start", async (_event, context) => {
    ibid.workIn(context.cwd);
  });
  pi.on("message_end", async ({ message }, context) => {
    await bills.answered(message, context).catch(() => undefined);
  });
  for (const event of ["session_compact", "session_tree", "session_shutdown"] as const) {
    pi.on(event, async (_event, context) => {
      await bills.sweep(context).catch(() => undefined);
    });
  }
}

export default function register(pi: Api): void {
  const ibid = installedClient("pi", fileURLToPath(new URL("..", import.meta.url)));
  const cancel = () => ({ cancel: true });

  // After a change in the hook "context", the host would merge its system messages and so lose the cache.
  pi.on("context_with_system", ({ messages }, context) => {
    const rewrite = async () => {
      const offers = { expandTool: pi.getActiveTools().includes(expandTool.name), model: context.model?.id };
      await ibid.conversation(sessionOf(context)).rewrite(listMessages(messages), offers);
      return { messages };
    };
    return guarded(ibid, rewrite, () => ({ messages: withheldRequest(messages) }));
  });
  pi.on("tool_call", async (event, context) => {
    const ask = () => check(ibid, event, context);
    const reason = await guarded(ibid, ask, () => withheldNotice);
    return reason ? { block: true, reason } : undefined;
  });
  pi.on("input", ({ text }, context) => {
    const ask = () => admit(ibid, text, context);
    return guarded(ibid, ask, () => refuse(withheldNotice, context));
  });
  pi.on("session_before_compact", ({ preparation }, context) =>
    guarded(ibid, () => beforeCompaction(ibid, preparation, context), cancel),
  );
  pi.on("session_before_tree", async ({ preparation }, context) => {
    if (!preparation.userWantsSummary) return undefined;
    return guarded(ibid, () => beforeBranchSummary(ibid, preparation.entriesToSummarize, context), cancel);
  });
  watchUsage(pi, ibid);
  pi.registerTool(expandToolFor(ibid));
}
