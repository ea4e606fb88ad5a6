import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Ibid } from "../ibid.ts";
import { NodePlatform } from "../node.ts";

const binary = process.env.IBID_TEST_BIN;
assert.ok(binary, "Set IBID_TEST_BIN to the absolute path of an ibid program.");

/** A home of its own for one test. Its service is stopped afterwards. */
export function world(t, folder = "home") {
  const parent = mkdtempSync("/tmp/ibid-js-");
  const home = join(parent, folder);
  const run = (...args) => execFileSync(binary, args, { env: { IBID_HOME: home }, encoding: "utf8" });
  t.after(() => {
    run("stop");
    rmSync(parent, { recursive: true });
  });
  const status = () => JSON.parse(run("status", "--json"));
  const requests = [];
  class Recording extends NodePlatform {
    constructor(options) {
      super(options);
      this.afterAnswer = options.afterAnswer;
    }
    async post(path, body, timeoutMs) {
      requests.push(body);
      const answer = await super.post(path, body, timeoutMs);
      this.afterAnswer?.();
      return answer;
    }
  }
  return {
    home,
    run,
    status,
    requests,
    missed: () => Object.fromEntries(status().missed.map(({ host, cause, calls }) => [`${host}.${cause}`, calls])),
    client: (options = {}) =>
      new Ibid(new Recording({ home, binary, ...options }), { host: "test", timeoutMs: 60_000, profile: "exact", ...options }),
  };
}

export function lines(name, count = 40) {
  return Array.from({ length: count }, (_, i) => `${name}, line ${i}: the value is ${(i * 7919) % 1009} today\n`).join("");
}

/** A result that the context holds. */
export function held(callId, text) {
  return { kind: "result", callId, text, tool: "read", args: { path: callId } };
}

/** Has a tool return text, and gives what the model would get. */
export async function deliver(reader, callId, text, items) {
  const reply = await reader.transform({ tool: "read", callId, args: { path: callId }, blocks: [text] }, () => items);
  return reply.blocks?.[0] ?? text;
}

export function markerId(text) {
  const id = /\[ibid (\d+): /.exec(text)?.[1];
  assert.ok(id, `no marker in: ${text.slice(0, 200)}`);
  return id;
}
