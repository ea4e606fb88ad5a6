import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

/** Returns the ibid program that came with this package, or with its platform's own package. */
export function bundledProgram(): string | undefined {
  const platform = `${process.platform}-${process.arch}`;
  try {
    const own = fileURLToPath(new URL(`../program/${platform}/ibid`, import.meta.url));
    return existsSync(own) ? own : createRequire(import.meta.url).resolve(`ibid-dedup-${platform}/ibid`);
  } catch {
    // There is none, or a bundler has moved this file.
    return undefined;
  }
}
