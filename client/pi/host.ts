// The parts of pi's extension API that ibid uses.

export interface Block {
  type: string;
  text?: string;
  /** These three describe a call. */
  id?: string;
  name?: string;
  arguments?: unknown;
}

export interface HostUsage {
  input: number;
  cacheRead: number;
  cacheWrite: number;
  cacheWrite1h?: number;
  output: number;
}

export interface HostMessage {
  role: string;
  content?: string | Block[] | null;
  stopReason?: string;
  toolCallId?: string;
  isError?: boolean;
  /** Of a compaction or a branch. */
  summary?: string;
  /** These three describe a command that the user ran with "!". */
  command?: string;
  output?: string;
  excludeFromContext?: boolean;
  /** These describe the request that an assistant's message answers. */
  usage?: HostUsage;
  model?: string;
  responseModel?: string;
  responseId?: string;
  /** A number, but text in a session's entry. */
  timestamp?: number | string;
}

/** A row of the session. Some kinds hold their text themselves. */
export interface SessionEntry extends Pick<HostMessage, "content" | "summary" | "usage" | "model"> {
  id?: string;
  timestamp?: string;
  message?: HostMessage;
}

export interface Context {
  sessionManager: { getSessionId(): string; getEntries?(): SessionEntry[] };
  cwd?: string;
  model?: { id: string };
  hasUI?: boolean;
  ui?: { notify(message: string, level: "error"): void };
}

export interface CallEvent {
  toolName: string;
  toolCallId: string;
  /** The host runs the call with what this holds after the hook. */
  input: Record<string, unknown>;
}

export interface Compaction {
  messagesToSummarize: HostMessage[];
  turnPrefixMessages: HostMessage[];
}

export type InputDecision = { action: "transform"; text: string } | { action: "handled" };

type Hook<Event, Decision> = (event: Event, context: Context) => Promise<Decision | undefined>;

export interface Hooks {
  session_start: Hook<object, void>;
  message_end: Hook<{ message: HostMessage }, void>;
  session_compact: Hook<object, void>;
  session_tree: Hook<object, void>;
  session_shutdown: Hook<object, void>;
  context_with_system: Hook<{ messages: HostMessage[] }, { messages: HostMessage[] }>;
  tool_call: Hook<CallEvent, { block: true; reason: string }>;
  input: Hook<{ text: string }, InputDecision>;
  session_before_compact: Hook<{ preparation: Compaction }, { cancel: boolean }>;
  session_before_tree: Hook<
    { preparation: { entriesToSummarize: SessionEntry[]; userWantsSummary: boolean } },
    { cancel: boolean }
  >;
}

export interface Tool {
  name: string;
  label: string;
  description: string;
  parameters: object;
  execute(callId: string, args: unknown): Promise<{ content: Block[]; details: object; isError: boolean }>;
}

export interface Api {
  on<Name extends keyof Hooks>(name: Name, hook: Hooks[Name]): void;
  registerTool(tool: Tool): void;
  /** The names of the tools that the model is offered. */
  getActiveTools(): string[];
}
