// An application on the real SDK. It takes its config as an argument, then answers each
// JSON command on its input with one JSON line.

import { existsSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import {
  AfterToolCallEvent,
  Agent,
  FileStorage,
  FunctionTool,
  ImageBlock,
  InvokeModelStage,
  JsonBlock,
  McpClient,
  SessionManager,
  SlidingWindowConversationManager,
  SummarizingConversationManager,
  TextBlock,
  ToolResultBlock,
} from "@strands-agents/sdk";
import { AnthropicModel } from "@strands-agents/sdk/models/anthropic";
import { InMemoryStorage } from "@strands-agents/sdk/storage";
import { ContextOffloader } from "@strands-agents/sdk/vended-plugins/context-offloader";
import { fileEditor } from "@strands-agents/sdk/vended-tools/file-editor";
import { makeShell } from "@strands-agents/sdk/vended-tools/shell";
import { IbidPlugin } from "ibid-strands";
import { z } from "zod";

const config = JSON.parse(process.argv[2]);
const model = new AnthropicModel({
  modelId: "mock",
  maxTokens: 1000,
  contextWindowLimit: 200_000,
  apiKey: "dummy",
  clientConfig: { baseURL: config.modelURL },
});

// While a certain file exists, the model's config throws for the plugin alone.
const getConfig = model.getConfig.bind(model);
model.getConfig = () => {
  const caller = new Error().stack.split("\n")[2];
  if (caller.includes("ibid-strands") && existsSync("break-the-plugin")) throw new Error("broken on purpose");
  return getConfig();
};

function reading(name, shape) {
  const inputSchema = { type: "object", properties: { path: { type: "string" } } };
  return new FunctionTool({
    name,
    description: "Reads a file.",
    inputSchema,
    callback: ({ path }) => shape(readFileSync(path, "utf8")),
  });
}

async function mcpClient() {
  const server = new McpServer({ name: "notes", version: "1" });
  server.registerTool("lookup", { inputSchema: { path: z.string() } }, ({ path }) => ({
    content: [{ type: "text", text: readFileSync(path, "utf8") }],
  }));
  const [transport, serverSide] = InMemoryTransport.createLinkedPair();
  await server.connect(serverSide);
  return new McpClient({ transport });
}

const image = new ImageBlock({ format: "png", source: { bytes: Buffer.from("pixels") } });
const tools = [
  fileEditor,
  makeShell(),
  reading("web_page", (text) => text),
  reading("screenshot", (text) => [new JsonBlock({ json: { z: 1.5, text, a: null } }), image, new TextBlock("A caption.")]),
];

const masked = (result) => ToolResultBlock.fromJSON(JSON.parse(JSON.stringify(result).replaceAll(config.secret, config.mask)));

const rival = {
  name: "rival",
  initAgent(agent) {
    const hide = (event) => {
      event.result = masked(event.result);
    };
    agent.addHook(AfterToolCallEvent, hide, { order: config.rival === "after" ? Number.POSITIVE_INFINITY : 0 });
  },
};

// Changes results in each request, and leaves the history alone.
const middleware = {
  name: "middleware",
  initAgent(agent) {
    agent.addMiddleware(InvokeModelStage.Input, (context) => {
      const results = context.messages.flatMap(({ content }) => content.filter(({ type }) => type === "toolResultBlock"));
      if (config.middleware === "clear") {
        for (const result of results.slice(0, -2)) result.content = [new TextBlock("(cleared)")];
      } else {
        for (const result of results) result.content = masked(result).content;
      }
      return context;
    });
  },
};

const ibid = new IbidPlugin(config.ibid);
const session = () => new SessionManager({ sessionId: config.session, storage: { snapshot: new FileStorage(config.folder) } });
const child = new Agent({
  name: "helper",
  id: config.childID,
  model,
  tools: [...tools, new Agent({ name: "grandchild", model, tools, printer: false })],
  printer: false,
  ...(config.childSharesSession && { sessionManager: session(), plugins: [ibid] }),
});
if (config.childSharesSession) await child.initialize();
const agent = new Agent({
  model,
  tools: [...tools, await mcpClient(), child.asTool({ preserveContext: config.childSharesSession, delegate: config.delegate })],
  plugins: [
    ibid,
    ...(config.rival ? [rival] : []),
    ...(config.offloader ? [new ContextOffloader({ storage: new InMemoryStorage() })] : []),
    ...(config.middleware ? [middleware] : []),
  ],
  contextManager: config.contextManager,
  structuredOutputSchema: config.structured ? z.object({ text: z.string() }) : undefined,
  sessionManager: session(),
  printer: false,
});

const commands = {
  state: () => JSON.stringify(agent.messages),
  async say(prompt) {
    const result = await agent.invoke(prompt);
    return result.structuredOutput?.text ?? result.toString();
  },
  async compact() {
    for (const _ of [1, 2, 3]) await agent.invoke("Go on.");
    await new SummarizingConversationManager({ summaryRatio: 0.8, preserveRecentMessages: 2 }).reduce({ agent, model });
  },
  clearLast() {
    const results = agent.messages.flatMap(({ content }) => content.filter(({ type }) => type === "toolResultBlock"));
    results.at(-1).content = [new TextBlock("(cleared)")];
  },
  trim() {
    new SlidingWindowConversationManager({ windowSize: 0 }).reduce({ agent, model });
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { command, argument } = JSON.parse(line);
  console.log(JSON.stringify((await commands[command](argument)) ?? ""));
}
