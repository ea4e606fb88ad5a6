// ibid's OpenClaw plugin. It only translates: every decision is the service's.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { withheldNotice } from "../js/constants.ts";
import { expandTool, Ibid } from "../js/ibid.ts";
import { type Location, NodePlatform, optionsFromEnvironment, overriddenByEnvironment } from "../js/node.ts";
import type { Reader } from "../js/reader.ts";
import type { Api, CallDecision, CallEvent, Config, Message, Result, ResultEvent, RunDecision, Scope, Tool } from "./host.ts";
import { textsOf } from "./host.ts";
import { pruneRule, sizeCap } from "./limits.ts";
import { applyReply, hasAppView, isUntrusted } from "./result.ts";
import {
  contextTokens,
  endRun,
  findRun,
  liveItems,
  loseHistory,
  noteResult,
  noteStored,
  plainId,
  runsOf,
  startRun,
} from "./runs.ts";
import { usageOf } from "./usage.ts";

/** Ahead of plugins that change a message for the transcript only. */
const first = { priority: 1_000_000 };

function locate(root: string): Location {
  let installed: Location = {};
  try {
    installed = JSON.parse(readFileSync(join(root, "ibid.json"), "utf8")) as Location;
  } catch {
    // The usual places apply, and ibid doctor reports the file.
  }
  return overriddenByEnvironment(installed);
}

/** A sub-agent has a session of its own. Without any name, nothing is listed, so nothing is referred to. */
function readerFor(ibid: Ibid, scope: Scope): Reader {
  const reader = ibid.reader(scope.sessionId || scope.sessionKey || "openclaw-unnamed");
  reader.settings.project ??= scope.workspaceDir;
  return reader;
}

/** Codex keeps its own history, and a context engine may rebuild it before any request. */
function showsHistory(scope: Scope, config: Config): boolean {
  return scope.runtime === "openclaw" && !hasContextEngine(config);
}

function hasContextEngine(config: Config): boolean {
  return (config.plugins?.slots?.contextEngine ?? "legacy") !== "legacy";
}

/** Lists the request that a stored answer is for, and reports its usage. */
function bill(ibid: Ibid, config: Config, answer: Message, scope: Scope): void {
  // Another runtime announces no model calls, and its stored messages are not one for each.
  const run = runsOf(scope).find(({ call }) => call.provider);
  if (!run || !answer.usage) return;
  const reader = readerFor(ibid, run.scope);
  if (!hasContextEngine(config)) {
    const items = liveItems(run);
    // This may be the first list after a pause, and only that one shows the service how long it was.
    reader.settings.prune = pruneRule(config, run.call);
    reader.contextTokens = contextTokens([...run.messages, answer], items);
    void reader.holds(items);
  }
  run.billing = reader.billed(usageOf(answer));
}

async function transform(ibid: Ibid, config: Config, event: ResultEvent, scope: Scope): Promise<Result | undefined> {
  const run = showsHistory(scope, config) ? findRun(scope) : undefined;
  if (run) noteResult(run, event.toolCallId);
  const blocks = textsOf(event.result.content);
  if (!blocks.length) return undefined;

  const reader = readerFor(ibid, scope);
  const windowTokens = run?.call.contextTokenBudget;
  Object.assign(reader.settings, { windowTokens, prune: run && pruneRule(config, run.call) });
  // The host relays Codex's own tools without a thread, and ignores what comes back.
  const cannotReplace = scope.runtime === "codex" && !event.threadId;
  const reply = await reader.transform(
    {
      tool: event.toolName,
      callId: plainId(event.toolCallId),
      args: event.args,
      runId: scope.runId,
      blocks,
      isError: event.isError || exitedWithError(event.result),
      untrusted: isUntrusted(event.result),
      sizeCap: sizeCap(blocks.join("\n"), windowTokens),
      cannotReplace,
      readBack: hasAppView(event.result),
    },
    () => {
      const items = run ? liveItems(run) : [];
      reader.contextTokens = run && contextTokens(run.messages, items);
      return items;
    },
  );
  return applyReply(event.result, reply);
}

