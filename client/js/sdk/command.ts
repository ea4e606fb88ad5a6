#!/usr/bin/env node
// Runs the ibid program. The command is not named "ibid", or it would hide the one on the PATH.

import { spawnSync } from "node:child_process";
import { bundledProgram } from "./program.ts";

const { status, error } = spawnSync(bundledProgram() ?? "ibid", process.argv.slice(2), { stdio: "inherit" });
if (error)
  console.error(`This package has no ibid program for this platform, and none can be run from the PATH: ${error.message}`);
process.exitCode = status ?? 1;
