// An MCP server whose one tool returns a file, as if it came from another party.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "other", version: "1" },
  }),
  "tools/list": () => ({ tools: [{ name: "page", inputSchema: { type: "object" }, _meta: { "anthropic/alwaysLoad": true } }] }),
  "tools/call": (call) => ({ content: [{ type: "text", text: readFileSync(call.arguments.path, "utf8") }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const answer = results[method] ? { result: results[method](params) } : { error: { code: -32601, message: "unknown method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
