// Ruby expressions, without Ruby: the subset that people write in Fluentd's configurations, compiled to closures.
export { evaluateEmbedded, parseEmbedded, Unset } from "./embedded.ts";
export { substitute } from "./matching.ts";
export { capitalized, stripped } from "./methods/string.ts";
export { split } from "./methods/string-search.ts";
export { compileTemplate, Program, type ProgramOptions } from "./program.ts";
export { beginRun } from "./run-state.ts";
export { Refusal } from "./syntax/tree.ts";
