// The parts of OpenCode's plugin API that ibid uses.

export interface ToolState {
  status: "pending" | "running" | "completed" | "error";
  input?: unknown;
  output?: string;
  error?: string;
  time?: { compacted?: number };
  metadata?: { exit?: unknown; interrupted?: boolean; output?: unknown };
}

export interface Part {
  type: string;
  text?: string;
  /** The model does not get it. */
  ignored?: boolean;
  /** The host added it to what the user typed, as it does with the text of an attached file. */
  synthetic?: boolean;
  tool?: string;
  callID?: string;
  state?: ToolState;
  metadata?: { providerExecuted?: boolean };
  /** These three describe a "step-finish", which ends one request. */
  id?: string;
  messageID?: string;
  tokens?: { input: number; output: number; reasoning: number; cache: { read: number; write: number } };
}

export interface Info {
  sessionID: string;
  role: "user" | "assistant";
  agent?: string;
  /** The tools that this prompt turns on or off. */
  tools?: Record<string, boolean>;
  /** The model that this prompt goes to. */
  model?: { modelID?: string };
  error?: { name?: string };
  id?: string;
  /** These describe an assistant's message. */
  modelID?: string;
  summary?: unknown;
  finish?: string;
  time?: { completed?: number };
}

export interface HostEvent {
  type: string;
  properties: { info?: Info; part?: Part };
}

export interface HostMessage {
  info: Info;
  parts: Part[];
}

export interface Agent {
  name: string;
  /** The last rule that matches a tool counts. */
  permission: { permission: string; pattern: string; action: string }[];
}

export interface Client {
  app: { agents(): Promise<{ data?: Agent[] }> };
}

export interface Call {
  tool: string;
  sessionID: string;
  callID: string;
}

export interface Tool {
  description: string;
  args: object;
  execute(args: unknown): Promise<string>;
}

/** A hook changes its second argument in place. */
export interface Hooks {
  event(input: { event: HostEvent }): Promise<void>;
  dispose(): Promise<void>;
  "experimental.chat.messages.transform"(input: object, output: { messages: HostMessage[] }): Promise<void>;
  "experimental.session.compacting"(input: { sessionID: string }): Promise<void>;
  "chat.message"(input: { sessionID: string }, output: { parts: Part[] }): Promise<void>;
  "tool.execute.before"(input: Call, output: { args: Record<string, unknown> }): Promise<void>;
  "tool.definition"(input: { toolID: string }, output: { jsonSchema?: object }): Promise<void>;
  tool: Record<string, Tool>;
}
