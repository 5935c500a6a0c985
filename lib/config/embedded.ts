import type { Scanner } from "./scanner.ts";

/** What `use_default` leaves in place of a value. `use_nil` leaves null. */
export const USE_DEFAULT = Symbol("use_default");
export type Literal = string | null | typeof USE_DEFAULT;

/** Evaluates the `#{...}` that the scanner is at, and moves past it. */
export function readEmbedded(scanner: Scanner): Literal {
  throw scanner.mistake(
    scanner.at,
    "embedded Ruby code is not supported",
    "write \\#{ for the two characters themselves",
  );
}
