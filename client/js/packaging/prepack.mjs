// Builds dist/ for "npm pack". In the repository, with Go at hand, that includes the ibid program.

import { execFileSync, execSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";

// npm prints the archive's name on standard output, and scripts read it there.
const aside = { stdio: ["ignore", process.stderr, process.stderr] };
const programScript = "../../scripts/package-program";

rmSync("dist", { recursive: true, force: true });
if (!existsSync("node_modules/typescript")) {
  execSync("npm ci --include=dev --ignore-scripts --no-audit --no-fund --no-dry-run", aside);
}
execSync("tsc -p .", aside);

if (existsSync(programScript) && process.platform !== "win32") {
  const built = execFileSync(programScript, ["dist/built"], { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
  const platform = built.trim().replace("_", "-").replace("amd64", "x64");
  if (platform) {
    mkdirSync("dist/program");
    renameSync("dist/built", `dist/program/${platform}`);
  }
}
