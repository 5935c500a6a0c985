// What belongs to the evaluation in hand. Evaluations never overlap, so there is one of each.
import { BadInput } from "../../event/bad-input.ts";
import { watch } from "../watchdog.ts";
import { type Match, Sym } from "./values.ts";

const ALLOWANCE = 256 * 2 ** 20;
/** What an item of an array or a hash is taken to cost. */
export const ITEM_SIZE = 64;

export const run = {
  /** Ruby's `$~`. */
  lastMatch: null as Match | null,
  /** Whether an array or a hash was changed in place. It may be a part of the record. */
  edited: false,
  left: ALLOWANCE,
};

export function beginRun(): void {
  run.lastMatch = null;
  run.edited = false;
  run.left = ALLOWANCE;
  if (Sym.passing.size > 0) Sym.passing.clear();
}

/** Past `rescue`, as going on would only ask for more. */
export class OutOfMemory extends BadInput {}

/** Counts bytes that are about to be made, or just were. */
export function spend(bytes: number): void {
  run.left -= bytes;
  if (!(run.left >= 0)) throw new OutOfMemory(`the expression made more than ${ALLOWANCE >> 20} MiB of values`);
}

/** Runs code that may go on for ever, where no filter chain watches over it. */
export function watched<Result>(code: () => Result): Result {
  let result: Result | undefined;
  watch({
    resume() {
      beginRun();
      result = code();
    },
    position: () => 0,
    abandon(reason) {
      throw new BadInput(`the expression ${reason}`);
    },
  });
  return result as Result;
}
