import {
  BadInput,
  defineOutput,
  type Event,
  HeldGroups,
  HeldLines,
  holdingParams,
  keep,
  keyOf,
  param,
  type Span,
  type Value,
} from "../../../lib/index.ts";
import { follower, LANGUAGES, OUTSIDE } from "./languages.ts";

interface Trace {
  readonly held: HeldLines;
  readonly place: string;
  readonly size: number;
}

const traceOf = (held: HeldLines, place: string): Trace => ({ held, place, size: held.size });

function readLanguage(name: string): string {
  if (Object.hasOwn(LANGUAGES, name.toLowerCase())) return name.toLowerCase();
  throw new BadInput(`${name} is none of ${Object.keys(LANGUAGES).join(", ")}`);
}

export default defineOutput({
  type: "detect_exceptions",
  summary: "Joins the lines of each stack trace into one event, and hands all events back with a shorter tag.",
  params: {
    remove_tag_prefix: param.string("What to take off the front of the tag, so that events do not come back here."),
    message: param.string("The key that holds the line. By default `message`, or else `log`.").default(""),
    stream: param.string("A key whose value tells apart the streams that share a tag.").default(""),
    languages: param
      .list(`Whose traces to look for: ${Object.keys(LANGUAGES).join(", ")}.`)
      .map((names) => names.map(readLanguage))
      .default("all"),
    multiline_flush_interval: param
      .duration("Ends a trace this long after its first line. By default it waits for a line that is not part of it.")
      .optional(),
    force_line_breaks: param.boolean("Puts a line break before each line that holds none.").default(false),
    max_lines: param.integer("Ends a trace at this many lines; 0 for no limit.", 0).default(1000),
    max_bytes: param.integer("Ends a trace before it passes this size; 0 for no limit.", 0).default(0),
    ...holdingParams,
  },
  open(settings, context) {
    const { message, stream, force_line_breaks, max_lines, max_bytes } = settings;
    const { events } = context.router;
    const follow = follower(settings.languages.length > 0 ? settings.languages : ["all"]);
    const prefix = `${settings.remove_tag_prefix}.`;
    const shorten = (tag: string) => (tag.startsWith(prefix) ? tag.slice(prefix.length) : tag);
    const messageKey = (event: Event) => message || (event.has("message") ? "message" : "log");

    const traces = new HeldGroups<Trace>(
      context,
      { maxHeldSize: settings.max_held_size, life: settings.multiline_flush_interval },
      {
        add(trace, event) {
          const key = messageKey(event);
          const line = keep(event.getBytes(key) as Span);
          const held = trace?.held ?? HeldLines.from(event, key);
          held.add(force_line_breaks && trace && !line.includes("\n") ? `\n${line}` : line);
          return traceOf(held, follow(trace?.place ?? OUTSIDE, line) ?? OUTSIDE);
        },
        end: ({ held }, tag) => events.addEvent(held.join(tag, ""), shorten(tag)),
        save: ({ held, place }) => [held.save(), place],
        load(saved) {
          const [held, place] = saved as [Value, string];
          return traceOf(HeldLines.load(held), place);
        },
      },
    );

    return {
      start: traces.start,
      flush: traces.flush,
      each(event) {
        const key = stream ? keyOf(event, [stream], event.tag) : event.tag;
        const bytes = event.getBytes(messageKey(event));
        const line = bytes && keep(bytes);
        const trace = traces.get(key);
        const fits = trace && line !== undefined && (max_bytes === 0 || trace.held.bytes + line.length <= max_bytes);
        let next = fits ? follow(trace.place, line) : undefined;
        if (next === undefined) {
          traces.end(key);
          next = line === undefined ? undefined : follow(OUTSIDE, line);
        }
        if (next === undefined) events.addEvent(event, shorten(event.tag));
        else if (next === OUTSIDE || (traces.get(key)?.held.lines.length ?? 0) + 1 === max_lines)
          traces.endWith(key, event);
        else traces.add(key, event);
      },
    };
  },
});
