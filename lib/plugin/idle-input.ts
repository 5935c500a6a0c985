import { defineInput } from "./definitions.ts";
import { param } from "./params.ts";

const ABOUT_RUBY = "It is about Ruby itself, and does nothing here.";

/** One of Fluentd's inputs that looks into its interpreter. Files that have one still load. */
export function defineIdleInput(type: string, names: readonly string[]) {
  return defineInput({
    type,
    summary: ABOUT_RUBY,
    params: Object.fromEntries(names.map((name) => [name, param.ignored(ABOUT_RUBY)])),
    open(_, { log }) {
      log.warn(`${type} is about Ruby itself, and does nothing here`);
      return {};
    },
  });
}
