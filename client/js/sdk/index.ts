// The client of ibid, which replaces text that a model already has with short references.

export { RefusedError } from "../conversation.ts";
export { expandTool } from "../ibid.ts";
export { Client } from "./client.ts";
export type { Context } from "./context.ts";
export type {
  Budget,
  ClientOptions,
  Expansion,
  Limit,
  Outcome,
  Reply,
  RequestOptions,
  Result,
  Usage,
  Verdict,
} from "./values.ts";
