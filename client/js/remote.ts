// The rules for a shared service, as client/remote.go has them. They need none of Node's APIs.

import { type Answer, ServiceError } from "./platform.ts";

/** Where a shared service is. */
export interface Remote {
  /** https://HOST:PORT, http:// on loopback, or "local" for the user's own service. Default: $IBID_ADDRESS. */
  address?: string;
  /** Names the tenant. Default: $IBID_TOKEN. */
  token?: string;
  /** A PEM file of the certificates to trust in place of the usual ones. Default: $IBID_CA. */
  ca?: string;
}

/**
 * Fills gaps from what was recorded, unless that was for another address: one
 * service's token is not sent to another. For the local service it gives no address.
 */
export function chooseRemote(wanted: Remote, recorded: Remote = {}): Remote {
  const address = trimmed(wanted.address) || recorded.address;
  if (!address || address === "local") return {};
  const rest = recorded.address && recorded.address !== address ? {} : recorded;
  return { address, token: trimmed(wanted.token) || rest.token, ca: wanted.ca || rest.ca };
}

function trimmed(value: unknown): string {
  return String(value ?? "").trim();
}

const loopback = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Throws if the token may not be sent there. No message quotes a value, since any may hold a secret. */
export function endpointOf({ address = "", token = "" }: Remote): { url: URL; headers: Record<string, string> } {
  const url = /^https?:\/\/[^/\\@\s]+\/*$/i.test(address) && URL.canParse(address) ? new URL(address) : undefined;
  if (!url) throw new ServiceError("error", "the service's address (IBID_ADDRESS) must have the form https://HOST:PORT");
  if (url.protocol === "http:" && !loopback.test(url.hostname)) {
    throw new ServiceError(
      "error",
      "the service's address (IBID_ADDRESS) would send tool output and the token in plain text: use https",
    );
  }
  if (/[^ -~]/.test(token)) throw new ServiceError("error", "the token (IBID_TOKEN) may hold only printable ASCII");
  return { url, headers: { authorization: `Bearer ${token}` } };
}

/** Throws if the answer is that of a dying replica, or of a balancer that met one. */
export function fromReplica(answer: Answer): Answer {
  if (answer.status >= 502 && answer.status <= 504)
    throw new ServiceError("unavailable", `the service answered ${answer.status}`);
  return answer;
}
