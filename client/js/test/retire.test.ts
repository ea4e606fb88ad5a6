import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ibidMiddleware } from "../sdk/ai/middleware.ts";
import { Client } from "../sdk/index.ts";
import { lines, markerId, world } from "./world.ts";

const long = lines("old", 2500);
const said = (role, text) => ({ role, content: [{ type: "text", text }] });

const exchanges = {
  chat: (id, text, thought) => [
    { role: "assistant", reasoning_details: [{ thought }], tool_calls: [{ id, function: { name: "read", arguments: "{}" } }] },
    { role: "tool", tool_call_id: id, content: text },
  ],
  responses: (id, text, thought) => [
    { type: "reasoning", encrypted_content: thought },
    { type: "function_call", call_id: id, name: "read", arguments: "{}" },
    { type: "function_call_output", call_id: id, output: text },
  ],
  anthropic: (id, text, thought) => [
    {
      role: "assistant",
      content: [
        { type: "thinking", signature: thought },
        { type: "tool_use", id, name: "read", input: {} },
      ],
    },
    { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: text }] },
  ],
  converse: (id, text, thought) => [
    { role: "assistant", content: [{ reasoningContent: { thought } }, { toolUse: { toolUseId: id, name: "read", input: {} } }] },
    { role: "user", content: [{ toolResult: { toolUseId: id, content: [{ text }] } }] },
  ],
};

/** Its second turn begins, and the long result has paid for a batch. */
function oldHistory(exchange) {
  const later = Array.from({ length: 14 }, (_, i) => exchange(`b${i}`, "ok", "void")).flat();
  return [
    said("user", randomUUID()),
    ...exchange("a", long, "valid"),
    ...later,
    said("assistant", "Done."),
    said("user", "Go on."),
  ];
}

function retiringIn(home, binary = process.env.IBID_TEST_BIN) {
  mkdirSync(home, { recursive: true });
  writeFileSync(join(home, "config.toml"), "retire = true\n");
  return new Client({ home, binary, timeoutMs: 60_000 });
}

for (const [form, exchange] of Object.entries(exchanges)) {
  test(`a batch in the ${form} form takes the thinking that it voids, and outlasts the service`, async (t) => {
    const { home, run } = world(t);
    const client = retiringIn(home);
    const messages = oldHistory(exchange);
    const before = JSON.stringify(messages);
    const batched = (await client.transformMessages(messages, { canExpand: true })).messages;
    assert.equal(JSON.stringify(messages), before);
    assert.match(JSON.stringify(batched), /"valid".*retired read, 2500 lines/);
    assert.doesNotMatch(JSON.stringify(batched), /"void"|line 900/);
    assert.equal((await client.expand({ id: markerId(JSON.stringify(batched)) })).text, long);

    run("stop");
    const more = exchange("c", "ok", "new");
    const outcome = await retiringIn(home, "/no/program").transformMessages([...messages, ...more], { canExpand: true });
    assert.ok(outcome.error);
    assert.deepEqual(outcome.messages, [...batched, ...more]);
  });
}

test("the AI SDK's reasoning goes with a batch", async (t) => {
  const exchange = (toolCallId, value, thought) => [
    {
      role: "assistant",
      content: [
        { type: "reasoning", text: thought },
        { type: "tool-call", toolCallId, toolName: "read", input: {} },
      ],
    },
    { role: "tool", content: [{ type: "tool-result", toolCallId, toolName: "read", output: { type: "text", value } }] },
  ];
  const middleware = ibidMiddleware({ client: retiringIn(world(t).home) });
  const params = { prompt: oldHistory(exchange), tools: [{ type: "function", name: "ibid_expand" }] };
  const { prompt } = await middleware.transformParams({ params });
  assert.match(JSON.stringify(prompt), /"valid".*retired read.*"tool-call","toolCallId":"b13"/);
  assert.doesNotMatch(JSON.stringify(prompt), /"void"/);
});
