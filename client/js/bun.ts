// Requests in Bun, which OpenCode runs on. Bun's node:http and fetch send every request to $HTTP_PROXY, with no
// way to say otherwise, and node:http reports no timeout. So each request gets a plain connection of its own.

import type { RequestOptions } from "node:https";
import { connect, isIP, type Socket } from "node:net";
import { connect as connectSecurely } from "node:tls";
import { type Answer, ServiceError } from "./platform.ts";

export function sendInBun(options: RequestOptions, body: string, timeoutMs: number): Promise<Answer> {
  return new Promise((done, fail) => {
    const socket = open(options);
    const end = (outcome: Answer | ServiceError): void => {
      clearTimeout(timer);
      socket.destroy();
      if (outcome instanceof ServiceError) fail(outcome);
      else done(outcome);
    };
    const timer = setTimeout(() => end(new ServiceError("timeout", "the service did not answer in time")), timeoutMs);
    const chunks: Buffer[] = [];
    socket.on("data", (chunk: Buffer) => chunks.push(chunk));
    socket.on("error", (error) => end(new ServiceError("unavailable", error.message)));
    socket.on("close", () => {
      end(parse(Buffer.concat(chunks)) ?? new ServiceError("unavailable", "the answer broke off"));
    });
    // Nothing is written before the server's certificate has been accepted.
    const ready = options.protocol === "https:" ? "secureConnect" : "connect";
    socket.once(ready, () => socket.write(head(options, body) + body));
  });
}

function open({ socketPath, protocol, hostname, port, ca }: RequestOptions): Socket {
  if (socketPath) return connect(socketPath);
  const host = hostname ?? "";
  if (protocol !== "https:") return connect({ host, port: Number(port ?? 80) });
  const servername = isIP(host) ? undefined : host;
  return connectSecurely({ host, port: Number(port ?? 443), servername, ca, rejectUnauthorized: true });
}

function head({ path, headers }: RequestOptions, body: string): string {
  const fields = { host: "localhost", ...headers, "content-length": Buffer.byteLength(body), connection: "close" };
  const lines = Object.entries(fields).map(([name, value]) => `${name}: ${value}\r\n`);
  return `POST ${path} HTTP/1.1\r\n${lines.join("")}\r\n`;
}

/** Returns nothing for a response that is incomplete. */
function parse(response: Buffer): Answer | undefined {
  const headEnd = response.indexOf("\r\n\r\n");
  const fields = response.toString("latin1", 0, Math.max(headEnd, 0));
  const status = /^HTTP\/1\.[01] (\d{3})/.exec(fields)?.[1];
  const rest = response.subarray(headEnd + 4);
  const body = /^transfer-encoding: *chunked/im.test(fields) ? joinChunks(rest) : rest;
  const length = Number(/^content-length: *(\d+)/im.exec(fields)?.[1] ?? 0);
  return status && body && body.length >= length ? { status: Number(status), body: body.toString() } : undefined;
}

function joinChunks(data: Buffer): Buffer | undefined {
  const chunks: Buffer[] = [];
  for (let at = 0; ; ) {
    const sizeEnd = data.indexOf("\r\n", at);
    const size = sizeEnd < 0 ? Number.NaN : Number.parseInt(data.toString("latin1", at, sizeEnd), 16);
    if (size === 0) return Buffer.concat(chunks);
    if (!(size > 0)) return undefined;
    const start = sizeEnd + 2;
    chunks.push(data.subarray(start, start + size));
    at = start + size + 2;
  }
}
