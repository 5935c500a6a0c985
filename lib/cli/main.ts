#!/usr/bin/env node
import "./tuning.ts";
import { Command } from "commander";
import { manifest } from "../base/manifest.ts";
import { ConfigError } from "../config/problems.ts";
import { messageOf } from "../event/bad-input.ts";
import { declareCat } from "./cat.ts";
import { declarePlugins } from "./plugins.ts";
import { declareRun } from "./run.ts";

const { version, description } = manifest;
const program = new Command("router")
  .description(description)
  .version(version)
  .enablePositionalOptions()
  .showHelpAfterError("(see router --help)");
declareRun(program);
declareCat(program);
declarePlugins(program);

try {
  await program.parseAsync();
} catch (error) {
  process.stderr.write(error instanceof ConfigError ? `${error.message}\n` : `error: ${messageOf(error)}\n`);
  process.exitCode = 1;
}
// A write that was abandoned at the deadline must not keep the process alive, but what is printed must get out,
// unless nobody reads it.
setTimeout(() => process.exit(), 5000);
process.stdout.write("", () => process.stderr.write("", () => process.exit()));
