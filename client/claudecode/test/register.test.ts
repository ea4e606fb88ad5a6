// Drives the hooks module with an engine that fails, which the real host cannot be made to do.

import assert from "node:assert/strict";
import { test } from "node:test";
import { itemsOf } from "../messages.ts";
import { register } from "../register.ts";

const hooks = {};
register((event, ...rest) => Object.assign(hooks, { [event]: rest.at(-1) }));

// The module keeps the first engine that it gets.
const state = { redacting: false };

function engine(redacting: boolean) {
  state.redacting = redacting;
  return {
    plugin: { root: "/plugin" },
    env: { get: async () => undefined },
    fs: { read: async () => '{"home":"/ibid"}', exists: async () => state.redacting },
    session: { id: () => Promise.reject(new Error("broken on purpose")), messages: async () => [] },
  };
}

const events = {
  "prompt.submit": { text: "hunter2" },
  "tool.call": { tool: "Bash", command: "hunter2" },
  "session.append": { message: { content: [{ type: "tool_result", tool_use_id: "a", content: "hunter2" }] }, origin: {} },
};

for (const [name, event] of Object.entries(events)) {
  test(`an error in ${name} fails closed only under redaction`, async () => {
    const run = (redacting) => hooks[name](engine(redacting), event, async (passed) => passed);
    // The host skips a hook that throws.
    await assert.rejects(run(false), /broken on purpose/);
    const answer = JSON.stringify(await run(true));
    assert.match(answer, /ibid withheld/);
    assert.doesNotMatch(answer, /hunter2/);
  });
}

test("arguments too large for the host's fetch are in no list", () => {
  const messages = [
    { role: "assistant", content: [{ type: "tool_use", id: "a", name: "Write", input: { content: "x".repeat(3_500_000) } }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "a", content: "Written." }] },
  ];
  assert.equal(itemsOf(messages).length, 0);
});
