import {
  defineFilter,
  type Event,
  HeldGroups,
  HeldLines,
  keep,
  keyOf,
  type Span,
  spanOf,
  toText,
  type Value,
} from "../../../lib/index.ts";
import { modeOf } from "./modes.ts";
import { params } from "./params.ts";

interface Group {
  readonly held: HeldLines;
  /** The parts' numbers, in order, if they have any. */
  readonly ordinals: number[];
  /** The records' size as `buffer_limit_size` counts it. */
  weight: number;
  readonly size: number;
}

const groupOf = (held: HeldLines, ordinals: number[] = [], weight = 0): Group => ({
  held,
  ordinals,
  weight,
  size: held.size,
});

const OWN_LOG = /^fluent\.(?:trace|debug|info|warn|error|fatal)$/;

function weightOf(event: Event): number {
  let weight = 0;
  for (const [key, value] of event.toMap()) weight += Buffer.byteLength(key + toText(value));
  return weight;
}

export default defineFilter({
  type: "concat",
  summary: "Joins lines that arrived as separate events, such as a stack trace or a line that Docker split.",
  params,
  open(settings, context) {
    const { key, stream_identity_key, use_first_timestamp, timeout_label, buffer_overflow_method } = settings;
    const mode = modeOf(settings);
    const streamKeys = [stream_identity_key, mode.stream].filter((name) => name !== undefined);
    const separator = keep(spanOf(settings.separator));
    const late = timeout_label === undefined ? undefined : context.routerTo(timeout_label);
    const weighs = settings.partial_key !== undefined && buffer_overflow_method !== "ignore";

    function add(group: Group | undefined, event: Event): Group {
      const line = keep(event.getBytes(key) as Span);
      const { held, ordinals, weight } = group ?? groupOf(HeldLines.from(event, key));
      if (mode.ordinal) {
        const ordinal = Number(toText(event.get(mode.ordinal))) || 0;
        const place = ordinals.findLastIndex((earlier) => earlier <= ordinal) + 1;
        ordinals.splice(place, 0, ordinal);
        held.add(line, place);
      } else held.add(line);
      held.lastTime = event.time;
      return groupOf(held, ordinals, weighs ? weight + weightOf(event) : 0);
    }

    function joined({ held }: Group, tag: string): Event {
      const event = held.join(tag, separator);
      if (!use_first_timestamp) event.time = held.lastTime;
      return event;
    }

    function tidy(event: Event): Event {
      for (const name of mode.removed ?? []) event.delete(name);
      return event;
    }

    const groups = new HeldGroups<Group>(
      context,
      { maxHeldSize: settings.max_held_size, idle: settings.flush_interval || undefined },
      {
        add,
        end(group, tag, ending) {
          const event = joined(group, tag);
          if (ending === "complete" || ending === "full") context.router.events.addEvent(tidy(event));
          else if (!late && context.errorLabelTakes(tag)) context.reject(event, "the group's last line never came");
          else (late ?? context.router).events.addEvent(event);
        },
        save: ({ held, ordinals, weight }) => [held.save(), ordinals, weight],
        load(saved) {
          const [held, ordinals, weight] = saved as [Value, number[], number];
          return groupOf(HeldLines.load(held), ordinals, weight);
        },
      },
    );

    /** The last line's fields are kept where the first line has none of that name. */
    function endWith(group: Group, stream: string, last: Event): void {
      const event = joined(add(group, last), last.tag);
      if (mode.marker) event.delete(mode.marker);
      last.merge(event.packed);
      last.time = event.time;
      context.router.events.addEvent(tidy(last));
      groups.take(stream);
    }

    /** Returns whether the event is still wanted. */
    function overflow(stream: string): boolean {
      const dropped = buffer_overflow_method === "drop" ? (groups.take(stream)?.held.lines.length ?? 0) : 0;
      groups.end(stream);
      if (buffer_overflow_method !== "new") context.counters.drop("buffer_limit_size", dropped + 1);
      return buffer_overflow_method === "new";
    }

    return {
      start: groups.start,
      flush: groups.flush,
      bounded: [settings.multiline_start_regexp, settings.multiline_end_regexp, settings.continuous_line_regexp].every(
        (regex) => regex?.bounded ?? true,
      ),
      filter(event) {
        if (!event.has(key) || (mode.needs && !event.has(mode.needs)) || OWN_LOG.test(event.tag)) return true;
        const stream = streamKeys.length === 0 ? event.tag : keyOf(event, streamKeys, event.tag);
        const overflows = weighs && (groups.get(stream)?.weight ?? 0) + weightOf(event) > settings.buffer_limit_size;
        if (overflows && !overflow(stream)) return false;
        const group = groups.get(stream);
        const role = mode.roleOf(event, group?.held.lines.length ?? 0);
        if (role !== "middle" && role !== "last") groups.end(stream);
        if (role === "first" || role === "middle") groups.add(stream, event);
        else if (role === "last" && group) endWith(group, stream, event);
        else {
          tidy(event);
          return true;
        }
        return false;
      },
    };
  },
});
