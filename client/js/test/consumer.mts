// A user's program. It must type-check against the packed package.
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, tool, wrapLanguageModel } from "ai";
import { Client, type ClientOptions } from "ibid-dedup";
import { ibidMiddleware, ibidTools } from "ibid-dedup/ai";
import { z } from "zod";

const options: ClientOptions = { home: "/run/ibid", timeoutMs: 500, profile: "exact" };
const client = new Client(options);
const { messages } = await client.transformMessages([{ role: "user" as const, content: "Hello." }]);
export const role: "user" | undefined = messages[0]?.role;

const provider = createOpenAICompatible({ name: "local", baseURL: "http://localhost/v1" });
const model = wrapLanguageModel({ model: provider("any"), middleware: ibidMiddleware({ client }) });
const search = tool({ inputSchema: z.object({ query: z.string() }), execute: async ({ query }) => query.length });
const { staticToolResults } = await generateText({ model, tools: ibidTools({ search }), prompt: "Hello." });
export const lengths: number[] = staticToolResults.flatMap((result) => (result.toolName === "search" ? [result.output] : []));

// @ts-expect-error The options have real types.
new Client({ timeoutMs: "soon" });
