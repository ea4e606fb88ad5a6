// Drives the plugin with made-up events, against the real service.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import plugin from "../index.ts";
import { pruneRule, sizeCap, surePart } from "../limits.ts";
import { applyReply } from "../result.ts";

const text = Array.from({ length: 40 }, (_, i) => `line ${i} of a result that is long enough to be worth folding`).join("\n");
const content = (value) => [{ type: "text", text: value }];
const history = [
  { role: "assistant", content: [{ type: "toolCall", id: "old", name: "read", arguments: { path: "a.txt" } }] },
  { role: "toolResult", toolCallId: "old", content: content(text) },
];

function start({ config = {}, runtime = "openclaw", messages = history } = {}) {
  const id = randomUUID();
  const host = { scope: { runtime, sessionId: id, sessionKey: id, runId: id } };
  plugin.register({
    config,
    on: (name, handler) => Object.assign(host, { [name]: handler }),
    registerTool() {},
    registerAgentToolResultMiddleware: (middleware) => Object.assign(host, { middleware }),
  });
  host.llm_input({ prompt: "Go on.", historyMessages: messages }, host.scope);
  host.folds = async (value = text, more = {}) => {
    const event = { toolCallId: randomUUID(), toolName: "exec", args: { command: randomUUID() }, ...more };
    const reply = await host.middleware({ ...event, result: { content: content(value) } }, host.scope);
    return reply?.result.content[0].text.includes("[ibid ") ?? false;
  };
  return host;
}

test("history is a source only where the model is sure to have it", async () => {
  assert.equal(await start().folds(), true);
  assert.equal(await start({ runtime: "codex" }).folds(text, { threadId: "t" }), false);
  assert.equal(await start({ config: { plugins: { slots: { contextEngine: "other" } } } }).folds(), false);
  assert.equal(await start({ messages: history.slice(1) }).folds(), false);
  assert.equal(await start({ messages: [{ ...history[0], stopReason: "aborted" }, history[1]] }).folds(), false);
});

test("a compaction within a run ends its sources", async () => {
  const host = start();
  host.before_compaction({}, { sessionKey: host.scope.sessionKey });
  assert.equal(await host.folds(), false);
});

test("a result that another writer stores in the session is no source", async () => {
  const host = start({ messages: [] });
  host.before_message_write({ message: history[0] }, host.scope);
  host.tool_result_persist({ message: history[1] }, host.scope);
  assert.equal(await host.folds(), false);
});

test("Codex's own tools are left alone, and OpenClaw's are not", async () => {
  const twice = `${text}\n--\n${text}`;
  assert.equal(await start({ runtime: "codex" }).folds(twice), false);
  assert.equal(await start({ runtime: "codex" }).folds(twice, { threadId: "t" }), true);
});

test("a malformed event loses no result and blocks nothing", async () => {
  const host = start();
  assert.equal(await host.middleware({}, host.scope), undefined);
  assert.equal(await host.before_tool_call(undefined, host.scope), undefined);
  assert.deepEqual(await host.before_agent_run({}, undefined), { outcome: "pass" });
});

test("with redaction on, an error in the plugin lets nothing pass", async (t) => {
  process.env.IBID_REDACT_ENABLED = "true";
  t.after(() => delete process.env.IBID_REDACT_ENABLED);
  const host = start();
  const event = { toolName: "exec", toolCallId: 7, result: { content: content("hunter2"), details: { aggregated: "hunter2" } } };
  const reply = JSON.stringify((await host.middleware(event, host.scope)) ?? event);
  assert.match(reply, /ibid withheld/);
  assert.doesNotMatch(reply, /hunter2/);
  assert.equal((await host.before_tool_call(event, host.scope))?.block, true);
  assert.equal((await host.before_agent_run({ prompt: "hunter2" }, undefined)).outcome, "block");
});

test("a result that an MCP app's view is rebuilt from is not folded", async () => {
  const host = start();
  const result = { content: content(text), details: { mcpAppPreview: { kind: "canvas" } } };
  const reply = await host.middleware({ toolCallId: "new", toolName: "charts__draw", result }, host.scope);
  assert.deepEqual(reply?.result ?? result, result);
});

test("a reply keeps images in place and stays within the host's limits", () => {
  const image = { type: "image", mimeType: "image/png", data: "AAAA" };
  const { content: got } = applyReply({ content: [image, ...content("a")] }, { blocks: ["b".repeat(100_001)] });
  assert.deepEqual(got, [image, ...content("b".repeat(100_000))]);
  const failed = (details) => applyReply({ content: [], details }, { isError: true }).details;
  assert.deepEqual(failed({ ok: true, exitCode: 0 }), { ok: false, exitCode: 0 });
  assert.deepEqual(failed({ list: Array(999).fill(0) }), { ok: false });
  assert.deepEqual(failed({ text: "é".repeat(49_990) }), { ok: false });
});

test("dropping copies keeps the status and what the model got", () => {
  const details = { status: "completed", exitCode: 2, aggregated: "job-1 hunter2", runs: [{ id: "job-1", log: "hunter2" }] };
  const got = applyReply({ content: content("job-1 hunter2"), details }, { blocks: ["job-1 [hidden]"], dropCopies: true });
  assert.deepEqual(got.details, { status: "completed", exitCode: 2, aggregated: "", runs: [{ id: "job-1", log: "" }] });
});

test("the cap follows the window", () => {
  const caps = [undefined, 8000, 99_999, 100_000, 200_000].map((window) => sizeCap(text, window).maxChars);
  assert.deepEqual(caps, [16_000, 4000, 16_000, 32_000, 64_000]);
  assert.equal(sizeCap("語", 100_000).maxChars, 8000);
  assert.equal(surePart([text], 8000), text);
  assert.equal(surePart([`${"x".repeat(99)}\n`.repeat(50)], 8000).split("\n").length, 25);
  assert.equal(surePart([text, text], 8000), "");
});

test("the prune rule follows the mode, the provider and the credential", () => {
  const rule = (contextPruning, provider, mode) =>
    pruneRule(
      { agents: { defaults: { contextPruning } }, auth: { profiles: { only: { provider: "anthropic", mode } } } },
      { provider, contextTokenBudget: 200_000 },
    );
  const expected = (afterIdle, keepLastResults) => ({ fromContextTokens: 60_000, afterIdle, keepLastResults });
  assert.equal(rule({ mode: "off" }, "anthropic", "api_key"), undefined);
  assert.deepEqual(rule({ mode: "cache-ttl", ttl: "1h" }, "anthropic", "api_key"), expected("0s", 3));
  assert.deepEqual(rule({ mode: "cache-ttl", ttl: "1h30m" }, "anthropic", "oauth"), expected("5400s", 0));
  assert.deepEqual(rule({ mode: "cache-ttl", ttl: "2" }, "google", "api_key"), expected("120s", 0));
  assert.deepEqual(rule({ mode: "cache-ttl", ttl: "soon" }, "google", "api_key"), expected("300s", 0));
});