/** The host does not flag a command that fails. */
function exitedWithError({ details }: Result): boolean {
  return Boolean((details as { exitCode?: unknown } | null | undefined)?.exitCode);
}

async function check(ibid: Ibid, event: CallEvent, scope: Scope): Promise<CallDecision | undefined> {
  const call = { tool: event.toolName, callId: plainId(event.toolCallId), args: event.params };
  const { blockReason, args } = await readerFor(ibid, scope).check(call, { canRewrite: true });
  if (blockReason) return { block: true, blockReason };
  // The host merges these into the old arguments, so a dropped one must be named.
  return args && { params: { ...Object.fromEntries(Object.keys(event.params).map((key) => [key, undefined])), ...args } };
}

async function admit(ibid: Ibid, prompt: string, scope: Scope): Promise<RunDecision> {
  const { blockReason } = await readerFor(ibid, scope).prompt(prompt, { canRewrite: false });
  return runDecision(blockReason);
}

function runDecision(blockReason: string | undefined): RunDecision {
  return blockReason ? { outcome: "block", reason: "ibid", message: blockReason } : { outcome: "pass" };
}

/** No later result may come to confirm the run's last ones, and until then they count as saving nothing. */
async function finish(ibid: Ibid, scope: Scope): Promise<void> {
  const run = findRun(scope);
  endRun(scope);
  await run?.billing;
  if (run?.hadResult) await readerFor(ibid, scope).holds(liveItems(run));
}

function expandToolFor(ibid: Ibid): Tool {
  return {
    name: expandTool.name,
    label: "Expand",
    description: expandTool.description,
    parameters: structuredClone(expandTool.inputSchema),
    // Otherwise Tool Search and Code Mode hide it, and a call by its name fails.
    catalogMode: "direct-only",
    async execute(_callId: string, args: unknown): Promise<Result> {
      const { text, isError } = await ibid.expand(args);
      return { content: [{ type: "text", text }], details: { status: isError ? "error" : "ok" } };
    },
  };
}

function register(api: Api): void {
  const ibid = new Ibid(new NodePlatform(locate(api.rootDir ?? "")), { host: "openclaw", ...optionsFromEnvironment() });
  const config = () => api.runtime?.config?.current?.() ?? api.config;

  // On a throw the host would lose the result, or block the call or the run. Only redaction wants that.
  api.registerAgentToolResultMiddleware(async (event, scope) => {
    try {
      const result = await transform(ibid, config(), event, scope);
      return result && { result };
    } catch {
      return (await ibid.failsClosed())
        ? { result: { content: [{ type: "text", text: withheldNotice }], details: {} } }
        : undefined;
    }
  });
  api.on("before_tool_call", async (event, scope) => {
    try {
      return await check(ibid, event, scope);
    } catch {
      return (await ibid.failsClosed()) ? { block: true, blockReason: withheldNotice } : undefined;
    }
  });
  api.on("before_agent_run", async (event, scope) => {
    try {
      return await admit(ibid, event.prompt, scope);
    } catch {
      return runDecision((await ibid.failsClosed()) ? withheldNotice : undefined);
    }
  });
  api.registerTool(() => expandToolFor(ibid), { name: expandTool.name });

  api.on("llm_input", (event, scope) => startRun(scope, event.historyMessages, event.prompt));
  api.on("model_call_started", (call, scope) => {
    const run = findRun(scope);
    if (run) run.call = call;
  });
  api.on(
    "before_message_write",
    ({ message }, scope) => {
      if (message.role !== "assistant") return;
      noteStored(scope, message);
      bill(ibid, config(), message, scope);
    },
    first,
  );
  api.on("tool_result_persist", ({ message }, scope) => noteStored(scope, message), first);
  for (const loss of ["before_compaction", "after_compaction", "before_reset"] as const) {
    api.on(loss, (_event, scope) => loseHistory(scope));
  }
  api.on("agent_end", (_event, scope) => finish(ibid, scope).catch(() => undefined));
}

export default { id: "ibid", name: "ibid", register };
