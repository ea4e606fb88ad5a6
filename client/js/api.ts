// The parts of api/ibid/v1/ibid.proto that plugins use, in protobuf's JSON form.
// A field at its default is absent from a response.

/** Bytes, in base64. */
export type Bytes = string;

export interface Settings {
  host: string;
  /** The folder that the host works in. */
  project?: string;
  profile?: string;
  redact?: boolean;
  windowTokens?: number;
  prune?: PruneRule;
}

/** Once both thresholds are met, all but the last results count as cleared. */
export interface PruneRule {
  fromContextTokens: number;
  /** As in "3600s". */
  afterIdle: string;
  keepLastResults: number;
}

/** A result over maxChars keeps only its first headChars and last tailChars. */
export interface SizeCap {
  maxChars: number;
  headChars: number;
  tailChars: number;
}

export interface WireItem {
  kind: string;
  digest: Bytes;
  callId?: string;
  text?: Bytes;
  tool?: string;
  arguments?: Bytes;
}

export interface WireReference {
  marker: Bytes;
  text: Bytes;
}

/** A response that says whether the service's config has redaction on. */
export interface Told {
  redacting?: boolean;
}

export interface TransformResponse extends Told {
  content?: { text?: Bytes }[];
  references?: WireReference[];
  wanted?: number[];
  isError?: boolean;
  redacted?: boolean;
  keepOriginal?: boolean;
}

export interface ReportResponse extends Told {
  wanted?: number[];
  orphans?: (WireReference & { id: string; untrusted?: boolean })[];
}

export interface ConversationResponse extends Told {
  rewrites?: { index?: number; blocks?: Bytes[]; private?: boolean }[];
}

export interface Responses {
  TransformConversation: ConversationResponse;
  TransformToolResult: TransformResponse;
  ReportContext: ReportResponse;
  Expand: { text?: Bytes };
  CheckToolCall: { blockReason?: string; arguments?: Bytes; tool?: string };
  TransformPrompt: Told & { blockReason?: string; text?: Bytes };
}
