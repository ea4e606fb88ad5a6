// The real SDK runs here only with its Anthropic model. These are the counts that its other models give.

import assert from "node:assert/strict";
import { test } from "node:test";
import { usageOf } from "../usage.ts";

class Model {
  getConfig() {
    return { modelId: "some-model" };
  }
}
class AnthropicModel extends Model {}
class OwnModel extends AnthropicModel {}

const cached = { cacheReadInputTokens: 300, cacheWriteInputTokens: 100, outputTokens: 20 };
const cases = {
  "OpenAI, Google and Vercel": [new Model(), { inputTokens: 1400, totalTokens: 1420 }],
  Bedrock: [new Model(), { inputTokens: 1000, totalTokens: 1420 }],
  Anthropic: [new AnthropicModel(), { inputTokens: 1000, totalTokens: 1020 }],
  "a subclass of Anthropic's": [new OwnModel(), { inputTokens: 1000, totalTokens: 1020 }],
};

for (const [name, [model, counts]] of Object.entries(cases)) {
  test(`input leaves out the cache with ${name}`, () => {
    const { receipt: _, ...usage } = usageOf({ ...cached, ...counts }, model);
    assert.deepEqual(usage, { model: "some-model", input: 1000, cacheRead: 300, cacheWrite: 100, output: 20 });
  });
}
