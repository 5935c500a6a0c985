// `<extract>`: takes an event's tag and time out of its record.
import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import type { Event } from "../event/event.ts";
import { Field } from "../event/field.ts";
import { toText } from "../event/json-writer.ts";
import { timeReader, timeReadingParams } from "../plugin/time-params.ts";
import { checkTag } from "../routing/pattern.ts";

export const extractParams = {
  tag_key: param.name("The field that holds the tag.").optional(),
  keep_tag_key: param.boolean("Leaves that field in the record.").default(false),
  time_key: param.name("The field that holds the time.").optional(),
  keep_time_key: param.boolean("Leaves that field in the record.").default(false),
  ...timeReadingParams,
};

export const extractSection = param.section("Takes the tag or the time from each record.", extractParams).optional();

/**
 * Makes an edit for `BatchWriter.edit`, or undefined if there is nothing to extract. A record without the field keeps the
 * tag or time that it has. The edit throws `BadInput` for a value that is no tag or no time.
 */
export function extractor(
  settings: Partial<Settings<typeof extractParams>> | undefined,
): ((event: Event) => void) | undefined {
  if (!settings?.tag_key && !settings?.time_key) return undefined;
  const { tag_key, keep_tag_key, time_key, keep_time_key } = settings;
  const times = timeReader(settings, "float");
  const [tagField, timeField] = [tag_key, time_key].map((key) => (key ? Field.of(key) : undefined));
  const take = (event: Event, key: Field | undefined, keep = false) => {
    const value = key && event.get(key);
    if (key && value !== undefined && !keep) event.delete(key);
    return value ?? null;
  };
  return (event) => {
    const tag = take(event, tagField, keep_tag_key);
    if (tag !== null) {
      event.tag = toText(tag);
      checkTag(event.tag);
    }
    const time = take(event, timeField, keep_time_key);
    if (time !== null) event.time = times.readValue(time);
  };
}
