import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ibidMiddleware } from "../sdk/ai/middleware.ts";
import { Client } from "../sdk/index.ts";
import { lines, world } from "./world.ts";

const text = lines("alpha");
const image = { type: "image", source: { bytes: new Uint8Array([137, 80]), url: new URL("https://example.com/a.png") } };
const prompt = () => [{ role: "user", content: randomUUID() }];
const clientIn = ({ home }) => new Client({ home, binary: process.env.IBID_TEST_BIN, timeoutMs: 60_000 });

const exchanges = {
  chat: (id) => [
    { role: "assistant", tool_calls: [{ id, function: { name: "read", arguments: JSON.stringify({ path: id }) } }] },
    { role: "tool", tool_call_id: id, content: text },
  ],
  responses: (id) => [
    { type: "function_call", call_id: id, name: "read", arguments: JSON.stringify({ path: id }) },
    { type: "function_call_output", call_id: id, output: [{ type: "input_text", text }] },
  ],
  anthropic: (id) => [
    { role: "assistant", content: [{ type: "tool_use", id, name: "read", input: { path: id } }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: [image, { type: "text", text }] }] },
  ],
  converse: (id) => [
    { role: "assistant", content: [{ toolUse: { toolUseId: id, name: "read", input: { path: id } } }] },
    { role: "user", content: [{ toolResult: { toolUseId: id, content: [{ json: { text } }] } }] },
  ],
};
const { chat, responses } = exchanges;

test("each form is folded in a copy", async (t) => {
  const client = clientIn(world(t));
  for (const [form, exchange] of Object.entries(exchanges)) {
    const messages = [...prompt(), ...exchange("a"), ...exchange("b")];
    const before = JSON.stringify(messages);
    const outcome = await client.transformMessages(messages);
    assert.equal(JSON.stringify(messages), before, form);
    assert.match(JSON.stringify(outcome.messages.at(-1)), /\[ibid \d+: .* read a.*make the same call again/, form);
    assert.ok(messages.slice(0, -1).every((message, at) => message === outcome.messages[at]));
    if (form === "anthropic") assert.deepEqual(outcome.messages.at(-1).content[0].content[0], image);
  }
});

test("text that the provider may drop is no source", async (t) => {
  const client = clientIn(world(t));
  const folds = async (messages, options) =>
    JSON.stringify((await client.transformMessages(messages, options)).messages).includes("[ibid ");
  const compaction = { type: "compaction", encrypted_content: "x" };
  assert.ok(!(await folds([...prompt(), ...responses("a"), compaction, ...responses("b")])));
  assert.ok(!(await folds([...prompt(), ...chat("a"), ...chat("b")], { mayBeCleared: true })));
  assert.ok(!(await folds([...prompt(), ...chat("a"), ...chat("b")], { partial: true })));
  const reply = await client.context("s").transformResult({ tool: "read", text }, [...responses("a"), compaction]);
  assert.deepEqual([reply.text, reply.passReason], [text, "no_repeat"]);
});

test("every kind of result is redacted", async (t) => {
  const client = new Client({ home: world(t).home, binary: process.env.IBID_TEST_BIN, timeoutMs: 60_000, redact: true });
  const secret = ["ghp", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6"].join("_");
  for (const result of [
    { type: "shell_call_output", call_id: "a", output: [{ stdout: secret, stderr: secret }] },
    { type: "local_shell_call_output", id: "a", output: secret },
    { type: "apply_patch_call_output", call_id: "a", output: secret },
    { role: "tool", tool_call_id: "a", content: [{ type: "json", json: { token: secret } }] },
  ]) {
    const call = { type: "shell_call", call_id: "a", action: { commands: ["env"] } };
    const sent = JSON.stringify((await client.transformMessages([...prompt(), call, result])).messages);
    assert.ok(sent.includes("[ibid redacted: ") && !sent.includes(secret) && !sent.includes('"json"'), sent);
  }
});

test("the AI SDK's middleware refers to nothing behind a provider's summary", async (t) => {
  const { transformParams } = ibidMiddleware({ client: clientIn(world(t)) });
  const read = (toolCallId) => [
    { role: "assistant", content: [{ type: "tool-call", toolCallId, toolName: "read", input: { path: toolCallId } }] },
    { role: "tool", content: [{ type: "tool-result", toolCallId, toolName: "read", output: { type: "text", value: text } }] },
  ];
  const foldsAcross = async (part) => {
    const opening = { role: "user", content: [{ type: "text", text: randomUUID() }] };
    const params = { prompt: [opening, ...read("a"), { role: "assistant", content: [part] }, ...read("b")] };
    return JSON.stringify(await transformParams({ params })).includes("[ibid ");
  };
  assert.ok(await foldsAcross({ type: "text", text: "So far, so good." }));
  assert.ok(!(await foldsAcross({ type: "text", text: "So far.", providerOptions: { anthropic: { type: "compaction" } } })));
  assert.ok(!(await foldsAcross({ type: "custom", kind: "openai.compaction" })));
});

test("bad input is named", async (t) => {
  const client = clientIn(world(t));
  for (const unread of ["Hello.", { role: "user", parts: [] }, { role: "tool", content: [{ type: "tool-result" }] }]) {
    await assert.rejects(client.transformMessages([...prompt(), unread]), /cannot read message 1/);
  }
  await assert.rejects(client.context("s").transformResult({ tool: "search", text: { hits: [] } }, []), /must be a string/);
  await assert.rejects(client.report("nowhere"), /nowhere/);
  assert.throws(() => new Client({ timeoutMs: 0 }), /above zero/);
});

test("usage reaches the report by both ways", async (t) => {
  const client = clientIn(world(t));
  const usage = { model: "gpt-4.1", input: 1000, cacheRead: 200, output: 30 };
  await client.reportUsage(await client.transformMessages([...prompt(), ...chat("a"), ...chat("b")], { session: "s" }), usage);
  const helper = client.context("s", "helper");
  await helper.restoreOrphans(prompt());
  await helper.reportUsage(usage);
  const { billed, figures } = await client.report("s");
  assert.deepEqual([billed.input_tokens, figures.recorded_model_calls], [2000, 2]);
});

test("conversations without an id share no journal, and forget removes theirs", async (t) => {
  const w = world(t);
  const client = clientIn(w);
  await client.transformMessages(prompt());
  const { session } = await client.transformMessages([...prompt(), ...chat("a"), ...chat("b")]);
  assert.equal(readdirSync(join(w.home, "sent")).length, 1);
  w.run("forget", session);
  assert.deepEqual(readdirSync(join(w.home, "sent")), []);
});
