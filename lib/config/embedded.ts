// The Ruby between `#{` and `}`, which runs as the file is read.
import { messageOf } from "../event/bad-input.ts";
import type { Scanner } from "./scanner.ts";

/** What `use_default` leaves in place of a value. `use_nil` leaves null. */
export const USE_DEFAULT = Symbol("use_default");
export type Literal = string | null | typeof USE_DEFAULT;

let ruby: typeof import("../lang/ruby/index.ts") | undefined;

/** Loads the compiler, if the text may need it. */
export async function prepareForEmbedded(text: string): Promise<void> {
  if (text.includes("#{")) ruby ??= await import("../lang/ruby/index.ts");
}

/** Evaluates the `#{...}` that the scanner is at, and moves past it. */
export function readEmbedded(scanner: Scanner): Literal {
  if (!ruby) throw new Error("embedded code is read only after prepareForEmbedded");
  const start = scanner.at;
  try {
    const { code, end } = ruby.parseEmbedded(scanner.text, start + "#{".length);
    scanner.at = end;
    return ruby.evaluateEmbedded(code);
  } catch (error) {
    if (error instanceof ruby.Unset) return error.to === "nil" ? null : USE_DEFAULT;
    if (error instanceof ruby.Refusal) throw scanner.mistake(error.at, error.message, error.hint);
    throw scanner.mistake(start, `this code failed: ${messageOf(error)}`);
  }
}
