// The parts of OpenClaw's plugin API that ibid uses. The host's own types would make it a dependency.

export interface Block {
  type: string;
  text?: string;
  /** These describe a "toolCall". */
  id?: string;
  name?: string;
  arguments?: unknown;
}

export interface Message {
  role: string;
  content?: string | Block[];
  toolCallId?: string;
  stopReason?: string;
  excludeFromContext?: boolean;
  usage?: { input?: number; output?: number; cacheRead?: number; cacheWrite?: number; cacheWrite1h?: number };
  /** These describe the request that an assistant's message answers. */
  model?: string;
  responseModel?: string;
  responseId?: string;
  timestamp?: number;
}

/** Only `content` goes to the model. `details` goes to the transcript, and tells the host the status. */
export interface Result {
  content: Block[];
  details?: unknown;
}

/** Each hook gets some of these. */
export interface Scope {
  runtime?: string;
  agentId?: string;
  sessionId?: string;
  sessionKey?: string;
  runId?: string;
  workspaceDir?: string;
}

export interface ResultEvent {
  toolCallId: string;
  toolName: string;
  threadId?: string;
  args?: unknown;
  isError?: boolean;
  result: Result;
}

export interface CallEvent {
  toolName: string;
  toolCallId?: string;
  params: Record<string, unknown>;
}

export interface CallDecision {
  block?: true;
  blockReason?: string;
  params?: Record<string, unknown>;
}

export type RunDecision = { outcome: "pass" } | { outcome: "block"; reason: string; message: string };

export interface ModelCall {
  provider?: string;
  api?: string;
  contextTokenBudget?: number;
}

export interface Hooks {
  before_agent_run(event: { prompt: string }, scope: Scope): Promise<RunDecision>;
  llm_input(event: { prompt: string; historyMessages: Message[] }, scope: Scope): void;
  model_call_started(event: ModelCall, scope: Scope): void;
  before_message_write(event: { message: Message }, scope: Scope): void;
  before_tool_call(event: CallEvent, scope: Scope): Promise<CallDecision | undefined>;
  tool_result_persist(event: { message: Message }, scope: Scope): void;
  before_compaction(event: unknown, scope: Scope): void;
  after_compaction(event: unknown, scope: Scope): void;
  before_reset(event: unknown, scope: Scope): void;
  agent_end(event: unknown, scope: Scope): void;
}

export interface Config {
  agents?: { defaults?: { contextPruning?: { mode?: string; ttl?: string } } };
  auth?: { profiles?: Record<string, { provider?: string; mode?: string }> };
  plugins?: { slots?: { contextEngine?: string } };
}

export interface Tool {
  name: string;
  label: string;
  description: string;
  parameters: object;
  catalogMode: "direct-only";
  execute(callId: string, args: unknown): Promise<Result>;
}

export interface Api {
  rootDir?: string;
  config: Config;
  runtime?: { config?: { current?(): Config } };
  on<Name extends keyof Hooks>(name: Name, handler: Hooks[Name], options?: { priority: number }): void;
  registerTool(create: () => Tool, options: { name: string }): void;
  registerAgentToolResultMiddleware(handler: (event: ResultEvent, scope: Scope) => Promise<{ result: Result } | undefined>): void;
}

export function textsOf(content: Message["content"]): string[] {
  return typeof content === "string" ? [content] : (content ?? []).filter(isText).map((block) => block.text);
}

export function isText(block: Block): block is Block & { text: string } {
  return block.type === "text" && typeof block.text === "string";
}
