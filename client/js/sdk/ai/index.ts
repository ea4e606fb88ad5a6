// An adapter for Vercel's AI SDK.

export { ibidMiddleware } from "./middleware.ts";
export type { AdapterOptions } from "./options.ts";
export { ibidTools } from "./tools.ts";
