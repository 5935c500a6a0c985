// The plugins that edit records by a `<record>` section each come as a filter and as an output.
import { BadInput } from "../event/bad-input.ts";
import type { Event } from "../event/event.ts";
import type { Context } from "../plugin/context.ts";
import type { Filter, RoutingOutput } from "../plugin/definitions.ts";
import { checkTag } from "../routing/pattern.ts";

export { codeParam, modifierParams, openModifier } from "./modifier.ts";
export { openTransformer, transformerParams } from "./transformer.ts";

/** An output that hands each event back, under the tag that `editor` gives it. */
export function retagging(editor: Filter, { router }: Context): RoutingOutput {
  return {
    bounded: editor.bounded ?? false,
    each(event: Event) {
      editor.filter(event);
      if (event.tag === "") throw new BadInput("the new tag is empty");
      router.events.addEvent(event, checkTag(event.tag));
    },
  };
}
