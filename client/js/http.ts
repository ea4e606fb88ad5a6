// Requests in Node. None follows a redirect or uses a proxy.

import { readFileSync } from "node:fs";
import { Agent, ClientRequest } from "node:http";
import { type RequestOptions, Agent as SecureAgent } from "node:https";
import { urlToHttpOptions } from "node:url";
import { sendInBun } from "./bun.ts";
import { type Answer, ServiceError } from "./platform.ts";
import { endpointOf, fromReplica, type Remote } from "./remote.ts";

/** Node lets a process end while a kept connection is idle. The service closes one after five minutes. */
const keep = { keepAlive: true, timeout: 240_000 };

function send(options: RequestOptions, body: string, timeoutMs: number): Promise<Answer> {
  const headers = { ...options.headers, "content-type": "application/json" };
  if (process.versions.bun) {
    const ca = options.agent instanceof SecureAgent ? options.agent.options.ca : undefined;
    return sendInBun({ ...options, headers, ca }, body, timeoutMs);
  }
  return new Promise((done, fail) => {
    const signal = AbortSignal.timeout(timeoutMs);
    const failed = (error: Error): void => fail(new ServiceError(signal.aborted ? "timeout" : "unavailable", error.message));
    // A host may patch request() to put its proxy in the place of our agent.
    const outgoing = new ClientRequest({ ...options, method: "POST", headers, signal }, (incoming) => {
      const chunks: Buffer[] = [];
      incoming.on("data", (chunk: Buffer) => chunks.push(chunk)).on("error", failed);
      incoming.on("end", () => done({ status: incoming.statusCode ?? 0, body: Buffer.concat(chunks).toString() }));
    });
    outgoing.on("error", failed).end(body);
  });
}

export function postToSocket(socketPath: string, path: string, body: string, timeoutMs: number): Promise<Answer> {
  return send({ socketPath, path, agent: new Agent() }, body, timeoutMs);
}

/** Keeps connections to a shared service. What is wrong with its settings shows at each request. */
export class SharedService {
  readonly #remote: Remote;
  #agent: Agent | undefined;

  constructor(remote: Remote) {
    this.#remote = remote;
  }

  async post(path: string, body: string, timeoutMs: number): Promise<Answer> {
    const { url, headers } = endpointOf(this.#remote);
    this.#agent ??= url.protocol === "https:" ? secureAgent(this.#remote.ca) : new Agent(keep);
    const agent = this.#agent;
    try {
      const options = { ...urlToHttpOptions(url), path, headers: { ...headers, host: url.host }, agent };
      return fromReplica(await send(options, body, timeoutMs));
    } catch (error) {
      // The other connections may lead to the same replica, and the CA may have been replaced.
      this.#agent = undefined;
      for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
      throw error;
    }
  }
}

function secureAgent(caFile: string | undefined): Agent {
  const ca = caFile ? readFileSync(caFile, "utf8").replace(/^\ufeff/, "") : undefined;
  // Node would take an empty file for the usual certificates.
  if (ca?.includes("-----BEGIN CERTIFICATE-----") === false)
    throw new ServiceError("error", `${caFile} holds no certificate in PEM form`);
  return new SecureAgent({ ...keep, ca, allowPartialTrustChain: ca !== undefined, rejectUnauthorized: true });
}
