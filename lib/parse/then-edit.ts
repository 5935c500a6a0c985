import type { Event } from "../event/event.ts";
import type { Parser } from "../plugin/definitions.ts";

/** A `parse` that puts each event through `edit`, such as `<extract>`'s. If that throws, the text counts as unparsed. */
export function parseThenEdit(parser: Parser, edit: ((event: Event) => void) | undefined): Parser["parse"] | undefined {
  if (!edit) return undefined;
  return (text, events, tag, time) => {
    const mark = events.mark();
    parser.parse(text, events, tag, time);
    events.edit(mark, edit);
  };
}
