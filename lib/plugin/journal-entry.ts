// Renaming the fields of a systemd journal's entry, for the `systemd` input and the `systemd_entry` filter.
import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import { BadInput } from "../event/bad-input.ts";
import type { Event } from "../event/event.ts";
import { toText } from "../event/json-writer.ts";
import type { Value, ValueMap } from "../event/value.ts";

function readFieldMap(stated: ValueMap): Map<string, string[]> {
  const lists = new Map(Array.from(stated, ([field, names]) => [field, [names].flat()]));
  if ([...lists.values()].flat().every((name) => typeof name === "string")) return lists as Map<string, string[]>;
  throw new BadInput("each value must be a name, or an array of names");
}

export const entryParams = {
  field_map: param
    .hash("For each field, its new name or names. Values that meet under one name are joined with a space.")
    .map(readFieldMap)
    .default("{}"),
  field_map_strict: param.boolean("Keeps only the fields in `field_map`.").default(false),
  fields_strip_underscores: param.boolean("Takes leading underscores off the other fields' names.").default(false),
  fields_lowercase: param.boolean("Writes the other fields' names in lower case.").default(false),
};

/** Undefined if the settings change nothing. */
export function entryEditor(settings: Settings<typeof entryParams>): ((event: Event) => void) | undefined {
  const { field_map, field_map_strict, fields_strip_underscores, fields_lowercase } = settings;
  if (field_map.size === 0 && !field_map_strict && !fields_strip_underscores && !fields_lowercase) return undefined;
  const joined = (first: Value | undefined, second: Value | undefined) =>
    first === undefined || second === undefined ? (first ?? second ?? null) : `${toText(first)} ${toText(second)}`;
  return (event) => {
    const entry = event.toMap();
    const record: ValueMap = new Map();
    for (const [field, names] of field_map) {
      if ((entry.get(field) ?? null) === null) continue;
      for (const name of names) record.set(name, joined(record.get(name), entry.get(field)));
    }
    for (const [field, value] of field_map_strict ? [] : entry) {
      if (field_map.has(field)) continue;
      const stripped = fields_strip_underscores ? field.replace(/^_+/, "") : field;
      const name = fields_lowercase ? stripped.toLowerCase() : stripped;
      record.set(name, joined(value, record.get(name)));
    }
    event.replace(record);
  };
}
