import { Pattern } from "../pattern.ts";
import { arg, define, type Functions } from "../signature.ts";
import { REGEX } from "../value.ts";

// The first pattern loads the translator. That must not wait for an event, where the watchdog could cut it short.
const EMPTY = new Pattern("");

export default {
  to_regex: define([arg.text().map((source) => (source ? new Pattern(source) : EMPTY))], REGEX, (pattern) => pattern),
} satisfies Functions;
