export { Command } from "./command.ts";
export { commandFormatter, commandInputParams } from "./input.ts";
export { commandFeed, commandOutputParams } from "./output.ts";
