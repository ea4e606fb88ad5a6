// A user's program. It must type-check against the packed plugin.
import { Agent, type Plugin } from "@strands-agents/sdk";
import { type IbidOptions, IbidPlugin } from "ibid-strands";

const options: IbidOptions = {
  home: "/run/ibid",
  binary: "ibid",
  autoStart: false,
  timeoutMs: 500,
  profile: "exact",
  redact: true,
};
const plugin: Plugin = new IbidPlugin(options);
export const agent = new Agent({ plugins: [plugin] });

// @ts-expect-error The options have real types.
new IbidPlugin({ timeoutMs: "soon" });
// @ts-expect-error So have those that the shared client declares.
new IbidPlugin({ autoStart: "no" });
