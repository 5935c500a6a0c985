import { BadInput, defineFilter, param } from "../../../lib/index.ts";
import { addTag, beginRun, stepParams } from "./steps.ts";

export default defineFilter({
  type: "mutate",
  summary: "Renames, converts and rewrites fields, as Logstash's filter does and in its order.",
  params: {
    ...stepParams,
    tag_on_failure: param
      .name("What is added to the field `tags` when a step fails. The event goes on, without the later steps.")
      .default("_mutate_error")
      .map(addTag),
  },
  open(settings, { log }) {
    const steps = (Object.keys(stepParams) as (keyof typeof stepParams)[]).flatMap((name) => settings[name] ?? []);
    return {
      bounded: !settings.gsub,
      filter(event) {
        beginRun();
        try {
          for (const step of steps) step(event);
        } catch (error) {
          if (!(error instanceof BadInput)) throw error;
          log.warnRarely("an event is only partly mutated, and is marked in its tags", { error: error.message });
          settings.tag_on_failure(event);
        }
      },
    };
  },
});
