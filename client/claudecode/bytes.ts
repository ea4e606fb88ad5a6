// Text to bytes and back without Node's Buffer. Half a surrogate pair takes three bytes.

/** Returns one character for each byte. */
export function toBinary(text: string): string {
  const parts = text.split(/(\p{Surrogate})/u).map((part, at) => {
    const unit = part.charCodeAt(0);
    return binaryOf(
      at % 2 ? Uint8Array.of(0xed, 0x80 | ((unit >> 6) & 0x3f), 0x80 | (unit & 0x3f)) : new TextEncoder().encode(part),
    );
  });
  return parts.join("");
}

export function fromBinary(binary: string): string {
  const parts = binary.split(/(\xed[\xa0-\xbf][\x80-\xbf])/).map((part, at) =>
    at % 2
      ? String.fromCharCode(0xd000 | ((part.charCodeAt(1) & 0x3f) << 6) | (part.charCodeAt(2) & 0x3f))
      : // The space keeps the decoder from dropping a leading byte order mark.
        new TextDecoder().decode(bytesOf(` ${part}`)).slice(1),
  );
  return parts.join("");
}

export function binaryOf(bytes: Uint8Array): string {
  const argumentsPerCall = 8192;
  let binary = "";
  for (let at = 0; at < bytes.length; at += argumentsPerCall) {
    binary += String.fromCharCode(...bytes.subarray(at, at + argumentsPerCall));
  }
  return binary;
}

export function bytesOf(binary: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}
